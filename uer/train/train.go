// Package train holds the training loop of every model that learns from batches
// of gradients.
//
// A model describes itself as a [Task]: its weights in one buffer, and a function
// that differentiates the loss of one batch. [Run] supplies the rest: the schedule
// of step sizes, the penalty, validation, early stopping, progress, cancellation
// and checkpoints. It knows neither the model nor the loss.
package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
)

// The reasons for which training fails. Errors wrap them.
var (
	ErrOptions  = fault.ErrOptions
	ErrDiverged = pgd.ErrDiverged
)

// Run fits task.Weights in place. If the task has a Validate, the weights
// that it leaves are those that scored best.
//
// When ctx is cancelled, Run finishes its step, writes a checkpoint if opts
// names one, and returns ctx's error. A loss that is not finite is
// [ErrDiverged].
func Run[T mat.Float](ctx context.Context, task Task[T], opts Options[T]) (History, error) {
	if task, ok := any(task).(Task[float32]); ok {
		return run32(ctx, task, any(opts).(Options[float32]))
	}
	return run64(ctx, any(task).(Task[float64]), any(opts).(Options[float64]))
}

// Go compiles a generic function again, with all that it calls, in each package that uses it.
// Behind these two, the trainer and the optimizers are compiled only here.

//go:noinline
func run32(ctx context.Context, task Task[float32], opts Options[float32]) (History, error) {
	return run(ctx, task, opts)
}

//go:noinline
func run64(ctx context.Context, task Task[float64], opts Options[float64]) (History, error) {
	return run(ctx, task, opts)
}

func run[T mat.Float](ctx context.Context, task Task[T], opts Options[T]) (History, error) {
	if task.Batches < 1 || len(task.Weights) != len(task.Grad) {
		panic(fmt.Sprintf("train: a task of %d batches, %d weights and a gradient of %d",
			task.Batches, len(task.Weights), len(task.Grad)))
	}
	if err := opts.complete(); err != nil {
		return History{}, err
	}
	t := &trainer[T]{task: task, opts: opts, checkpoint: checkpointOf(ctx), saved: time.Now()}
	t.total = min(opts.Epochs, math.MaxInt/task.Batches) * task.Batches
	if opts.Steps > 0 {
		t.total = min(t.total, opts.Steps)
	}
	var err error
	if t.settings, err = t.identity(); err != nil {
		return History{}, err
	}
	t.at.Objectives = make([]float64, 0, min(t.total, 1<<16))
	t.optimizer = pgd.New(task.Weights, task.Grad, task.Components, opts.Optimizer)
	if task.Table != nil {
		t.optimizer.UseTable(task.Table)
	}
	if opts.AverageSteps > 0 {
		t.average = slices.Clone(task.Weights)
	}
	if opts.Resume {
		err = t.restore()
	} else {
		err = t.checkpoint.CheckWritable(opts.Checkpoint)
	}
	if err != nil {
		return History{}, err
	}
	err = t.run(ctx)
	if err == nil {
		t.swapAverage()
		t.useBest()
	} else if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = ctx.Err()
		if saveErr := t.save(); saveErr != nil {
			err = saveErr
		}
	}
	history := t.at.History
	history.Settings = t.settings
	history.Settings["steps"] = strconv.AppendInt(nil, int64(history.Steps), 10)
	return history, err
}

