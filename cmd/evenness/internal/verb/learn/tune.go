package learn

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/metric"
)

const defaultBudget = 2 * time.Minute

// Tune is the verb "tune".
var Tune = &cli.Verb{
	Name:    "tune",
	Summary: "Find the best settings for a metric by cross-validation, and fit it",
	Details: `The search starts from fit's defaults, and keeps them unless other settings
win by more than noise. It varies lambda, components, loss, temperature, dropout,
rate, steps, balance, tokens, n-grams and vocabulary. Any of these that you give is held fixed.

With pairs, as fit takes them, it raises the nDCG of held-out queries, and also varies
the blend and the hard negatives.

With --dir, a run that was stopped resumes. With --shard, several machines share
the trials; when they have ended, run the same command without --shard.`,
	Example: `evenness tune train.csv -o model.safetensors --budget 5m
evenness tune tickets.tsv -o model.safetensors --aim tail --components 64
evenness tune train.csv -o model.safetensors --trials 40 --dir study --shard 1/4`,
	Args:       []string{"TRAIN"},
	Required:   []string{"o"},
	FlagGroups: options.MetricFlagGroups("o", "label", "text", "pairs", "budget", "aim"),
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := &tuneCommand{
			input: input.AddFlags(flags), fit: options.AddMetricFlags(flags), study: options.AddStudyFlags(flags),
		}
		c.input.AddQueriesFlags(flags)
		c.aim = cli.Choice(flags, "aim", string(metric.Overall),
			"the `PRECISION` to raise", string(metric.Overall), string(metric.Tail), string(metric.Macro))
		c.preset = cli.Choice(flags, "preset", "search",
			"the `PLAN`; paper is the paper's five-fold grid of lambda and components", "search", "paper")
		flags.StringVar(&c.output, "o", "", "the `MODEL` file to write")
		flags.DurationVar(&c.opts.Budget, "budget", 0, "the `TIME` in which to end, such as 90s or 1h "+
			"(default 2m, but none with --trials, --shard or --preset paper)")
		flags.IntVar(&c.opts.Trials, "trials", 0, "the most settings `N` to try")
		flags.IntVar(&c.opts.Folds, "folds", 0,
			"the number `N` of folds (default 3; 5 with --preset paper; five times 2 for up to 500 rows)")
		flags.IntVar(&c.opts.K, "k", retrieval.DefaultK, "the number `K` of neighbours that precision counts")
		flags.BoolVar(&c.opts.Unseen, "unseen", false,
			"hold out whole classes too, and tune --blend so that new classes do no worse than untrained")
		flags.BoolVar(&c.opts.Deep, "deep", false,
			"also try hidden layers, and keep the linear model where that is as good")
		return c.run
	},
}

type tuneCommand struct {
	input       *input.Flags
	fit         func(context.Context, *cli.Env) (dml.Options, error)
	study       *options.StudyFlags
	aim, preset *string
	output      string
	opts        metric.Options
}

// options completes and checks c.opts.
func (c *tuneCommand) options(ctx context.Context, env *cli.Env) (err error) {
	o := &c.opts
	if o.Fit, err = c.fit(ctx, env); err != nil {
		return err
	}
	o.Fit.Features.FillMissing = c.input.FillMissing
	o.Aim, o.PaperGrid = metric.Aim(*c.aim), *c.preset == "paper"
	switch {
	case env.Given("budget") && o.Budget <= 0:
		return cli.Usagef("--budget cannot be %v: it takes a time such as 90s or 2m", o.Budget)
	case env.Given("trials") && o.Trials < 1:
		return cli.Usagef("--trials cannot be %d: it takes 1 or more", o.Trials)
	case env.Given("folds") && o.Folds < 2:
		return cli.Usagef("--folds cannot be %d: it takes 2 or more", o.Folds)
	case o.K < 1:
		return cli.Usagef("-k cannot be %d: it takes 1 or more", o.K)
	case o.Unseen && o.Fit.Blend < 0:
		return cli.Usagef("--unseen protects new classes by a blend, so it cannot go with --blend 0")
	}
	if o.Budget == 0 && o.Trials == 0 && !o.PaperGrid && !env.Given("shard") {
		o.Budget = defaultBudget
	}
	o.Study, err = c.study.Open()
	return err
}

func (c *tuneCommand) run(ctx context.Context, env *cli.Env, args []string) error {
	began := time.Now()
	if err := c.options(ctx, env); err != nil {
		return err
	}
	err := cli.CheckOutput(c.output, args[0], c.input.LabelsFile, c.input.PairsFile, c.input.QueriesFile)
	if err != nil {
		return err
	}
	c.input.ReadForEncoder(c.opts.Fit.Encoder)
	train, err := c.input.Read(env, args[0], nil, data.LabelsRequired)
	if err != nil {
		return err
	}
	if err := options.RefuseIgnored(env, c.opts.Fit, train); err != nil {
		return err
	}
	if c.opts.Fit.Encoder != nil { // The budget is for the search, and embedding may take longer than that.
		if c.opts.Fit.Encoder, err = embedFirst(ctx, env, train, c.opts.Fit); err != nil {
			return err
		}
		began = time.Now()
	}
	found, err := c.search(ctx, env, train, began)
	switch {
	case errors.Is(err, tune.ErrPending):
		return c.study.Pending(env, c.opts.Study)
	case errors.Is(err, metric.ErrBudget):
		return fmt.Errorf("%v is too short for even one fit of %s; give a longer --budget", c.opts.Budget, train.Source)
	case err != nil:
		return explainFit(err, train)
	}
	if err := found.Model.Save(c.output); err != nil {
		return err
	}
	r := describeTuning(env, found, c.opts)
	if train.HasPairs() {
		r.Measure = "ndcg"
	}
	r.Model, r.Seconds = c.output, time.Since(began).Seconds()
	return env.Result(r, r.print)
}

// embedFirst returns the encoder of some options, once it remembers the vectors of a table's texts or images.
func embedFirst(ctx context.Context, env *cli.Env, t *data.Table, opts dml.Options) (*transformer.Encoder, error) {
	bar := term.NewProgress(env.Stderr, string(dml.Embedding))
	defer bar.Clear()
	opts.Encoder, opts.Progress = opts.Encoder.Remembering(), func(p dml.Progress) { bar.Count(p.Step, p.Steps) }
	trainer, err := dml.NewTrainer(t, opts)
	if err == nil {
		_, err = trainer.Settings(ctx, nil)
	}
	return opts.Encoder, explainFit(err, t)
}

// search tunes in what is left of the budget, and shows its progress.
func (c *tuneCommand) search(
	ctx context.Context, env *cli.Env, train *data.Table, began time.Time,
) (*metric.Result, error) {
	opts := c.opts
	if opts.Budget > 0 {
		const timeToSave = 50 * time.Millisecond
		opts.Budget = max(1, opts.Budget-time.Since(began)-timeToSave)
	}
	bar := term.NewProgress(env.Stderr, "tune")
	defer bar.Clear()
	done := 0
	opts.Progress = func(t tune.Trial) {
		done++
		note := fmt.Sprintf("trial %d %s: %s", done, t.Status, changes(t.Point, nil))
		if opts.Budget > 0 {
			bar.Update(int(time.Since(began).Seconds()), int(c.opts.Budget.Seconds())+1, note)
		} else {
			bar.Update(done, max(opts.Trials, done+1), note)
		}
	}
	return metric.Tune(ctx, train, opts)
}
