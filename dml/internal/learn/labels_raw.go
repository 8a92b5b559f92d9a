package learn

// This file decides how much of the raw distance a metric from labels keeps.
//
// Learning discards whatever did not tell the training classes apart, and classes that it never saw may
// need just that. No held-out row shows this, so the check keeps as much of the raw distance as costs
// the held-out rows nothing. It keeps only a sketch of the raw features, so that embeddings stay short
// and dense. Principal components would cost the seen classes more, and lose the rare words.

import (
	"context"
	"errors"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/uer"
)

// rawShares are the blends that are tried, until one costs something.
var rawShares = []float64{0, leastBlend, 0.1, 0.2, 0.35, 0.5, 0.6}

const (
	// blendedWidth is the greatest length of an embedding that the check has blended.
	blendedWidth = 512

	// The least blend does most of the good, if it varies by row. It is kept unless it costs more than
	// another seed may, since a shortened trial overstates its cost.
	leastBlend, leastBlendCost = 0.01, 0.004
)

// trainsByDefault reports whether every option that affects training has its default.
func (c *labelCheck) trainsByDefault() bool {
	_, uniform := c.config.Penalty.(uer.Uniform[float32])
	given := c.gave("steps", "batch", "lambda", "rate", "dropout", "balance", "temperature", "loss", "project",
		"normalize", "bins")
	return uniform && !given && c.first.Hidden == 0 && c.first.Blend == 0 && c.config.Init == nil &&
		c.config.Family == nil
}

// fallBack returns a metric that is no worse than the raw features, which the best
// trial has not beaten. Their principal components are enough unless there are many
// features. Then only a blend will do, although it makes the embeddings wider. The best
// trial is kept all the same if it is clearly the better classifier.
func (c *labelCheck) fallBack(ctx context.Context, best *result) (*result, error) {
	principal, err := c.try(ctx, tune.Point{"steps": 0})
	switch {
	case err != nil:
		return nil, err
	case best.calibration != nil && beats(best.score, principal.score) && !beats(c.raw, best.precision):
		return best, nil
	case !beats(c.raw, principal.precision) && !(best.calibration != nil && beats(best.score, principal.score)):
		return principal, nil
	case !beats(c.raw, best.precision) || c.gave("components", "blend") || c.isLinear():
		return best, nil
	}
	half, err := c.precision(ctx, best.candidate, 0.5)
	best.changes["blend"] = 1.0
	if overall := string(validate.Overall); half.Figures[overall] >= c.raw.Figures[overall] {
		best.changes["blend"] = 0.5
	}
	return best, err
}

// keepRawDistance adds a blend to the winner's changes, unless the user has said what an embedding is to be.
func (c *labelCheck) keepRawDistance(ctx context.Context, best *result) error {
	described := c.gave("components", "blend", "normalize") || c.isLinear() || c.config.Family != nil
	if described || best.Method == untrainedMethod || best.changes["blend"] != nil {
		return nil
	}
	width := min(blendedWidth-best.Components, len(c.x.Mean))
	if width < 1 {
		return nil
	}
	folds := c.trials.Folds
	maps, scores := make([]*embedding.Map, len(folds)), make([]tune.Score, len(folds))
	var none tune.Score
	for _, share := range rawShares {
		// The held-out rows search each other, since no blend would disturb the training rows' tight clusters.
		err := parallel.Try(len(folds), func(k int) (err error) {
			if maps[k] == nil {
				maps[k], err = c.features.withSketch(ctx, c.training(c.trials, best.candidate, k), width)
				if err != nil {
					return err
				}
			}
			own, err := folds[k].AmongHeld().Score(ctx, c.features.Features, maps[k].WithBlend(share))
			if err == nil {
				scores[k] = own[0]
			}
			return err
		})
		if errors.Is(err, validate.ErrTooFew) { // No two held-out rows share a label, so the cost is not known.
			return nil
		} else if err != nil {
			return err
		}
		score := validate.Join(scores)
		if share == 0 {
			none = score
			continue
		}
		gain := score.GainOver(none)
		if share == leastBlend && maps[0].Centres == nil { // It would change nothing.
			continue
		}
		if share == leastBlend && gain.Mean < -leastBlendCost ||
			share > leastBlend && gain.Mean < 0 {
			break
		}
		best.changes["blend"], best.changes["sketch"] = share, width
	}
	return nil
}

// withSketch returns a trained map with a sketch of the given width, for a blend.
func (f *features) withSketch(ctx context.Context, trained classify.Training, width int) (*embedding.Map, error) {
	sketch, err := f.sketch(ctx, width, trained.Seed)
	if err != nil {
		return nil, err
	}
	means, err := trained.Means(ctx)
	if err != nil {
		return nil, err
	}
	return trained.Map.WithSketch(sketch, means), nil
}

// sketch returns the measured map to a sketch of the centred raw features. For text it has unit length,
// as they do.
func (f *features) sketch(ctx context.Context, width int, seed uint64) (*embedding.Map, error) {
	return f.sketches.get(width, func() (*embedding.Map, error) {
		m := &embedding.Map{Features: len(f.x.Mean)}
		m.Encoder, m.Bias = layers.Sketch(m.Features, width), make([]float32, width)
		centre, err := m.EmbedRow(nil, f.x.Mean)
		if err != nil {
			return nil, err
		}
		asm.Axpy(-1, centre, m.Bias)
		m.Normalize = f.pipeline.HasText()
		return m, m.Measure(ctx, f.Documents, f.x.Variance, seed)
	})
}
