package lstm

import (
	"context"
	"errors"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/rival"
)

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
	history := must(Train(t.Context(), task, Options[float64]{
		Optimizer: pgd.Options[float64]{Clip: 0.5},
		Rate:      2, Decay: 0.5, DecayAfter: 2, Steps: 7,
		Progress: func(p Progress) { last = p },
	}))
	if s := history.Settings; string(s["steps"]) != "7" || string(s["optimizer"]) != `"sgd"` || string(s["clip"]) != "0.5" {
		t.Errorf("the settings are %s", s)
	}
	want := History{Steps: 7, Settings: history.Settings, Best: 4, Epochs: []Epoch{{1, 2, -0.5, 0}, {2, 2, -2.5, 0}, {3, 1, -4.25, 0}, {4, 0.5, -5, 0}}}
	if !reflect.DeepEqual(history, want) || task.Weights[0] != -5.25 {
		t.Errorf("got %+v and the weight %v", history, task.Weights[0])
	}
	if last.Speed <= 0 || last != (Progress{Epoch: 4, Step: 7, Steps: 7, Loss: -5, Speed: last.Speed}) {
		t.Errorf("the last progress was %+v", last)
	}
}

func TestShuffleIsUniform(t *testing.T) {
	counts := map[[3]int]float64{}
	for epoch := range 6000 {
		var order [3]int
		Step[float32]{EpochSeed: mix(0, -1-epoch)}.Shuffle(order[:])
		counts[order]++
	}
	near(t, "counts of the orders", slices.Collect(maps.Values(counts)), slices.Repeat([]float64{1000}, 6), 100)
}

func TestEarlyStoppingKeepsTheBestWeights(t *testing.T) {
	task := slope(5, 6, 3, 4, 3, 1)
	history := must(Train(t.Context(), task, Options[float64]{Rate: 1, Patience: 2}))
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
		if _, err := Train(t.Context(), slope(), opts); !errors.Is(err, ErrOptions) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
	if _, err := Train(t.Context(), slope(), Options[float64]{Rate: 1e308}); !errors.Is(err, pgd.ErrDiverged) {
		t.Errorf("a huge rate: %v", err)
	}
	if _, err := Train(t.Context(), slope(math.NaN()), Options[float64]{}); !errors.Is(err, pgd.ErrDiverged) {
		t.Errorf("a validation of NaN: %v", err)
	}
}

// small returns options for three epochs of three batches, given 30 series.
func small() ClassifierOptions[float32] {
	return ClassifierOptions[float32]{Hidden: 4, Layers: 2, Batch: 12, Dropout: 0.1, Training: Options[float32]{
		Optimizer: pgd.Options[float32]{Method: pgd.Adam, Clip: 1, Penalty: uer.Uniform[float32]{}, Every: 2},
		Rate:      0.05, Epochs: 3, Seed: 7,
	}}
}

func classify(ctx context.Context, opts ClassifierOptions[float32]) (*Classifier[float32], History, error) {
	return TrainClassifier(ctx, noise[float32](30, 1), noise[float32](9, 2), opts)
}

func TestEveryPenaltyActs(t *testing.T) {
	train := func(name string, project bool) *Classifier[float32] {
		opts := small()
		opts.Training.Epochs = 1
		opts.Training.Optimizer = pgd.Options[float32]{Penalty: must(rival.ByName[float32](name)), Project: project}
		c, _, err := classify(t.Context(), opts)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		return c
	}
	for _, project := range []bool{false, true} {
		plain := train("none", project)
		for _, name := range rival.Names() {
			c := train(name, project)
			if slices.Equal(c.weights, plain.weights) != (name == "none") {
				t.Errorf("%s, projected %v: no effect on the weights", name, project)
			}
			// The first level's W has more inputs than units, and its U is square.
			for _, p := range c.Layer().Parameters()[:2] {
				if sum := asm.Sum(p.Weights.Row(5)); project && math.Abs(float64(sum)) > 1e-5 {
					t.Errorf("%s: a row of %s sums to %v after projection", name, p.Name, sum)
				}
			}
		}
	}
}

