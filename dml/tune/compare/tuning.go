package compare

// A fixed grid of λ would favour whichever method's best strength happened to
// lie on it. So each method starts from its own default and walks by factors of
// ten while the best λ so far is the largest or the smallest tried. Once the best
// lies between two worse ones, the wider gap beside it is halved on a logarithmic
// scale. All of that is at the largest size. The remaining trials take the best λ
// down through the smaller sizes, which are the same for every method.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/internal/trial"
)

// Tuning is the search for one method's settings, on one split.
type Tuning struct {
	Tried  []Tried `json:"tried"` // in order
	Best   Setting `json:"best"`
	Needed int     `json:"components_needed"` // see [Row]
}

// Tried is a setting with its validation score, which is NaN if it failed.
type Tried struct {
	Setting
	Score   float64 `json:"score"`
	Failure string  `json:"failure,omitempty"`
}

// A job is all the work for one method on one split. Its fields are its key in the study.
type job struct {
	place  int
	Method Method
	Split  int
	Plan   Plan
}

// series is a job's result.
type series struct {
	Tuning Tuning
	BySize []float64
	Runs   []Measurement
}

// runner does a job. Each trial is recorded too, so an interrupted job loses only one.
type runner struct {
	job
	study       *tune.Study
	measure     Measure
	done, total int
}

func (r *runner) do(ctx context.Context, s Setting, seed uint64, final bool) (tune.Outcome[Measurement], error) {
	if r.Plan.Progress != nil {
		r.Plan.Progress(r.place*(r.Plan.Trials+r.Plan.Seeds)+r.done, r.total, r.Method.Name)
	}
	r.done++
	t := Trial{r.Method.Name, s, r.Split, seed, final}
	return tune.Do(ctx, r.study, t, func(ctx context.Context) (Measurement, error) {
		m, err := r.measure(ctx, t)
		return m, trial.Blame(err)
	})
}

func (r *runner) run(ctx context.Context) (s series, err error) {
	if !r.Method.Untrained {
		if s, err = r.tune(ctx); err != nil {
			return s, err
		}
	}
	for i := range r.Plan.Seeds {
		seed := r.Plan.Seed + uint64(1+r.Split*r.Plan.Seeds+i)
		if r.Method.Untrained {
			seed = 0 // so that it is run only once
		}
		outcome, err := r.do(ctx, s.Tuning.Best, seed, true)
		if err != nil {
			return s, err
		}
		if outcome.Failure != "" {
			return s, failure(outcome.Failure)
		}
		s.Runs = append(s.Runs, outcome.Value)
	}
	return s, nil
}

// failure is a recorded [tune.ErrFailed].
type failure string

func (f failure) Error() string { return string(f) }
func (failure) Unwrap() error   { return tune.ErrFailed }

func (r *runner) tune(ctx context.Context) (s series, err error) {
	t, sizes := &s.Tuning, r.Plan.Sizes
	try := func(lambda float64, components int) error {
		outcome, err := r.do(ctx, Setting{Lambda: lambda, Components: components}, r.Plan.Seed, false)
		tried := Tried{Setting{lambda, components, outcome.Value.Variant}, outcome.Value.Score, outcome.Failure}
		if tried.Failure != "" {
			tried.Score = math.NaN()
		}
		t.Tried = append(t.Tried, tried)
		return err
	}
	for lambda := r.Method.Lambda; ; {
		if err := try(lambda, sizes[0]); err != nil {
			return s, err
		}
		if lambda == 0 || len(t.Tried)+len(sizes) > r.Plan.Trials {
			break
		}
		lambda = nextLambda(t.Tried, cmp.Or(r.Method.MaxLambda, 1e12))
	}
	ladder := []Tried{best(t.Tried)}
	for _, size := range sizes[1:] {
		if err := try(ladder[0].Lambda, size); err != nil {
			return s, err
		}
		ladder = append(ladder, t.Tried[len(t.Tried)-1])
	}
	winner := best(ladder)
	if winner.Failure != "" {
		return s, failure(winner.Failure)
	}
	t.Best = winner.Setting
	for _, rung := range ladder {
		if s.BySize = append(s.BySize, rung.Score); rung.Score >= winner.Score-r.Plan.Tolerance {
			t.Needed = rung.Components
		}
	}
	return s, nil
}

// best returns the first of those with the highest score. NaN is the lowest.
func best(tried []Tried) Tried {
	return slices.MaxFunc(tried, func(a, b Tried) int { return cmp.Compare(a.Score, b.Score) })
}

// nextLambda returns the strength to try after the given ones.
func nextLambda(tried []Tried, limit float64) float64 {
	top := best(tried)
	lambda, below, above := top.Lambda, 0.0, math.Inf(1) // the best, and its neighbours
	lowest := lambda
	for _, t := range tried {
		if lowest = min(lowest, t.Lambda); t.Lambda < lambda {
			below = max(below, t.Lambda)
		} else if t.Lambda > lambda {
			above = min(above, t.Lambda)
		}
	}
	switch {
	case top.Failure != "": // all have diverged
		lambda = lowest / 10
	case math.IsInf(above, 1) && lambda < limit:
		lambda *= 10
	case below == 0:
		lambda /= 10
	case lambda < limit && above/lambda >= 0.99*lambda/below:
		lambda = math.Sqrt(lambda * above)
	default:
		lambda = math.Sqrt(lambda * below)
	}
	return min(trial.Round(lambda), limit)
}
