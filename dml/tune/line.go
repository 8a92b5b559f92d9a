package tune

// A line search finds the best value of one positive setting, such as the strength
// of a penalty, when not even its order of magnitude is known. It first brackets
// the maximum: while the best value so far is the largest or the smallest tried, it
// goes on by a factor of ten. Once the best value lies between two worse ones, it
// bisects the wider of the two gaps, on a logarithmic scale.

import (
	"context"
	"math"

	"github.com/evenness/evenness/dml/internal/round"
)

// LineSearch varies the named setting of start, which must be a float64, between 0
// and limit. Values have two significant digits, and a setting of 0 is left alone.
// The winner is then scored in every variant that [Options.Smaller] gives.
//
// No trial is dropped. The search runs as many trials as [Options.Trials] allows,
// those variants included, unless two digits cannot narrow the bracket any further.
// Each value depends on the scores before it, so shards gain nothing.
func LineSearch(
	ctx context.Context, s *Study, start Point, name string, limit float64, objective Objective, opts Options,
) (*Result, error) {
	r, err := newRace(ctx, s, start, objective, opts)
	if err != nil {
		return nil, err
	}
	lineLimit := budget{trials: r.Trials - len(r.smallerPoints())}
	for start[name].(float64) > 0 {
		tried := len(r.trials)
		next := start.With(Point{name: r.nextValue(name, limit)})
		if err := r.runRound(ctx, []Point{next}, neverDrop, lineLimit); err != nil {
			return nil, err
		}
		if len(r.trials) == tried { // The value is not new, or the budget is spent.
			break
		}
		r.promote(0)
	}
	if err := r.runRound(ctx, r.smallerPoints(), neverDrop, budget{trials: r.Trials}); err != nil {
		return nil, err
	}
	r.promote(0)
	return r.result(), nil
}

// nextValue returns the value of a setting that the line search tries next.
func (r *race) nextValue(name string, limit float64) float64 {
	best := r.trials[r.incumbent].Point[name].(float64)
	below, above := 0.0, math.Inf(1) // the nearest values tried on each side of the best
	lowest := best
	for _, t := range r.trials {
		value := t.Point[name].(float64)
		lowest = min(lowest, value)
		if value < best {
			below = max(below, value)
		} else if value > best {
			above = min(above, value)
		}
	}
	var next float64
	switch {
	case !r.hasIncumbent(): // Every trial has failed, and large values are the likelier to diverge.
		next = lowest / 10
	case math.IsInf(above, 1) && best < limit:
		next = best * 10
	case below == 0:
		next = best / 10
	case best < limit && above/best >= 0.99*best/below: // The upper gap wins a tie, whatever the rounding.
		next = math.Sqrt(best * above)
	default:
		next = math.Sqrt(best * below)
	}
	return min(round.TwoDigits(next), limit)
}
