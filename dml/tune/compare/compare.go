// Package compare measures methods against each other, having tuned them alike.
//
// [Metrics] compares Euclidean distance, the baselines and the penalties on a
// labelled table. [Run] is the same protocol for any model, given a callback
// that trains and scores it. [Shorten] describes a single metric.
//
// Each method is tuned on validation data with the same number of trials. Its
// best settings are then trained afresh with several seeds, and only those runs
// are scored on the test data.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/tune"
)

// Defaults and limits of [Plan].
const (
	DefaultTrials = 8
	DefaultSeeds  = 3
	MaxRepeats    = 1000 // of trials, seeds or splits
)

// Method is one of the things to compare.
type Method struct {
	Name      string
	Lambda    float64 // the first strength to try, or 0 if it has none
	MaxLambda float64 // the greatest that makes sense, or 0 for no limit
	Untrained bool    // it has no settings, and no use for a seed
}

// Plan says how much work each method gets. The zero value works.
type Plan struct {
	// Trials is the number of settings to try for each method, on each split.
	// The default is 8. A method with no λ is tried only once at each of the Sizes.
	Trials int

	// Sizes holds the numbers of components to try, descending. It is empty for
	// a model that has none, and must be no longer than Trials.
	Sizes []int

	Splits int // Splits is the number of divisions of the data, each tuned on its own. The default is 1.
	Seeds  int // Seeds is the number of final runs on each split. The default is 3.

	// Seed is that of every tuning trial. Final runs take the numbers after it.
	Seed uint64

	// Tolerance is how far below a method's best score [Row.Needed] may be.
	Tolerance float64

	Progress func(done, total int, method string) `json:"-"` // called before each trial is run, if not nil
}

// Setting is what tuning chooses.
type Setting struct {
	Lambda     float64 `json:"lambda"`
	Components int     `json:"components"`
	Variant    string  `json:"variant,omitempty"` // see [Measurement]
	Steps      int     `json:"steps,omitempty"`   // likewise
}

// Trial is one training run.
type Trial struct {
	Method string
	Setting
	Split int
	Seed  uint64
	Final bool // it is to be scored on the test data, not for tuning
}

// Measurement is the outcome of a [Trial].
type Measurement struct {
	// A tuning trial gives a score, of which more is better. If it made a further
	// choice by itself, it names that in Variant, and final runs are told.
	Score   float64
	Variant string
	Steps   int // those after which it did best, if it tried several

	// A final run gives these, with NaN for whatever is undefined.
	Figures map[string]float64
	Classes map[string]float64 // a score for each label
	Curves  map[string][]float64
}

// Measure runs a trial. An error that wraps [tune.ErrFailed] or [dml.ErrDiverged]
// rules the trial's settings out, and any other ends the comparison.
type Measure func(context.Context, Trial) (Measurement, error)

// Run returns a row for each method. The study's identity must cover the data
// and whatever else measure depends on.
//
// Shards divide the methods and splits among them, so each needs to run only
// once. One that ends before the others returns [tune.ErrPending].
func Run(ctx context.Context, study *tune.Study, methods []Method, plan Plan, measure Measure) ([]Row, error) {
	plan.Trials = cmp.Or(plan.Trials, DefaultTrials)
	plan.Seeds = cmp.Or(plan.Seeds, DefaultSeeds)
	plan.Splits = cmp.Or(plan.Splits, 1)
	if len(plan.Sizes) == 0 {
		plan.Sizes = []int{0}
	}
	if min(plan.Trials, plan.Seeds, plan.Splits) < 1 || max(plan.Trials, plan.Seeds, plan.Splits) > MaxRepeats {
		return nil, fmt.Errorf("%w: the numbers of trials, seeds and splits must be between 1 and %d",
			dml.ErrOptions, MaxRepeats)
	}
	if len(plan.Sizes) > plan.Trials {
		return nil, fmt.Errorf("%w: %d trials cannot cover %d sizes", dml.ErrOptions, plan.Trials, len(plan.Sizes))
	}
	var jobs []job
	for _, method := range methods {
		for split := range plan.Splits {
			jobs = append(jobs, job{method, split, plan, len(jobs), len(methods) * plan.Splits})
		}
	}
	outcomes, err := tune.Each(ctx, study, jobs, func(ctx context.Context, j job) (jobResult, error) {
		return j.run(ctx, study, measure)
	})
	if err != nil {
		return nil, err
	}
	rows := make([]Row, len(methods))
	for i, method := range methods {
		rows[i] = summarize(method.Name, outcomes[i*plan.Splits:][:plan.Splits])
	}
	return rows, nil
}

