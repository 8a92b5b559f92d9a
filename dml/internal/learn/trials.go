package learn

// This file trains on a validator's folds, and has it score the results.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/pgd"
)

// Trials scores settings on the folds of a problem's data.
type Trials struct {
	*validate.Validator
	problem *Problem
	caches  []*foldCache
}

// A foldCache holds what the runs on one fold can share.
type foldCache struct {
	final bool // This is no fold, but the final run, which reports its progress and writes checkpoints.

	scaled memo[*features, *scaled.Rows]
	starts memo[startKey, *mat.Dense[float32]]
	binned memo[int, binnedRows]
	terms  memo[*features, *embedding.Terms]
	probes memo[*features, *objective.Head]
	latest memo[plan, *embedding.Map] // for variants, which need no training
}

type startKey struct {
	features         *features
	components, bins int
	meaning          float64
}

// start returns a copy of the initial weights that create makes.
func (c *foldCache) start(key startKey, create func() (*mat.Dense[float32], error)) (*mat.Dense[float32], error) {
	if c.final {
		return create()
	}
	a, err := c.starts.get(key, create)
	if err != nil {
		return nil, err
	}
	return a.Clone(), nil
}

// Trials holds some of the data out, as a plan says.
func (p *Problem) Trials(ctx context.Context, validation validate.Plan) (*Trials, error) {
	_, f, err := p.resolve(ctx, nil)
	if err != nil {
		return nil, err
	}
	if p.config.split != nil {
		validation = p.config.split.plan
	}
	v, err := p.supervision.validator(ctx, f, validation)
	if err != nil {
		return nil, err
	}
	t := &Trials{Validator: v, problem: p}
	for range v.Folds {
		cache := new(foldCache)
		cache.starts.onlyLatest, cache.latest.onlyLatest = true, true
		t.caches = append(t.caches, cache)
	}
	return t, nil
}

// held returns the number of held-out rows or queries, over all the folds.
func (t *Trials) held() (count int) {
	for _, fold := range t.Folds {
		count += len(fold.Held)
	}
	return count
}

// Score is a [tune.Objective], whose points are changes to the default settings. It trains only if
// the fold's latest point differs in more than its blend.
func (t *Trials) Score(ctx context.Context, changes tune.Point, fold int) (tune.Score, error) {
	s, f, err := t.problem.resolve(ctx, changes)
	if err != nil {
		return tune.Score{}, MarkFailed(err)
	}
	unblended := s
	unblended.Blend = 0
	metric, err := t.caches[fold].latest.get(unblended, func() (*embedding.Map, error) {
		metric, _, err := t.train(ctx, s, f, fold)
		return metric, err
	})
	if err != nil {
		return tune.Score{}, MarkFailed(err)
	}
	scores, err := t.Folds[fold].Score(ctx, f.Features, metric.WithBlend(s.Blend))
	if err != nil {
		return tune.Score{}, MarkFailed(err)
	}
	scores[0].Size, scores[0].Model = float64(t.componentsOn(s, f, fold)), metric
	return scores[0], nil
}

// ScoreNormalized scores the map of a score from [Trials.Score] again, with its embeddings scaled
// to unit length. It returns false if they already were.
func (t *Trials) ScoreNormalized(
	ctx context.Context, changes tune.Point, fold int, plain tune.Score,
) (tune.Score, bool, error) {
	metric := *plain.Model.(*embedding.Map)
	s, f, err := t.problem.resolve(ctx, changes)
	if err != nil || metric.Normalize || s.QueryOnly {
		return tune.Score{}, false, err
	}
	metric.Normalize = true
	scores, err := t.Folds[fold].Score(ctx, f.Features, &metric)
	if err != nil {
		return tune.Score{}, false, MarkFailed(err)
	}
	return scores[0], true, nil
}

