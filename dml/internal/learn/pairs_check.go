package learn

// This file holds the check of a fit from pairs.
//
// Whole queries are held out, in several folds if they are few, and each ranks the full gallery. A
// trial's score is that of its best blend, since one pass ranks under all of them.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
)

const (
	// checkDepth is the depth of the nDCG by which trials are compared.
	checkDepth = 30

	// Folds are added until about enoughQueries are held out, and none holds more than mostQueries.
	enoughQueries, mostQueries = 400, 1000

	// With more than manyQueries queries a trial is slow, so few settings are searched.
	manyQueries = 5000

	// A document's length is taken to matter if its learned exponent is at least leastPower.
	leastPower = 0.1
)

// blends are the shares of the exact part that are tried.
var blends = []float64{0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.88, 0.94, 0.98, 1}

// A pairCheck is one check in progress.
type pairCheck struct {
	pairs
	trials   *Trials
	features *features
	raw      tune.Score // of the untrained features
}

func (p pairs) check(ctx context.Context, search bool) (outcome, error) {
	if !search || !p.ranks() || p.config.NoCheck {
		return outcome{}, nil
	}
	first, f, err := p.resolve(ctx, nil)
	if err != nil || f.search.topics < minQueries {
		return outcome{}, err
	}
	topics := float64(f.search.topics)
	share := min(0.25, mostQueries/topics)
	c := &pairCheck{pairs: p, features: f}
	c.trials, err = p.Trials(ctx, validate.Plan{
		Share: share, Repeats: min(4, int(math.Ceil(enoughQueries/(share*topics)))),
		K: retrieval.DefaultK, Depth: checkDepth, Seed: first.Seed,
	})
	if err != nil {
		return outcome{}, err
	}
	if c.raw, err = c.trials.untrainedAll(ctx); err != nil {
		return outcome{}, err
	}
	var stages [][]tune.Move
	start := p.resumed(f, first)
	if start == nil { // Otherwise only the blend is left to choose.
		start = tune.Point{}
		if stages, err = c.stages(ctx, first); err != nil {
			return outcome{}, err
		}
	}
	try := func(changes tune.Point) (tune.Score, error) { return c.score(ctx, changes) }
	best, trials, err := searchBriefly(ctx, start, stages, tune.Options{Significance: significance}, try)
	if best == nil {
		return outcome{}, err
	}
	overall := string(validate.Overall)
	return outcome{changes: best.Chosen, score: *best, check: &Check{
		Measure: "ndcg", Queries: len(best.Values), Trials: trials, K: c.trials.K,
		Untrained: c.raw.Figures[overall], Learned: best.Figures[overall],
		Helped: best.GainOver(c.raw).Exceeds(Margin, 2),
	}}, nil
}

// stages returns the changes to try, one to a stage.
func (c *pairCheck) stages(ctx context.Context, first plan) (stages [][]tune.Move, err error) {
	f, contrastive := c.features, first
	if c.asClasses(f, first) {
		if contrastive, _, err = c.resolve(ctx, tune.Point{"negatives": defaultNegatives}); err != nil {
			return nil, err
		}
		stages = append(stages, []tune.Move{c.set(ctx, "negatives", defaultNegatives, always)})
	}
	add := func(wanted bool, change func(plan) tune.Point) {
		if !wanted {
			return
		}
		stages = append(stages, []tune.Move{c.move(ctx, func(s plan) tune.Point {
			if c.asClasses(f, s) {
				return nil
			}
			return change(s)
		})})
	}
	to := func(change tune.Point) func(plan) tune.Point {
		return func(plan) tune.Point { return change.With(nil) }
	}
	few, dense, keepsVectors := f.search.topics <= manyQueries, !f.x.Sparse, f.search.vectors != nil
	if few {
		stages = append(stages, []tune.Move{c.meaningTimes(ctx, 5)})
	}
	add(keepsVectors, to(tune.Point{"rotate": !first.Rotate}))
	add(few && !c.hasQueries(), to(tune.Point{"negatives": 0}))
	add(few && dense && f.init == nil && !first.Normalize, to(tune.Point{"loss": objective.EuclideanNCA}))
	add(few, func(s plan) tune.Point { return times("rate", s.Rate, 3, 0, 0.3) })
	add(few, func(s plan) tune.Point {
		if s.Rate != contrastive.Rate {
			return nil
		}
		return times("rate", s.Rate, 0.3, 0, 1)
	})
	add(few && dense, func(s plan) tune.Point { return times("temperature", s.Temperature, 0.5, 0.025, 1) })
	add(few, func(s plan) tune.Point {
		if s.Rate <= contrastive.Rate {
			return nil
		}
		return within("steps", 3*s.Steps, 1, 3*contrastive.Steps)
	})
	add(f.init == nil, to(tune.Point{"steps": 0}))
	add(keepsVectors && c.Free("steps"), to(tune.Point{"steps": 0, "rotate": false}))
	return stages, nil
}

