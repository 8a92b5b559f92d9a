package train

import (
	"context"
	"errors"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/rival"
)

func must[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}

// slope is a task of one weight and two batches, whose gradient is always 1.
// Its validations return scores, in turn.
func slope(scores ...float64) Task[float64] {
	task := Task[float64]{Weights: []float64{0}, Grad: []float64{0}, Batches: 2}
	task.Gradient = func(Step[float64]) (float64, int, error) {
		task.Grad[0]++
		return task.Weights[0], 5, nil
	}
	if scores != nil {
		task.Validate = func(context.Context) (score float64, err error) {
			score, scores = scores[0], scores[1:]
			return score, nil
		}
	}
	return task
}

func TestScheduleAndProgress(t *testing.T) {
	task, last := slope(), Progress{}
	history := must(Run(t.Context(), task, Options[float64]{
		Optimizer: pgd.Options[float64]{Clip: 0.5},
		Rate:      2, Decay: 0.5, DecayAfter: 2, Steps: 7,
		Progress: func(p Progress) { last = p },
	}))
	s := history.Settings
	if string(s["steps"]) != "7" || string(s["optimizer"]) != `"sgd"` || string(s["clip"]) != "0.5" {
		t.Errorf("the settings are %s", s)
	}
	want := History{Steps: 7, Settings: history.Settings, Best: 4, Objectives: []float64{0, -1, -2, -3, -4, -4.5, -5},
		Epochs: []Epoch{{1, 2, -0.5, 0, 0}, {2, 2, -2.5, 0, 0}, {3, 1, -4.25, 0, 0}, {4, 0.5, -5, 0, 0}}}
	if !reflect.DeepEqual(history, want) || task.Weights[0] != -5.25 {
		t.Errorf("got %+v and the weight %v", history, task.Weights[0])
	}
	if last.Speed <= 0 || last != (Progress{Epoch: 4, Step: 7, Steps: 7, Loss: -5, Objective: -5, Speed: last.Speed}) {
		t.Errorf("the last progress was %+v", last)
	}
}

func TestTheAverageIsValidatedAndKeptButNotSteppedFrom(t *testing.T) {
	// The weight is −t after step t. The mean of four steps is −2.5, and two more
	// steps with a share of a quarter make −3.125 and −3.84375.
	task, opts := slope(), Options[float64]{Rate: 1, Epochs: 3, AverageSteps: 4}
	history := must(Run(t.Context(), task, opts))
	if math.Abs(task.Weights[0]+3.84375) > 1e-12 ||
		!slices.Equal(history.Objectives, []float64{0, -1, -2, -3, -4, -5}) {
		t.Errorf("the weight is %v after the objectives %v", task.Weights[0], history.Objectives)
	}
	task = slope()
	task.Validate = func(context.Context) (float64, error) { return math.Abs(task.Weights[0] + 2.5), nil }
	history = must(Run(t.Context(), task, opts))
	if history.Best != 2 || math.Abs(task.Weights[0]+2.5) > 1e-12 {
		t.Errorf("epoch %d was kept, with the weight %v", history.Best, task.Weights[0])
	}
}

func TestShuffleIsUniform(t *testing.T) {
	counts := map[[3]int]float64{}
	for epoch := range 6000 {
		var order [3]int
		Step[float32]{EpochSeed: nn.Mix(0, -1-epoch)}.Shuffle(order[:])
		counts[order]++
	}
	if all := slices.Sorted(maps.Values(counts)); len(all) != 6 || all[0] < 900 || all[5] > 1100 {
		t.Errorf("the orders' counts are %v, want six of about 1000", all)
	}
}

func TestEarlyStoppingKeepsTheBestWeights(t *testing.T) {
	task := slope(5, 6, 3, 4, 3, 1)
	history := must(Run(t.Context(), task, Options[float64]{Rate: 1, Patience: 2}))
	if history.Steps != 10 || history.Best != 3 || task.Weights[0] != -6 {
		t.Errorf("got %+v and the weight %v", history, task.Weights[0])
	}
}

