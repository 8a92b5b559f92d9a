package metric

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/internal/trial"
	"github.com/evenness/evenness/internal/slice"
)

// A fold scores at most so many rows, since the cost grows as their square.
// Blended embeddings hold the features too, and get fewer.
const (
	maxQueries        = 6000
	maxBlendedQueries = 1500
)

// The figures of a trial, besides the aims.
const (
	unseenFigure    = "unseen"
	untrainedFigure = "untrained"
)

// A validator scores settings on the folds of a table.
type validator struct {
	*Options
	table  *data.Table
	counts map[string]int
	study  *tune.Study
	folds  []fold
	k      int
}

type fold struct {
	train []int
	held  []*queries // rows of the training classes, and then any of unseen classes

	model  *dml.Model // the latest model that was fitted, which serves for any blend
	fitted string     // the point that it was fitted with
}

func newValidator(ctx context.Context, t *data.Table, model *dml.Model, opts *Options) (*validator, error) {
	v := &validator{Options: opts, table: t, counts: model.ClassCounts()}
	strata := t.Strata()
	splitter, err := t.Splitter(ctx)
	if err != nil {
		return nil, err
	}
	parts, err := divide(splitter, strata, opts)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", dml.ErrData, err)
	}
	limit := maxQueries
	if opts.Unseen || opts.Fit.Blend > 0 {
		limit = maxBlendedQueries
	}
	var partners []int
	for _, part := range parts {
		f := fold{train: part[0]}
		for _, rows := range part[1:] {
			q := newQueries(t.Subset(subsample(strata, rows, limit, opts.Fit.Seed)))
			f.held = append(f.held, q)
			partners = append(partners, q.partners...)
		}
		v.folds = append(v.folds, f)
	}
	// k is lowered to what the median row can find, but not below a fold's share of K.
	slices.Sort(partners)
	v.k = min(opts.K, max((opts.K-1)/opts.Folds+1, partners[len(partners)/2]))
	v.study, err = opts.openStudy(t)
	return v, err
}

// divide returns each fold's training rows, held-out rows, and any rows of unseen classes.
func divide(splitter *data.Splitter, labels []string, opts *Options) (parts [][][]int, err error) {
	var byRow []tune.Fold
	for repeat := range uint64(opts.repeats) {
		folds, err := splitter.Folds(opts.Folds, opts.Fit.Seed+repeat<<32)
		if err != nil {
			return nil, err
		}
		byRow = append(byRow, folds...)
	}
	if opts.Unseen {
		return withoutClasses(byRow, labels, opts.Fit.Seed)
	}
	for _, f := range byRow {
		parts = append(parts, [][]int{f.Train, f.Held})
	}
	return parts, nil
}

// objective is the tune.Objective of the search.
func (v *validator) objective(ctx context.Context, p tune.Point, fold int) (tune.Score, error) {
	if v.tunesBlend() {
		return v.score(ctx, p, fold, searchBlend)
	}
	return v.score(ctx, p, fold, max(0, v.Fit.Blend))
}

// score measures a point on a fold, with the given blend.
func (v *validator) score(ctx context.Context, p tune.Point, fold int, blend float64) (tune.Score, error) {
	f := &v.folds[fold]
	if err := v.fit(ctx, f, p); err != nil {
		return tune.Score{}, v.classifyError(err)
	}
	score := tune.Score{Size: float64(f.model.Settings().Components), Figures: map[string]float64{}}
	var parts [][]float64
	for i, q := range f.held {
		scores, err := v.evaluate(ctx, f.model.WithBlend(blend), f, q)
		if err != nil {
			return score, v.classifyError(err)
		}
		values := q.precisions(scores)
		aim := Overall
		if i == 0 {
			aim = v.Aim
			for name, x := range values {
				score.Figures[string(name)] = slice.Mean(x)
			}
		} else {
			score.Figures[unseenFigure] = slice.Mean(values[aim])
		}
		if len(values[aim]) == 0 {
			return score, v.nothingToScore(len(values[Overall]) > 0)
		}
		raw := map[Aim]retrieval.Scores{Overall: q.untrained.All, Tail: q.untrained.Tail, Macro: q.untrained.Macro}
		score.Figures[untrainedFigure] += raw[aim].Precision / float64(len(f.held))
		parts = append(parts, values[aim])
	}
	score.Values = weighEqually(parts)
	return score, nil
}

// fit makes f.model the model of a point.
func (v *validator) fit(ctx context.Context, f *fold, p tune.Point) (err error) {
	if f.model != nil && f.fitted == p.String() {
		return nil
	}
	opts := apply(v.Fit, p)
	train := v.table.Subset(f.train)
	f.fitted, opts.Progress = p.String(), nil
	f.model, err = dml.FitTable(ctx, train, opts)
	if !errors.Is(err, dml.ErrOptions) {
		return err
	}
	// A fold has fewer rows than the table, and may have fewer words, so it may support fewer components.
	pipeline, err := feature.Fit(train, opts.FeatureOptions())
	if err != nil {
		return err
	}
	opts.Components = min(opts.Components, opts.MostComponents(train.Len(), pipeline.Width()))
	f.model, err = dml.FitTable(ctx, train, opts)
	return err
}

// classifyError marks an error that a point caused as a failed trial, and explains one that a fold caused.
func (v *validator) classifyError(err error) error {
	switch {
	case errors.Is(err, dml.ErrOptions):
		return fmt.Errorf("%w: %w", tune.ErrFailed, err)
	case errors.Is(err, dml.ErrData) && !errors.Is(err, dml.ErrNotFinite):
		return fmt.Errorf("too little is left when one of %d folds is held out: %w", v.Folds, err)
	}
	return trial.MarkFailed(err)
}

func (v *validator) nothingToScore(onlyTail bool) error {
	if onlyTail {
		return fmt.Errorf("%w: no tail class has two rows in a fold, or the classes are of one size; "+
			"aim at %s or %s precision", dml.ErrData, Overall, Macro)
	}
	return fmt.Errorf("%w: no two rows in one of the %d folds share a label; use fewer folds or more rows",
		dml.ErrData, v.Folds)
}