// complete fills in the defaults and checks the ranges.
func (o *Options[T]) complete() error {
	defaultRates := map[pgd.Method]float64{pgd.SGD: 0.1, pgd.Adam: 0.002, pgd.AdaDelta: 1}
	o.Rate = cmp.Or(o.Rate, defaultRates[o.Optimizer.Method])
	o.Decay = cmp.Or(o.Decay, 1)
	o.Epochs = cmp.Or(o.Epochs, 10)
	o.CheckpointEvery = cmp.Or(o.CheckpointEvery, 5*time.Minute)
	if p := o.Optimizer.Penalty; p != nil {
		o.Optimizer.Lambda = cmp.Or(o.Optimizer.Lambda, p.DefaultLambda())
		if rate := p.Dropout(o.Optimizer.Lambda); !(rate >= 0 && rate < 1) {
			return fmt.Errorf("%w: the penalty's dropout rate is %v, but must be at least 0 and below 1",
				ErrOptions, rate)
		}
	}
	switch {
	case !(o.Rate > 0):
		return fmt.Errorf("%w: the rate is %v, but must be positive", ErrOptions, o.Rate)
	case !(o.Decay > 0 && o.Decay <= 1):
		return fmt.Errorf("%w: the decay is %v, but must be above 0 and at most 1", ErrOptions, o.Decay)
	case !(min(o.Optimizer.Clip, o.Optimizer.Lambda) >= 0) || math.IsInf(o.Optimizer.Clip+o.Optimizer.Lambda, 0):
		return fmt.Errorf("%w: clip is %v and lambda is %v, but both must be finite and not negative",
			ErrOptions, o.Optimizer.Clip, o.Optimizer.Lambda)
	case !(o.Optimizer.WeightDecay >= 0):
		return fmt.Errorf("%w: the weight decay is %v, but must not be negative", ErrOptions, o.Optimizer.WeightDecay)
	case min(o.Epochs, o.Steps, o.Patience, o.DecayAfter, o.AverageSteps, o.WarmUp) < 0:
		return fmt.Errorf("%w: a number of epochs or steps is negative", ErrOptions)
	case o.Resume && o.Checkpoint == "":
		return fmt.Errorf("%w: there is no checkpoint to resume from", ErrOptions)
	}
	return nil
}

type trainer[T mat.Float] struct {
	task      Task[T]
	opts      Options[T]
	settings  Settings
	optimizer *pgd.Optimizer[T]
	total     int // the number of steps in the whole run
	at        position
	best      []T // the weights that validated best, if any have
	average   []T // nil unless the weights are averaged

	checkpoint *Checkpoint
	saved      time.Time // when the latest checkpoint was written

	timing struct { // totals over the steps that this process has taken in this epoch
		elapsed      time.Duration
		steps, items float64
	}
}

// position is how far a run has come. Random numbers are derived from the seed
// and the step number, so there is no generator's state to keep.
type position struct {
	History
	Closed int     `json:"closed"` // the step at which the latest epoch was closed
	Loss   float64 `json:"loss"`   // the loss summed over the items since then
	Items  float64 `json:"items"`
}

