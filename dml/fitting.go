package dml

// This file holds the steps that all methods share: running the trainer, and turning the
// encoder that it learns into a complete model.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/train"
)

// A method is a way to learn an encoder: by descent, by a Learner or by a Family.
type method interface {
	needs() Needs

	// settings fills in o's defaults for n rows of d features.
	settings(o *Options, n, d int) (Settings, error)

	fitter
}

// A fitter learns an encoder with settings that are already chosen.
type fitter interface {
	// fit returns a model in which only kind, encoder, bias and normalize need be set.
	fit(ctx context.Context, f *fitting) (*Model, error)
}

func (o *Options) method() method {
	switch {
	case o.Family != nil:
		return familyMethod{o.Family}
	case o.Learner != nil:
		return learnerMethod{o.Learner}
	}
	return descent{}
}

// A fitting is one fit in progress.
type fitting struct {
	Settings
	options     *Options
	x           *source
	groups      []string // as in a table, for the check
	times       []float64
	similarity  data.Similarity
	supervision string // what a checkpoint must agree with, in place of the similarity
	penalty     uer.Penalty[float32]
	losses      []float64 // the objective at each step

	sharedStart *mat.Dense[float32] // if not nil, the linear start, found once for several trials
}

// run hands a task to the trainer, with the user's progress and checkpoints.
func (f *fitting) run(ctx context.Context, task train.Task[float32], opts train.Options[float32]) error {
	o := f.options
	opts.Checkpoint, opts.CheckpointEvery, opts.Resume = o.Checkpoint, o.CheckpointEvery, o.Resume
	if opts.Checkpoint != "" {
		task.Identity = f.identity()
	}
	opts.Progress = func(p train.Progress) { f.report(p.Step, p.Objective) }
	history, err := train.Run(ctx, task, opts)
	f.losses = history.Objectives
	return err
}

func (f *fitting) report(step int, objective float64) {
	if f.options.Progress != nil {
		f.options.Progress(Progress{step, f.Steps, objective})
	}
}

// identity names all that a checkpoint must agree with. The features' means stand
// for the rows, since reading those again could take minutes.
func (f *fitting) identity() map[string]any {
	digest := identity.NewDigest()
	fmt.Fprint(digest, f.x.mean)
	fmt.Fprint(digest, f.supervision)
	if f.similarity != nil {
		fmt.Fprint(digest, f.similarity.Len(), f.similarity.Groups())
	}
	return map[string]any{
		"training_data": digest.Labelled(), "trained_further": f.options.Init != nil,
		"method": f.Method, "components": f.Components, "hidden": f.Hidden, "loss": f.Loss,
		"steps": f.Steps, "batch": f.Batch,
		"rate": f.Rate, "dropout": f.Dropout, "balance": f.Balance, "temperature": f.Temperature,
	}
}

// learn trains the encoder. The model can then embed, but its blend needs measure first.
func (f *fitting) learn(ctx context.Context, by fitter) (*Model, error) {
	model, err := by.fit(ctx, f)
	if err != nil {
		return nil, err
	}
	model.settings, model.pipeline = f.Settings, feature.Identity(len(f.x.mean))
	model.normalize = model.normalize || f.options.Normalize
	return model, nil
}

// overflowed reports whether an error was caused by numbers that grew out of range.
func overflowed(err error) bool {
	return errors.Is(err, ErrDiverged) || fault.Overflowed(err)
}

// model learns the encoder, and adds all else that a model holds.
func (f *fitting) model(ctx context.Context, by fitter) (*Model, error) {
	model, err := f.learn(ctx, by)
	if err == nil {
		err = f.describe(ctx, model)
	}
	if overflowed(err) && f.Steps > 0 {
		step := min(len(f.losses)+1, f.Steps)
		return nil, fmt.Errorf("step %d, at rate %v and lambda %v: %w", step, f.Rate, f.Lambda, ErrDiverged)
	} else if overflowed(err) {
		return nil, fmt.Errorf("%s at lambda %v: %w", f.Method, f.Lambda, ErrDiverged)
	} else if err != nil {
		return nil, err
	}
	return model, nil
}

// sampleRows is how many rows a finished model's embeddings are measured on.
const sampleRows = 2048

// embedSample returns the learned part of the embeddings of some of the rows.
func (f *fitting) embedSample(ctx context.Context, model *Model) (*mat.Dense[float32], error) {
	n, _ := f.x.rows.Dims()
	rows := sample(n, sampleRows, f.Seed)
	z := mat.New[float32](len(rows), len(model.bias))
	return z, model.WithBlend(0).embedInto(ctx, z, f.x.rows, rows)
}

// measure gives a model its embeddings' covariance, and the scale for a blend.
func (f *fitting) measure(ctx context.Context, model *Model) error {
	z, err := f.embedSample(ctx, model)
	if err != nil {
		return err
	}
	rows, _ := z.Dims()
	model.covariance = scatter(z, slices.Repeat([]float32{1 / float32(rows)}, rows))
	share := 0.0
	for c := range model.bias {
		share += model.covariance.At(c, c) / f.x.variance
	}
	model.rawScale = math.Sqrt(share)
	return nil
}

// describe adds a summary of its training to a model: the embeddings' covariance, the classes
// and the learning curve.
func (f *fitting) describe(ctx context.Context, model *Model) error {
	if err := f.measure(ctx, model); err != nil {
		return err
	}
	if counter, ok := f.similarity.(interface{ Counts() map[string]int }); ok {
		model.classes = counter.Counts()
	}
	steps := len(f.losses)
	parts := min(steps, 100)
	for i := range parts {
		model.losses = append(model.losses, slice.Mean(f.losses[i*steps/parts:(i+1)*steps/parts]))
	}
	return f.findMeans(ctx, model)
}
