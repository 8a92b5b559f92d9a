package dml

// This file lets many fits share one table's features.

import (
	"context"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/tune"
)

// A Trainer fits any number of models to one table, and makes its features only once. Tuning and
// comparing are built on it. Its other methods serve those, and may change.
//
// Settings are changed by a [tune.Point], whose names are the JSON keys of [Settings], and "tokens",
// "vocabulary" and "ngrams". There, 0 means zero.
type Trainer struct{ *problem }

type problem = learn.Problem

// NewTrainer returns the trainer of a table, under the options that [FitTable] takes.
func NewTrainer(t *data.Table, opts Options) (*Trainer, error) {
	given := learn.Data{Table: t}
	if t.Queries == nil {
		given.Similarity = t.Similarity()
	}
	return newTrainer(given, opts)
}

func newTrainer(given learn.Data, opts Options) (*Trainer, error) {
	if err := opts.check(); err != nil {
		return nil, err
	} else if opts.Encoder != nil && given.Rows != nil {
		return nil, fmt.Errorf("%w: an encoder reads a table's texts, and these rows are already features", ErrOptions)
	}
	p, err := learn.New(given, opts.config())
	return &Trainer{p}, err
}

// With returns the trainer of the same table under other options, which must have the same Init, Encoder
// and Features.
func (t *Trainer) With(opts Options) (*Trainer, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	p, err := learn.Reconfigure(t.problem, opts.config())
	return &Trainer{p}, err
}

// Fit is [FitTable]. It also returns the check's changes to the default settings.
func (t *Trainer) Fit(ctx context.Context) (*Model, tune.Point, error) {
	core, changes, err := learn.Fit(ctx, t.problem)
	if err != nil {
		return nil, nil, err
	}
	return &Model{*core}, changes, nil
}

// FitWith fits a model with some changes to the default settings. Its check, if there is one, only
// calibrates the classifier.
func (t *Trainer) FitWith(ctx context.Context, changes tune.Point) (*Model, error) {
	core, err := learn.FitWith(ctx, t.problem, changes)
	if err != nil {
		return nil, err
	}
	return &Model{*core}, nil
}