func (t *trainer[T]) run(ctx context.Context) error {
	for {
		atEpochEnd := t.at.Steps%t.task.Batches == 0
		if t.at.Steps > t.at.Closed && (atEpochEnd || t.at.Steps == t.total) {
			if err := t.closeEpoch(ctx); err != nil {
				return err
			}
			// This checkpoint lets a longer run resume. Such a run would not have validated
			// part of an epoch, and a finished cosine schedule cannot be extended.
			if atEpochEnd && (t.opts.SaveAtEnd || !(t.opts.Cosine && t.at.Steps == t.total)) {
				if err := t.save(); err != nil {
					return err
				}
			}
		}
		if t.finished() {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if time.Since(t.saved) >= t.opts.CheckpointEvery {
			if err := t.save(); err != nil {
				return err
			}
		}
		if err := t.step(); err != nil {
			return err
		}
	}
}

// finished reports whether the run has taken all its steps, or is to stop early.
func (t *trainer[T]) finished() bool {
	return t.at.Steps >= t.total ||
		t.opts.Patience > 0 && len(t.at.Epochs)-t.at.Best >= t.opts.Patience ||
		t.task.Converged != nil && t.task.Converged(t.at.Objectives)
}

// rate returns the step size in an epoch, counted from 0.
func (t *trainer[T]) rate(epoch int) float64 {
	return t.opts.Rate * math.Pow(t.opts.Decay, float64(max(0, epoch+1-max(1, t.opts.DecayAfter))))
}

func (t *trainer[T]) step() error {
	began := time.Now()
	epoch := t.at.Steps / t.task.Batches
	if t.timing.steps == 0 {
		clear(t.task.Grad) // Each step leaves it zero, but validation may use it.
	}
	loss, items, err := t.task.Gradient(Step[T]{
		Epoch: epoch, Batch: t.at.Steps % t.task.Batches,
		Seed: nn.Mix(t.opts.Seed, t.at.Steps), EpochSeed: nn.Mix(t.opts.Seed, -1-epoch),
		Penalty: t.opts.Optimizer.Penalty, Lambda: t.opts.Optimizer.Lambda,
	})
	if err == nil {
		err = finite("loss", loss)
	}
	if err != nil {
		return fmt.Errorf("step %d: %w", t.at.Steps+1, err)
	}
	rate := t.rate(epoch)
	if t.opts.Cosine {
		rate *= pgd.CosineDecay(t.at.Steps, t.total)
	}
	if t.at.Steps < t.opts.WarmUp {
		rate *= float64(t.at.Steps+1) / float64(t.opts.WarmUp)
	}
	if err := t.optimizer.StepAndClear(rate); err != nil {
		return err
	}
	objective := loss + t.optimizer.Penalty()
	t.at.Steps++
	t.updateAverage()
	t.at.Objectives = append(t.at.Objectives, objective)
	t.at.Loss += loss * float64(items)
	t.at.Items += float64(items)

	t.timing.elapsed += time.Since(began)
	t.timing.steps++
	t.timing.items += float64(items)
	if t.opts.Progress != nil {
		t.opts.Progress(Progress{
			Epoch: epoch + 1, Step: t.at.Steps, Steps: t.total,
			Loss: t.at.Loss / max(1, t.at.Items), Penalty: t.optimizer.Penalty(), Objective: objective,
			Speed: t.timing.items / max(t.timing.elapsed, 1).Seconds(),
			Left:  time.Duration(float64(t.timing.elapsed) / t.timing.steps * float64(t.total-t.at.Steps)),
		})
	}
	return nil
}

// closeEpoch assesses the weights, and adds to the history.
func (t *trainer[T]) closeEpoch(ctx context.Context) error {
	done := len(t.at.Epochs)
	e := Epoch{Number: done + 1, Rate: t.rate(done), Loss: t.at.Loss / max(1, t.at.Items)}
	t.swapAverage()
	err := t.assess(ctx, &e)
	t.swapAverage()
	if err != nil {
		return err
	}
	t.at.Epochs = append(t.at.Epochs, e)
	t.at.Closed, t.at.Loss, t.at.Items = t.at.Steps, 0, 0
	t.timing.elapsed, t.timing.steps, t.timing.items = 0, 0, 0
	if t.opts.OnEpoch != nil {
		t.opts.OnEpoch(e)
	}
	return nil
}

// assess measures and validates the weights, and keeps them if they are the best so far.
func (t *trainer[T]) assess(ctx context.Context, e *Epoch) error {
	if t.opts.MeasureRank {
		for _, c := range t.task.Components {
			diagnosis, err := uer.Diagnose(c.Weights)
			if err != nil {
				return err
			}
			e.EffectiveRank += diagnosis.EffectiveRank / float64(len(t.task.Components))
		}
	}
	if t.task.Validate == nil {
		t.at.Best = e.Number
		return nil
	}
	score, err := t.task.Validate(ctx)
	if err == nil {
		err = finite("score", score)
	}
	if err != nil {
		return fmt.Errorf("validation: %w", err)
	}
	e.Validation = score
	if e.Number == 1 || score < t.at.Epochs[t.at.Best-1].Validation {
		t.at.Best = e.Number
		t.best = append(append(t.best[:0], t.task.Weights...), t.tableWeights()...)
	}
	return nil
}

// tableWeights returns the weights of the task's table, if it has one.
func (t *trainer[T]) tableWeights() []T {
	if t.task.Table == nil {
		return nil
	}
	return t.task.Table.Weights.Data()
}

// useBest goes back to the weights that validated best, if any have.
func (t *trainer[T]) useBest() {
	copied := copy(t.task.Weights, t.best)
	copy(t.tableWeights(), t.best[copied:])
}

func finite(name string, v float64) error {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return fmt.Errorf("the %s is %v: %w", name, v, pgd.ErrDiverged)
	}
	return nil
}
