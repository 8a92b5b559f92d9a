package learn

// This file learns from rows that have labels, or that need none.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
)

type labels struct{ *Problem }

func (l labels) featureOptions(o feature.Options) feature.Options {
	return LabelFeatures(o, l.config.Family == nil && !l.is("paper"))
}

// LabelFeatures returns the options for learning from labels, with their defaults. If rich is set,
// texts that are not tags have rich tokens.
func LabelFeatures(o feature.Options, rich bool) feature.Options {
	o.DropUnused = true
	if o.Tokens == "" && rich && o.TextSeparator == "" {
		o.Tokens = feature.RichTokens
	}
	return o
}

func (l labels) featurize(ctx context.Context, opts feature.Options) (f *features, err error) {
	if l.data.Rows != nil {
		f, err = l.givenFeatures()
	} else {
		f, err = l.transform(ctx, opts)
	}
	if err != nil {
		return nil, err
	}
	return f, f.standardize(ctx, f.Documents)
}

// transform makes the table's features, by a pipeline that is new or extends that of the model to start from.
func (l labels) transform(_ context.Context, opts feature.Options) (f *features, err error) {
	t := l.data.Table
	f = &features{options: opts, init: l.config.Init}
	if f.init == nil {
		f.pipeline, f.Documents, err = feature.FitTransform(t, opts)
		f.Queries = f.Documents
		return f, err
	}
	if f.pipeline, err = f.init.Pipeline.WithLabelsOf(t).WithTermsOf(t); err != nil {
		return nil, err
	}
	if opts.FillMissing {
		f.pipeline = f.pipeline.WithFillMissing()
	}
	f.Documents, err = f.pipeline.Transform(t)
	f.Queries = f.Documents
	return f, err
}

func (l labels) defaults(f *features, asked plan) (plan, error) {
	return l.classDefaults(f, asked), nil
}

func (l labels) validator(ctx context.Context, f *features, plan validate.Plan) (*validate.Validator, error) {
	classes, ok := l.data.Similarity.(validate.Classes)
	if !ok {
		return nil, fmt.Errorf("%w: settings are scored by the rows' labels, and these have none", fault.ErrData)
	}
	prints, err := data.Fingerprints(ctx, f.Documents)
	if err != nil {
		return nil, err
	}
	t := l.data.Table
	return validate.ByRows(validate.Labelled{Classes: classes, Fingerprints: prints, Groups: t.Groups,
		Times: t.Times}, plan)
}

func (l labels) train(ctx context.Context, r *run, fold *validate.Fold) (*embedding.Map, error) {
	x, similarity := r.features.x, l.data.Similarity
	if fold != nil {
		var err error
		x, err = r.cache.scaled.get(r.features, func() (*scaled.Rows, error) {
			return r.features.subset(ctx, fold.Rows)
		})
		if err != nil {
			return nil, err
		}
		similarity = fold.Classes
	}
	metric, err := r.learn(ctx, r.classLesson(ctx, x, similarity))
	if err != nil {
		return nil, err
	}
	return metric, metric.Measure(ctx, x.Raw, x.Variance, r.Seed)
}

func (l labels) tuningMoves(ctx context.Context, f *features) []tune.Move {
	first, _, _ := l.resolve(ctx, nil) // The caller has seen that this succeeds.
	d, hasText := len(f.x.Mean), f.pipeline.HasText()
	rich := func(s plan) bool { return hasText && s.Tokens == string(feature.RichTokens) }
	full := hasText && d >= first.Vocabulary // A larger vocabulary would hold more.
	moreWords := func(s plan) tune.Point {
		if !full {
			return nil
		} else if rich(s) {
			return within("vocabulary", 2*s.Vocabulary, 1, 2*first.Vocabulary)
		}
		return within("vocabulary", s.Vocabulary*12/5, 1, 6*first.Vocabulary)
	}
	wider := func(s plan) tune.Point {
		if l.config.Family != nil {
			return l.wider(f, s, 2*first.Components, 4*first.Components)
		}
		return l.wider(f, s, 256, 400)
	}
	dropout := func(step float64) tune.Move {
		return l.move(ctx, func(s plan) tune.Point {
			if first.Dropout == 0 {
				return nil
			}
			return plus("dropout", s.Dropout, step, 0, 0.8)
		})
	}
	rate := func(factor float64) tune.Move {
		return l.move(ctx, func(s plan) tune.Point {
			return times("rate", s.Rate, factor, first.Rate/10, 8*first.Rate)
		})
	}
	balance := func(step float64) tune.Move {
		return l.move(ctx, func(s plan) tune.Point {
			if !uneven(l.data.Similarity) {
				return nil
			}
			return plus("balance", s.Balance, step, 0, 1)
		})
	}
	lambda := func(factor float64) tune.Move { return l.lambdaTimes(ctx, factor, first.Lambda/120, 120*first.Lambda) }
	return []tune.Move{
		l.move(ctx, func(s plan) tune.Point { // More words need more components to carry them.
			if moreWords(s) == nil || wider(s) == nil {
				return nil
			}
			return moreWords(s).With(wider(s))
		}),
		l.set(ctx, "loss", objective.EuclideanNCA, func(plan) bool { return d <= 100 }),
		l.temperatureTimes(ctx, 1/1.5),
		l.temperatureTimes(ctx, 1.5),
		lambda(10.0 / 3),
		dropout(0.15),
		l.set(ctx, "tokens", string(feature.WordTokens), rich),
		l.move(ctx, func(s plan) tune.Point {
			return within("steps", s.Steps/3, max(1, first.Steps/9), math.MaxInt32)
		}),
		l.move(ctx, moreWords),
		l.move(ctx, wider),
		lambda(1.0 / 3),
		rate(2),
		l.move(ctx, func(s plan) tune.Point { return within("steps", 2*s.Steps, 1, 5*first.Steps) }),
		rate(0.5),
		balance(0.25),
		dropout(-0.15),
		l.set(ctx, "ngrams", 4, rich),
		l.set(ctx, "vocabulary", first.Vocabulary/3, func(s plan) bool { return full && rich(s) }),
		balance(-0.25),
		l.set(ctx, "loss", objective.EuclideanNCA, always), // It seldom helps on wide data.
		l.set(ctx, "loss", objective.NCA, always),
		l.set(ctx, "loss", objective.Pair, always),
	}
}

// uneven reports whether the largest class is over half as large again as the smallest.
func uneven(classes data.Similarity) bool {
	bySize := func(a, b []int) int { return len(a) - len(b) }
	return 2*len(slices.MaxFunc(classes.Groups(), bySize)) > 3*len(slices.MinFunc(classes.Groups(), bySize))
}
