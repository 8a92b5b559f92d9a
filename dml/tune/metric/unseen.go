package metric

// A metric that is sharp for the training classes is often worse than none for
// others, and a blend with the raw distance trades one for the other. The best
// trade is not the best mean: the aim is to do no harm to the unseen classes, and
// within that to keep as much as possible of what was learned. Their precision
// rises with the blend until it is near the untrained score, so the least blend
// that does no harm is found by bisection, and needs no further training.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
)

// searchBlend is the blend at which the other settings are compared.
const searchBlend = 0.8

// blends are the shares to choose from. The last is taken if none is harmless.
var blends = []float64{0, 0.3, 0.5, 0.65, 0.75, 0.8, 0.85, 0.9, 0.93, 0.96}

// Blend is the winner's precision on held-out rows at one share of raw distance.
type Blend struct {
	Share  float64 `json:"blend"`
	Seen   float64 `json:"seen"`   // for the aim, on the training classes
	Unseen float64 `json:"unseen"` // overall, on the held-out classes
}

func (o *Options) tunesBlend() bool { return o.Unseen && o.Fit.Blend == 0 }

// pickBlend returns the blends that it tried for a point, and the smallest one that does no
// harm to unseen classes. With an error it still returns its best estimate.
func (s *search) pickBlend(ctx context.Context, p tune.Point) (tried []Blend, share float64, err error) {
	untrained, err := s.tryBlend(ctx, p, 1)
	if err != nil {
		return nil, searchBlend, err
	}
	tried = []Blend{untrained}
	low, high := 0, len(blends)
	for low < high {
		var b Blend
		middle := (low + high) / 2
		b, err = s.tryBlend(ctx, p, blends[middle])
		if err != nil {
			break
		}
		tried = append(tried, b)
		if b.Unseen >= untrained.Unseen-learn.Margin {
			high = middle
		} else {
			low = middle + 1
		}
	}
	slices.SortFunc(tried, func(a, b Blend) int { return cmp.Compare(a.Share, b.Share) })
	return tried, blends[min(high, len(blends)-1)], err
}

// tryBlend scores a point at one blend, over all the folds.
func (s *search) tryBlend(ctx context.Context, p tune.Point, share float64) (Blend, error) {
	b := Blend{Share: share}
	for fold := range s.trials.Folds {
		o, err := tune.Do(ctx, s.study, []any{p, fold, share}, func(ctx context.Context) (map[string]float64, error) {
			score, err := s.trials.Score(ctx, p.With(tune.Point{"blend": share}), fold)
			return score.Figures, err
		})
		if err != nil {
			return b, err
		}
		if o.Failure != "" {
			return b, fmt.Errorf("at blend %v, %s", share, o.Failure)
		}
		b.Seen += o.Value[string(s.Aim)] / float64(len(s.trials.Folds))
		b.Unseen += o.Value[validate.Unseen] / float64(len(s.trials.Folds))
	}
	return b, nil
}
