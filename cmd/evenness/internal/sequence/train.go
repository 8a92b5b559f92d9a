// Package sequence holds what the lm and cloze verbs share: the flags, the progress and the
// results of training an LSTM, and of comparing penalties on one.
package sequence

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/train"
)

// TrainingHelp is the paragraph of help that every verb with AddTrainingFlags shares.
const TrainingHelp = `A checkpoint is written after each epoch, every few minutes, and on Ctrl-C. The same
command with --resume continues from it, and gives the model that an unbroken run would
have. The checkpoint is removed once the model is saved.`

// Training is the part of a command line that "lm train" and "cloze train" share.
type Training struct {
	output, Valid string
	checkpoints   options.CheckpointFlags

	given     lstm.Options[float32] // the flags' values
	optimizer *string
	penalty   options.PenaltyReader
}

// AddTrainingFlags declares -o, --valid, and the flags for the optimizer, the
// penalty and checkpoints. defaults is what help shows.
func AddTrainingFlags(flags *flag.FlagSet, defaults lstm.Options[float32]) *Training {
	t := new(Training)
	penalty := "none"
	if defaults.Optimizer.Penalty != nil {
		penalty = defaults.Optimizer.Penalty.Name()
	}
	t.penalty = options.AddPenaltyFlags(flags, penalty)
	t.optimizer = cli.Choice(flags, "optimizer", defaults.Optimizer.Method.String(),
		"the `RULE` for a step", optimizerNames...)
	given := &t.given
	flags.StringVar(&t.output, "o", "", "write the model to `MODEL`")
	flags.StringVar(&t.Valid, "valid", "", "score `PATH` after each epoch, and keep the weights that do best on it")
	flags.IntVar(&given.Epochs, "epochs", defaults.Epochs, "pass over the data `N` times")
	flags.IntVar(&given.Steps, "steps", 0, "stop after `N` batches, even within an epoch")
	flags.IntVar(&given.Patience, "patience", defaults.Patience,
		"stop after `N` epochs with no better score on --valid; 0 never does")
	flags.Float64Var(&given.Rate, "rate", defaults.Rate,
		"the step size `X`; one below 0.1 means adam, unless --optimizer or --preset says otherwise")
	flags.Float64Var(&given.Decay, "decay", defaults.Decay, "multiply the rate by `X` at each later epoch")
	flags.IntVar(&given.DecayAfter, "decay-after", defaults.DecayAfter, "keep the full rate for `N` epochs")
	flags.Float64Var(&given.Optimizer.Clip, "clip", defaults.Optimizer.Clip,
		"limit the gradient's norm to `X`; 0 does not")
	flags.IntVar(&given.Optimizer.Every, "reg-every", defaults.Optimizer.Every,
		"add a penalty's gradient on weights only on every `N`th step, N times as strongly")
	flags.IntVar(&given.AverageSteps, "average", defaults.AverageSteps,
		"keep the mean weights of about the last `N` steps; 0 does not")
	flags.Uint64Var(&given.Seed, "seed", defaults.Seed, "the seed `N` of every random choice")
	t.checkpoints.Add(flags)
	return t
}

// Options returns preset with the given flags laid over it.
func (t *Training) Options(env *cli.Env, preset lstm.Options[float32]) (lstm.Options[float32], error) {
	o, given := preset, t.given
	cli.Override(env, "epochs", &o.Epochs, given.Epochs)
	cli.Override(env, "steps", &o.Steps, given.Steps)
	cli.Override(env, "patience", &o.Patience, given.Patience)
	cli.Override(env, "decay", &o.Decay, given.Decay)
	cli.Override(env, "decay-after", &o.DecayAfter, given.DecayAfter)
	cli.Override(env, "clip", &o.Optimizer.Clip, given.Optimizer.Clip)
	cli.Override(env, "reg-every", &o.Optimizer.Every, given.Optimizer.Every)
	cli.Override(env, "average", &o.AverageSteps, given.AverageSteps)
	cli.Override(env, "seed", &o.Seed, given.Seed)
	o.Checkpoint = t.checkpoints.Path(t.output)
	o.CheckpointEvery, o.Resume = t.checkpoints.Every, t.checkpoints.Resume
	t.chooseOptimizer(env, &o)

	penalty, lambda, project, err := t.penalty(env)
	if err != nil {
		return o, err
	}
	if env.Given("reg") || env.Given("lambda") {
		o.Optimizer.Penalty, o.Optimizer.Lambda = penalty, lambda
	}
	cli.Override(env, "project", &o.Optimizer.Project, project)

	err = cli.MustBePositive(env, map[string]float64{
		"epochs": float64(given.Epochs), "steps": float64(given.Steps), "rate": given.Rate,
		"decay": given.Decay, "decay-after": float64(given.DecayAfter),
		"reg-every": float64(given.Optimizer.Every),
	})
	if err != nil {
		return o, err
	}
	return o, t.refuseIgnored(env, o)
}

