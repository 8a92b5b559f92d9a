package train

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/identity"
)

// ErrOtherRun is wrapped by the error for a checkpoint that was made from other
// data or with other settings.
var ErrOtherRun = errors.New("the checkpoint is from a different run")

const (
	checkpointKind   = "checkpoint"
	objectivesTensor = "objectives"
)

// identity returns, as JSON, everything that decides the course of the run.
func (t *trainer[T]) identity() (Settings, error) {
	o, penalty := t.opts.Optimizer, "none"
	if o.Penalty != nil {
		penalty = o.Penalty.Name()
	}
	all := map[string]any{
		"optimizer": o.Method.String(), "momentum": o.Momentum, "clip": o.Clip,
		"penalty": penalty, "lambda": o.Lambda, "penalty_every": max(1, o.Every), "project": o.Project,
		"rate": t.opts.Rate, "decay": t.opts.Decay, "decay_after": t.opts.DecayAfter, "seed": t.opts.Seed,
		"weights": len(t.task.Weights), "batches": t.task.Batches,
		"float": fmt.Sprintf("%T", T(0)), "validated": t.task.Validate != nil,
	}
	// A penalty's constants are its fields. Its zero value has the defaults.
	if v := reflect.ValueOf(o.Penalty); v.Kind() == reflect.Struct && !v.IsZero() && !holdsPointer(v) {
		all["penalty_constants"] = fmt.Sprintf("%+v", o.Penalty)
	}
	if t.opts.Cosine {
		all["cosine_steps"] = t.total
	}
	if t.opts.AverageSteps > 0 {
		all["average"] = t.opts.AverageSteps
	}
	if t.opts.WarmUp > 0 {
		all["warm_up"] = t.opts.WarmUp
	}
	if o.WeightDecay > 0 {
		all["weight_decay"] = o.WeightDecay
	}
	maps.Copy(all, t.task.Identity)
	settings, err := identity.Encode(all)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", ErrOptions, err)
	}
	return settings, nil
}

// holdsPointer reports whether a struct has a pointer among its fields, which would differ from run to run.
func holdsPointer(v reflect.Value) bool {
	for k := range v.NumField() {
		if v.Field(k).Kind() == reflect.Pointer {
			return true
		}
	}
	return false
}

// buffers names the numbers that a checkpoint holds, apart from the optimizer's.
func (t *trainer[T]) buffers() map[string][]T {
	all := map[string][]T{"weights": t.task.Weights}
	if t.task.Table != nil {
		all["table"] = t.tableWeights()
	}
	if t.best != nil {
		all["best"] = t.best
	}
	if t.average != nil {
		all["average"] = t.average
	}
	for i, carried := range t.task.Carried {
		all[fmt.Sprint("carried.", i)] = carried
	}
	return all
}

func (t *trainer[T]) save() error {
	if t.opts.Checkpoint == "" {
		return nil
	}
	if err := t.checkpoint.CheckWritable(t.opts.Checkpoint); err != nil {
		return err
	}
	f := modelfile.New(checkpointKind)
	f.Set("settings", t.settings)
	f.Set("position", t.at)
	for name, values := range t.buffers() {
		modelfile.ShareFloats(f, name, values)
	}
	modelfile.SetFloats(f, objectivesTensor, t.at.Objectives)
	t.optimizer.Store(f)
	if err := f.Save(t.opts.Checkpoint); err != nil {
		return fmt.Errorf("writing a checkpoint: %w", err)
	}
	t.saved = time.Now()
	return t.checkpoint.claim(t.opts.Checkpoint, t.at.Steps)
}

func (t *trainer[T]) restore() error {
	f, err := modelfile.Load(t.opts.Checkpoint, checkpointKind)
	if err != nil {
		return err
	}
	if err := t.restoreFrom(f); err != nil {
		return fmt.Errorf("%s: %w", t.opts.Checkpoint, err)
	}
	return t.checkpoint.claim(t.opts.Checkpoint, t.at.Steps)
}

func (t *trainer[T]) restoreFrom(f *modelfile.File) error {
	if err := t.checkIdentity(f); err != nil {
		return err
	}
	at := &t.at
	if err := f.Get("position", at); err != nil {
		return err
	}
	done := len(at.Epochs)
	if at.Closed != done*t.task.Batches || at.Steps < at.Closed || at.Best < min(1, done) || at.Best > done {
		return fmt.Errorf("%w: its count of steps and epochs is inconsistent", modelfile.ErrDamaged)
	}
	if at.Steps > t.total {
		return fmt.Errorf("%w: it has taken %d steps, and this run is to stop at %d", ErrOtherRun, at.Steps, t.total)
	}
	if t.task.Validate != nil && done > 0 {
		t.best = make([]T, len(t.task.Weights)+len(t.tableWeights()))
	}
	for name, buffer := range t.buffers() {
		values, err := modelfile.Floats[T](f, name, len(buffer))
		if err != nil {
			return err
		}
		copy(buffer, values)
	}
	if _, ok := f.Tensor(objectivesTensor); ok {
		var err error
		if at.Objectives, err = modelfile.Floats[float64](f, objectivesTensor, -1); err != nil {
			return err
		}
	}
	return t.optimizer.Restore(f)
}

// checkIdentity returns an error that lists every way in which f's run differs from this one.
func (t *trainer[T]) checkIdentity(f *modelfile.File) error {
	var then Settings
	if err := f.Get("settings", &then); err != nil {
		return err
	}
	if differences := identity.Differences(then, t.settings); differences != nil {
		return fmt.Errorf("%w: %s", ErrOtherRun, strings.Join(differences, "; "))
	}
	return nil
}
