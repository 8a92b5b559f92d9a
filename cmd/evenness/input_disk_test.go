package main

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/data/npy"
)

// arrayFile writes a 60×5 npy file, after change has had its way with the values.
func arrayFile(t *testing.T, change func([]float32)) string {
	rng, values := rand.New(rand.NewPCG(3, 0)), make([]float32, 60*5)
	for k := range values {
		values[k] = float32(rng.NormFloat64()) + float32(k/5%2)
	}
	change(values)
	var b strings.Builder
	if err := npy.Write(&b, values, 60, 5); err != nil {
		t.Fatal(err)
	}
	return writeFile(t, "x.npy", b.String())
}

func leaveOnDisk(t *testing.T) {
	usual := input.OnDiskAbove
	input.OnDiskAbove = 1
	t.Cleanup(func() { input.OnDiskAbove = usual })
}

func TestInputOnDiskChangesNothing(t *testing.T) {
	x := arrayFile(t, func(values []float32) { values[37] = float32(math.NaN()) })
	labels, model, z := writeFile(t, "y.txt", strings.Repeat("a\nb\n", 30)), x+".model", x+".z.npy"
	queries := arrayFile(t, func([]float32) {})
	results := func() (all []string) {
		mustRun(t, "fit", x, "--labels", labels, "-o", model, "--steps", "10", "--holdout", "0.2", "--fill-missing")
		mustRun(t, "embed", x, "--model", model, "-o", z)
		for _, path := range []string{model, z} {
			b, _ := os.ReadFile(path)
			all = append(all, string(b))
		}
		for _, gallery := range [][]string{{"--gallery", x}, {"--embedded", z}, {"--gallery", x, "--embedded", z}} {
			stdout, _ := mustRun(t,
				append([]string{"search", queries, "--model", model, "--gallery-labels", labels}, gallery...)...)
			all = append(all, stdout)
		}
		return all
	}
	want := results()
	leaveOnDisk(t)
	for k, got := range results() {
		if got != want[k] || got == "" {
			t.Errorf("result %d differs when the rows are on disk", k)
		}
	}
}

func TestInputOnDiskNamesBadValues(t *testing.T) {
	leaveOnDisk(t)
	good, labels := arrayFile(t, func([]float32) {}), writeFile(t, "y.txt", strings.Repeat("a\nb\n", 30))
	model := good + ".model"
	mustRun(t, "fit", good, "--labels", labels, "-o", model, "--steps", "2")
	for want, value := range map[string]float64{"a value is missing": math.NaN(), "a value is infinite": math.Inf(1)} {
		bad := arrayFile(t, func(values []float32) { values[37] = float32(value) })
		want = "x.npy: row 8: column 3: " + want
		mustFail(t, 1, want, "fit", bad, "--labels", labels, "-o", bad+".model", "--holdout", "0.1")
		mustFail(t, 1, want, "search", good, "--model", model, "--gallery", bad)
		mustFail(t, 1, want, "embed", bad, "--model", model, "-o", bad+".z.npy")
		if _, err := os.Stat(bad + ".z.npy"); err == nil {
			t.Error("a failed embed left its output")
		}
	}
}