// CheckFiles checks that the model and the checkpoint can be written without
// harm to the inputs. Call it before any long work.
func (t *Training) CheckFiles(env *cli.Env, inputs ...string) error {
	return t.checkpoints.Check(env, t.output, append(inputs, t.Valid)...)
}

// Job is what differs from one training verb to another.
type Job struct {
	Items   string // what the speed counts, such as "tokens"
	Measure Measure

	// Train trains with opts, and returns the function that saves the model.
	Train func(ctx context.Context, opts lstm.Options[float32]) (save func(path string) error, _ train.History, _ error)
}

// Run trains with progress on standard error, saves the model, removes the
// checkpoint and prints the result. opts comes from [Training.Options].
func (t *Training) Run(ctx context.Context, env *cli.Env, opts lstm.Options[float32], job Job) error {
	bar, speed := term.NewProgress(env.Stderr, "training"), ""
	opts.Progress = func(p train.Progress) {
		speed = fmt.Sprintf("%.0f %s/s", p.Speed, job.Items)
		bar.Update(p.Step, p.Steps, fmt.Sprintf("loss %.3f  %s", p.Loss, speed))
	}
	opts.OnEpoch = func(e train.Epoch) {
		bar.Clear()
		line := fmt.Sprintf("epoch %d: %s  %s", e.Number, t.describe(e, job.Measure), speed)
		env.Notef("%s", strings.TrimSpace(line))
	}
	var history train.History
	err := t.checkpoints.Run(ctx, env, t.output, func(ctx context.Context) (save func(string) error, err error) {
		defer bar.Clear()
		save, history, err = job.Train(ctx, opts)
		return save, err
	})
	if errors.Is(err, lstm.ErrOptions) {
		return cli.Usagef("%v", err)
	} else if err != nil {
		return err
	}
	return t.printResult(env, history, job.Measure)
}

// describe returns an epoch's loss, and its figure on the validation data if there is any.
func (t *Training) describe(e train.Epoch, measure Measure) string {
	if t.Valid == "" {
		return fmt.Sprintf("loss %.3f", e.Loss)
	}
	figure := measure.format(measure.fromValidation(e.Validation))
	return fmt.Sprintf("loss %.3f, validation %s %s", e.Loss, measure.name, figure)
}

func (t *Training) printResult(env *cli.Env, history train.History, measure Measure) error {
	result := struct {
		Model    string               `json:"model"`
		Steps    int                  `json:"steps"`
		Best     int                  `json:"best_epoch"`
		Settings train.Settings       `json:"settings"`
		Epochs   []map[string]float64 `json:"epochs"`
	}{Model: t.output, Steps: history.Steps, Best: history.Best, Settings: history.Settings}
	for _, e := range history.Epochs {
		figure := math.NaN()
		if t.Valid != "" {
			figure = measure.fromValidation(e.Validation)
		}
		result.Epochs = append(result.Epochs,
			map[string]float64{"epoch": float64(e.Number), "rate": e.Rate, "loss": e.Loss, measure.validKey(): figure})
	}
	best := history.Epochs[history.Best-1]
	return env.Result(result, func(w io.Writer) {
		fmt.Fprintf(w, "Saved %s, from epoch %d: %s\n", term.Escape(t.output), history.Best, t.describe(best, measure))
	})
}
