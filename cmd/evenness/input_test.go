package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
)

// signalCSV returns 60 rows whose labels take turns. Column signal tells them
// apart, and the three others are larger noise.
func signalCSV(seed uint64, signal int, labels ...string) string {
	r := rand.New(rand.NewPCG(seed, 0))
	var b strings.Builder
	b.WriteString("id,label,w,x,y,z\n")
	for i := range 60 {
		fmt.Fprintf(&b, "r%d,%s", i, labels[i%len(labels)])
		for j := range 4 {
			v := 3 * r.NormFloat64()
			if j == signal {
				v = float64(4*(i%len(labels))) + v/30
			}
			fmt.Fprintf(&b, ",%.4f", v)
		}
		b.WriteByte('\n')
	}
	return b.String()
}

const drinksTSV = "tea\tgreen leaves steeped\ntea\tblack leaves steeped slowly\ntea\tgreen leaves dried\n" +
	"coffee\troasted beans ground\ncoffee\tdark roasted beans\ncoffee\tbeans ground finely\n"

// metricFor saves contents as a training file and a metric learned from it, and returns their paths.
func metricFor(t *testing.T, contents string, components int) (train, model string) {
	t.Helper()
	train = writeFile(t, "train", contents)
	table, err := load.File(train, load.Options{})
	if err != nil {
		t.Fatal(err)
	}
	m, err := dml.FitTable(t.Context(), table, dml.Options{
		Steps: 40, Batch: 32, Components: components, Loss: dml.NCA,
		NoCheck: true, Features: feature.Options{Tokens: feature.WordTokens},
	})
	if err != nil {
		t.Fatal(err)
	}
	model = filepath.Join(filepath.Dir(train), "model")
	if err := m.Save(model); err != nil {
		t.Fatal(err)
	}
	return train, model
}

func TestInputFlagsChooseColumns(t *testing.T) {
	const table = "name,kind,good,bad,shade\np,1,0,0,7\nq,1,1,90,7\nr,2,10,1,8\ns,2,11,91,8\n"
	path := writeFile(t, "t.csv", table)
	labels := writeFile(t, "labels.txt", "a\nb\na\nb\n")
	for flags, want := range map[string]float64{
		"--id name --label kind":                    0,
		"--id name --label KIND --ignore bad,shade": 1,
		"--label 2 --columns good":                  1,
		"--id name --labels LABELS":                 1,
	} {
		args := append([]string{"eval", path, "-k", "1"}, strings.Fields(flags)...)
		if last := len(args) - 1; args[last] == "LABELS" {
			args[last] = labels
		}
		var got evalJSON
		runJSON(t, &got, args...)
		if got.Precision != want {
			t.Errorf("%s: precision %v, want %v", flags, got.Precision, want)
		}
	}
	mustFail(t, 1, "--label colour", "eval", path, "--label", "colour")
}

func TestDashIsStandardInput(t *testing.T) {
	want, _ := mustRun(t, "eval", writeFile(t, "t.tsv", drinksTSV))
	if got, stderr, _ := runWithInput(t, drinksTSV, "eval", "-"); got != want {
		t.Errorf("got\n%s%s\nwant\n%s", got, stderr, want)
	}
}

func TestGapsInVectorsNeedFillMissing(t *testing.T) {
	const rows = "label,v\na,[0. 1. 2.]\na,[0. %s 2.]\nb,[1. 0. 4.]\nb,[1. 1. 5.]\n"
	train, model := metricFor(t, fmt.Sprintf(rows, "2."), 2)
	gaps := writeFile(t, "gaps.csv", fmt.Sprintf(rows, "nan"))
	for _, args := range [][]string{
		{"eval", gaps},
		{"eval", gaps, "--model", model},
		{"embed", gaps, "--model", model, "-o", gaps + ".npy"},
		{"search", train, "--model", model, "--gallery", gaps},
		{"predict", gaps, "--model", model, "--gallery", train},
	} {
		mustFail(t, 1, "line 3: column 2", args...)
		mustRun(t, append(args, "--fill-missing")...)
	}
}

func TestLabelsMatchTheModels(t *testing.T) {
	train, model := metricFor(t, signalCSV(1, 0, "0", "1"), 2)
	want, _ := mustRun(t, "predict", writeFile(t, "t.csv", signalCSV(2, 0, "0", "1")),
		"--model", model, "--gallery", train)
	respelled := writeFile(t, "t.csv", signalCSV(2, 0, "0.0", "1.0"))
	if got, stderr := mustRun(t, "predict", respelled, "--model", model, "--gallery", train); got != want {
		t.Errorf("got\n%s%s\nwant\n%s", got, stderr, want)
	}
	_, stderr := mustRun(t, "predict", writeFile(t, "t.csv", signalCSV(2, 0, "no", "yes")), "--model", model)
	if !strings.Contains(stderr, "knows none of its labels") {
		t.Errorf("no warning in %q", stderr)
	}
}