// Untrained returns the score of the raw features on a fold.
func (t *Trials) Untrained(ctx context.Context, fold int) (tune.Score, error) {
	f, err := t.problem.rawFeatures(ctx)
	if err != nil {
		return tune.Score{}, err
	}
	raw := new(embedding.Map)
	if f.search != nil && f.pipeline.HasText() {
		raw.Terms = new(embedding.Terms)
	}
	scores, err := t.Folds[fold].Score(ctx, f.Features, raw)
	if err != nil {
		return tune.Score{}, err
	}
	return scores[0], nil
}

// componentsOn returns the components of a plan on a fold, whose fewer rows may support fewer.
func (t *Trials) componentsOn(s plan, f *features, fold int) int {
	if rows := t.Folds[fold].Rows; rows != nil && !f.keepsComponents() {
		return min(s.Components, t.problem.mostComponents(f.x.Subset(rows), s.Hidden))
	}
	return s.Components
}

// train returns the map that a plan learns on a fold, and any head.
func (t *Trials) train(ctx context.Context, s plan, f *features, fold int) (*embedding.Map, *objective.Head, error) {
	s.Components = t.componentsOn(s, f, fold)
	r := &run{plan: s, problem: t.problem, features: f, cache: t.caches[fold]}
	metric, err := t.problem.supervision.train(ctx, r, &t.Folds[fold])
	return metric, r.head, r.explain(err)
}

// A candidate is what some settings learned on every fold.
type candidate struct {
	plan
	features    *features
	maps        []*embedding.Map
	heads       []*objective.Head
	calibration *classify.Calibration // or nil if there is none yet
}

// trainAll trains on every fold, with some changes to the defaults.
func (t *Trials) trainAll(ctx context.Context, changes tune.Point) (c *candidate, err error) {
	c = &candidate{maps: make([]*embedding.Map, len(t.Folds)), heads: make([]*objective.Head, len(t.Folds))}
	if c.plan, c.features, err = t.problem.resolve(ctx, changes); err != nil {
		return nil, err
	}
	return c, parallel.Try(len(t.Folds), func(fold int) (err error) {
		c.maps[fold], c.heads[fold], err = t.train(ctx, c.plan, c.features, fold)
		return err
	})
}

// scoreAll returns the score, over all the folds, of each variant that vary makes of a candidate's maps.
func (t *Trials) scoreAll(
	ctx context.Context, c *candidate, vary func(*embedding.Map) []*embedding.Map,
) ([]tune.Score, error) {
	byFold := make([][]tune.Score, len(t.Folds))
	err := parallel.Try(len(t.Folds), func(fold int) (err error) {
		byFold[fold], err = t.Folds[fold].Score(ctx, c.features.Features, vary(c.maps[fold])...)
		return err
	})
	if err != nil {
		return nil, err
	}
	scores := make([]tune.Score, len(byFold[0]))
	for variant := range scores {
		var parts []tune.Score
		for _, own := range byFold {
			parts = append(parts, own[variant])
		}
		scores[variant] = validate.Join(parts)
		scores[variant].Model = c
	}
	return scores, nil
}

// untrainedAll is [Trials.Untrained] over all the folds.
func (t *Trials) untrainedAll(ctx context.Context) (tune.Score, error) {
	scores := make([]tune.Score, len(t.Folds))
	err := parallel.Try(len(t.Folds), func(fold int) (err error) {
		scores[fold], err = t.Untrained(ctx, fold)
		return err
	})
	return validate.Join(scores), err
}

// MarkFailed marks the errors that are the fault of a trial's settings as [tune.ErrFailed], so that
// the search goes on.
func MarkFailed(err error) error {
	kinds := []error{fault.ErrOptions, pgd.ErrDiverged, eig.ErrNoConvergence, eig.ErrDomain, mat.ErrNotPositiveDefinite}
	ofSettings := fault.Overflowed(err) || slices.ContainsFunc(kinds, func(kind error) bool {
		return errors.Is(err, kind)
	})
	if ofSettings && !errors.Is(err, tune.ErrFailed) {
		return fmt.Errorf("%w: %w", tune.ErrFailed, err)
	}
	return err
}
