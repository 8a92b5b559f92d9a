package tune_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/evenness/evenness/dml/tune"
)

var (
	start  = tune.Point{"x": 0, "y": 0, "z": 0, "size": 64}
	stages = [][]tune.Move{{
		step("x", -1), step("x", 1), step("y", -1), step("y", 1),
		tune.To(tune.Point{"z": 1}), tune.To(tune.Point{"z": 2}), tune.To(tune.Point{"z": -1}),
	}}
	options = tune.Options{
		Folds: 3, Margin: 0.002, Significance: 1.5, Revisit: true, Tolerance: 0.005,
		Smaller: func(tune.Point) []tune.Point {
			return []tune.Point{{"size": 32}, {"size": 16}, {"size": 8}, {"size": 4}}
		},
	}
)

func step(name string, by int) tune.Move {
	return func(from tune.Point) tune.Point { return tune.Point{name: from[name].(int) + by} }
}

// hill is highest at x = 2 and y = −1, with a size of 16 or more. z changes only
// the noise, and fails if negative. Items differ far more than points do.
func hill(_ context.Context, p tune.Point, fold int) (tune.Score, error) {
	x, y, size := float64(p["x"].(int)), float64(p["y"].(int)), float64(p["size"].(int))
	if p["z"].(int) < 0 {
		return tune.Score{}, fmt.Errorf("%w: it diverged", tune.ErrFailed)
	}
	items := rand.New(rand.NewPCG(1, uint64(fold)))
	noise := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(p.String()))), uint64(fold)))
	values := make([]float64, 400)
	for i := range values {
		values[i] = items.NormFloat64() + 0.01*noise.NormFloat64() - 0.01*((x-2)*(x-2)+(y+1)*(y+1)+max(0, 16-size))
	}
	return tune.Score{Values: values, Size: size}, nil
}

