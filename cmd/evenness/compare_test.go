package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml/tune/compare"
)

// awkwardClasses returns a file whose labels are =1+1, <b>&" and a|b.
func awkwardClasses(t *testing.T) string {
	return clusters(t, slices.Repeat([]string{"=1+1", "=1+1", `"<b>&"""`, "a|b"}, 16))
}

func compareArgs(train string, more ...string) []string {
	return append([]string{
		"compare", train, "--methods", "Euclidean, none,uer", "--trials", "4", "--seeds", "2", "--steps", "5",
	}, more...)
}

func TestCompareInShards(t *testing.T) {
	train, dir := awkwardClasses(t), t.TempDir()
	table := func(more ...string) string {
		stdout, _ := mustRun(t, compareArgs(train, append(more, "--format", "csv")...)...)
		return regexp.MustCompile(`.*,seconds,.*`).ReplaceAllString(stdout, "")
	}
	want := table()
	if got := table("--dir", dir, "--shard", "1/2"); !strings.Contains(got, "has done its part") {
		t.Fatalf("the first shard printed %s", got)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for i := 0; i < len(files); i += 2 { // what a killed shard would not have written
		if err := os.Remove(files[i]); err != nil {
			t.Fatal(err)
		}
	}
	table("--dir", dir, "--shard", "2/2")
	if got := table("--dir", dir, "--shard", "1/2"); got != want {
		t.Errorf("in shards:\n%s\nwhole:\n%s", got, want)
	}
	if got, fresh := table("--dir", dir, "--loss", "pair"), table("--loss", "pair"); got != fresh || got == want {
		t.Errorf("another loss in the same folder:\n%s\nwant:\n%s", got, fresh)
	}
}

// checkPage fails unless the file is whole, self-contained, and holds each of want.
func checkPage(t *testing.T, path string, want ...string) {
	t.Helper()
	contents, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if bad := regexp.MustCompile(`<b>|<script|href=|src=|url\(|NaN|ZgotmplZ`).Find(contents); bad != nil {
		t.Errorf("the page holds %s", bad)
	}
	for _, text := range append(want, "</html>") {
		if !strings.Contains(string(contents), text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

var metricPictures = []string{
	"Spectrum", "Cosines between", "against class size", "against components",
	"Training curve", "Example queries", "&lt;b&gt;&amp;&#34;",
}

func TestCompareFormats(t *testing.T) {
	html := filepath.Join(t.TempDir(), "page.html")
	args := compareArgs(awkwardClasses(t), "--dir", t.TempDir())
	for format, want := range map[string]string{
		"text": `<b>&" (12)`, "markdown": `| a\|b (12) |`, "json": `"random_splits":true`,
	} {
		if stdout, _ := mustRun(t, append(args, "--format", format)...); !strings.Contains(stdout, want) {
			t.Errorf("no %s in %s", want, stdout)
		}
	}
	stdout, _ := mustRun(t, append(args, "--format", "csv", "--html", html)...)
	records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	if err != nil || !slices.ContainsFunc(records, func(record []string) bool { return record[6] == "'=1+1" }) {
		t.Errorf("%v in %s", err, stdout)
	}
	checkPage(t, html, metricPictures...)
}

func TestCompareRefuses(t *testing.T) {
	train := awkwardClasses(t)
	for want, more := range map[string][]string{
		`no "lmnn"`: {"--methods", "lmnn"}, "between 1 and": {"--seeds", "0"},
		"same file": {train}, `label "z"`: {"--class", "z"},
		"at most 3": {"--components", "9"}, "needs --dir": {"--shard", "1/2"},
		"lambda": {"--lambda", "1"}, "leave one out": {"--json", "--format", "csv"},
	} {
		mustFail(t, 2, want, compareArgs(train, more...)...)
	}
	mustFail(t, 1, "more rows of each class", compareArgs(clusters(t, strings.Fields("a a b b c c")))...)
}

func TestReport(t *testing.T) {
	train, dir := awkwardClasses(t), t.TempDir()
	model, html := filepath.Join(dir, "model"), filepath.Join(dir, "page.html")
	mustRun(t, "fit", train, "-o", model, "--steps", "5", "--blend", "0") // The shortened models have no blend.
	for _, gallery := range [][]string{nil, {"--gallery", awkwardClasses(t)}} {
		var report, eval struct {
			Precision float64 `json:"precision_at_k"`
			Shortened []compare.Shortened
		}
		runJSON(t, &report, append([]string{"report", train, "--model", model, "-o", html}, gallery...)...)
		runJSON(t, &eval, append([]string{"eval", train, "--model", model}, gallery...)...)
		if report.Precision != eval.Precision || report.Shortened[1].Precision != eval.Precision {
			t.Errorf("report gives %+v, and eval %+v", report, eval)
		}
		checkPage(t, html, metricPictures...)
	}
	if _, _, status := run(t, "report", train, "--model", model, "-o", model); status == 0 {
		t.Error("the report replaced its model")
	}
}

// A comparison's figure must be what train and eval give with the settings that it names.
func TestSequenceComparisonsAgreeWithTrainAndEval(t *testing.T) {
	text := func(s string) string { return writeFile(t, "text", s) }
	for _, c := range []struct {
		verb, figure, train, valid, test string
		flags                            []string
	}{
		{
			"lm", "perplexity", text(lmRhyme), text(lmRhyme), text(lmRhyme[:60]),
			[]string{"--layers", "1", "--unroll", "6"},
		},
		{
			"cloze", "accuracy", clozeFolder(t), clozeFolder(t), clozeFolder(t),
			[]string{"--embedding", "4", "--filters", "4"},
		},
	} {
		dir := t.TempDir()
		flags := append(c.flags, "--valid", c.valid, "--hidden", "4", "--batch", "2", "--steps", "3")
		var result struct{ Methods []comparedPenaltyJSON }
		html := filepath.Join(dir, "page")
		args := []string{c.verb, "compare", c.train, c.test, "--trials", "2", "--seeds", "1", "--html", html}
		runJSON(t, &result, append(args, flags...)...)
		checkPage(t, html, "Training curve")

		row, model := result.Methods[1], filepath.Join(dir, "model")
		mustRun(t, append([]string{
			c.verb, "train", c.train, "-o", model, "--reg", "uer", "--lambda", fmt.Sprint(row.Lambda), "--seed", "1",
		}, flags...)...)
		var score map[string]float64
		runJSON(t, &score, c.verb, "eval", c.test, "--model", model)
		if row.Figures[c.figure].Mean != score[c.figure] ||
			len(row.Tried) != 2 || row.Tried[0]["valid_"+c.figure] <= 0 {
			t.Errorf("%s compare gives %+v, and eval %v", c.verb, row, score)
		}
		var inspected inspectedLSTMJSON
		runJSON(t, &inspected, "inspect", model)
		if inspected.Kind != c.verb || string(inspected.Settings["penalty"]) != `"uer"` ||
			!(inspected.EffectiveRank > 1 && inspected.EffectiveRank <= 4) {
			t.Errorf("inspect gives %+v", inspected)
		}
		mustFail(t, 2, "TEST must be neither", c.verb, "compare", c.train, c.valid, "--valid", c.valid)
	}
}
