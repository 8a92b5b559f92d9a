package compare

// A fixed grid of λ would favour whichever method's best strength happened to lie
// on it. So each method gets a line search from its own default, at the largest
// size. The remaining trials take the best λ down through the smaller sizes, which
// are the same for every method.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/internal/round"
	"github.com/evenness/evenness/dml/tune"
)

// defaultMaxLambda stands in for a [Method.MaxLambda] of 0.
const defaultMaxLambda = 1e12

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

// A job is all the work for one method on one split. Its exported fields are its key in the study.
type job struct {
	Method Method
	Split  int
	Plan   Plan

	index, count int // its place among the jobs and their number, for reporting progress
}

type jobResult struct {
	Tuning Tuning
	BySize []float64 // the validation score at each size, with the chosen λ
	Runs   []Measurement
}

// run tunes the method and makes its final runs. The study records each trial as
// well as the whole job, so an interrupted job loses only one trial.
func (j job) run(ctx context.Context, study *tune.Study, measure Measure) (result jobResult, err error) {
	if !j.Method.Untrained {
		result, err = j.search(ctx, study, measure)
		if err != nil {
			return result, err
		}
	}
	for i := range j.Plan.Seeds {
		seed := j.Plan.Seed + uint64(1+j.Split*j.Plan.Seeds+i)
		if j.Method.Untrained {
			seed = 0 // All its runs then have the same key, so only one is made.
		}
		j.reportProgress(len(result.Tuning.Tried) + i)
		t := Trial{Method: j.Method.Name, Setting: result.Tuning.Best, Split: j.Split, Seed: seed, Final: true}
		outcome, err := tune.Do(ctx, study, t, func(ctx context.Context) (Measurement, error) {
			m, err := measure(ctx, t)
			return m, learn.MarkFailed(err)
		})
		if err != nil {
			return result, err
		}
		if outcome.Failure != "" {
			return result, recordedFailure(outcome.Failure)
		}
		result.Runs = append(result.Runs, outcome.Value)
	}
	return result, nil
}

// search chooses the method's λ and size.
func (j job) search(ctx context.Context, study *tune.Study, measure Measure) (jobResult, error) {
	study, err := study.Whole().With(j.Method.Name, j.Split, j.Plan.Seed)
	if err != nil {
		return jobResult{}, err
	}
	done, finished := 0, false
	objective := func(ctx context.Context, p tune.Point, _ int) (tune.Score, error) {
		j.reportProgress(done)
		t := Trial{Method: j.Method.Name, Setting: settingAt(p), Split: j.Split, Seed: j.Plan.Seed}
		m, err := measure(ctx, t)
		score := tune.Score{Values: []float64{m.Score}, Size: float64(t.Components)}
		score.Chosen = tune.Point{"variant": m.Variant, "steps": strconv.Itoa(m.Steps)}
		return score, learn.MarkFailed(err)
	}
	var smaller []tune.Point
	for _, size := range j.Plan.Sizes[1:] {
		smaller = append(smaller, tune.Point{"components": size})
	}
	start := tune.Point{"lambda": j.Method.Lambda, "components": j.Plan.Sizes[0]}
	stages := lineSearch(cmp.Or(j.Method.MaxLambda, defaultMaxLambda), &finished)
	found, err := tune.Search(ctx, start, stages, objective, tune.Options{
		Study:      study,
		Exhaustive: true,
		Trials:     j.Plan.Trials,
		Tolerance:  j.Plan.Tolerance,
		Smaller:    func(tune.Point) []tune.Point { return smaller },
		Progress:   func(t tune.Trial) { done, finished = done+1, finished || t.Status == tune.Finished },
	})
	if err != nil {
		return jobResult{}, err
	}
	if found.TimedOut { // The search has no deadline, so the error came from measure.
		return jobResult{}, context.DeadlineExceeded
	}
	return j.searchResult(found)
}

// lineSearch returns the stages that find the best λ up to a limit, when not even its order of
// magnitude is known. The first two bracket it, by factors of ten. Each later pair halves the bracket
// on a logarithmic scale, until two digits cannot narrow it any further. Until a trial has finished,
// λ only falls, since large values are the likelier to diverge.
func lineSearch(limit float64, finished *bool) (stages [][]tune.Move) {
	times := func(factor float64) tune.Move {
		return func(from tune.Point) tune.Point {
			if factor > 1 && !*finished {
				return nil
			}
			return tune.Point{"lambda": min(round.TwoDigits(factor*from["lambda"].(float64)), limit)}
		}
	}
	for factor := 10.0; factor > 1.01; factor = math.Sqrt(factor) {
		stages = append(stages, []tune.Move{times(factor)}, []tune.Move{times(1 / factor)})
	}
	return stages
}

func settingAt(p tune.Point) Setting {
	return Setting{Lambda: p["lambda"].(float64), Components: p["components"].(int)}
}

// searchResult restates a search in this package's terms. It fails if every trial did.
func (j job) searchResult(found *tune.Result) (result jobResult, err error) {
	var all []Tried
	for _, t := range found.Trials {
		tried := Tried{Setting: settingAt(t.Point), Score: t.Score, Failure: t.Failure}
		if t.Status == tune.Finished {
			tried.Variant = t.Scores[0].Chosen["variant"].(string)
			tried.Steps, _ = strconv.Atoi(fmt.Sprint(t.Scores[0].Chosen["steps"]))
		} else {
			tried.Score = math.NaN()
		}
		all = append(all, tried)
	}
	best := all[found.Best]
	if best.Failure != "" {
		return result, recordedFailure(best.Failure)
	}
	result.Tuning = Tuning{Tried: all, Best: best.Setting, Needed: all[found.Smallest].Components}
	for _, size := range j.Plan.Sizes {
		i := slices.IndexFunc(all, func(t Tried) bool { return t.Lambda == best.Lambda && t.Components == size })
		result.BySize = append(result.BySize, all[i].Score)
	}
	return result, nil
}

// reportProgress announces the job's next trial, given how many of them are done.
func (j job) reportProgress(done int) {
	if j.Plan.Progress != nil {
		perJob := j.Plan.Trials + j.Plan.Seeds
		j.Plan.Progress(j.index*perJob+done, j.count*perJob, j.Method.Name)
	}
}

// A recordedFailure is a [tune.ErrFailed] that was read back from the study.
type recordedFailure string

func (f recordedFailure) Error() string { return string(f) }
func (recordedFailure) Unwrap() error   { return tune.ErrFailed }
