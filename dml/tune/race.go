package tune

// A search is a race between challengers and an incumbent, the best trial so far. A challenger is
// scored fold by fold, and is dropped as soon as an upper confidence bound on its gain (gain.go)
// is too low.
//
// A challenger races only the incumbent, which was chosen before the round began,
// and never another challenger. So its outcome does not depend on the order in
// which trials are run, or on the machines that run them.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// A race holds the trials of a search so far.
type race struct {
	Options
	objective Objective
	trials    []Trial
	incumbent int     // the index of the trial to beat
	reserve   float64 // the seconds kept for the final fit of any trial that may yet win
	timedOut  bool    // whether the deadline has stopped or prevented a trial
	spent     float64 // the work of the trials so far
}

// newRace scores the first point. Every shard needs that score, so each runs what is missing.
func newRace(ctx context.Context, start Point, objective Objective, opts Options) (*race, error) {
	opts.Folds = max(opts.Folds, 1)
	if opts.Trials <= 0 {
		opts.Trials = math.MaxInt32
	}
	if opts.Cost == nil {
		opts.Cost, opts.Work = func(Point) float64 { return 0 }, 0
	}
	r := &race{Options: opts, objective: objective, spent: opts.Cost(start)}
	first, err := r.runTrial(ctx, start, 0, true)
	if err != nil {
		return nil, err
	}
	r.trials = append(r.trials, r.record(first))
	return r, nil
}

// A budget ends a stage of a search, when the whole search has so many trials or has only so many seconds left.
type budget struct {
	trials      int
	secondsLeft float64
}

// partOf returns the budget that ends when a share of what remains of the whole is used up.
func (r *race) partOf(whole budget, share float64) budget {
	part := whole
	part.trials -= int((1 - share) * float64(max(0, whole.trials-len(r.trials))))
	if !r.Deadline.IsZero() {
		part.secondsLeft += (1 - share) * max(0, r.secondsLeft()-r.reserve-whole.secondsLeft)
	}
	return part
}

// secondsLeft returns the time until the deadline.
func (r *race) secondsLeft() float64 {
	if r.Deadline.IsZero() {
		return math.Inf(1)
	}
	return time.Until(r.Deadline).Seconds()
}

// runRound runs those of the points that are new, as far as the limit allows.
func (r *race) runRound(ctx context.Context, points []Point, requiredGain float64, limit budget) error {
	var untried []Point
	for _, p := range points {
		isNew := r.find(p) == nil && !slices.ContainsFunc(untried, p.equals)
		if isNew && len(r.trials)+len(untried) < limit.trials && r.spent+r.Cost(p) <= r.Work {
			untried, r.spent = append(untried, p), r.spent+r.Cost(p)
		}
	}
	if r.Parallel {
		return r.runTogether(ctx, untried, requiredGain)
	}
	trials, err := distribute(r.Study, untried, func(p Point, owned bool) (Trial, error) {
		if r.secondsLeft()-r.reserve <= limit.secondsLeft {
			r.timedOut = true
			return Trial{}, nil
		}
		t, err := r.runTrial(ctx, p, requiredGain, owned)
		if err != nil {
			return t, err
		}
		return r.record(t), nil
	})
	skipped := func(t Trial) bool { return t.Status == "" }
	r.trials = append(r.trials, slices.DeleteFunc(trials, skipped)...)
	return err
}

// runTogether runs the trials of some points at the same time.
func (r *race) runTogether(ctx context.Context, points []Point, requiredGain float64) error {
	trials := make([]Trial, len(points))
	err := parallel.Try(len(points), func(i int) (err error) {
		trials[i], err = r.runTrial(ctx, points[i], requiredGain, true)
		return err
	})
	if err != nil {
		return err
	}
	for _, t := range trials {
		r.trials = append(r.trials, r.record(t))
	}
	return nil
}

// runTrial scores a point on each fold in turn, until it seems unable to reach the
// required gain over the incumbent. owned says whether this shard may run it.
func (r *race) runTrial(ctx context.Context, p Point, requiredGain float64, owned bool) (Trial, error) {
	t := Trial{Point: p, Status: Finished, Figures: map[string]float64{}}
	for fold := 0; fold < r.Folds && t.Status == Finished; fold++ {
		ranBefore := r.Study.Ran()
		o, err := r.runFold(ctx, p, fold, owned)
		switch {
		case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
			t.Status = OutOfTime
		case err != nil:
			return t, err
		case o.Failure != "":
			t.Status, t.Failure = Failed, o.Failure
		default:
			t.addFold(o.Value, o.Seconds)
			cached := r.Study != nil && r.Study.Ran() == ranBefore
			t.Status = r.statusAfterFold(&t, requiredGain, cached)
		}
	}
	return t, nil
}

