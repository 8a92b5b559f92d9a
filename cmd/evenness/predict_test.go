package main

import (
	"strings"
	"testing"
)

func TestPredictLabelsNewRows(t *testing.T) {
	train, model := metricFor(t, drinksTSV, 2)
	var got predictJSON
	runJSON(t, &got, "predict", writeFile(t, "new.txt", "dark beans\nsteeped leaves\n"),
		"--model", model, "--gallery", train, "--top", "5")
	if got.Accuracy != nil || len(got.Predictions) != 2 {
		t.Fatalf("%+v", got)
	}
	for i, want := range []string{"coffee", "tea"} {
		if p := got.Predictions[i]; p.Label != want || len(p.Others) != 1 || p.Others[0].Share >= p.Share {
			t.Errorf("row %d: %+v, want %s", i, p, want)
		}
	}
}

func TestPredictShowsAccuracy(t *testing.T) {
	train, model := metricFor(t, drinksTSV, 2)
	test := writeFile(t, "test.tsv", "coffee\tdark beans\ncoffee\tsteeped leaves\n")
	const want = `row  predicted  confidence %  actual
  1  coffee            100.0  coffee
  2  tea               100.0  coffee
Accuracy: 50.0% of 2 rows
`
	if got, _ := mustRun(t, "predict", test, "--model", model, "--gallery", train, "-k", "2"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	args := []string{"predict", test, "--model", model, "--embedded", train + ".npy", "-k", "2"}
	mustRun(t, "embed", train, "--model", model, "-o", train+".npy")
	mustFail(t, 1, "--gallery-labels", args...)
	labels := writeFile(t, "labels.txt", strings.Repeat("tea\n", 3)+strings.Repeat("coffee\n", 3))
	if got, _ := mustRun(t, append(args, "--gallery-labels", labels)...); got != want {
		t.Errorf("from embeddings:\n%s\nwant\n%s", got, want)
	}
}

func TestPredictWithItsOwnFileFindsAWrongLabel(t *testing.T) {
	_, model := metricFor(t, signalCSV(1, 0, "a", "b"), 2)
	var got predictJSON
	file := writeFile(t, "t.csv", strings.Replace(signalCSV(2, 0, "a", "b"), "r4,a", "r4,b", 1))
	runJSON(t, &got, "predict", file, "--model", model, "--gallery", file)
	if p := got.Predictions[4]; p.Label != "a" || p.Actual != "b" || *got.Accuracy < 0.9 {
		t.Errorf("%+v, with accuracy %v", p, *got.Accuracy)
	}
	file = writeFile(t, "t.csv", "label,w,x,y,z\n,0,1,1,1\na,0,1,1,2\na,0,2,1,1\n")
	runJSON(t, &got, "predict", file, "--model", model, "--gallery", file)
	if got.Predictions[0].Label != "a" || *got.Accuracy != 1 {
		t.Errorf("with a blank label: %+v, and accuracy %v", got.Predictions, *got.Accuracy)
	}
	unlabelled := writeFile(t, "t.csv", "w,x,y,z\n1,2,3,4\n4,3,2,1\n")
	mustFail(t, 2, "--gallery FILE", "predict", unlabelled, "--model", model, "-k", "3")
	mustFail(t, 2, "--top must be", "predict", unlabelled, "--model", model, "--top", "0")
}

func TestPredictNeedsNoGallery(t *testing.T) {
	train, model := writeFile(t, "train.tsv", drinksTSV), writeFile(t, "model", "")
	for _, blend := range []string{"0", "1"} {
		mustRun(t, "fit", train, "-o", model, "--steps", "20", "--components", "2", "--blend", blend)
		var got predictJSON
		runJSON(t, &got, "predict", writeFile(t, "new.txt", "dark beans\nsteeped leaves\n"),
			"--model", model, "--top", "5")
		for i, want := range []string{"coffee", "tea"} {
			if p := got.Predictions[i]; p.Label != want || len(p.Others) != 1 {
				t.Errorf("blend %s, row %d: %+v, want %s", blend, i, p, want)
			}
		}
	}
}
