package dml_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm/autoencoder"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

// quadrants returns rows whose class is the sign of the product of two columns.
// Each class is two opposite clumps, which no linear map can bring together.
func quadrants(n int, seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	t := &data.Table{Source: "quadrants", Numbers: mat.New[float32](n, 3)}
	for i := range n {
		for j := range 3 {
			t.Numbers.Set(i, j, float32(5+2*(i>>j&1))+0.2*float32(rng.NormFloat64()))
		}
		t.Labels = append(t.Labels, strconv.Itoa((i^i>>1)&1))
	}
	return t
}

// rPrecision is the share of a row's class that comes before the rest.
func rPrecision(t *testing.T, model *dml.Model, table *data.Table) float64 {
	t.Helper()
	queries := retrieval.Set{Rows: data.Dense(table.Numbers), Labels: table.LabelSets()}
	e, err := dml.Evaluate(t.Context(), model, dml.Test{Queries: queries})
	if err != nil {
		t.Fatal(err)
	}
	return e.Learned.All.RPrecision
}

func TestHiddenLayerJoinsClumps(t *testing.T) {
	table, test := quadrants(120, 1), quadrants(80, 2)
	linear := mustFit(t, table, dml.Options{Steps: 100, Loss: dml.Pair})
	if got := rPrecision(t, linear, test); got > 0.8 {
		t.Fatalf("a linear map scores %v, so the data is too easy", got)
	}
	for name, opts := range map[string]dml.Options{
		"afresh": {Loss: dml.Pair}, "from linear": {Init: linear},
	} {
		opts.Hidden, opts.Steps, opts.Batch, opts.Lambda = 24, 150, 40, 0.01
		model := mustFit(t, table, opts)
		again, err := dml.Read(bytes.NewReader(saved(t, model)))
		if err != nil {
			t.Fatal(err)
		}
		if outputs, _ := uer.DiagnoseCovariance(model.Covariance()); opts.Init == nil && outputs.Spectrum[5] < 1e-7 {
			t.Errorf("%s: the components beyond the 3 features are unused: %v", name, outputs.Spectrum)
		}
		if got := rPrecision(t, again, test); got < 0.97 {
			t.Errorf("%s: R-precision is %v", name, got)
		}
	}
}

func TestTrainingStartsFromTheSameMetric(t *testing.T) {
	table := quadrants(40, 1)
	for _, hidden := range []int{0, 8} {
		first := mustFit(t, table, dml.Options{Hidden: hidden, Steps: 20, Loss: dml.Pair})
		second := mustFit(t, table, dml.Options{Init: first, Hidden: 8, Steps: 1, Rate: 1e-9})
		a, b := mustEmbed(t, first, table), mustEmbed(t, second, table)
		for i := range table.Len() { // an offset that all rows share is no part of a metric
			before, after := asm.SquaredDistance(a.Row(i), a.Row(0)), asm.SquaredDistance(b.Row(i), b.Row(0))
			if math.Abs(float64(before-after)) > 1e-3 {
				t.Fatalf("from %d hidden units, a squared distance of %v became %v", hidden, before, after)
			}
		}
	}
}

func TestDeepMetricTakesAnyRowsAndPenalty(t *testing.T) {
	table := blobs(60, 12, 1)
	fit := func(rows data.Rows, similarity data.Similarity, penalty uer.Penalty[float32]) []float32 {
		opts := dml.Options{Hidden: 8, Components: 4, Steps: 6, Rate: 0.01, Penalty: penalty, NoCheck: true}
		model, err := dml.Fit(t.Context(), rows, similarity, opts)
		if err != nil {
			t.Fatalf("%v: %v", penalty, err)
		}
		z := mustEmbed(t, model, table)
		distances := make([]float32, table.Len())
		for i := range distances {
			distances[i] = asm.SquaredDistance(z.Row(i), z.Row(0))
		}
		return distances
	}
	dense, none := data.Dense(table.Numbers), uer.None[float32]{}
	plain := fit(dense, table.Similarity(), none)
	if gap := asm.SquaredDistance(plain, fit(sparseCopy(table.Numbers), table.Similarity(), none)); gap > 1e-3 {
		t.Errorf("sparse and dense rows differ by %v", gap)
	}
	for _, name := range rival.Names() {
		penalty, _ := rival.ByName[float32](name)
		if slices.Equal(fit(dense, table.Similarity(), penalty), plain) != (name == "none") {
			t.Errorf("%s has no effect", name)
		}
	}
	if gap := asm.SquaredDistance(plain, fit(dense, data.NewTags(table.LabelSets()), none)); gap != 0 {
		t.Errorf("tags and classes differ by %v", gap)
	}
	pairs := data.NewPairs(60, []data.Pair{{A: 0, B: 5, Similar: true}, {A: 1, B: 6, Similar: true}, {A: 0, B: 1}})
	if d := fit(dense, pairs, nil); d[5] >= d[1] {
		t.Errorf("a similar pair is %v apart, and a dissimilar one %v", d[5], d[1])
	}
}

func TestNonlinearFileCannotPassForALinearOne(t *testing.T) {
	for _, opts := range []dml.Options{{Steps: 2}, {Steps: 2, Hidden: 4}, {Steps: 2, Bins: 1}} {
		f, err := safetensors.Decode(saved(t, mustFit(t, quadrants(40, 1), opts)))
		if err != nil {
			t.Fatal(err)
		}
		if _, has := f.Tensors["weight"]; has != (opts.Hidden+opts.Bins == 0) {
			t.Errorf("with %v, the tensors are %v", opts, slices.Collect(maps.Keys(f.Tensors)))
		}
	}
}

func TestResumingGivesTheSameFile(t *testing.T) {
	methods := map[string]dml.Options{
		"linear": {}, "deep": {Hidden: 5}, "paper": {Paper: true}, "latent": {Family: autoencoder.Family{}},
	}
	for name, opts := range methods {
		opts.Steps, opts.Dropout, opts.Batch = 12, 0.2, 4
		want := saved(t, mustFit(t, texts(), opts))
		ctx, cancel := context.WithCancel(t.Context())
		opts.Checkpoint, opts.Progress = filepath.Join(t.TempDir(), "checkpoint"), func(p dml.Progress) {
			if p.Step == 5 {
				cancel()
			}
		}
		if _, err := dml.FitTable(ctx, texts(), opts); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: %v", name, err)
		}
		steps := 0
		opts.Resume, opts.Progress = true, func(dml.Progress) { steps++ }
		if got := saved(t, mustFit(t, texts(), opts)); !bytes.Equal(got, want) || steps != 7 {
			t.Errorf("%s: %d more steps gave another file", name, steps)
		}
		other := texts()
		other.Texts[0].Values[0] = other.Texts[0].Values[1]
		if _, err := dml.FitTable(t.Context(), other, opts); !errors.Is(err, train.ErrOtherRun) {
			t.Errorf("%s: with other rows, got %v", name, err)
		}
	}
}
