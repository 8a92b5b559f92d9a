package learn

// This file runs the featurizer, once for each way of making features however many trials use it.

import (
	"context"
	"errors"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/internal/fault"
)

// features is the data as feature vectors.
type features struct {
	validate.Features
	options  feature.Options
	pipeline *feature.Pipeline

	x    *scaled.Rows // what the network reads
	init *Model       // the model to start from, with a weight for every feature; or nil

	sketches memo[int, *embedding.Map] // by their length
	search   *searchInputs             // nil unless the problem ranks
}

// A featureKey holds what may differ between the features of one [Data].
type featureKey struct {
	tokens             feature.Tokens
	vocabulary, ngrams int
	counts, ranks      bool
	seed               uint64 // which matters only to a search's hard negatives
}

// featuresFor returns the features that some settings ask for. If counts is set, a text's features
// are the counts of its words.
func (p *Problem) featuresFor(ctx context.Context, asked plan, counts bool) (*features, error) {
	opts := p.config.Features
	opts.Tokens, opts.Vocabulary, opts.NGrams = feature.Tokens(asked.Tokens), asked.Vocabulary, asked.NGrams
	opts.Counts = opts.Counts || counts
	if p.data.encoder != nil {
		opts.Encoder = p.data.encoder
	}
	opts = p.supervision.featureOptions(opts)
	key := featureKey{opts.Tokens, opts.Vocabulary, opts.NGrams, opts.Counts, p.ranks(), 0}
	if key.ranks {
		key.seed = asked.Seed
	}
	return p.data.features.get(key, func() (*features, error) {
		f, err := p.supervision.featurize(ctx, opts)
		if err == nil {
			f.options.Format2 = opts.Format2
		}
		return f, err
	})
}

// rawFeatures returns the features with which a model is compared. Texts have tf-idf weights there,
// even if the model itself reads counts.
func (p *Problem) rawFeatures(ctx context.Context) (*features, error) {
	asked, err := plan{}.with(p.config.Given)
	if err != nil {
		return nil, err
	}
	return p.featuresFor(ctx, asked, false)
}

// RawPipeline returns the pipeline of the untrained features, with which a model is compared.
func (p *Problem) RawPipeline(ctx context.Context) (*feature.Pipeline, error) {
	f, err := p.rawFeatures(ctx)
	if err != nil {
		return nil, err
	}
	return f.pipeline, nil
}

// givenFeatures returns the features of a problem whose rows are already feature vectors.
func (p *Problem) givenFeatures() (*features, error) {
	rows, init := p.data.Rows, p.config.Init
	_, d := rows.Dims()
	if d == 0 {
		return nil, fmt.Errorf("%w: the rows have no features", fault.ErrData)
	}
	f := &features{Features: validate.Features{Queries: rows, Documents: rows}, pipeline: feature.Identity(d),
		init: init}
	if init == nil {
		return f, nil
	}
	f.pipeline = init.Pipeline
	return f, init.CheckWidth(d)
}

// standardize sets f.x to the given rows, under the scaling of the model to start from if there is
// one. That model gains a weight of zero for each new term, which so has no effect until trained.
func (f *features) standardize(ctx context.Context, rows data.Rows) (err error) {
	if f.x, err = scaled.Standardize(ctx, rows); err != nil || f.init == nil {
		return err
	}
	if f.pipeline.Width() != f.init.Pipeline.Width() {
		// Terms keep their order, and new ones come after them, but before any word vectors.
		old, now := f.init.Pipeline.Names(), f.pipeline.Names()
		at := 0
		for at < len(old) && old[at] == now[at] {
			at++
		}
		end := at + len(now) - len(old)
		wide, metric := *f.init, *f.init.Map
		metric.Features, metric.Sketch, metric.Centres = len(now), nil, nil
		metric.Encoder = layers.WithFeatures(metric.Encoder, at, f.x.Mean[at:end], f.x.Scale[at:end])
		if metric.Queries != nil {
			encoder := layers.WithFeatures(metric.Queries.Encoder, at, f.x.Mean[at:end], f.x.Scale[at:end])
			metric.Queries = &embedding.Side{Encoder: encoder, Bias: metric.Queries.Bias}
		}
		wide.Pipeline, wide.Map, f.init = f.pipeline, &metric, &wide
	}
	if encoder := f.init.Map.ForQueries().Encoder; layers.BinsOf(encoder) == nil {
		f.x = f.x.Rescaled(layers.Scaling(encoder))
	}
	return nil
}

// subset returns some rows, standardized as if there were no others. A warm start keeps its own
// scaling, and so do rows that are all the same, which have none.
func (f *features) subset(ctx context.Context, rows []int) (*scaled.Rows, error) {
	part := f.x.Subset(rows)
	if f.init != nil {
		return part, nil
	}
	own, err := scaled.Standardize(ctx, part.Raw)
	if errors.Is(err, scaled.ErrConstant) {
		return part, nil
	}
	return own, err
}
