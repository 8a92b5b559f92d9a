package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// films returns a file of three genres, each with tags of its own, with or without the genre.
func films(t *testing.T, labelled bool) string {
	text := "label,text\n"
	for i := range 90 {
		genre := []string{"war", "love", "space"}[i%3]
		text += fmt.Sprintf("%s,%s one|%[2]s %d|%[2]s %[4]d\n", genre, genre, i/3%4, 4+i/3%3)
	}
	if !labelled {
		text = strings.NewReplacer("label,", "", "war,", "", "love,", "", "space,", "").Replace(text)
	}
	return writeFile(t, "films.csv", text)
}

func TestEveryVerbTakesEveryFamily(t *testing.T) {
	file, dir := films(t, true), t.TempDir()
	for method, key := range map[string]string{
		"autoencoder": "tag_recall", "rbm": "auc", "topic": "topics", "ensemble": "accuracy",
	} {
		model := filepath.Join(dir, method)
		shape := []string{
			"--method", method, "--text-separator", "|", "--components", "4",
			"--steps", "100", "--batch", "16", "--rate", "0.05", "--lambda", "0.1",
		}
		mustRun(t, append([]string{"fit", file, "-o", model}, shape...)...)
		var scores map[string]any
		runJSON(t, &scores, "eval", file, "--model", model)
		if scores[key] == nil || scores["precision_at_k"].(float64) < 0.9 {
			t.Errorf("%s: eval gives %v", method, scores)
		}
		var described struct {
			Kind  string
			Top   [][]string           `json:"top_features"`
			Pairs []struct{ A, B int } `json:"redundant_pairs"`
		}
		runJSON(t, &described, "inspect", model)
		if described.Kind != method || len(described.Top) != 4 || len(described.Pairs) != 5 {
			t.Errorf("%s: inspect gives %+v", method, described)
		}
		stdout, _ := mustRun(t, "search", "--query", "space 5|space one|space 2",
			"--model", model, "--gallery", file, "-k", "2")
		if strings.Contains(stdout, "love") {
			t.Errorf("%s: search gives %s", method, stdout)
		}
		mustRun(t, "embed", file, "--model", model, "-o", filepath.Join(dir, "z.npy"))
		mustRun(t, "predict", file, "--model", model)
		mustRun(t, "report", file, "--model", model, "-o", filepath.Join(dir, "report.html"))
		mustRun(t, append([]string{"tune", file, "-o", model + ".tuned", "--trials", "2"}, shape...)...)
		shape = shape[:len(shape)-2] // compare chooses lambda
		args := []string{"compare", file, "--methods", "none,uer", "--trials", "2", "--seeds", "1"}
		stdout, _ = mustRun(t, slices.Concat(args, shape, []string{"--html", filepath.Join(dir, "study.html")})...)
		if strings.Contains(stdout, "failed") {
			t.Errorf("%s: compare gives %s", method, stdout)
		}
		mustFail(t, 2, "only a metric", "fit", file, "-o", filepath.Join(dir, "further"), "--init", model)
	}
}

func TestAutoencoderWithoutLabels(t *testing.T) {
	file, model := films(t, false), filepath.Join(t.TempDir(), "m")
	mustRun(t, "fit", file, "-o", model, "--method", "autoencoder",
		"--text-separator", "|", "--components", "4", "--steps", "200", "--batch", "16")
	var result struct{ Suggestions []struct{ Tags []string } }
	runJSON(t, &result, "predict", writeFile(t, "new.csv", "text\nlove 1|love 5\n"), "--model", model, "--top", "1")
	if len(result.Suggestions) != 1 || fmt.Sprint(result.Suggestions[0].Tags) != "[love one]" {
		t.Errorf("got %+v", result)
	}
	if stdout, _ := mustRun(t, "eval", file, "--model", model); !strings.Contains(stdout, "most popular") {
		t.Errorf("got %s", stdout)
	}
	mustFail(t, 2, "--loss does not apply", "fit", file, "-o", model, "--method", "rbm", "--loss", "pair")
}

