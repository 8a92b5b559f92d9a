package learn

// This file learns from pairs: of queries and documents, or of one table's rows.
//
// Learning to search, which is also called learning to rank, learns up to three things:
//
//   - An encoder, by the contrastive loss. It starts from the rows' principal
//     components, which for text is latent semantic analysis, and so already ranks.
//   - For text, the weights of the exact terms.
//   - The blend of the two, which the check chooses on held-out queries (pairs_check.go).
//
// The first two are learned separately. An encoder soon memorizes the training pairs, and
// would leave the term weights nothing to learn from.
//
// Under QueryOnly the documents' embeddings are fixed, and only the queries pass through
// the network (query_only.go).

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

const (
	defaultNegatives = 2
	uncheckedBlend   = 0.8    // the blend for text when no check chooses one
	startRows        = 20_000 // the most rows that a start is computed from
)

type pairs struct{ *Problem }

// hasQueries reports whether the queries are a table of their own.
func (p pairs) hasQueries() bool { return p.data.Table.Queries != nil }

// asClasses reports whether the listed pairs are learned as classes would be. For dense rows without
// hard negatives, that suits pairs which are a sample from a few large classes, where the nearest rows
// are not negatives.
func (p pairs) asClasses(f *features, s plan) bool {
	return !p.ranks() || !p.hasQueries() && !f.x.Sparse && s.Negatives == 0 && !s.Contrastive
}

func (p pairs) defaults(f *features, asked plan) (plan, error) {
	if asked.Loss.kind().Head {
		return plan{}, fmt.Errorf("%w: the loss %q needs labels, and pairs have none", fault.ErrOptions, asked.Loss)
	}
	if p.asClasses(f, asked) {
		return p.classDefaults(f, asked), nil
	}
	topics, d := f.search.topics, len(f.x.Mean)
	own := Settings{
		Method: ownMethod, Components: DefaultComponents, Hidden: asked.Hidden, Loss: objective.NCA, Lambda: 0.1,
		Steps: max(60, min(topics/12, 300), topics/32), Batch: 128, Rate: 0.02, Temperature: 0.1,
		Negatives: defaultNegatives, Dropout: 0.3,
	}
	if !f.x.Sparse { // There are fewer weights, and each has further to go.
		own.Steps, own.Rate, own.Dropout = max(own.Steps, 150), 0.03, 0
		if p.hasQueries() {
			own.Components = min(d, 4*DefaultComponents)
		}
	}
	if f.encoded() > 0 {
		own.Components, own.Meaning = encoderComponents, searchMeaning
	}
	if p.hasQueries() && f.pipeline.HasText() {
		own.Blend = uncheckedBlend
	}
	if f.init != nil {
		own.Hidden = cmp.Or(own.Hidden, layers.HiddenUnits(f.init.Map.ForQueries().Encoder))
		if !f.init.Map.Normalize {
			own.Loss = objective.EuclideanNCA
		}
	}
	s := p.forMethod(own, f)
	if asked.Loss != "" && asked.Loss != objective.NCA && asked.Loss != objective.EuclideanNCA {
		return s, fmt.Errorf("%w: a search is not learned with the loss %q", fault.ErrOptions, asked.Loss)
	}
	if asked.QueryOnly {
		return p.queryOnlyDefaults(s, f, asked)
	}
	return s, nil
}

func (p pairs) validator(_ context.Context, _ *features, plan validate.Plan) (*validate.Validator, error) {
	return validate.ByQueries(p.data.Table, plan)
}

func (p pairs) train(ctx context.Context, r *run, fold *validate.Fold) (*embedding.Map, error) {
	f, t := r.features, p.data.Table
	if fold != nil {
		t = fold.Pairs
	}
	metric, err := p.learnEncoder(ctx, r, t)
	if err != nil {
		return nil, err
	}
	if err := metric.Measure(ctx, f.x.Raw, f.x.Variance, r.Seed); err != nil || f.search == nil {
		return metric, err
	}
	if metric.Terms, err = p.terms(ctx, r, t); err != nil {
		return nil, err
	}
	if f.search.statistics != nil && (r.Symmetric || !p.hasQueries()) {
		metric.Terms = metric.Terms.Symmetric()
	}
	if r.QueryOnly && f.init != nil {
		metric.RawScale = f.init.Map.RawScale
	} else if f.pipeline.HasText() { // whose exact part has unit length
		metric.RawScale = math.Sqrt(metric.Variance())
	}
	if inputs := f.search.inputs; inputs != nil {
		metric.Features = f.pipeline.Width()
		metric.Encoder = layers.OnInputs(metric.Encoder, inputs, metric.Features)
		if metric.Queries != nil {
			metric.Queries.Encoder = layers.OnInputs(metric.Queries.Encoder, inputs, metric.Features)
		}
	}
	return metric, nil
}