func TestResumingGivesTheSameBits(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	want, wantHistory, err := classify(t.Context(), small())
	if err != nil {
		t.Fatal(err)
	}
	// Stop after every step. That includes each epoch's last, which interrupts its validation.
	opts := small()
	opts.Training.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	for runs := 0; ; runs++ {
		runtime.GOMAXPROCS([]int{1, 2, 8}[runs%3])
		ctx, cancel := context.WithCancel(t.Context())
		opts.Training.Resume, opts.Training.Progress = runs > 0, func(Progress) { cancel() }
		got, history, err := classify(ctx, opts)
		if cancel(); err == context.Canceled && runs < 9 {
			continue
		}
		if err != nil || runs != 9 || !reflect.DeepEqual(history, wantHistory) {
			t.Fatalf("run %d: %+v, %v; want %+v", runs, history, err, wantHistory)
		}
		near(t, "weights", got.weights, want.weights, 0)
		return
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
	if _, err := Train(t.Context(), task, opts); !errors.Is(err, crash) {
		t.Fatal(err)
	}
	task, steps := slope(4), 0
	opts.Resume, opts.Epochs, opts.Progress = true, 3, func(Progress) { steps++ }
	if history := must(Train(t.Context(), task, opts)); steps != 1 || history.Best != 1 || task.Weights[0] != -2 {
		t.Errorf("%d more steps gave %+v and the weight %v", steps, history, task.Weights[0])
	}
}

func TestOtherCheckpointsAreRefused(t *testing.T) {
	base := small()
	base.Training.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	if _, _, err := classify(t.Context(), base); err != nil {
		t.Fatal(err)
	}
	base.Training.Resume = true
	refused := func(err, kind error, want string) {
		t.Helper()
		if !errors.Is(err, kind) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	for want, change := range map[string]func(*ClassifierOptions[float32]){
		"seed was 7 and is now 8":             func(o *ClassifierOptions[float32]) { o.Training.Seed++ },
		"dropout was 0.1 and is now 0":        func(o *ClassifierOptions[float32]) { o.Dropout = 0 },
		`penalty was "uer" and is now "none"`: func(o *ClassifierOptions[float32]) { o.Training.Optimizer.Penalty = nil },
		"it has taken 9 steps":                func(o *ClassifierOptions[float32]) { o.Training.Epochs = 2 },
	} {
		opts := base
		change(&opts)
		_, _, err := classify(t.Context(), opts)
		refused(err, ErrOtherRun, want)
	}
	_, _, err := TrainClassifier(t.Context(), noise[float32](30, 3), noise[float32](9, 2), base)
	refused(err, ErrOtherRun, "training_data was")

	contents := must(os.ReadFile(base.Training.Checkpoint))
	contents[len(contents)-1]++
	if err := os.WriteFile(base.Training.Checkpoint, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	_, _, err = classify(t.Context(), base)
	refused(err, modelfile.ErrDamaged, "checkpoint")
}

func TestAStepAllocatesNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, pools forget their scratch space")
	}
	opts := small().Training
	opts.Progress = func(Progress) {}
	if err := opts.complete(); err != nil {
		t.Fatal(err)
	}
	c := newClassifier[float32](Config{6, 5, 2, true}, 3)
	p := newPass[float32](Config{6, 5, 2, false}, 3)
	c.layer.Init(p.rng)
	task := c.task(noise[float32](30, 1), 30, 0.1)
	run := trainer[float32]{task: task, opts: opts, optimizer: pgd.New(task.Weights, task.Grad, task.Components, opts.Optimizer)}
	stream := p.NewStream()
	if n := testing.AllocsPerRun(10, func() {
		if err := run.step(); err != nil {
			t.Fatal(err)
		}
		p.run()
		stream.Step(p.x.Row(0))
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
