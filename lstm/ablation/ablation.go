// Package ablation compares penalties on an LSTM model, with everything else held fixed.
//
// [LanguageModel] and [ClozeReader] follow the protocol of [compare.Run]. Each penalty gets
// the same number of trials to choose its strength on validation data. It is then trained
// again with several seeds, and only those runs are scored on the test data.
//
// Both return a row for each penalty. Its Figures are the model's measure on the test
// data; the same on the validation data, with "valid_" before its name; the
// effective_rank of the penalized weights; and the seconds of one run. Its Curves have a
// value for each epoch: the validation figure, effective_rank and losses.
package ablation

import (
	"context"
	"fmt"
	"time"

	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

// Options says what to compare, and how much work each penalty gets. The zero value works.
type Options struct {
	// Penalties holds some of [rival.Names]. The default is none and uer.
	Penalties []string

	// Trials is the number of strengths to try for each penalty, and Seeds the number
	// of final runs. Their defaults are those of [compare.Plan].
	Trials, Seeds int

	// Progress, if not nil, is called after each training step. done and total count
	// thousandths of a run.
	Progress func(done, total int, penalty string)
}

// ticksPerRun is the number of units that a run adds to the progress.
const ticksPerRun = 1000

var errMissingData = fmt.Errorf("%w: a comparison needs training, validation and test data", lstm.ErrData)

// A task is a model together with its data.
type task struct {
	// identity covers the data and the model's shape, so that a study never mixes their trials with others.
	identity []any

	// training is what all the runs share. Each sets its own penalty, strength and seed.
	training lstm.Options[float32]

	// measure names the figure that is reported, and fromValidation converts a
	// validation score, of which less is better, to that figure.
	measure        string
	fromValidation func(score float64) float64

	// train trains a model, and returns the function that scores it on the test data.
	train func(ctx context.Context, opts lstm.Options[float32]) (scorer, train.History, error)
}

// A scorer returns a trained model's figure on the test data.
type scorer func() (float64, error)

// run tunes and scores each penalty.
func (t task) run(ctx context.Context, study *tune.Study, opts Options) ([]compare.Row, error) {
	methods, err := methodsOf(opts.Penalties)
	if err != nil {
		return nil, err
	}
	shared := t.training
	shared.Checkpoint, shared.CheckpointEvery, shared.Resume = "", 0, false
	shared.Optimizer.Penalty, shared.Progress, shared.OnEpoch = nil, nil, nil
	study, err = study.With(t.identity, shared)
	if err != nil { // Only a number that is not finite has no JSON.
		return nil, fmt.Errorf("%w: %w", lstm.ErrOptions, err)
	}
	plan := compare.Plan{Trials: opts.Trials, Seeds: opts.Seeds, Seed: shared.Seed}
	if opts.Progress != nil {
		plan.Progress = func(runsDone, runs int, penalty string) {
			shared.Progress = func(p train.Progress) {
				ticks := int(ticksPerRun * float64(p.Step) / float64(p.Steps))
				opts.Progress(ticksPerRun*runsDone+ticks, ticksPerRun*runs, penalty)
			}
		}
	}
	measure := func(ctx context.Context, trial compare.Trial) (compare.Measurement, error) {
		return t.runTrial(ctx, shared, trial)
	}
	return compare.Run(ctx, study, methods, plan, measure)
}

// methodsOf looks the penalties up by name.
func methodsOf(penalties []string) ([]compare.Method, error) {
	if len(penalties) == 0 {
		penalties = []string{"none", "uer"}
	}
	var methods []compare.Method
	for _, name := range penalties {
		if _, err := rival.ByName[float32](name); err != nil {
			return nil, fmt.Errorf("%w: %w", lstm.ErrOptions, err)
		}
		method, err := compare.ByName(name)
		if err != nil {
			return nil, err
		}
		methods = append(methods, method)
	}
	return methods, nil
}

// runTrial trains one model. Only a final run sees the test data.
func (t task) runTrial(
	ctx context.Context, opts lstm.Options[float32], trial compare.Trial,
) (m compare.Measurement, err error) {
	opts.Seed, opts.Optimizer.Lambda, opts.MeasureRank = trial.Seed, trial.Lambda, trial.Final
	opts.Optimizer.Penalty, err = rival.ByName[float32](trial.Method)
	if err != nil {
		return m, err
	}
	began := time.Now()
	scoreOnTest, history, err := t.train(ctx, opts)
	if err != nil {
		return m, err
	}
	best := history.Epochs[history.Best-1]
	m.Score = -best.Validation
	if !trial.Final {
		return m, nil
	}

	valid := "valid_" + t.measure
	m.Figures = map[string]float64{
		valid:            t.fromValidation(best.Validation),
		"effective_rank": best.EffectiveRank,
		"seconds":        time.Since(began).Seconds(),
	}
	m.Curves = map[string][]float64{}
	for _, epoch := range history.Epochs {
		m.Curves[valid] = append(m.Curves[valid], t.fromValidation(epoch.Validation))
		m.Curves["effective_rank"] = append(m.Curves["effective_rank"], epoch.EffectiveRank)
		m.Curves["losses"] = append(m.Curves["losses"], epoch.Loss)
	}
	m.Figures[t.measure], err = scoreOnTest()
	return m, err
}