// learnEncoder returns the map that the pairs of t teach, for the features that the network reads.
func (p pairs) learnEncoder(ctx context.Context, r *run, t *data.Table) (*embedding.Map, error) {
	f, x, identity := r.features, r.features.weigh(r.features.x, r.Meaning), ""
	if r.cache.final && f.search != nil {
		identity = pairsIdentity(t, r.plan)
	}
	if p.asClasses(f, r.plan) {
		l := r.classLesson(ctx, x, data.NewPairs(p.rowCount(), t.Pairs))
		l.identity = identity
		return r.learn(ctx, l)
	}
	r.Balance = 0
	queries := p.queries(r, t)
	l := lesson{x: x, identity: identity, table: f.x.Sparse, objective: queries.New}
	l.start = func(*scaled.Rows) (*mat.Dense[float32], error) {
		return f.principalComponents(ctx, r.Components, r.Meaning, r.Seed)
	}
	if r.QueryOnly {
		return learnQueriesOnly(ctx, r, l, queries)
	}
	return r.learn(ctx, l)
}

// pairsIdentity returns the [lesson.identity] of learning the pairs of t by a plan.
func pairsIdentity(t *data.Table, s plan) string {
	return fmt.Sprint(t.Pairs, t.Judgements, s.Negatives, s.QueryOnly, s.Rotate)
}

// queries returns what the contrastive loss learns from the pairs of t.
func (p pairs) queries(r *run, t *data.Table) objective.Queries {
	search := r.features.search
	return objective.Queries{
		Topics: objective.TopicsIn(t), Near: search.near, Documents: p.rowCount(), FirstQuery: search.firstQuery,
		Batch: r.Batch, Negatives: r.Negatives, Temperature: r.Temperature, UnitLength: r.Loss.kind().UnitLength,
	}
}

func (p pairs) objective(ctx context.Context, r *run, fold *validate.Fold) network.Objective[float32] {
	t := p.data.Table
	if fold != nil {
		t = fold.Pairs
	}
	if p.asClasses(r.features, r.plan) {
		return r.classLesson(ctx, r.features.x, data.NewPairs(p.rowCount(), t.Pairs)).objective()
	}
	return p.queries(r, t).New()
}

// principalComponents returns a copy of the first m, which depend on no pair.
func (f *features) principalComponents(
	ctx context.Context, m int, meaning float64, seed uint64,
) (*mat.Dense[float32], error) {
	return f.search.shared.start(startKey{f, m, 0, meaning}, func() (*mat.Dense[float32], error) {
		return layers.PrincipalStart(ctx, f.weigh(f.x, meaning), m, startRows, seed)
	})
}

// terms returns the term weights that the pairs of t teach, or nil if the rows have no text.
func (p pairs) terms(ctx context.Context, r *run, t *data.Table) (*embedding.Terms, error) {
	f := r.features
	learn := func() (*embedding.Terms, error) {
		switch {
		case f.search.statistics != nil:
			return f.search.statistics.Learn(ctx, objective.TopicsIn(t))
		case f.init != nil:
			return f.init.Map.Terms, nil
		case f.pipeline.HasText():
			return &embedding.Terms{Weights: slices.Repeat([]float32{1}, f.pipeline.WithEncoder(nil).Width())}, nil
		}
		return nil, nil
	}
	return r.cache.terms.get(f, learn)
}

func (p pairs) tuningMoves(ctx context.Context, f *features) []tune.Move {
	first, _, _ := p.resolve(ctx, nil) // The caller has seen that this succeeds.
	blend := func(change func(share float64) tune.Point) tune.Move {
		return p.move(ctx, func(s plan) tune.Point {
			if s.Blend == 0 || s.QueryOnly && f.init != nil {
				return nil
			}
			return change(s.Blend)
		})
	}
	rate := func(factor float64) tune.Move {
		return p.move(ctx, func(s plan) tune.Point {
			return times("rate", s.Rate, factor, first.Rate/20, 20*first.Rate)
		})
	}
	return []tune.Move{
		p.move(ctx, func(s plan) tune.Point { return p.wider(f, s, 200, 400) }),
		p.meaningTimes(ctx, 3),
		p.meaningTimes(ctx, 1.0/3),
		p.temperatureTimes(ctx, 0.5),
		p.temperatureTimes(ctx, 2),
		p.move(ctx, func(s plan) tune.Point { return within("steps", 3*max(s.Steps, 20), 1, 9*first.Steps) }),
		blend(func(share float64) tune.Point { return times("blend", share, 0.8, 0.05, 1) }),
		blend(func(share float64) tune.Point { return plus("blend", share, 0.4*(1-share), 0, 0.98) }),
		rate(2),
		rate(0.5),
		p.lambdaTimes(ctx, 10, 0, 100*first.Lambda),
		p.set(ctx, "negatives", 3*defaultNegatives, func(s plan) bool { return s.Negatives > 0 }),
		p.move(ctx, func(s plan) tune.Point { return plus("dropout", s.Dropout, 0.2, 0.21, 0.7) }),
	}
}