func TestWordVectors(t *testing.T) {
	file, dir := films(t, true), t.TempDir()
	vectors := filepath.Join(dir, "vectors.txt")
	mustRun(t, "vectors", "train", file, "-o", vectors, "--width", "6")
	mustFail(t, 1, "line 2 is not UTF-8",
		"vectors", "train", writeFile(t, "latin.txt", "tea\ncaf\xe9\n"), "-o", vectors)
	mustFail(t, 1, "none of the 2 pairs",
		"vectors", "eval", writeFile(t, "r.tsv", "cat\tdog\t1.5\ncow\then\t4\n"), "--vectors", vectors)
	var rated struct{ Covered, Pairs int }
	ratings := writeFile(t, "r.tsv", "war\tlove\t1.5\nwar\tspace\t4\nlove\tunknown\t2\n")
	runJSON(t, &rated, "vectors", "eval", ratings, "--vectors", vectors)
	if rated.Covered != 2 || rated.Pairs != 3 {
		t.Errorf("got %+v", rated)
	}
	mustFail(t, 1, "line 2: the rating",
		"vectors", "eval", writeFile(t, "r.tsv", "war\tlove\t1.5\nwar\tspace\tinf\n"), "--vectors", vectors)
	for _, how := range [][]string{{"--vectors", vectors}, {"--train-vectors", "6"}} {
		var fitted struct{ Features int }
		fit := []string{"fit", file, "-o", filepath.Join(dir, "m"), "--steps", "5", "--tokens", "words"}
		runJSON(t, &fitted, append(fit, how...)...)
		if fitted.Features != 10+6 {
			t.Errorf("%v: %d features, want 3 words, 7 digits and 6 more", how, fitted.Features)
		}
		mustRun(t, "eval", file, "--model", filepath.Join(dir, "m"))
	}
}

func TestTemporal(t *testing.T) {
	long := writeFile(t, "labs.csv",
		"Visit;When;Test;Result;Cause\n7;13.03.2021;=x;1,5;flu\n7;15.03.2021;=x;2,5;flu\n9;13.03.2021;urea;3;gout\n")
	wide := filepath.Join(t.TempDir(), "wide.csv")
	mustRun(t, "temporal", long, "-o", wide, "--id", "visit", "--time", "when",
		"--item", "test", "--value", "result", "--label", "cause")
	want := "id,label,'=x.mean,'=x.slope,'=x.curvature,urea.mean,urea.slope,urea.curvature\n" +
		"7,flu,2,0.5,0,,0,0\n9,gout,,0,0,3,0,0\n"
	if got, err := os.ReadFile(wide); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestTemporalRunsWithDifferentItems(t *testing.T) {
	wide := func(items ...string) string {
		text, path := "id,time,item,value,label\n", filepath.Join(t.TempDir(), "wide.csv")
		for i := range 8 {
			for _, item := range items {
				text += fmt.Sprintf("p%d,1,%s,%[1]d,c%[3]d\n", i, item, i%2)
			}
		}
		mustRun(t, "temporal", writeFile(t, "long.csv", text), "-o", path)
		return path
	}
	model := filepath.Join(t.TempDir(), "m")
	mustRun(t, "fit", wide("salt", "urea"), "-o", model, "--steps", "2")
	want, _ := mustRun(t, "predict", wide("salt", "urea"), "--model", model)
	if got, _ := mustRun(t, "predict", wide("iron", "salt", "urea"), "--model", model); got != want {
		t.Errorf("with a further item, got %s, want %s", got, want)
	}
	mustFail(t, 1, `needs a column "urea.mean"`, "predict", wide("iron", "salt"), "--model", model)
}

func TestTemporalItemsOfAnotherTable(t *testing.T) {
	train := writeFile(t, "train.csv", "id,item,time,value\na,Urea,1,2\na,salt,1,3\n")
	wide := filepath.Join(t.TempDir(), "wide.csv")
	mustRun(t, "temporal", writeFile(t, "test.csv", "id,time,item,value\nb,1,salt,4\n"),
		"-o", wide, "--items-of", train)
	want := "id,salt.mean,salt.slope,salt.curvature,urea.mean,urea.slope,urea.curvature\nb,4,0,0,,0,0\n"
	if got, err := os.ReadFile(wide); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestAmountsOnlyNamesTheCause(t *testing.T) {
	mustFail(t, 1, "word vectors", "fit", films(t, true),
		"-o", filepath.Join(t.TempDir(), "m"), "--method", "topic", "--train-vectors", "6")
}
