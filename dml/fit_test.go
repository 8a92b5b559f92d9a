package dml_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm/ensemble"
)

// blobs returns n rows in five classes, which differ in the first three of d
// columns. The other columns are louder, and only noise.
func blobs(n, d int, seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 0))
	t := &data.Table{Source: "blobs", Numbers: mat.New[float32](n, d)}
	for i := range n {
		t.Labels = append(t.Labels, strconv.Itoa(i%5))
		for j := range d {
			v := 10 + 2*rng.NormFloat64()
			if j < 3 {
				v = 3*float64((i%5)>>j&1) + 0.5*rng.NormFloat64()
			}
			t.Numbers.Set(i, j, float32(v))
		}
	}
	return t
}

// mustFit fits without the check, which would make the settings vary.
func mustFit(t *testing.T, table *data.Table, opts dml.Options) *dml.Model {
	t.Helper()
	opts.NoCheck = true
	return mustFitChecked(t, table, opts)
}

func mustFitChecked(t *testing.T, table *data.Table, opts dml.Options) *dml.Model {
	t.Helper()
	model, err := dml.FitTable(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// mustEmbed embeds a table, which fails unless every value is finite.
func mustEmbed(t *testing.T, model *dml.Model, table *data.Table) *mat.Dense[float32] {
	t.Helper()
	z, err := model.EmbedTable(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	if sum := mat.SumSquares(z); math.IsNaN(sum) || math.IsInf(sum, 0) {
		t.Fatalf("the embeddings' squares sum to %v", sum)
	}
	return z
}

// accuracy returns the share of rows whose nearest other row has their label.
func accuracy(z *mat.Dense[float32], labels []string) (share float64) {
	for i := range labels {
		best, least := 0, float32(math.Inf(1))
		for j := range labels {
			if distance := asm.SquaredDistance(z.Row(i), z.Row(j)); j != i && distance < least {
				best, least = j, distance
			}
		}
		if labels[best] == labels[i] {
			share += 1 / float64(len(labels))
		}
	}
	return share
}

func TestFitFindsTheSignal(t *testing.T) {
	train, test := blobs(1000, 30, 1), blobs(200, 30, 2)
	if raw := accuracy(test.Numbers, test.Labels); raw > 0.7 {
		t.Fatalf("the raw features already score %v", raw)
	}
	for name, opts := range map[string]dml.Options{
		"nca":       {Steps: 60},
		"pair":      {Steps: 60, Loss: dml.Pair},
		"projected": {Steps: 60, Project: true},
		"paper":     {Paper: true, Lambda: 0.1},
	} {
		opts.Components, opts.Batch = 4, 64
		model := mustFit(t, train, opts)
		if got := accuracy(mustEmbed(t, model, test), test.Labels); got < 0.93 {
			t.Errorf("%s: accuracy %v", name, got)
		}
		if opts.Paper && model.Settings().Steps >= 5000 {
			t.Errorf("%s: did not converge", name)
		}
		sums := make([]float32, 4)
		mat.ColumnSums(sums, model.Components())
		if projected := asm.Dot(sums, sums) < 1e-9; projected != (opts.Project || opts.Paper) {
			t.Errorf("%s: the components sum to %v", name, sums)
		}
	}
}

func TestUEREvensTheSpectrum(t *testing.T) {
	unevenness := func(penalty uer.Penalty[float32]) float64 {
		opts := dml.Options{Components: 10, Loss: dml.Pair, Penalty: penalty, Batch: 64, Steps: 200}
		model := mustFit(t, blobs(300, 30, 1), opts)
		diagnosis, err := uer.Diagnose(model.Components())
		if err != nil {
			t.Fatal(err)
		}
		return diagnosis.UER
	}
	if with, without := unevenness(nil), unevenness(uer.None[float32]{}); with > without/2 {
		t.Errorf("R is %v with the penalty and %v without", with, without)
	}
}

func sparseCopy(x *mat.Dense[float32]) data.Rows {
	n, d := x.Dims()
	s := mat.NewCSR[float32](d)
	for i := range n {
		var columns []int32
		var values []float32
		for j, v := range x.Row(i) {
			if v != 0 {
				columns, values = append(columns, int32(j)), append(values, v)
			}
		}
		s.AppendRow(columns, values)
	}
	return data.Sparse(s)
}

func TestSparseRowsGiveTheDenseResult(t *testing.T) {
	table := blobs(100, 20, 1)
	for i, v := range table.Numbers.Data() {
		if v > 10 {
			table.Numbers.Data()[i] = 0
		}
	}
	var products [2]*mat.Dense[float32] // of embeddings, since a component's sign is arbitrary
	for k, rows := range []data.Rows{data.Dense(table.Numbers), sparseCopy(table.Numbers)} {
		opts := dml.Options{Components: 3, Steps: 10, NoCheck: true}
		model, err := dml.Fit(t.Context(), rows, data.NewClasses(table.Labels), opts)
		if err != nil {
			t.Fatal(err)
		}
		z, err := model.EmbedRows(t.Context(), rows)
		if err != nil {
			t.Fatal(err)
		}
		products[k] = mat.New[float32](100, 100)
		mat.Gram(products[k], z.T())
	}
	if miss := asm.SquaredDistance(products[0].Data(), products[1].Data()); !(miss < 1e-3) {
		t.Errorf("10,000 cosines differ by %v in squares", miss)
	}
}

func saved(t *testing.T, model *dml.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := model.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestSameFileForAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	table := blobs(400, 600, 1)
	if testing.Short() {
		table = blobs(60, 300, 1)
	}
	for _, rows := range []data.Rows{data.Dense(table.Numbers), sparseCopy(table.Numbers)} {
		var want []byte
		for _, threads := range []int{1, 2, 8} {
			runtime.GOMAXPROCS(threads)
			opts := dml.Options{Components: 20, Steps: 5, Seed: 7, NoCheck: true}
			model, err := dml.Fit(t.Context(), rows, data.NewClasses(table.Labels), opts)
			if err != nil {
				t.Fatal(err)
			}
			if got := saved(t, model); threads == 1 {
				want = got
			} else if !bytes.Equal(got, want) {
				t.Errorf("%d threads give another file than one", threads)
			}
		}
	}
}

func texts() *data.Table {
	return &data.Table{
		Labels: []string{"fruit", "fruit", "fruit", "tool", "tool", "tool"},
		Texts: []data.TextColumn{{Name: "text", Values: []string{
			"ripe apple", "ripe pear", "sweet apple juice", "steel hammer", "steel saw", "hammer and nails"}}},
	}
}

func TestReadBackAndEmbedConcurrently(t *testing.T) {
	for _, table := range []*data.Table{blobs(40, 8, 1), texts()} {
		model := mustFit(t, table, dml.Options{Steps: 10, Blend: 0.5})
		loaded, err := dml.Read(bytes.NewReader(saved(t, model)))
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(saved(t, loaded), saved(t, model)) {
			t.Error("the model changed in being read")
		}
		want := mustEmbed(t, model, table)
		var wg sync.WaitGroup
		for i := range table.Len() {
			wg.Add(1)
			go func() {
				defer wg.Done()
				got, err := loaded.EmbedText(table.Text(i))
				if table.Numbers != nil {
					got, err = loaded.Embed(table.Numbers.Row(i))
				}
				if err != nil || asm.SquaredDistance(got, want.Row(i)) > 1e-9 {
					t.Errorf("row %d alone gives %v, %v; in its table, %v", i, got, err, want.Row(i))
				}
			}()
		}
		wg.Wait()
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var steps []int
	_, err := dml.FitTable(ctx, blobs(40, 8, 1), dml.Options{NoCheck: true, Progress: func(p dml.Progress) {
		steps = append(steps, p.Step)
		if p.Step == 3 {
			cancel()
		}
	}})
	cancel()
	if !errors.Is(err, context.Canceled) || !slices.Equal(steps, []int{1, 2, 3}) {
		t.Errorf("error %v after steps %v", err, steps)
	}
}

func wantError(t *testing.T, table *data.Table, opts dml.Options, kind error, words string) {
	t.Helper()
	_, err := dml.FitTable(t.Context(), table, opts)
	if !errors.Is(err, kind) || !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("error %q, want %q with %q", err, kind, words)
	}
}

func TestBadOptions(t *testing.T) {
	wantError(t, blobs(20, 4, 1), dml.Options{Bins: 4, Family: ensemble.Family{}}, dml.ErrOptions, "or bins")
	invalid := []dml.Options{
		{Components: -1}, {Loss: "hinge"}, {Lambda: math.NaN()}, {Dropout: 1}, {Batch: 1}, {Rate: -1},
	}
	for _, opts := range invalid {
		wantError(t, blobs(20, 4, 1), opts, dml.ErrOptions, "must be")
	}
}

func TestBlendMixesSquaredDistances(t *testing.T) {
	table := blobs(60, 8, 1)
	model := mustFit(t, table, dml.Options{Components: 3, Steps: 10})
	learned := mustEmbed(t, model, table)
	var meanLearned, meanRaw float32
	for i := range 60 * 60 {
		meanLearned += asm.SquaredDistance(learned.Row(i/60), learned.Row(i%60))
		meanRaw += asm.SquaredDistance(table.Numbers.Row(i/60), table.Numbers.Row(i%60))
	}
	loaded, err := dml.Read(bytes.NewReader(saved(t, model.WithBlend(0.25))))
	if err != nil {
		t.Fatal(err)
	}
	z := mustEmbed(t, loaded, table)
	for i := range 59 {
		want := 0.75*asm.SquaredDistance(learned.Row(i), learned.Row(i+1)) +
			0.25*meanLearned/meanRaw*asm.SquaredDistance(table.Numbers.Row(i), table.Numbers.Row(i+1))
		if got := asm.SquaredDistance(z.Row(i), z.Row(i+1)); math.Abs(float64(got-want)) > 1e-4 {
			t.Fatalf("rows %d and %d: squared distance %v, want %v", i, i+1, got, want)
		}
	}
}

func TestInitContinuesFromTheModel(t *testing.T) {
	first, test := mustFit(t, blobs(100, 8, 1), dml.Options{Components: 3, Steps: 20}), blobs(50, 8, 3)
	next := mustFit(t, blobs(40, 8, 2), dml.Options{Init: first, Steps: 1, Rate: 1e-9})
	if miss := asm.SquaredDistance(mustEmbed(t, first, test).Data(), mustEmbed(t, next, test).Data()); miss > 1e-7 {
		t.Errorf("a tiny step moved the embeddings by %v in squares", miss)
	}
	wantError(t, test, dml.Options{Init: first, Components: 2}, dml.ErrOptions, "keeps its 3 components")
}

func TestNormalize(t *testing.T) {
	table := blobs(40, 8, 1)
	z := mustEmbed(t, mustFit(t, table, dml.Options{Loss: dml.Pair, Steps: 5, Normalize: true}), table)
	if squares := mat.SumSquares(z); math.Abs(squares-40) > 1e-4 {
		t.Errorf("40 embeddings' squared lengths sum to %v", squares)
	}
}
