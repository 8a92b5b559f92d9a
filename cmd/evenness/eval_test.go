package main

import (
	"encoding/json"
	"maps"
	"math"
	"strings"
	"testing"
)

// With k = 1, three of the four a's hit, one of the two b's does, and c is alone.
const pointsCSV = "label,x\na,0\na,1\na,2\na,10\nb,11\nb,13\nc,40\n"

func TestEvalByHand(t *testing.T) {
	var got map[string]any
	runJSON(t, &got, "eval", writeFile(t, "t.csv", pointsCSV), "-k", "1")
	for _, scores := range []map[string]any{got, got["untrained"].(map[string]any)} {
		for key, want := range map[string]float64{
			"precision_at_k": 4. / 6, "head": 3. / 4, "tail": 1. / 2, "macro": 5. / 8, "queries": 6, "skipped": 1,
			"map_at_r": (1 + 1 + 1 + 1./9 + 0 + 1) / 6, // the last a finds b, b, a
		} {
			if v, ok := scores[key].(float64); !ok || math.Abs(v-want) > 1e-12 {
				t.Errorf("%s is %v, want %v", key, scores[key], want)
			}
		}
		if v, ok := scores["unseen"]; !ok || v != nil {
			t.Errorf("unseen is %v, want null", v)
		}
	}
}

func TestEvalPrintsATable(t *testing.T) {
	got, _ := mustRun(t, "eval", writeFile(t, "t.csv", pointsCSV), "-k", "1", "--per-class")
	const want = `percent         queries  untrained
precision@1           6       66.7
  head classes        4       75.0
  tail classes        2       50.0
  macro               6       62.5
recall@1              6       66.7
MRR@1                 6       66.7
R-precision           6       72.2
MAP@R                 6       68.5
Skipped 1 of 7 queries, whose label no other row has.

percent        pairs  untrained
AUC               21       88.8
true matches       7      100.0
false matches     14       28.6
Rows match up to a distance of 10.5.

precision@1  group  size  queries  untrained
a            head      4        4       75.0
b            tail      2        2       50.0
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestEvalShowsWhatLearningGained(t *testing.T) {
	_, model := metricFor(t, signalCSV(1, 0, "a", "b"), 2)
	test := writeFile(t, "test.csv", signalCSV(2, 0, "a", "b"))
	var learned, raw, embedded evalJSON
	stderr := runJSON(t, &learned, "eval", test, "--model", model)
	if learned.Precision < 0.95 || learned.Untrained.Precision > 0.85 ||
		learned.Tail != nil || strings.Contains(stderr, "warning") {
		t.Errorf("learned %+v, untrained %+v\n%s", learned, learned.Untrained, stderr)
	}
	runJSON(t, &raw, "eval", test)
	if raw.MAPAtR != learned.Untrained.MAPAtR {
		t.Errorf("MAP@R is %v without a model, and %v untrained", raw.MAPAtR, learned.Untrained.MAPAtR)
	}
	mustRun(t, "embed", test, "--model", model, "-o", test+".csv")
	runJSON(t, &embedded, "eval", test+".csv")
	if embedded.MAPAtR != learned.MAPAtR {
		t.Errorf("MAP@R is %v on embed's output, and %v with the model", embedded.MAPAtR, learned.MAPAtR)
	}
}

func TestEvalWarnsWhenLearningHurts(t *testing.T) {
	_, model := metricFor(t, signalCSV(1, 0, "a", "b"), 2)
	test := writeFile(t, "test.csv", signalCSV(2, 3, "c", "d", "e"))
	var got evalJSON
	stderr := runJSON(t, &got, "eval", test, "--model", model, "--per-class")
	for _, want := range []string{"worse overall", "worse for the tail", "worse for classes that training never saw"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("no %q in %s", want, stderr)
		}
	}
	if got.Head != nil || *got.Unseen != got.Precision ||
		len(got.Classes) != 3 || got.Untrained.Classes[2].Group != "unseen" {
		t.Errorf("%+v", got)
	}
}

func TestEvalWithAGallery(t *testing.T) {
	queries := writeFile(t, "q.csv", "label,x\na,0\nb,9\nc,3\n")
	gallery, labels := writeFile(t, "g.csv", "x\n0\n8\n20\n"), writeFile(t, "labels.txt", "a\na\nb\n")
	var got evalJSON
	runJSON(t, &got, "eval", queries, "--gallery", gallery, "--gallery-labels", labels, "-k", "1")
	if got.Precision != 0.5 || *got.Head != 1 || *got.Tail != 0 || got.Skipped != 1 {
		t.Errorf("%+v", got)
	}
	mustFail(t, 1, "--gallery-labels", "eval", queries, "--gallery", gallery)
}

func TestEvalNeverCountsARowAsItsOwnNeighbour(t *testing.T) {
	path := writeFile(t, "t.csv", "label,x,y\na,0,0\nb,0,0\na,0,0\nb,0,0\n")
	var alone, twice map[string]json.RawMessage
	runJSON(t, &alone, "eval", path, "-k", "1")
	runJSON(t, &twice, "eval", path, "-k", "1", "--gallery", path)
	same := func(a, b json.RawMessage) bool { return string(a) == string(b) }
	if string(alone["precision_at_k"]) != "0.25" || !maps.EqualFunc(alone, twice, same) {
		t.Errorf("%s alone, and %s as its own gallery", alone, twice)
	}
}

func TestEvalRefusesBadInput(t *testing.T) {
	_, model := metricFor(t, signalCSV(1, 0, "a", "b"), 2)
	points := writeFile(t, "t.csv", pointsCSV)
	mustFail(t, 2, "-k must be at least 1", "eval", points, "-k", "0")
	mustFail(t, 2, "needs --gallery", "eval", points, "--gallery-labels", points)
	mustFail(t, 1, `needs a column "w"`, "eval", points, "--model", model)
	mustFail(t, 1, "not an evenness model", "eval", points, "--model", points)
	mustFail(t, 1, "no rows", "eval", writeFile(t, "t.csv", "label,x\n"))
	mustFail(t, 1, "no two of the 2 rows", "eval", writeFile(t, "t.csv", "label,x\na,1\nb,2\n"))
	mustFail(t, 1, `they begin with "a" and "A"`, "eval", points, "--gallery", writeFile(t, "g.csv", "label,x\nA,1\n"))
	mustFail(t, 1, "g.csv: line 3: a value is", "eval", points,
		"--gallery", writeFile(t, "g.csv", "label,x\na,1\na,1e30\n"))
}

func TestEvalLeavesOutBlankRows(t *testing.T) {
	rows := writeFile(t, "rows.csv", "label,text\na,late card\na,lost card\nb,\nb, \nb,card shop\n")
	var got struct{ Queries, Skipped int }
	if stderr := runJSON(t, &got, "eval", rows, "-k", "1"); got.Queries != 2 || got.Skipped != 1 {
		t.Errorf("%+v\n%s", got, stderr)
	}
}
