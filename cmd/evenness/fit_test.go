package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// clusters returns a CSV file with the given labels, whose rows lie near a point for each label.
func clusters(t *testing.T, labels []string) string {
	t.Helper()
	text, places := "label,x,y,z\n", map[string]int{}
	for i, label := range labels {
		if places[label] == 0 {
			places[label] = len(places) + 1
		}
		text += fmt.Sprintf("%s,%.3f,%.3f,%.3f\n", label, 5*math.Cos(2*float64(places[label]))+math.Sin(float64(i)),
			5*math.Sin(2*float64(places[label]))+math.Sin(float64(i*i)), 9*math.Sin(float64(7*i)))
	}
	return writeFile(t, "train.csv", text)
}

func TestFitReportsSingletonsAndFewerComponents(t *testing.T) {
	var result struct{ Rows, Classes, Singletons int }
	stderr := runJSON(t, &result, "fit", clusters(t, strings.Fields("a a a b b b c")),
		"-o", filepath.Join(t.TempDir(), "m"))
	if result.Rows != 7 || result.Classes != 3 || result.Singletons != 1 {
		t.Errorf("got %+v", result)
	}
	for _, want := range []string{"only one row: 1", "components: 3,"} {
		if !strings.Contains(stderr, want) {
			t.Errorf("no %q in %q", want, stderr)
		}
	}
}

func TestFitKeepsLabelsAsGiven(t *testing.T) {
	labels := strings.Fields("-1 +1 16777216 16777217 café")
	train, model := clusters(t, append(labels, labels...)), filepath.Join(t.TempDir(), "m")
	mustRun(t, "fit", train, "-o", model, "--steps", "5")
	stdout, _ := mustRun(t, "eval", train, "--model", model, "--per-class", "-k", "1")
	for _, label := range labels {
		if !strings.Contains(stdout, "\n"+label+" ") {
			t.Errorf("no row for %s in\n%s", label, stdout)
		}
	}
}

func TestFitHoldout(t *testing.T) {
	var result struct {
		Rows    int
		Holdout struct {
			Queries   int
			Precision float64 `json:"precision_at_k"`
			Untrained struct {
				Precision float64 `json:"precision_at_k"`
			}
		}
	}
	train := clusters(t, strings.Fields(strings.Repeat("a b c ", 48)))
	runJSON(t, &result, "fit", train, "-o", filepath.Join(t.TempDir(), "m"), "--holdout", "0.25", "--components", "2")
	held := result.Holdout
	if result.Rows != 108 || held.Queries != 36 ||
		held.Precision < 0.95 || held.Untrained.Precision > 0.8 {
		t.Errorf("got %+v", result)
	}
}

func TestFitRefusesAndKeepsTheOldModel(t *testing.T) {
	train, model := clusters(t, strings.Fields("a a a b b b")), writeFile(t, "m", "the old model")
	for _, c := range []struct {
		status     int
		want, args string
	}{
		{2, "support at most 3", "--components 4"},
		{2, "--components cannot be 0", "--components 0"},
		{2, "--dropout cannot be -1", "--dropout -1"},
		{2, "--holdout cannot be 20", "--holdout 20"},
		{1, "diverged", "--paper --rate 1e4"},
	} {
		mustFail(t, c.status, c.want, append([]string{"fit", train, "-o", model}, strings.Fields(c.args)...)...)
	}
	mustFail(t, 1, "no two rows share a label", "fit", clusters(t, strings.Fields("a b c")), "-o", model)
	mustFail(t, 1, "at least two classes", "fit", clusters(t, strings.Fields("a a a")), "-o", model)
	mustFail(t, 1, "no rows", "fit", clusters(t, nil), "-o", model)
	if got, err := os.ReadFile(model); err != nil || string(got) != "the old model" {
		t.Errorf("the old model is now %q, %v", got, err)
	}
}

func TestFitFillsGaps(t *testing.T) {
	train := writeFile(t, "gaps.csv", "label,x,y\na,1,2\na,1,\nb,5,6\nb,NaN,7\n")
	model := filepath.Join(t.TempDir(), "m")
	mustRun(t, "fit", train, "-o", model, "--steps", "5")
	mustRun(t, "eval", train, "--model", model, "-k", "1")
}

func TestInspect(t *testing.T) {
	var result struct {
		UER      float64
		Rank     float64 `json:"effective_rank"`
		Cosine   float64 `json:"mean_abs_cosine"`
		Spectrum []float64
		Settings struct{ Balance, Lambda float64 }
	}
	model := filepath.Join(t.TempDir(), "m")
	mustRun(t, "fit", clusters(t, strings.Fields(strings.Repeat("a b c ", 5))),
		"-o", model, "--steps", "20", "--balance", "0")
	runJSON(t, &result, "inspect", model)
	if math.Abs(result.Rank-3*math.Exp(-result.UER)) > 1e-9 || result.Cosine <= 0 || len(result.Spectrum) != 3 ||
		result.Settings.Balance != 0 || result.Settings.Lambda != 0.3 {
		t.Errorf("got %+v", result)
	}
	stdout, _ := mustRun(t, "inspect", model)
	if !strings.Contains(stdout, "3 components, nca loss, uer at lambda 0.3, 20 steps") {
		t.Errorf("got %s", stdout)
	}
}

func TestDemo(t *testing.T) {
	if testing.Short() {
		t.Skip("trains four models")
	}
	var result struct {
		Untrained evalJSON
		Runs      []struct {
			Precision float64 `json:"precision_at_k"`
			Rank      float64 `json:"effective_rank"`
		}
	}
	runJSON(t, &result, "demo")
	r := result.Runs
	if len(r) != 4 || r[1].Precision < r[0].Precision+0.02 ||
		r[3].Precision < result.Untrained.Precision+0.06 ||
		r[1].Rank <= r[0].Rank || r[3].Rank <= r[2].Rank {
		t.Errorf("got %+v", result)
	}
}
