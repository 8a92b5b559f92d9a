package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
)

// trainingHelp is the paragraph of help that every verb with trainingFlags shares.
const trainingHelp = `A checkpoint is written after each epoch, every few minutes, and on Ctrl-C. The same
command with --resume continues from it, and gives the model that an unbroken run would
have. The checkpoint is removed once the model is saved.`

// optimizerNames is indexed by pgd.Method.
var optimizerNames = []string{pgd.SGD.String(), pgd.Adam.String(), pgd.AdaDelta.String()}

// training is the part of a command line that "lm train" and "cloze train" share.
type training struct {
	output, valid string
	checkpoints   checkpointFlags

	given     lstm.Options[float32] // the flags' values
	optimizer *string
	penalty   func(*cli.Env) (uer.Penalty[float32], float64, bool, error)
}

// trainingFlags declares -o, --valid, and the flags for the optimizer, the
// penalty and checkpoints. defaults is what help shows.
func trainingFlags(flags *flag.FlagSet, defaults lstm.Options[float32]) *training {
	t, penalty := new(training), "none"
	if defaults.Optimizer.Penalty != nil {
		penalty = defaults.Optimizer.Penalty.Name()
	}
	t.penalty = penaltyFlags(flags, penalty)
	t.optimizer = cli.Choice(flags, "optimizer", defaults.Optimizer.Method.String(), "the `RULE` for a step", optimizerNames...)
	g := &t.given
	flags.StringVar(&t.output, "o", "", "write the model to `MODEL`")
	flags.StringVar(&t.valid, "valid", "", "score `PATH` after each epoch, and keep the weights that do best on it")
	flags.IntVar(&g.Epochs, "epochs", defaults.Epochs, "pass over the data `N` times")
	flags.IntVar(&g.Steps, "steps", 0, "stop after `N` batches, even within an epoch")
	flags.IntVar(&g.Patience, "patience", defaults.Patience, "stop after `N` epochs with no better score on --valid; 0 never does")
	flags.Float64Var(&g.Rate, "rate", defaults.Rate, "the step size `X`")
	flags.Float64Var(&g.Decay, "decay", defaults.Decay, "multiply the rate by `X` at each later epoch")
	flags.IntVar(&g.DecayAfter, "decay-after", defaults.DecayAfter, "keep the full rate for `N` epochs")
	flags.Float64Var(&g.Optimizer.Clip, "clip", defaults.Optimizer.Clip, "limit the gradient's norm to `X`; 0 does not")
	flags.IntVar(&g.Optimizer.Every, "reg-every", defaults.Optimizer.Every, "add a penalty's gradient on weights only on every `N`th step, N times as strongly")
	flags.IntVar(&g.Average, "average", defaults.Average, "keep the mean weights of about the last `N` steps; 0 does not")
	flags.Uint64Var(&g.Seed, "seed", defaults.Seed, "the seed `N` of every random choice")
	t.checkpoints.add(flags)
	return t
}

// override sets *setting to a flag's value if the flag was given, so that flags win over a preset.
func override[V any](env *cli.Env, name string, setting *V, value V) {
	if env.Given(name) {
		*setting = value
	}
}

// options returns preset with the given flags laid over it.
func (t *training) options(env *cli.Env, preset lstm.Options[float32]) (lstm.Options[float32], error) {
	o, g := preset, t.given
	if method := pgd.Method(slices.Index(optimizerNames, *t.optimizer)); env.Given("optimizer") && method != o.Optimizer.Method {
		o.Optimizer.Method, o.Rate = method, 0 // the preset's rate was for another rule
	}
	override(env, "epochs", &o.Epochs, g.Epochs)
	override(env, "steps", &o.Steps, g.Steps)
	override(env, "patience", &o.Patience, g.Patience)
	override(env, "rate", &o.Rate, g.Rate)
	override(env, "decay", &o.Decay, g.Decay)
	override(env, "decay-after", &o.DecayAfter, g.DecayAfter)
	override(env, "clip", &o.Optimizer.Clip, g.Optimizer.Clip)
	override(env, "reg-every", &o.Optimizer.Every, g.Optimizer.Every)
	override(env, "average", &o.Average, g.Average)
	override(env, "seed", &o.Seed, g.Seed)
	o.Checkpoint, o.CheckpointEvery, o.Resume = t.checkpoints.path(t.output), t.checkpoints.every, t.checkpoints.resume

	penalty, lambda, project, err := t.penalty(env)
	if err != nil {
		return o, err
	}
	if env.Given("reg") || env.Given("lambda") {
		o.Optimizer.Penalty, o.Optimizer.Lambda = penalty, lambda
	}
	override(env, "project", &o.Optimizer.Project, project)

	return o, mustBePositive(env, map[string]float64{
		"epochs": float64(g.Epochs), "steps": float64(g.Steps), "rate": g.Rate, "decay": g.Decay, "decay-after": float64(g.DecayAfter),
		"reg-every": float64(g.Optimizer.Every),
	})
}

