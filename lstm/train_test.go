package lstm

import (
	"context"
	"errors"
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
	"github.com/evenness/evenness/uer/train"
)

// small returns options for three epochs of three batches, given 30 series.
func small() ClassifierOptions[float32] {
	return ClassifierOptions[float32]{Hidden: 4, Layers: 2, Batch: 12, Dropout: 0.1, Training: Options[float32]{
		Optimizer: pgd.Options[float32]{Method: pgd.Adam, Clip: 1, Penalty: uer.Uniform[float32]{}, Every: 2},
		Rate:      0.05, Epochs: 3, Seed: 7,
	}}
}

func classify(ctx context.Context, opts ClassifierOptions[float32]) (*Classifier[float32], train.History, error) {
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
		opts.Training.Resume, opts.Training.Progress = runs > 0, func(train.Progress) { cancel() }
		got, history, err := classify(ctx, opts)
		cancel()
		if err == context.Canceled && runs < 9 {
			continue
		}
		if err != nil || runs != 9 || !reflect.DeepEqual(history, wantHistory) {
			t.Fatalf("run %d: %+v, %v; want %+v", runs, history, err, wantHistory)
		}
		near(t, "weights", got.weights, want.weights, 0)
		return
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
		"seed was 7 and is now 8":      func(o *ClassifierOptions[float32]) { o.Training.Seed++ },
		"dropout was 0.1 and is now 0": func(o *ClassifierOptions[float32]) { o.Dropout = 0 },
		`penalty was "uer" and is now "none"`: func(o *ClassifierOptions[float32]) {
			o.Training.Optimizer.Penalty = nil
		},
		"it has taken 9 steps": func(o *ClassifierOptions[float32]) { o.Training.Epochs = 2 },
	} {
		opts := base
		change(&opts)
		_, _, err := classify(t.Context(), opts)
		refused(err, train.ErrOtherRun, want)
	}
	_, _, err := TrainClassifier(t.Context(), noise[float32](30, 3), noise[float32](9, 2), base)
	refused(err, train.ErrOtherRun, "training_data was")

	contents := must(os.ReadFile(base.Training.Checkpoint))
	contents[len(contents)-1]++
	if err := os.WriteFile(base.Training.Checkpoint, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	_, _, err = classify(t.Context(), base)
	refused(err, modelfile.ErrDamaged, "checkpoint")
}

func TestAStepAllocatesNothing(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, pools forget their scratch space")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // as they do in a collection
	opts := small().Training
	c := newClassifier[float32](Config{6, 5, 2, true}, 3)
	p := newPass[float32](Config{6, 5, 2, false}, 3)
	c.layer.Init(p.rng)
	task := c.task(noise[float32](30, 1), 30, 0.1)
	stream := p.NewStream()
	opts.Progress = func(train.Progress) {
		p.run()
		stream.Step(p.x.Row(0))
	}
	task.Batches = 1000 // so that no epoch ends
	gradient := task.Gradient
	task.Gradient = func(step train.Step[float32]) (float64, int, error) {
		step.Batch = 0
		return gradient(step)
	}
	allocations := func(steps int) float64 {
		opts.Steps = steps
		return testing.AllocsPerRun(5, func() { must(train.Run(t.Context(), task, opts)) })
	}
	if few, many := allocations(2), allocations(12); many != few {
		t.Errorf("%v allocations in 2 steps, and %v in 12", few, many)
	}
}
