package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// patients returns rows whose label is random for each patient, and whose features only
// tell the patients apart. Each has four rows, which are equal if spread is 0.
func patients(spread float64) string {
	rng, rows := rand.New(rand.NewPCG(1, 2)), "patient,label,x,y\n"
	for patient := range 150 {
		label, x, y := rng.IntN(4), rng.NormFloat64(), rng.NormFloat64()
		for range 4 {
			rows += fmt.Sprintf("p%d,c%d,%.5f,%.5f\n", patient, label, x+spread*rng.NormFloat64(), y)
		}
	}
	return rows
}

func TestRandomLabelsScoreByChance(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model")
	for spread, flags := range map[float64][]string{0: {"--ignore", "patient"}, 0.001: {"--group", "patient"}} {
		args := append([]string{writeFile(t, "t.csv", patients(spread)), "-o", model, "--steps", "5"}, flags...)
		var fitted struct {
			Check   struct{ Learned float64 }
			Holdout struct {
				Precision float64 `json:"precision_at_k"`
			}
		}
		var tuned struct{ Best struct{ Score float64 } }
		runJSON(t, &fitted, append([]string{"fit", "--holdout", "0.4"}, args...)...)
		runJSON(t, &tuned, append([]string{"tune", "--trials", "1"}, args...)...)
		for _, score := range []float64{fitted.Check.Learned, fitted.Holdout.Precision, tuned.Best.Score} {
			if score < 0.1 || score > 0.36 {
				t.Errorf("%v: %+v and %+v, want about 0.25", flags, fitted, tuned)
			}
		}
	}
}

func TestEvalSaysWhatFlatters(t *testing.T) {
	test, gallery := writeFile(t, "t.csv", patients(0)), writeFile(t, "g.csv", patients(0))
	for want, flags := range map[string][]string{
		"warning: 450 of the 600 rows repeat":             nil,
		"warning: 600 of the 600 queries are also in the": {"--gallery", gallery},
		"a sample of 40 of the 600":                       {"--sample", "40"},
		"Small classes cap precision@500":                 {"-k", "500"},
	} {
		stdout, stderr := mustRun(t, append([]string{"eval", test, "--ignore", "patient"}, flags...)...)
		if !strings.Contains(stdout+stderr, want) {
			t.Errorf("%v does not say %q:\n%s%s", flags, want, stdout, stderr)
		}
	}
	mustFail(t, 1, "all rows have the same label", "eval", writeFile(t, "h.csv", "label,x\n-1,0.5\n-1,0.1\n-1,7\n"))
}

func TestPredictRejects(t *testing.T) {
	train, model := writeFile(t, "t.csv", signalCSV(1, 0, "a", "b")), filepath.Join(t.TempDir(), "model")
	mustRun(t, "fit", train, "-o", model, "--steps", "20", "--loss", "nca-euclidean")
	var got struct {
		Predictions []struct {
			Confidence float64
			Rejected   bool
		}
	}
	runJSON(t, &got, "predict", writeFile(t, "far.csv", "w,x,y,z\n900,-900,900,900\n"),
		"--model", model, "--reject", "0.05")
	if p := got.Predictions[0]; !p.Rejected || !(p.Confidence >= 0.5) {
		t.Errorf("a far row gives %+v", p)
	}
	mustRun(t, "fit", train, "-o", model, "--steps", "20", "--check=false")
	mustFail(t, 2, "no thresholds", "predict", train, "--model", model, "--reject", "0.05")
}