// mustBePositive refuses a flag that was given as 0, which the library would take for its default, or worse.
func mustBePositive(env *cli.Env, values map[string]float64) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if v := values[name]; env.Given(name) && !(v > 0) {
			return cli.Usagef("--%s must be a positive number", name)
		}
	}
	return nil
}

// checkFiles checks that the model and the checkpoint can be written without
// harm to the inputs. Call it before any long work.
func (t *training) checkFiles(o lstm.Options[float32], inputs ...string) error {
	exists, err := t.checkpoints.check(t.output, append(inputs, t.valid)...)
	if exists && !o.Resume {
		return fmt.Errorf("the checkpoint %s already exists; add --resume to continue from it, or delete it to start afresh", o.Checkpoint)
	}
	return err
}

// A validationFigure is what users are shown of an epoch's score, of which less is better.
type validationFigure struct {
	name string
	of   func(score float64) float64
	show func(figure float64) string
}

var (
	perplexityFigure = validationFigure{"perplexity",
		func(score float64) float64 { return score }, func(figure float64) string { return fmt.Sprintf("%.2f", figure) }}
	accuracyFigure = validationFigure{"accuracy",
		func(wrong float64) float64 { return 1 - wrong }, func(figure float64) string { return term.Percent(figure) + "%" }}
)

// key names the figure in JSON.
func (f validationFigure) key() string { return "valid_" + f.name }

// trainingJob is what differs from one training verb to another.
type trainingJob struct {
	items  string // what the speed counts, such as "tokens"
	figure validationFigure

	// train trains with opts, and returns the function that saves the model.
	train func(opts lstm.Options[float32]) (save func(path string) error, history lstm.History, err error)
}

// run trains with progress on standard error, saves the model, removes the
// checkpoint and prints the result. opts comes from [training.options].
func (t *training) run(env *cli.Env, opts lstm.Options[float32], job trainingJob) error {
	bar, speed := term.NewProgress(env.Stderr, "training"), ""
	opts.Progress = func(p lstm.Progress) {
		speed = fmt.Sprintf("%.0f %s/s", p.Speed, job.items)
		bar.Update(p.Step, p.Steps, fmt.Sprintf("loss %.3f  %s", p.Loss, speed))
	}
	describe := func(e lstm.Epoch) string {
		if t.valid == "" {
			return fmt.Sprintf("loss %.3f", e.Loss)
		}
		return fmt.Sprintf("loss %.3f, validation %s %s", e.Loss, job.figure.name, job.figure.show(job.figure.of(e.Validation)))
	}
	opts.OnEpoch = func(e lstm.Epoch) {
		bar.Clear()
		env.Notef("%s", strings.TrimSpace(fmt.Sprintf("epoch %d: %s  %s", e.Number, describe(e), speed)))
	}
	save, history, err := job.train(opts)
	bar.Clear()
	switch {
	case errors.Is(err, lstm.ErrOptions):
		return cli.Usagef("%v", err)
	case errors.Is(err, lstm.ErrDiverged) && !opts.Resume:
		removeCheckpoint(env, opts.Checkpoint) // it could only diverge again, and would block a run at another rate
		return err
	case err != nil:
		return explainStop(err, opts.Checkpoint, history.Steps)
	}
	if err := save(t.output); err != nil {
		return err
	}
	removeCheckpoint(env, opts.Checkpoint)
	result := struct {
		Model    string               `json:"model"`
		Steps    int                  `json:"steps"`
		Best     int                  `json:"best_epoch"`
		Settings lstm.Settings        `json:"settings"`
		Epochs   []map[string]float64 `json:"epochs"`
	}{Model: t.output, Steps: history.Steps, Best: history.Best, Settings: history.Settings}
	for _, e := range history.Epochs {
		figure := math.NaN()
		if t.valid != "" {
			figure = job.figure.of(e.Validation)
		}
		result.Epochs = append(result.Epochs, map[string]float64{"epoch": float64(e.Number), "rate": e.Rate, "loss": e.Loss, job.figure.key(): figure})
	}
	return env.Result(result, func(w io.Writer) {
		fmt.Fprintf(w, "Saved %s, from epoch %d: %s\n", term.Escape(t.output), history.Best, describe(history.Epochs[history.Best-1]))
	})
}