// Row is what is known of one method.
type Row struct {
	Method  string `json:"method"`
	Failure string `json:"failure,omitempty"` // if not "", why there are no figures

	// Setting is what tuning chose, and Needed the fewest components that came
	// within the tolerance of it. Of several splits' choices, these are the medians.
	Setting
	Needed int `json:"components_needed"`

	Figures map[string]Estimate  `json:"figures"`
	Classes map[string]Estimate  `json:"per_class,omitempty"`
	Curves  map[string][]float64 `json:"curves,omitempty"` // of the first final run

	BySize  []Estimate `json:"by_size"` // the validation score at each size, with the chosen λ
	Tunings []Tuning   `json:"tunings"` // one for each split
}

// Estimate is the mean of some runs' figures, and its standard error. The mean
// of none is NaN, and so is the error of fewer than two.
type Estimate struct {
	Mean  float64 `json:"mean"`
	Error float64 `json:"standard_error"`
	Runs  int     `json:"runs"`
}

// estimate returns the mean and standard error of the values that are not NaN.
func estimate(values []float64) Estimate {
	var n, mean, squares float64
	for _, v := range values { // Welford's update gives equal values an error of exactly 0.
		if !math.IsNaN(v) {
			n++
			step := v - mean
			mean += step / n
			squares += step * (v - mean)
		}
	}
	if n == 0 {
		return Estimate{math.NaN(), math.NaN(), 0}
	}
	return Estimate{mean, math.Sqrt(squares / (n * (n - 1))), int(n)}
}

// estimates returns an estimate for each name in one of the maps of the runs.
func estimates(runs []Measurement, of func(Measurement) map[string]float64) map[string]Estimate {
	values, result := map[string][]float64{}, map[string]Estimate{}
	for _, run := range runs {
		for name, v := range of(run) {
			values[name] = append(values[name], v)
		}
	}
	for name := range values {
		result[name] = estimate(values[name])
	}
	return result
}

func summarize(method string, splits []tune.Outcome[jobResult]) Row {
	row := Row{Method: method}
	var runs []Measurement
	for _, split := range splits {
		if split.Failure != "" { // A mean of only the runs that succeeded would be biased upwards.
			return Row{Method: method, Failure: split.Failure}
		}
		row.Tunings = append(row.Tunings, split.Value.Tuning)
		runs = append(runs, split.Value.Runs...)
	}
	row.Lambda = median(row.Tunings, func(t Tuning) float64 { return t.Best.Lambda })
	row.Components = median(row.Tunings, func(t Tuning) int { return t.Best.Components })
	row.Variant = median(row.Tunings, func(t Tuning) string { return t.Best.Variant })
	row.Steps = median(row.Tunings, func(t Tuning) int { return t.Best.Steps })
	row.Needed = median(row.Tunings, func(t Tuning) int { return t.Needed })
	row.Figures = estimates(runs, func(m Measurement) map[string]float64 { return m.Figures })
	row.Classes = estimates(runs, func(m Measurement) map[string]float64 { return m.Classes })
	row.Curves = runs[0].Curves
	for size := range splits[0].Value.BySize {
		var scores []float64
		for _, split := range splits {
			scores = append(scores, split.Value.BySize[size])
		}
		row.BySize = append(row.BySize, estimate(scores))
	}
	return row
}

// median returns the lower median, which is always among the values.
func median[V cmp.Ordered](tunings []Tuning, of func(Tuning) V) V {
	var values []V
	for _, t := range tunings {
		values = append(values, of(t))
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
