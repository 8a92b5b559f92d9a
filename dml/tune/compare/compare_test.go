package compare

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

func inMemory() *tune.Study { return must(tune.Open("", tune.Shard{})) }

// hill peaks at λ = 30, diverges past 500, and needs 4 components.
func hill(_ context.Context, t Trial) (Measurement, error) {
	if t.Lambda > 500 || t.Method == "doomed" {
		return Measurement{}, dml.ErrDiverged
	}
	m := Measurement{Score: map[int]float64{16: 0.9, 8: 0.91, 4: 0.908, 2: 0.5}[t.Components]}
	if t.Lambda > 0 {
		m.Score -= math.Abs(math.Log10(t.Lambda / 30))
	}
	m.Figures = map[string]float64{"seed": float64(t.Seed), "undefined": math.NaN()}
	return m, nil
}

func TestRunTunesEachMethodAlike(t *testing.T) {
	methods := []Method{
		{Name: "low", Lambda: 0.1}, {Name: "high", Lambda: 1e4}, {Name: "capped", Lambda: 0.1, MaxLambda: 0.95},
		{Name: "plain"}, {Name: "doomed", Lambda: 1},
	}
	plan := Plan{Trials: 10, Sizes: []int{16, 8, 4, 2}, Tolerance: 0.005}
	rows := must(Run(t.Context(), inMemory(), methods, plan, hill))
	for i, lambda := range []float64{32, 32, 0.95, 0} {
		row, trials := rows[i], 10
		if lambda == 0 {
			trials = 4
		}
		if row.Lambda != lambda || row.Components != 8 || row.Needed != 4 || len(row.Tunings[0].Tried) != trials {
			t.Errorf("%s: %+v", row.Method, row.Tunings)
		}
		// The seeds are 1, 2 and 3, whose standard deviation is 1.
		e := row.Figures["seed"]
		if e.Mean != 2 || math.Abs(e.Error-1/math.Sqrt(3)) > 1e-15 || e.Runs != 3 ||
			row.Figures["undefined"].Runs != 0 {
			t.Errorf("%s: %+v", row.Method, row.Figures)
		}
	}
	if rows[4].Failure == "" || rows[4].Figures != nil {
		t.Errorf("a method that always diverges gave %+v", rows[4])
	}
}

func TestRunBracketsAndThenBisectsLambda(t *testing.T) {
	methods := []Method{
		{Name: "low", Lambda: 0.1}, {Name: "high", Lambda: 1e4}, {Name: "capped", Lambda: 0.1, MaxLambda: 0.95},
	}
	var reported []int
	plan := Plan{Trials: 7, Sizes: []int{16, 8}, Seeds: 1}
	plan.Progress = func(done, _ int, _ string) { reported = append(reported, done) }
	rows := must(Run(t.Context(), inMemory(), methods, plan, hill))
	for i, want := range [][]float64{
		{0.1, 1, 10, 100, 32, 57, 32},
		{1e4, 1000, 100, 10, 1, 32, 32},
		{0.1, 0.95, 0.095, 0.3, 0.53, 0.71, 0.95},
	} {
		var got []float64
		for _, tried := range rows[i].Tunings[0].Tried {
			got = append(got, tried.Lambda)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s tried %v, want %v", rows[i].Method, got, want)
		}
	}
	if !slices.Equal(reported, slice.UpTo(3*8)) {
		t.Errorf("the progress was %v", reported)
	}
}

func TestAKilledShardLosesOnlyItsTrial(t *testing.T) {
	methods := []Method{{Name: "a", Lambda: 1}, {Name: "b", Lambda: 100}, {Name: "c"}}
	plan := Plan{Sizes: []int{16, 4}, Splits: 2}
	calls, killed := 0, errors.New("killed")
	run := func(dir string, shard tune.Shard, dieAt int) ([]Row, error) {
		study := must(tune.Open(dir, shard))
		return Run(t.Context(), study, methods, plan, func(ctx context.Context, trial Trial) (Measurement, error) {
			calls++
			if calls == dieAt {
				return Measurement{}, killed
			}
			return hill(ctx, trial)
		})
	}
	want := must(run("", tune.Shard{}, 0))
	whole, dir := calls, t.TempDir()
	calls = 0
	if _, err := run(dir, tune.Shard{Index: 1, Count: 2}, 14); !errors.Is(err, killed) {
		t.Fatal(err)
	}
	if _, err := run(dir, tune.Shard{Index: 2, Count: 2}, 0); !errors.Is(err, tune.ErrPending) {
		t.Fatal(err)
	}
	got := must(run(dir, tune.Shard{Index: 1, Count: 2}, 0))
	if fmt.Sprint(got) != fmt.Sprint(want) || calls != whole+1 {
		t.Errorf("after %d trials:\n%v\nwant, after %d and one lost:\n%v", calls, got, whole, want)
	}
}