func TestTrainingErrors(t *testing.T) {
	for _, opts := range []Options[float64]{
		{Rate: -1}, {Rate: math.NaN()}, {Decay: 2}, {Epochs: -1}, {Resume: true},
		{Optimizer: pgd.Options[float64]{Clip: -1}},
		{Optimizer: pgd.Options[float64]{Penalty: must(rival.ByName[float64]("dropout")), Lambda: -1}},
	} {
		if _, err := Run(t.Context(), slope(), opts); !errors.Is(err, ErrOptions) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
	if _, err := Run(t.Context(), slope(), Options[float64]{Rate: 1e308}); !errors.Is(err, pgd.ErrDiverged) {
		t.Errorf("a huge rate: %v", err)
	}
	if _, err := Run(t.Context(), slope(math.NaN()), Options[float64]{}); !errors.Is(err, pgd.ErrDiverged) {
		t.Errorf("a validation of NaN: %v", err)
	}
}

// Over n steps, the factors (1 + cos(πk/n))/2 add up to (n + 1)/2.
func TestCosineSchedule(t *testing.T) {
	task := slope()
	must(Run(t.Context(), task, Options[float64]{Rate: 1, Cosine: true, Epochs: 5}))
	if math.Abs(task.Weights[0]+5.5) > 1e-12 {
		t.Errorf("the weight is %v, want -5.5", task.Weights[0])
	}
}

func TestConvergedEndsTheRun(t *testing.T) {
	task := slope()
	task.Converged = func(objectives []float64) bool { return slices.Contains(objectives, -2) }
	if history := must(Run(t.Context(), task, Options[float64]{Rate: 1})); history.Steps != 3 {
		t.Errorf("it took %d steps, want 3", history.Steps)
	}
}

func TestPeriodicCheckpointsSurviveACrash(t *testing.T) {
	opts := Options[float64]{Rate: 1, Checkpoint: filepath.Join(t.TempDir(), "checkpoint"), CheckpointEvery: -1}
	task, crash := slope(2, 3), errors.New("crash")
	gradient := task.Gradient
	task.Gradient = func(step Step[float64]) (float64, int, error) {
		if step.Epoch == 2 && step.Batch == 1 {
			return 0, 0, crash
		}
		return gradient(step)
	}
	if _, err := Run(t.Context(), task, opts); !errors.Is(err, crash) {
		t.Fatal(err)
	}
	task, steps := slope(4), 0
	opts.Resume, opts.Epochs, opts.Progress = true, 3, func(Progress) { steps++ }
	if history := must(Run(t.Context(), task, opts)); steps != 1 || history.Best != 1 || task.Weights[0] != -2 {
		t.Errorf("%d more steps gave %+v and the weight %v", steps, history, task.Weights[0])
	}
}

// With a constant gradient, each of Adam's steps is the rate itself.
func TestWarmUpAndWeightDecay(t *testing.T) {
	task := Task[float64]{Weights: []float64{2}, Grad: []float64{0}, Batches: 6}
	task.Gradient = func(Step[float64]) (float64, int, error) {
		task.Grad[0] = 5
		return 0, 1, nil
	}
	optimizer := pgd.Options[float64]{Method: pgd.Adam, WeightDecay: 0.5}
	opts := Options[float64]{Optimizer: optimizer, Rate: 0.1, WarmUp: 4, Epochs: 1}
	if _, err := Run(t.Context(), task, opts); err != nil {
		t.Fatal(err)
	}
	want := 2.0
	for _, rate := range []float64{0.025, 0.05, 0.075, 0.1, 0.1, 0.1} {
		want = want*(1-0.5*rate) - rate
	}
	if math.Abs(task.Weights[0]-want) > 1e-8 {
		t.Errorf("the weight is %v, want %v", task.Weights[0], want)
	}
}
