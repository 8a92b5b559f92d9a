package main

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/baseline"
)

func TestFitWithABaseline(t *testing.T) {
	train, model := clusters(t, slices.Repeat([]string{"a", "b", "c"}, 8)), filepath.Join(t.TempDir(), "m")
	for _, name := range baseline.Names() {
		mustRun(t, "fit", train, "-o", model, "--method", name, "--lambda", "20", "--components", "2")
		var result struct{ Settings dml.Settings }
		runJSON(t, &result, "inspect", model)
		if result.Settings.Method != name || result.Settings.Lambda != 20 || result.Settings.Components != 2 {
			t.Errorf("%s was saved as %+v", name, result.Settings)
		}
	}
	mustFail(t, 2, "--reg does not apply to --method itml",
		"fit", train, "-o", model, "--method", "itml", "--reg", "uer")
	mustFail(t, 2, "--lambda cannot be 0", "fit", train, "-o", model, "--method", "gmml", "--lambda", "0")
}
