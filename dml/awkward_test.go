package dml_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// bothLosses fits and embeds a table with each loss, all of which must stay finite.
func bothLosses(t *testing.T, table *data.Table, check func(z *mat.Dense[float32])) {
	t.Helper()
	for _, loss := range []dml.Loss{dml.NCA, dml.Pair} {
		check(mustEmbed(t, mustFit(t, table, dml.Options{Loss: loss, Steps: 40, Batch: 64}), table))
	}
}

func wantAccuracy(t *testing.T, table *data.Table, want float64) {
	t.Helper()
	bothLosses(t, table, func(z *mat.Dense[float32]) {
		if got := accuracy(z, table.Labels); got < want-1e-9 {
			t.Errorf("accuracy %v, want at least %v", got, want)
		}
	})
}

func TestClassWithOneRow(t *testing.T) {
	table := blobs(12, 4, 1).Subset([]int{0, 5, 10, 1, 6, 11, 2})
	table.Labels = strings.Fields("a a a b b b c")
	wantAccuracy(t, table, 6.0/7)
}

func TestNothingToLearnFrom(t *testing.T) {
	table := blobs(10, 4, 1)
	wantError(t, table.Subset([]int{0, 1, 2}), dml.Options{}, dml.ErrData, "no two rows share a label")
	wantError(t, table.Subset([]int{0, 5}), dml.Options{}, dml.ErrData, "at least two classes")
	wantError(t, &data.Table{}, dml.Options{}, dml.ErrData, "no rows")
	mat.Fill(table.Numbers, 0.1)
	wantError(t, table, dml.Options{}, dml.ErrData, "the same features")
}

func TestIdenticalRows(t *testing.T) {
	table := blobs(5, 6, 1).Subset([]int{0, 0, 0, 1, 1, 1, 2, 2, 2, 2})
	wantAccuracy(t, table, 1)
	table.Labels[9] = "another label for the same row"
	wantAccuracy(t, table, 0.9)
}

func TestConstantAndDependentColumns(t *testing.T) {
	table := blobs(100, 6, 1)
	for i := range 100 {
		row := table.Numbers.Row(i)
		row[3], row[4] = 7e8, row[0]+row[1]
	}
	wantAccuracy(t, table, 0.95)
}

func TestColumnInOtherUnits(t *testing.T) {
	score := func(column int, factor float32) float64 {
		train, test := blobs(300, 12, 1), blobs(300, 12, 2)
		mat.Scale(factor, train.Numbers.Slice(0, 300, column, column+1))
		mat.Scale(factor, test.Numbers.Slice(0, 300, column, column+1))
		return accuracy(mustEmbed(t, mustFit(t, train, dml.Options{Steps: 100, Batch: 64}), test), test.Labels)
	}
	if testing.Short() {
		t.Skip("five fits")
	}
	want := score(0, 1)
	for _, column := range []int{0, 7} { // one that matters, and one of noise
		for _, factor := range []float32{1e6, 1e-6} {
			if got := score(column, factor); got < want-0.02 {
				t.Errorf("column %d times %v: accuracy %v, against %v", column, factor, got, want)
			}
		}
	}
}

func TestMoreFeaturesThanRows(t *testing.T) {
	table := blobs(20, 500, 1)
	wantAccuracy(t, table, 0.95)
	if _, components := mustFit(t, table, dml.Options{Steps: 1}).Dims(); components != 19 {
		t.Errorf("%d components, want 19", components)
	}
	wantError(t, table, dml.Options{Components: 20}, dml.ErrOptions, "at most 19")
	wantError(t, blobs(50, 4, 1), dml.Options{Components: 5}, dml.ErrOptions, "at most 4")
}

func TestWideSparseDataInLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("large")
	}
	const n, d, classes = 13_000, 36_000, 3_500
	rng, x, labels := rand.New(rand.NewPCG(1, 2)), mat.NewCSR[float32](d), make([]string, n)
	for i := range n {
		labels[i] = strconv.Itoa(i % classes)
		columns := []int32{int32(i % classes), 4000 + rng.Int32N(16_000), 20_000 + rng.Int32N(16_000)}
		x.AppendRow(columns, []float32{1, 1, 1})
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	opts := dml.Options{Components: 20, Steps: 20, NoCheck: true}
	model, err := dml.Fit(t.Context(), data.Sparse(x), data.NewClasses(labels), opts)
	if err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	// The smallest of n×n, d×d and classes×d would take 504 MB.
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 250 {
		t.Errorf("%d MB were allocated", allocated)
	}
	if losses := model.Losses(); losses[0] == 0 || math.IsNaN(losses[0]) {
		t.Errorf("the first batch has no similar pairs: loss %v", losses[0])
	}
}

func TestEmptyRowsAndUnknownWords(t *testing.T) {
	table := blobs(50, 6, 1)
	clear(table.Numbers.Row(3))
	wantAccuracy(t, table, 0.9)

	table = texts()
	table.Texts[0].Values[2] = "of the"
	wantAccuracy(t, table, 0.8)
	z, err := mustFit(t, table, dml.Options{Steps: 10}).EmbedText("zyzzyva")
	if length := mat.SumSquares(mat.FromSlice(1, len(z), z)); err != nil || !(math.Abs(length-1) < 1e-5) {
		t.Errorf("got %v, %v; want a unit vector", z, err)
	}
}

func TestRateThatDiverges(t *testing.T) {
	for _, opts := range []dml.Options{{Paper: true, Rate: 1000}, {Loss: dml.Pair, Rate: 1e6}, {Rate: 1e30}} {
		opts.Steps = 50
		wantError(t, blobs(50, 6, 1), opts, dml.ErrDiverged, "diverged")
	}
}

// A column in tiny units gets huge weights, which must not pass for a collapse.
func TestDiagnosisIgnoresUnits(t *testing.T) {
	rank := func(unit float32) float64 {
		table := blobs(300, 20, 1)
		for i := range table.Len() {
			table.Numbers.Row(i)[3] *= unit
		}
		model := mustFit(t, table, dml.Options{Components: 5, Lambda: 10, Steps: 40, Batch: 32})
		diagnosis, err := uer.Diagnose(model.Components())
		if err != nil {
			t.Fatal(err)
		}
		return diagnosis.EffectiveRank
	}
	if plain, tiny := rank(1), rank(1e-4); plain < 4.5 || tiny < 4.5 {
		t.Errorf("the effective rank of 5 even components is %.2f, and %.2f with a column in other units", plain, tiny)
	}
}