// record takes account of a trial that has ended, and returns it with its gain over the first.
func (r *race) record(t Trial) Trial {
	if t.Status == OutOfTime {
		r.timedOut = true
	}
	if t.Status == Finished && (!r.hasIncumbent() || t.Score > r.trials[r.incumbent].Score) {
		r.reserve = max(r.reserve, r.Refit*t.Seconds)
	}
	if len(r.trials) > 0 {
		gain := difference(t.Scores, r.trials[0].Scores)
		t.Gain, t.Noise = gain.Mean, gain.Noise
	}
	if r.Progress != nil {
		r.Progress(t)
	}
	return t
}

// runFold scores a point on one fold, and gives up when only the reserve of time is left.
func (r *race) runFold(ctx context.Context, p Point, fold int, owned bool) (Outcome[Score], error) {
	if !r.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, r.Deadline.Add(-time.Duration(r.reserve*float64(time.Second))))
		defer cancel()
	}
	return findOrRun(ctx, r.Study, []any{p, fold}, owned, func(ctx context.Context) (Score, error) {
		score, err := r.objective(ctx, p, fold)
		if err != nil {
			return score, err
		}
		if mean := slice.Mean(score.Values); math.IsNaN(mean) || math.IsInf(mean, 0) {
			return score, fmt.Errorf("%w: it has no finite score", ErrFailed)
		}
		if r.Study != nil {
			score.Model = nil
		}
		return score, nil
	})
}

// statusAfterFold returns Finished if a trial may go on. If its latest fold was
// cached, the remaining ones are expected to take no time either.
func (r *race) statusAfterFold(t *Trial, requiredGain float64, cached bool) Status {
	if r.hasIncumbent() && t.Folds < r.Folds && !r.Exhaustive {
		gain := difference(t.Scores, r.trials[r.incumbent].Scores)
		if gain.Mean+dropThreshold*gain.Noise < requiredGain {
			return Dropped
		}
	}
	needed := r.Refit * t.Seconds
	if !cached {
		needed += float64(r.Folds-t.Folds) * t.Seconds
	}
	if needed > r.secondsLeft() {
		return OutOfTime
	}
	return Finished
}

// addFold takes one more fold into t's means.
func (t *Trial) addFold(score Score, seconds float64) {
	t.Scores = append(t.Scores, score)
	t.Folds++
	update := func(mean, x float64) float64 { return mean + (x-mean)/float64(t.Folds) }
	t.Score = update(t.Score, slice.Mean(score.Values))
	t.Size, t.Seconds = update(t.Size, score.Size), update(t.Seconds, seconds)
	for name, x := range score.Figures {
		t.Figures[name] = update(t.Figures[name], x)
	}
}

// promote replaces the incumbent by the finished trial with the highest score, among
// those that beat it by enough. It lets go of the other trials' models.
func (r *race) promote() {
	best := r.incumbent
	for i := range r.trials {
		t := &r.trials[i]
		gain := difference(t.Scores, r.trials[r.incumbent].Scores)
		wins := t.Status == Finished && (!r.hasIncumbent() || gain.Exceeds(r.Margin, r.Significance))
		if wins && (r.trials[best].Status != Finished || t.Score > r.trials[best].Score) {
			best = i
		}
	}
	r.incumbent, r.reserve = best, r.Refit*r.trials[best].Seconds
	for i, t := range r.trials {
		for fold := 0; fold < len(t.Scores) && i != best; fold++ {
			t.Scores[fold].Model = nil
		}
	}
}

// hasIncumbent reports whether there is a finished trial to beat.
func (r *race) hasIncumbent() bool {
	return len(r.trials) > 0 && r.trials[r.incumbent].Status == Finished
}

// find returns a point's trial, or nil if it has had none.
func (r *race) find(p Point) *Trial {
	i := slices.IndexFunc(r.trials, func(t Trial) bool { return t.Point.equals(p) })
	if i < 0 {
		return nil
	}
	return &r.trials[i]
}

// smallerPoints returns the variants of the incumbent that [Options.Smaller] gives.
func (r *race) smallerPoints() (points []Point) {
	if r.Smaller == nil {
		return nil
	}
	best := r.trials[r.incumbent].Point
	for _, change := range r.Smaller(best) {
		points = append(points, best.With(change))
	}
	return points
}

func (r *race) result() *Result {
	smallest := r.incumbent
	goodEnough := r.trials[r.incumbent].Score - r.Tolerance
	for i, t := range r.trials {
		if t.Status == Finished && t.Score >= goodEnough && t.Size < r.trials[smallest].Size {
			smallest = i
		}
	}
	return &Result{Trials: r.trials, Best: r.incumbent, Smallest: smallest, TimedOut: r.timedOut}
}
