package metric

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/rival"
)

var quick = dml.Options{Steps: 30, Batch: 48}

// blobs returns classes of the given sizes, each standing out in a feature of its own.
func blobs(seed uint64, sizes ...int) *data.Table {
	random, t := rand.New(rand.NewPCG(seed, 1)), &data.Table{}
	var values []float32
	for class, size := range sizes {
		for range size {
			t.Labels = append(t.Labels, fmt.Sprint("class ", class))
			for j := range sizes {
				values = append(values, float32(random.NormFloat64()))
				if j == class {
					values[len(values)-1] += 3
				}
			}
		}
	}
	t.Numbers = mat.FromSlice(len(t.Labels), len(sizes), values)
	return t
}

func mustTune(t *testing.T, table *data.Table, opts Options) *Result {
	t.Helper()
	r, err := Tune(t.Context(), table, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func evaluate(t *testing.T, model *dml.Model, table *data.Table, opts retrieval.Options) *retrieval.Report {
	t.Helper()
	z, err := model.EmbedTable(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	queries := retrieval.Set{Rows: data.Dense(z), Labels: table.LabelSets()}
	report, err := retrieval.Evaluate(t.Context(), queries, nil, opts)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestScoresAreThoseOfRetrieval(t *testing.T) {
	table := blobs(1, 90, 30, 12, 4, 1)
	folds, _ := data.NewSplitter(table.Labels, nil, nil, nil).Folds(3, 0)
	wantScoresOfRetrieval(t, table, folds)

	// A second, rarer label leaves the folds as they were.
	table.LabelSeparator = "|"
	for row := 0; row < 132; row += 12 {
		table.Labels[row] += "|extra"
	}
	wantScoresOfRetrieval(t, table, folds)
}

func wantScoresOfRetrieval(t *testing.T, table *data.Table, folds []data.Fold) {
	t.Helper()
	want := map[Aim]float64{}
	unchecked := quick
	unchecked.NoCheck = true // so that the first trial has the default settings
	for _, f := range folds {
		model, err := dml.FitTable(t.Context(), table.Subset(f.Train), unchecked)
		if err != nil {
			t.Fatal(err)
		}
		counts := data.NewTags(table.LabelSets()).Counts()
		report := evaluate(t, model, table.Subset(f.Held), retrieval.Options{ClassCounts: counts})
		want[Overall] += report.All.Precision / 3
		want[Tail] += report.Tail.Precision / 3
		want[Macro] += report.Macro.Precision / 3
	}
	for aim := range want {
		r := mustTune(t, table, Options{Fit: unchecked, Aim: aim, Trials: 1, Folds: 3})
		if got := r.Trials[0].Score; !(math.Abs(got-want[aim]) < 1e-9) {
			t.Errorf("%s: %v, want %v", aim, got, want[aim])
		}
	}
}

// rings returns two classes that differ only in their distance from the centre, which unit length loses.
func rings(seed uint64) *data.Table {
	random, t := rand.New(rand.NewPCG(seed, 2)), &data.Table{Numbers: mat.New[float32](240, 2)}
	for i := range 240 {
		y, x := math.Sincos(2 * math.Pi * random.Float64())
		radius := float64(1 + 2*(i%2))
		copy(t.Numbers.Row(i), []float32{float32(radius * x), float32(radius * y)})
		t.Labels = append(t.Labels, fmt.Sprint(radius))
	}
	return t
}

func TestFindsTheLossThatTheDataNeeds(t *testing.T) {
	r := mustTune(t, rings(1), Options{Fit: quick, Trials: 4})
	got := evaluate(t, r.Model, rings(2), retrieval.Options{}).All.Precision
	if got < 0.95 || r.Model.Normalized() {
		t.Errorf("precision %v with %v", got, r.Trials[r.Best].Point)
	}
}

func mustTrainer(t *testing.T, table *data.Table, opts dml.Options) *dml.Trainer {
	t.Helper()
	trainer, err := dml.NewTrainer(table, opts)
	if err != nil {
		t.Fatal(err)
	}
	return trainer
}

// wide returns 600 rows of so many random features, in two classes of unequal size.
func wide(features int) *data.Table {
	random, t := rand.New(rand.NewPCG(1, 2)), &data.Table{Numbers: mat.New[float32](600, features)}
	for i := range t.Numbers.Data() {
		t.Numbers.Data()[i] = random.Float32()
	}
	t.Labels = slices.Repeat([]string{"a", "a", "b"}, 200)
	return t
}

func TestGivenSettingsAreHeldFixed(t *testing.T) {
	varied := func(given dml.Options) string {
		trainer, all := mustTrainer(t, wide(120), given), tune.Point{}
		moves, err := trainer.Moves(t.Context(), false)
		grid, gridErr := trainer.PaperGrid(t.Context())
		if err := errors.Join(err, gridErr); err != nil {
			t.Fatal(err)
		}
		start, _ := trainer.Settings(t.Context(), nil)
		for _, move := range moves {
			change := move(nil)
			if s, _ := trainer.Settings(t.Context(), change); len(change) > 0 && s == start {
				t.Errorf("%v changes nothing", change)
			}
			all = all.With(change)
		}
		for _, p := range slices.Concat(trainer.Smaller(t.Context(), nil), grid) {
			all = all.With(p)
		}
		return strings.Join(slices.Sorted(maps.Keys(all)), " ")
	}
	fixed := dml.Options{
		Components: 8, Loss: dml.NCA, Lambda: 1, Steps: 9, Rate: 1, Dropout: dml.None, Balance: dml.None,
		Temperature: 1,
	}
	for _, c := range [][2]string{
		{varied(dml.Options{}), "balance components dropout lambda loss rate steps temperature"},
		{varied(fixed), ""},
		{varied(dml.Options{Penalty: uer.None[float32]{}, Loss: dml.NCA}),
			"balance components dropout rate steps temperature"},
		{varied(dml.Options{Learner: fragile{}}), "balance components lambda"},
	} {
		if c[0] != c[1] {
			t.Errorf("%q vary, want %q", c[0], c[1])
		}
	}
}

func TestPaperGrid(t *testing.T) {
	if grid, err := mustTrainer(t, wide(510), dml.Options{}).PaperGrid(t.Context()); len(grid) != 6*11 {
		t.Errorf("%d points, %v", len(grid), err)
	}
	grid, err := mustTrainer(t, wide(120), dml.Options{Penalty: rival.Dropout[float32]{}}).PaperGrid(t.Context())
	if len(grid) != 3*5 || grid[14].String() != "components=120 lambda=0.1" {
		t.Errorf("for dropout on 120 features: %v, %v", grid, err)
	}
}

func TestTheSearchStartsFromWhatFitChose(t *testing.T) {
	want, chosen, err := mustTrainer(t, rings(1), quick).Fit(t.Context())
	if err != nil || len(chosen) == 0 {
		t.Fatal("the check kept the defaults, so this test would show nothing", err)
	}
	r := mustTune(t, rings(1), Options{Fit: quick, Trials: 1})
	if r.Trials[0].Point.String() != chosen.String() || !bytes.Equal(saved(t, r.Model), saved(t, want)) {
		t.Errorf("it started from %v and saved %+v, but fit chose %v", r.Trials[0].Point, r.Model.Settings(), chosen)
	}
}

// fragile keeps the first features as they are, and diverges if λ is above 1.
type fragile struct{}

func (fragile) Name() string           { return "fragile" }
func (fragile) DefaultLambda() float64 { return 1 }
func (fragile) Learn(_ context.Context, p dml.Problem) (*mat.Dense[float32], error) {
	_, features := p.X.Dims()
	a := mat.New[float32](features, p.Components)
	for i := range p.Components {
		a.Row(i)[i] = float32(math.Sqrt(2 - p.Lambda))
	}
	return a, nil
}

func TestDivergenceFailsOnlyItsTrial(t *testing.T) {
	r := mustTune(t, blobs(1, 30, 30, 30), Options{Fit: dml.Options{Learner: fragile{}}})
	failed := r.Trials[1]
	if failed.Status != tune.Failed || !strings.Contains(failed.Failure, "diverged") ||
		len(r.Trials) < 3 || r.Best != 0 {
		t.Errorf("%+v", r.Trials)
	}
}

func TestUnseenClassesAreProtected(t *testing.T) {
	all := blobs(1, slices.Repeat([]int{60}, 12)...)
	var seen, unseen []int
	for row := range 360 {
		seen, unseen = append(seen, row), append(unseen, row+360)
	}
	fit := quick
	fit.Components = 5
	r := mustTune(t, all.Subset(seen), Options{Fit: fit, Unseen: true, Trials: 1})
	score := func(m *dml.Model) float64 {
		return evaluate(t, m, all.Subset(unseen), retrieval.Options{}).All.Precision
	}
	tuned, plain, raw := score(r.Model), score(r.Model.WithBlend(0)), score(r.Model.WithBlend(1))
	if tuned < raw-0.02 || plain > raw-0.2 {
		t.Errorf("on unseen classes: %v tuned, %v unblended, %v untrained; blends %v", tuned, plain, raw, r.Blends)
	}
}

func TestStudiesOfOtherDataOrSettingsStayApart(t *testing.T) {
	dir, base := t.TempDir(), Options{Fit: quick, Trials: 1}
	ran := func(seed uint64, change func(*Options)) int {
		opts := base
		change(&opts)
		opts.Study, _ = tune.Open(dir, tune.Shard{})
		mustTune(t, blobs(seed, 20, 10, 10), opts)
		return opts.Study.Ran()
	}
	same := func(o *Options) { o.Fit.Progress, o.Budget = func(dml.Progress) {}, time.Hour }
	got := []int{ran(1, func(*Options) {}), ran(1, same), ran(2, same),
		ran(1, func(o *Options) { o.Aim = Macro }),
		ran(1, func(o *Options) { o.Fit.Seed = 1 }),
		ran(1, func(o *Options) { o.Fit.Penalty = uer.Uniform[float32]{Epsilon: 1e-3} }),
		ran(1, func(o *Options) { o.Fit.Penalty = uer.Uniform[float32]{Epsilon: 1e-4} })}
	if want := []int{10, 0, 10, 10, 10, 10, 10}; !slices.Equal(got, want) {
		t.Errorf("folds run: %v, want %v", got, want)
	}
}

func TestErrors(t *testing.T) {
	for _, c := range []struct {
		table *data.Table
		opts  Options
		is    error
		text  string
	}{
		{blobs(1, 9, 9), Options{Aim: "best"}, dml.ErrOptions, "the aim"},
		{blobs(1, 9, 9), Options{Folds: 1}, dml.ErrOptions, "folds"},
		{blobs(1, 9, 9), Options{Aim: Tail}, dml.ErrData, "no tail class"},
		{blobs(1, 9, 9), Options{Unseen: true}, dml.ErrData, "only 2 classes"},
		{blobs(1, 3, 3), Options{Folds: 3}, dml.ErrData, "use fewer folds"},
		{blobs(1, 2, 1), Options{Folds: 3}, dml.ErrData, "cannot make 3 folds"},
		{blobs(1, 9, 9), Options{Budget: 1, Fit: dml.Options{Steps: 1e9}}, ErrBudget, "budget"},
	} {
		_, err := Tune(t.Context(), c.table, c.opts)
		if !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.text) {
			t.Errorf("error %v, want %q", err, c.text)
		}
	}
}

func TestFoldsWithFewerWordsThanComponents(t *testing.T) {
	table := &data.Table{Texts: []data.TextColumn{{Name: "text"}}}
	for i := range 60 { // each rare word is in two rows, so a fold lacks some
		table.Labels = append(table.Labels, fmt.Sprint("c", i%2))
		table.Texts[0].Values = append(table.Texts[0].Values, fmt.Sprintf("class%d rare%d", i%2, i/2%15+100*(i%2)))
	}
	found := mustTune(t, table, Options{Fit: dml.Options{Components: 32, Steps: 5}, Trials: 1})
	trial := found.Trials[0]
	if trial.Status != tune.Finished || trial.Size >= 32 || found.Model.Settings().Components != 32 {
		t.Errorf("got %+v", trial)
	}
}

// Tuning starts from what the check chose, which here is bins, a head and a sketch.
func TestTunesAModelWithBinsAndASketch(t *testing.T) {
	for _, unseen := range []bool{false, true} {
		fit := quick
		fit.Bins, fit.Loss, fit.Lambda = 8, dml.Softmax, 0.3
		r := mustTune(t, blobs(1, 30, 30, 30, 30, 30, 30), Options{Fit: fit, Trials: 3, Folds: 2, Unseen: unseen})
		model, err := dml.Read(bytes.NewReader(saved(t, r.Model)))
		if err != nil {
			t.Fatal(err)
		}
		s := model.Settings()
		got := evaluate(t, model, blobs(2, 30, 30, 30, 30, 30, 30), retrieval.Options{}).All.Precision
		if got < 0.75 || s.Bins != 8 || (s.Sketch == 0) != unseen {
			t.Errorf("unseen %v: precision %v with %+v", unseen, got, s)
		}
	}
}