// score runs a trial, and returns its score at its best blend.
func (c *pairCheck) score(ctx context.Context, changes tune.Point) (tune.Score, error) {
	trained, err := c.trials.trainAll(ctx, changes)
	if err != nil {
		return tune.Score{}, err
	}
	shares := c.blendsFor(trained.plan)
	weighsLengths := c.features.search.statistics != nil && c.hasQueries() && !trained.Symmetric
	scores, err := c.trials.scoreAll(ctx, trained, func(m *embedding.Map) (variants []*embedding.Map) {
		for _, share := range shares {
			variants = append(variants, m.WithBlend(share))
		}
		for i := 0; weighsLengths && i < len(shares); i++ {
			symmetric := *variants[i]
			symmetric.Terms = m.Terms.Symmetric()
			variants = append(variants, &symmetric)
		}
		return variants
	})
	if err != nil {
		return tune.Score{}, err
	}
	weighed := c.bestBlend(scores[:len(shares)], shares)
	if !weighsLengths {
		return weighed, nil
	}
	// A symmetric model is simpler to use. But if training found that length matters, that is
	// stronger evidence than a few held-out queries, and only a clear loss on them overrules it.
	plain, matters := c.bestBlend(scores[len(shares):], shares), trained.maps[0].Terms.Power >= leastPower
	if beats(weighed, plain) || matters && !plain.GainOver(weighed).Exceeds(Margin, 2) {
		return weighed, nil
	}
	plain.Chosen["symmetric"] = true
	return plain, nil
}

// blendsFor returns the blends to try for a plan.
func (c *pairCheck) blendsFor(s plan) []float64 {
	if c.gave("blend") || s.QueryOnly && c.features.keepsComponents() || !c.hasQueries() && c.gave("components") {
		return []float64{s.Blend}
	}
	return blends
}

// bestBlend returns the best of the scores of some ascending blends. Each
// is averaged with its neighbours, which takes out some of the noise. A blend makes
// embeddings wide, so it must beat having none. For pairs of one table's rows, it is
// used only if the raw features are clearly better than having none.
func (c *pairCheck) bestBlend(scores []tune.Score, shares []float64) tune.Score {
	smoothed := make([]float64, len(scores))
	for i, s := range scores {
		before, after := scores[max(i-1, 0)], scores[min(i+1, len(scores)-1)]
		smoothed[i] = 2*slice.Mean(s.Values) + slice.Mean(before.Values) + slice.Mean(after.Values)
	}
	best, none := slices.Index(smoothed, slices.Max(smoothed)), scores[0]
	blendHelps := slice.Mean(none.Values) < slice.Mean(c.raw.Values) || beats(scores[best], none)
	blendHelps = blendHelps || c.features.encoded() > 0 // An encoder cannot tell part numbers apart.
	rawIsBetter := c.raw.GainOver(none).Exceeds(Margin, 2)
	if !(c.hasQueries() && blendHelps || rawIsBetter) {
		best = 0
	}
	scores[best].Chosen = tune.Point{"blend": shares[best]}
	return scores[best]
}
