package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
)

func TestFitTags(t *testing.T) {
	for separator, flags := range map[string][]string{"|": nil, ";": {"--label-separator", ";"}} {
		labels := []string{"a", "a" + separator + "b", "b", "c"}
		train := writeFile(t, "train.csv", signalCSV(1, 0, labels...))
		test := writeFile(t, "test.csv", signalCSV(2, 0, labels...))
		fit := []string{"fit", train, "-o", train + ".model", "--steps", "30", "--loss", "pair", "--components", "1"}
		if _, stderr := mustRun(t, fit...); !strings.Contains(stderr, "--label-separator") {
			t.Errorf("nothing was said of %q: %s", separator, stderr)
		}
		var fitted struct{ Rows, Classes int }
		runJSON(t, &fitted, append(fit, "--label-separator", "none")...)
		if fitted.Classes != 4 {
			t.Errorf("with no separator: %+v", fitted)
		}
		runJSON(t, &fitted, append(fit, flags...)...)
		if fitted.Rows != 60 || fitted.Classes != 3 {
			t.Errorf("with %q: %+v", separator, fitted)
		}
		var scores evalJSON
		runJSON(t, &scores, "eval", test, "--model", train+".model", "-k", "14")
		if scores.Precision <= scores.Untrained.Precision {
			t.Errorf("%+v", scores)
		}
		mustRun(t, "embed", train, "--model", train+".model", "-o", train+".jsonl")
		for _, gallery := range [][]string{nil, {"--gallery", train}, {"--embedded", train + ".jsonl"}} {
			var got predictJSON
			runJSON(t, &got, append([]string{"predict", test, "--model", train + ".model", "--top=3"}, gallery...)...)
			p := got.Predictions[1]
			if len(p.Others) == 0 || !slices.Contains([]string{"ab", "ba"}, p.Label+p.Others[0].Label) {
				t.Errorf("%v: %+v, want a and b", gallery, p)
			}
		}
	}
}

func TestFitPairs(t *testing.T) {
	unlabelled := func(seed uint64) string {
		return writeFile(t, "rows.csv",
			strings.NewReplacer(",label,", ",", ",a,", ",", ",b,", ",").Replace(signalCSV(seed, 0, "a", "b")))
	}
	var both, similar strings.Builder
	for i := range 56 {
		fmt.Fprintf(&both, "r%d,r%d,yes\nr%[1]d,r%[3]d,no\n", i, i+2, i+3)
		fmt.Fprintf(&similar, "r%d,r%d\n", i, i+2)
	}
	train, test, model := unlabelled(1), unlabelled(2), writeFile(t, "model", "")
	pairs := writeFile(t, "pairs.csv", both.String())
	var got pairsJSON
	for _, file := range []string{writeFile(t, "similar.csv", similar.String()), pairs} {
		var fitted struct{ Holdout pairsJSON }
		runJSON(t, &fitted, "fit", train, "--pairs", file, "-o", model,
			"--steps", "60", "--holdout", "0.1", "--components", "2")
		runJSON(t, &got, "eval", test, "--pairs", pairs, "--model", model, "--false-match-rate", "0")
		if got.AUC < 0.9 || got.Untrained.AUC > 0.8 || got.FalseMatchRate != 0 ||
			fitted.Holdout.AUC <= fitted.Holdout.Untrained.AUC {
			t.Errorf("%s: %+v, and held out %+v", file, got, fitted)
		}
	}
	search := []string{
		"search", "--model", model, "--gallery", test, "--threshold", fmt.Sprint(got.Threshold), "--query",
	}
	for query, matches := range map[string]bool{"4,0,0,0": true, "40,0,0,0": false} {
		if stdout, _ := mustRun(t, append(search, query)...); strings.Contains(stdout, "no good match") == matches {
			t.Errorf("%s:\n%s", query, stdout)
		}
	}
	mustFail(t, 2, "--gallery FILE", "predict", test, "--model", model)
	mustFail(t, 2, "would overwrite", "fit", train, "--pairs", pairs, "-o", pairs)
	mustFail(t, 2, "do not apply", "eval", test, "--pairs", pairs, "--per-class")
	mustFail(t, 1, "none of the pairs is similar", "fit", train, "--pairs", writeFile(t, "p", "r1,r2,0\n"), "-o", model)
	mustFail(t, 1, "one group", "fit", train, "--pairs", writeFile(t, "p", "r1,r2\nr2,r3\n"), "-o", model)
}

func TestFitInitContinues(t *testing.T) {
	train, first := metricFor(t, signalCSV(1, 0, "a", "b"), 2)
	mustRun(t, "fit", writeFile(t, "more.csv", signalCSV(2, 0, "c", "d")),
		"--init", first, "-o", first+"2", "--steps", "1", "--rate", "1e-6")
	before, _ := dml.Load(first)
	after, err := dml.Load(first + "2")
	if err != nil {
		t.Fatal(err)
	}
	labels, _ := after.ClassMeans()
	moved := asm.SquaredDistance(before.Components().Data(), after.Components().Data())
	if moved > 1e-8 || !slices.Equal(labels, []string{"a", "b", "c", "d"}) {
		t.Errorf("a tiny step moved the weights by %v, and the labels are %q", moved, labels)
	}
	mustFail(t, 2, "keeps its 2 components", "fit", train, "--init", first, "-o", first+"2", "--components", "3")
	mustFail(t, 2, "would overwrite", "fit", train, "--init", first, "-o", first)
}

func TestFitKeepsTheClassMeans(t *testing.T) {
	train, path := metricFor(t, signalCSV(1, 0, "b", "a"), 2)
	model, _ := dml.Load(path)
	table, _ := load.File(train, load.Options{})
	z, err := model.EmbedTable(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	labels, means := model.ClassMeans()
	for i, label := range table.Labels {
		asm.Axpy(-1./30, z.Row(i), means.Row(slices.Index(labels, label)))
	}
	if left := math.Sqrt(float64(asm.Dot(means.Data(), means.Data()))); !(left < 1e-5) {
		t.Errorf("the means are out by %v", left)
	}
}

func TestSearchReusesBlendedEmbeddings(t *testing.T) {
	train, model := writeFile(t, "train.csv", signalCSV(1, 0, "a", "b")), writeFile(t, "model", "")
	mustRun(t, "fit", train, "-o", model, "--steps", "5", "--components", "2", "--blend", "0.5")
	mustRun(t, "embed", train, "--model", model, "-o", model+".csv")
	want, _ := mustRun(t, "search", "--query", "1,2,3,4", "--model", model, "--gallery", train)
	if got, _ := mustRun(t, "search", "--query", "1,2,3,4", "--model", model, "--embedded", model+".csv"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