func mustSearch(t *testing.T, s *tune.Study, objective tune.Objective, opts tune.Options) *tune.Result {
	t.Helper()
	opts.Study = s
	r, err := tune.Search(t.Context(), start, stages, objective, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// table shows all of a result but its times.
func table(r *tune.Result) string {
	var b strings.Builder
	for _, t := range r.Trials {
		fmt.Fprintln(&b, t.Point, t.Status, t.Failure, t.Folds, t.Score, t.Gain, t.Noise, t.Size)
	}
	return fmt.Sprint(&b, r.Best, r.Smallest)
}

func TestSearchClimbsAndIgnoresNoise(t *testing.T) {
	r := mustSearch(t, open(t, "", tune.Shard{}), hill, options)
	best, smallest := r.Trials[r.Best], r.Trials[r.Smallest]
	if best.Point.String() != "size=64 x=2 y=-1 z=0" || smallest.Size != 16 || math.Abs(best.Gain-0.05) > 0.002 {
		t.Errorf("best %v, smallest %v\n%s", best.Point, smallest.Point, table(r))
	}
	if want := 0.01 * math.Sqrt(2.0/1200); math.Abs(best.Noise/want-1) > 0.1 {
		t.Errorf("the standard error is %v, want about %v", best.Noise, want)
	}
	poor, failed := r.Trials[1], r.Trials[7]
	if poor.Status != tune.Dropped || poor.Folds != 1 || failed.Status != tune.Failed {
		t.Errorf("a poor trial and a diverging one ended so:\n%s", table(r))
	}
}

func TestAGainWithinNoiseIsNotBelieved(t *testing.T) {
	lucky := func(_ context.Context, p tune.Point, _ int) (tune.Score, error) {
		if p["x"] == 1 {
			return tune.Score{Values: []float64{1, -1, 1, -0.6}}, nil
		}
		return tune.Score{Values: make([]float64, 4)}, nil
	}
	if r := mustSearch(t, open(t, "", tune.Shard{}), lucky, options); r.Best != 0 || r.Trials[2].Gain < 0.09 {
		t.Error(table(r))
	}
}

func TestKilledShardChangesNothing(t *testing.T) {
	for _, trials := range []int{1, 4, 12, 100} {
		opts, dir := options, t.TempDir()
		opts.Trials = trials
		want := mustSearch(t, open(t, "", tune.Shard{}), hill, opts)
		if len(want.Trials) > trials {
			t.Errorf("%d trials, with a limit of %d", len(want.Trials), trials)
		}
		calls, killed := 0, errors.New("killed")
		interrupted := func(ctx context.Context, p tune.Point, fold int) (tune.Score, error) {
			calls++
			if calls == 5 {
				return tune.Score{}, killed
			}
			return hill(ctx, p, fold)
		}
		for _, index := range []int{3, 1, 2, 3, 1, 2} {
			opts.Study = open(t, dir, tune.Shard{Index: index, Count: 3})
			_, err := tune.Search(t.Context(), start, stages, interrupted, opts)
			if err != nil && !errors.Is(err, tune.ErrPending) && !errors.Is(err, killed) {
				t.Fatal(err)
			}
		}
		if got := mustSearch(t, open(t, dir, tune.Shard{}), interrupted, opts); table(got) != table(want) {
			t.Errorf("sharded:\n%s\nwhole:\n%s", table(got), table(want))
		}
		needed := 0
		for _, trial := range want.Trials {
			needed += max(trial.Folds, 1)
		}
		if calls > needed+1 {
			t.Errorf("%d folds were run, of which %d were needed", calls, needed)
		}
	}
}

func TestDeadline(t *testing.T) {
	opts := options
	opts.Deadline = time.Now().Add(-time.Hour)
	r := mustSearch(t, open(t, "", tune.Shard{}), hill, opts)
	if len(r.Trials) != 1 || r.Trials[0].Status != tune.OutOfTime || !r.TimedOut {
		t.Errorf("past the deadline:\n%s", table(r))
	}
	opts.Deadline = time.Now().Add(time.Hour)
	slow := func(ctx context.Context, p tune.Point, fold int) (tune.Score, error) {
		if deadline, ok := ctx.Deadline(); !ok || deadline.After(opts.Deadline) {
			t.Errorf("a trial's deadline is %v", deadline)
		}
		if p["x"] != 0 {
			return tune.Score{}, context.DeadlineExceeded
		}
		return hill(ctx, p, fold)
	}
	r = mustSearch(t, open(t, "", tune.Shard{}), slow, opts)
	if r.Trials[r.Best].Point.String() != "size=64 x=0 y=-1 z=0" {
		t.Errorf("with slow trials:\n%s", table(r))
	}
}

func TestGridOutlivesItsFirstPoint(t *testing.T) {
	grid := []tune.Move{tune.To(start), tune.To(start.With(tune.Point{"x": 2})),
		tune.To(start.With(tune.Point{"x": 9}))}
	opts := tune.Options{Folds: 3, Exhaustive: true}
	r, err := tune.Search(t.Context(), start.With(tune.Point{"z": -1}), [][]tune.Move{grid}, hill, opts)
	if err != nil {
		t.Fatal(err)
	}
	if r.Best != 2 || r.Trials[3].Status != tune.Finished {
		t.Error(table(r))
	}
}

func TestABudgetOfWorkSkipsWhatItCannotAffordAndKeepsOnlyTheWinnersModel(t *testing.T) {
	withModel := func(ctx context.Context, p tune.Point, fold int) (tune.Score, error) {
		score, err := hill(ctx, p, fold)
		score.Model = p.String()
		return score, err
	}
	cost := func(p tune.Point) float64 { return 1 + math.Abs(float64(p["x"].(int))) }
	coordinates := [][]tune.Move{{step("x", 1), step("x", -1)}, {step("y", -1)}}
	opts := tune.Options{Cost: cost, Work: 7, Margin: 0.002, Parallel: true}
	r, err := tune.Search(t.Context(), start, coordinates, withModel, opts)
	if err != nil {
		t.Fatal(err)
	}
	// The start costs 1 and its neighbours 2 each. That leaves too little for x = 2, but enough for y.
	if best := r.Trials[r.Best].Point.String(); best != "size=64 x=1 y=-1 z=0" || len(r.Trials) != 4 {
		t.Error(table(r))
	}
	for i, trial := range r.Trials {
		if kept := trial.Scores[0].Model == trial.Point.String(); kept != (i == r.Best) {
			t.Errorf("trial %d has the model %v", i, trial.Scores[0].Model)
		}
	}
}