// table returns classes of 40, 24 and 16 rows that differ in two of six features.
func table(seed uint64) *data.Table {
	rng := rand.New(rand.NewPCG(seed, 1))
	t := &data.Table{Source: "generated", Numbers: mat.New[float32](80, 6)}
	for i := range 80 {
		class := []int{0, 0, 0, 0, 0, 1, 1, 1, 2, 2}[i%10]
		t.Labels = append(t.Labels, "abc"[class:class+1])
		for j := range 6 {
			t.Numbers.Set(i, j, float32(rng.NormFloat64()*float64(1+j/2)))
		}
		t.Numbers.Row(i)[class%2] += float32(4 * min(class, 1))
	}
	return t
}

func score(t *testing.T, rows data.Rows, labels []string) *retrieval.Report {
	queries := retrieval.Set{Rows: rows, Labels: retrieval.OneEach(labels)}
	return must(retrieval.Evaluate(t.Context(), queries, nil, retrieval.Options{}))
}

func TestMetrics(t *testing.T) {
	train, test, study := table(1), table(2), inMemory()
	opts := Options{
		Methods: []string{Euclidean, "gmml", "uer"}, Trials: 4, Seeds: 1, Frequent: 20, Fit: dml.Options{Steps: 10},
	}
	r := must(Metrics(t.Context(), study, train, test, opts))

	raw, untrained := score(t, data.Dense(test.Numbers), test.Labels), r.Rows[0].Figures
	frequent := (40*raw.Classes[0].Precision + 24*raw.Classes[1].Precision) / 64
	if untrained["precision_at_k"].Mean != raw.All.Precision || math.Abs(untrained["head"].Mean-frequent) > 1e-12 ||
		math.Abs(untrained["tail"].Mean-raw.Classes[2].Precision) > 1e-12 {
		t.Errorf("Euclidean distance scores %v, want %+v", untrained, raw)
	}
	for _, row := range r.Rows[1:] {
		model, features, _, err := r.Refit(t.Context(), row)
		if err != nil {
			t.Fatal(err)
		}
		got := score(t, data.Dense(must(model.EmbedRows(t.Context(), features))), test.Labels).All.Precision
		if got != row.Figures["precision_at_k"].Mean || got <= raw.All.Precision {
			t.Errorf("%s scores %v, %v when refitted, and %v untrained",
				row.Method, row.Figures["precision_at_k"], got, raw.All.Precision)
		}
	}

	// Other test rows change the scores, even in the same study, but no choice.
	other := must(Metrics(t.Context(), study, train, table(3), opts))
	for i, row := range r.Rows {
		if !reflect.DeepEqual(row.Tunings, other.Rows[i].Tunings) ||
			row.Figures["map_at_r"].Mean == other.Rows[i].Figures["map_at_r"].Mean {
			t.Errorf("%s: %+v, and with other test rows %+v", row.Method, row, other.Rows[i])
		}
	}
}

func TestMetricsWithSeveralLabelsARow(t *testing.T) {
	train := table(1)
	train.LabelSeparator = "|"
	for i := 0; i < 80; i += 20 {
		train.Labels[i] = "a|c"
	}
	r := must(Metrics(t.Context(), inMemory(), train, train, Options{Methods: []string{"gmml"}, Trials: 1, Seeds: 1}))
	if r.Counts["c"] != 20 || len(r.Rows[0].Classes) != 3 {
		t.Errorf("counted %v, and scored %v", r.Counts, r.Rows[0].Classes)
	}
}

func TestChooseClasses(t *testing.T) {
	counts := map[string]int{}
	for i, label := range "abcdefghijk" {
		counts[string(label)] = 20 - i // k has too few rows to score 100%
	}
	got := must(chooseClasses(counts, counts, Options{K: 10}))
	if !slices.Equal(got, []string{"a", "b", "c", "f", "g", "h", "i", "j"}) {
		t.Errorf("chose %q", got)
	}
}

func TestCosinesAndShorten(t *testing.T) {
	train := table(1)
	model := must(dml.FitTable(t.Context(), train, dml.Options{Components: 4, Steps: 300}))
	cosines, sum := model.Cosines(), 0.0
	for _, c := range cosines.Data() {
		sum += math.Abs(c)
	}
	if got, want := (sum-4)/12, must(uer.Diagnose(model.Components())).MeanAbsCosine; math.Abs(got-want) > 1e-9 {
		t.Errorf("the mean |cosine| is %v, want %v", got, want)
	}

	whole := score(t, data.Dense(must(model.EmbedTable(t.Context(), train))), train.Labels).All.Precision
	set := retrieval.Set{Rows: data.Dense(train.Numbers), Labels: retrieval.OneEach(train.Labels)}
	s := must(Shorten(t.Context(), model, set, nil, retrieval.Options{}))
	if len(s) != 3 || s[1].Components != 2 || s[2].Precision != whole ||
		s[1].Precision < whole-0.05 || s[0].Precision >= s[1].Precision {
		t.Errorf("got %+v; the whole scores %v, and three classes need two directions", s, whole)
	}
}