func TestUnknownCategoriesAreReported(t *testing.T) {
	_, model := metricFor(t, "label,ward,x\na,icu,1\na,icu,2\nb,er,3\nb,er,4\n", 1)
	_, stderr := mustRun(t, "predict", writeFile(t, "t.csv", "ward,x\nmaternity,1\n"), "--model", model)
	if strings.Contains(stderr, "ward") {
		t.Errorf("one new value is warned of: %q", stderr)
	}
	respelled := writeFile(t, "t.csv", "ward,x\n"+strings.Repeat("I.C.U.,1\n", 5))
	_, stderr = mustRun(t, "predict", respelled, "--model", model)
	if !strings.Contains(stderr, `most values of column "ward"`) {
		t.Errorf("no warning in %q", stderr)
	}
}

func TestFlagsReachTheReader(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	tags := strings.Repeat(`{"label": "a", "text": ["new york", "war"]}`+"\n"+
		`{"label": "b", "text": ["love", "war"]}`+"\n", 10)
	spectra := writeFile(t, "s.csv", "class,400,410\na,1,2\na,2,2\nb,5,1\nb,6,1\n")
	var got struct{ Rows, Features int }
	runJSON(t, &got, "fit", writeFile(t, "t.jsonl", tags), "-o", model, "--steps", "2", "--text-separator", "|")
	if got.Features != 3 {
		t.Errorf("%d tags, want 3", got.Features)
	}
	runJSON(t, &got, "fit", spectra, "-o", model, "--steps", "2", "--header", "yes")
	if got.Rows != 4 {
		t.Errorf("%d rows, want 4", got.Rows)
	}
	mustFail(t, 2, "yes or no", "eval", spectra, "--header", "1")
	mustFail(t, 1, "--label taget", "fit", spectra, "-o", model,
		"--pairs", writeFile(t, "p.csv", "1,2\n"), "--label", "taget")
}

func TestTemporalColumns(t *testing.T) {
	long := writeFile(t, "long.csv", "id,when,test,value,unit\n1,0,hr,60,bpm\n1,1,hr,70,bpm\n")
	wide := filepath.Join(t.TempDir(), "wide.csv")
	mustRun(t, "temporal", long, "-o", wide, "--time", "2", "--item", "3")
	if got, _ := os.ReadFile(wide); string(got) != "id,hr.mean,hr.slope,hr.curvature\n1,65,10,0\n" {
		t.Errorf("got %q", got)
	}
	mustFail(t, 1, "--item item names no column", "temporal", long, "-o", wide, "--time", "when")
	mustFail(t, 1, "--label cause", "temporal", long, "-o", wide,
		"--time", "when", "--item", "test", "--label", "cause")
}

func TestVectorsFromStandardInput(t *testing.T) {
	stdout, stderr, _ := runWithInput(t, "green tea\nblack tea\n",
		"vectors", "train", "-", "-o", filepath.Join(t.TempDir(), "v"), "--min-count", "1")
	if !strings.Contains(stdout, "3 words") {
		t.Error(stdout, stderr)
	}
}

func TestErrorsAndNotesNameFlags(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	numbers := writeFile(t, "numbers.csv", "u,v\n1,2\n3,4\n5,7\n8,1\n2,2\n")
	dates := writeFile(t, "dates.csv", "id,time,item,value\na,01/02/2021,x,1\na,02/02/2021,x,2\n")
	mustFail(t, 1, "name it with --label, or give --labels FILE", "fit", numbers, "-o", out)
	mustFail(t, 1, "--dates day-first or", "temporal", dates, "-o", out)
	mustFail(t, 1, `--value "the dose" names no column`, "temporal", dates, "-o", out, "--value", "the dose")
	pairs := writeFile(t, "pairs.csv", "1,2,same\n3,4,same\n1,3,different\n")
	_, stderr := mustRun(t, "fit", numbers, "-o", out, "--pairs", pairs, "--steps", "2")
	if !strings.Contains(stderr, "use --first-row 0") {
		t.Errorf("the note about the first row is missing from %q", stderr)
	}
	mustFail(t, 1, "not a table; give it with --model", "eval", out)
}
