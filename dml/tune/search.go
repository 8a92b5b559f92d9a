package tune

// Search is a local search, made for few and noisy trials from a start that is
// already good. It repeats two stages:
//
//  1. Change one thing at a time: race the next step of each [Ladder] against the incumbent.
//  2. Combine the changes that gained: the best two, the best three, and so on.
//
// The best of these points becomes the incumbent, but only if it wins by more than
// noise. A ladder whose step was accepted goes on to its next step, and such ladders
// are tried first. The others are tried again from the new incumbent, since settings
// interact. The search ends when no change beats the incumbent, or when the trials
// or the time run out.

import (
	"cmp"
	"context"
	"slices"
)

// These thresholds on a gain are in standard errors.
const (
	dropThreshold    = 1.0 // A trial is dropped once it trails the incumbent by more than this.
	combineThreshold = 0.5 // A change is combined with others if it gains more than this.
	acceptThreshold  = 1.5 // A trial becomes the incumbent if it gains more than this.
	abandonThreshold = 3.0 // A change is not tried again if it loses more than this.
)

// These shares of the remaining budget leave something for the stages that follow.
const (
	climbShare        = 0.88 // The rest is for smaller variants of the winner.
	singleChangeShare = 0.7  // The rest is for combinations of changes.
)

// Search climbs from start along the ladders, which should come in order of
// their likely worth. Without a deadline, its result depends only on the scores.
//
// A shard runs its part of each round, and returns [ErrPending] at the first
// round that the others have not finished. Running the shards again takes the
// search further, and a run without a shard completes it.
func Search(
	ctx context.Context, s *Study, start Point, ladders []Ladder, objective Objective, opts Options,
) (*Result, error) {
	r, err := newRace(ctx, s, start, objective, opts)
	if err != nil {
		return nil, err
	}
	if r.trials[0].Status == OutOfTime {
		return r.result(), nil
	}
	limit := budget{trials: r.Trials}
	if r.Smaller != nil {
		limit = r.partOf(limit, climbShare)
	}
	for {
		incumbent, tried := r.incumbent, len(r.trials)
		ladders, err = r.climb(ctx, ladders, limit)
		if err != nil {
			return nil, err
		}
		if r.incumbent == incumbent && len(r.trials) == tried {
			break
		}
	}
	if r.Smaller != nil && r.hasIncumbent() {
		if err := r.shrink(ctx); err != nil {
			return nil, err
		}
	}
	return r.result(), nil
}

// Grid scores each point on every fold, dropping none, and picks the one with
// the highest score. The first is kept unless another beats it by the margin.
// Shards divide the points after the first. It panics if there are no points.
func Grid(ctx context.Context, s *Study, points []Point, objective Objective, opts Options) (*Result, error) {
	r, err := newRace(ctx, s, points[0], objective, opts)
	if err != nil {
		return nil, err
	}
	if err := r.runRound(ctx, points[1:], neverDrop, budget{trials: r.Trials}); err != nil {
		return nil, err
	}
	r.promote(0)
	return r.result(), nil
}

// A move is the first step of a ladder, with its gain over the incumbent.
type move struct {
	ladder      Ladder
	gain, noise float64
	finished    bool
}

// climb runs both stages once, and returns the ladders for the next time.
func (r *race) climb(ctx context.Context, ladders []Ladder, limit budget) ([]Ladder, error) {
	from := r.trials[r.incumbent]
	ladders = slices.DeleteFunc(slices.Clone(ladders), func(l Ladder) bool { return len(l) == 0 })
	var points []Point
	for _, ladder := range ladders {
		points = append(points, from.Point.With(ladder[0]))
	}
	if err := r.runRound(ctx, points, r.Margin, r.partOf(limit, singleChangeShare)); err != nil {
		return nil, err
	}
	moves := make([]move, len(ladders))
	for i, p := range points {
		moves[i].ladder = ladders[i]
		if t := r.find(p); t != nil {
			moves[i].gain, moves[i].noise = difference(t, &from)
			moves[i].finished = t.Status == Finished
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(b.gain, a.gain) })
	if err := r.runRound(ctx, combinations(from.Point, moves), r.Margin, limit); err != nil {
		return nil, err
	}
	r.promote(acceptThreshold)

	var accepted, others []Ladder
	best := r.trials[r.incumbent].Point
	for _, m := range moves {
		if best.With(m.ladder[0]).equals(best) {
			accepted = append(accepted, m.ladder[1:])
		} else if m.gain > -abandonThreshold*m.noise-r.Margin {
			others = append(others, m.ladder)
		}
	}
	return append(accepted, others...), nil
}

// combinations returns the points that make the first one, two, three … of the
// moves that gained. Where two moves set the same thing, the earlier one is made.
func combinations(from Point, moves []move) (points []Point) {
	changes := Point{}
	for _, m := range moves {
		combined := changes.With(m.ladder[0])
		conflicts := len(combined) < len(changes)+len(m.ladder[0])
		if m.finished && m.gain > combineThreshold*m.noise && !conflicts {
			changes = combined
			points = append(points, from.With(changes))
		}
	}
	return points
}

// shrink tries ever smaller variants of the incumbent, until one is not good enough.
func (r *race) shrink(ctx context.Context) error {
	goodEnough := r.trials[r.incumbent].Score - r.Tolerance
	for _, p := range r.smallerPoints() {
		if err := r.runRound(ctx, []Point{p}, -r.Tolerance, budget{trials: r.Trials}); err != nil {
			return err
		}
		if t := r.find(p); t == nil || t.Status != Finished || t.Score < goodEnough {
			break
		}
	}
	r.promote(acceptThreshold)
	return nil
}
