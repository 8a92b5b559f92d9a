package learn

// This file learns from rows that have labels, or that need none.

import (
	"context"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/uer/network"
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
func (l labels) transform(ctx context.Context, opts feature.Options) (f *features, err error) {
	t := l.data.Table
	f = &features{options: opts, init: l.config.Init}
	if f.init == nil {
		f.pipeline, f.Documents, err = feature.FitTransformContext(ctx, t, opts, l.embedding())
		f.Queries = f.Documents
		return f, err
	}
	if f.pipeline, err = f.init.Pipeline.WithEncoder(opts.Encoder).WithLabelsOf(t).WithTermsOf(t); err != nil {
		return nil, err
	}
	if opts.FillMissing {
		f.pipeline = f.pipeline.WithFillMissing()
	}
	f.Documents, err = f.pipeline.TransformContext(ctx, t, l.embedding())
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
	if l.config.split != nil {
		prints = l.config.split.fingerprints
	}
	t := l.data.Table
	return validate.ByRows(validate.Labelled{Classes: classes, Fingerprints: prints, Groups: t.Groups,
		Times: t.Times}, plan)
}

func (l labels) objective(ctx context.Context, r *run, fold *validate.Fold) network.Objective[float32] {
	if fold != nil {
		return r.classLesson(ctx, r.features.x, fold.Classes).objective()
	}
	return r.classLesson(ctx, r.features.x, l.data.Similarity).objective()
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
	metric, err := r.learn(ctx, r.classLesson(ctx, r.features.weigh(x, r.Meaning), similarity))
	if err != nil {
		return nil, err
	}
	if l.data.tags && r.head == nil {
		if r.head, err = headOnCodes(ctx, metric, x.Raw, similarity, r.Seed); err != nil {
			return nil, err
		}
	}
	if err := metric.Measure(ctx, x.Raw, x.Variance, r.Seed); err != nil || r.Sketch == 0 {
		return metric, err
	}
	return r.features.withSketch(ctx, classify.Training{
		Map: metric, Features: x.Raw, Classes: similarity.(validate.Classes), Seed: r.Seed,
	}, r.Sketch)
}
