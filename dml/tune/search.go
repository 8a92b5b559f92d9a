package tune

// Search is a local search, made for few and noisy trials from a start that is already good. It
// takes its stages in turn, and in each it repeats a round of two parts:
//
//  1. Change one thing at a time: race each [Move] against the incumbent.
//  2. Combine the changes that gained: the best two, the best three, and so on.
//
// The best of these points becomes the incumbent, but only if it wins by more than noise. A move
// that was accepted is then made again, from the new incumbent. A stage ends when no change beats
// the incumbent, or when the budget runs out.
//
// The usual searches are special cases. With a stage for each setting it is a coordinate search.
// With stages that scale one setting by ever smaller factors it is a line search. With one stage of
// moves to fixed points it is a grid search.

import (
	"cmp"
	"context"
	"slices"
)

// These thresholds on a gain are in standard errors.
const (
	dropThreshold    = 1.0 // A trial is dropped once it trails the incumbent by more than this.
	combineThreshold = 0.5 // A change is combined with others if it gains more than this.
	abandonThreshold = 3.0 // A change is not revisited if it loses more than this.
)

// These shares of the remaining budget leave something for what follows.
const (
	climbShare        = 0.88 // The rest is for smaller variants of the winner.
	singleChangeShare = 0.7  // The rest is for combinations, when moves are revisited.
)

// mostFailures is the number of trials after which a search gives up, if all have failed.
const mostFailures = 50

// Search climbs from start by the moves of each stage. Stages and moves should come in order of
// their likely worth. While every trial has failed, it goes on from the latest. Without a deadline,
// its result depends only on the scores.
//
// A shard runs its part of each round, and returns [ErrPending] at the first
// round that the others have not finished. Running the shards again takes the
// search further, and a run without a shard completes it.
func Search(ctx context.Context, start Point, stages [][]Move, objective Objective, opts Options) (*Result, error) {
	r, err := newRace(ctx, start, objective, opts)
	if err != nil {
		return nil, err
	}
	if r.trials[0].Status == OutOfTime {
		return r.result(), nil
	}
	limit := budget{trials: r.Trials}
	if r.Exhaustive {
		limit.trials -= len(r.smallerPoints())
	} else if r.Smaller != nil {
		limit = r.partOf(limit, climbShare)
	}
	for _, moves := range stages {
		for {
			incumbent, tried := r.incumbent, len(r.trials)
			if moves, err = r.climb(ctx, moves, limit); err != nil {
				return nil, err
			}
			if r.incumbent == incumbent && len(r.trials) == tried || !r.hasIncumbent() && tried > mostFailures {
				break
			}
		}
	}
	if err := r.shrink(ctx); err != nil {
		return nil, err
	}
	return r.result(), nil
}

// An attempt is a move that was made, with its gain over the incumbent.
type attempt struct {
	move   Move
	change Point
	Gain
	finished bool
}

// climb runs one round, and returns the moves for the next.
func (r *race) climb(ctx context.Context, moves []Move, limit budget) ([]Move, error) {
	from := r.trials[r.incumbent]
	if !r.hasIncumbent() {
		from = r.trials[len(r.trials)-1]
	}
	var attempts []attempt
	var points []Point
	for _, move := range moves {
		if change := move(from.Point); len(change) > 0 {
			attempts = append(attempts, attempt{move: move, change: change})
			points = append(points, from.Point.With(change))
		}
	}
	singles := limit
	if r.Revisit {
		singles = r.partOf(limit, singleChangeShare)
	}
	if err := r.runRound(ctx, points, r.Margin, singles); err != nil {
		return nil, err
	}
	for i, p := range points {
		if t := r.find(p); t != nil {
			attempts[i].Gain, attempts[i].finished = difference(t.Scores, from.Scores), t.Status == Finished
		}
	}
	slices.SortStableFunc(attempts, func(a, b attempt) int { return cmp.Compare(b.Mean, a.Mean) })
	if err := r.runRound(ctx, combinations(from.Point, attempts), r.Margin, limit); err != nil {
		return nil, err
	}
	r.promote()

	var accepted, others []Move
	best := r.trials[r.incumbent].Point
	for _, a := range attempts {
		if best.With(a.change).equals(best) {
			accepted = append(accepted, a.move)
		} else if !r.hasIncumbent() || r.Revisit && a.Mean > -abandonThreshold*a.Noise-r.Margin {
			others = append(others, a.move)
		}
	}
	return append(accepted, others...), nil
}

// combinations returns the points that make the first one, two, three … of the
// changes that gained. Where two set the same thing, the earlier one is made.
func combinations(from Point, attempts []attempt) (points []Point) {
	changes := Point{}
	for _, a := range attempts {
		combined := changes.With(a.change)
		conflicts := len(combined) < len(changes)+len(a.change)
		if a.finished && a.Exceeds(0, combineThreshold) && !conflicts {
			changes = combined
			points = append(points, from.With(changes))
		}
	}
	return points
}

// shrink tries ever smaller variants of the incumbent, until one is not good enough.
func (r *race) shrink(ctx context.Context) error {
	if !r.hasIncumbent() && !r.Exhaustive {
		return nil
	}
	goodEnough := r.trials[r.incumbent].Score - r.Tolerance
	for _, p := range r.smallerPoints() {
		if err := r.runRound(ctx, []Point{p}, -r.Tolerance, budget{trials: r.Trials}); err != nil {
			return err
		}
		t := r.find(p)
		if !r.Exhaustive && (t == nil || t.Status != Finished || t.Score < goodEnough) {
			break
		}
	}
	r.promote()
	return nil
}
