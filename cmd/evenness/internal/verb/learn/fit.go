// Package learn holds the verbs that learn a metric: fit, tune and demo.
package learn

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"time"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
)

// Fit is the verb "fit".
var Fit = &cli.Verb{
	Name:    "fit",
	Summary: "Learn a metric from a labelled file, or from pairs",
	Details: `Rows with the same label are drawn together, and the others apart. The fit first
checks itself: it holds some rows out, chooses on them the model and the settings that
you did not give, and says what learning gained. Then it learns from every row. For a
full evaluation from one file, use --holdout, whose rows the model never learns from.

Rows may have several labels, which predict then gives as sets. With --pairs they
need no labels. An npy file may be larger than memory: its rows are read on demand.

With --queries, TRAIN holds documents, and --pairs says which answer each query. A
folder in BEIR's layout needs neither flag. Nor does a table with the columns
anchor,positive[,negative] or sentence1,sentence2,label.

The check may give a table bins or a hidden layer. It also blends in as much of the raw
distance as costs nothing, for classes that training never saw, which makes an
embedding up to 512 numbers long. --hidden 0 keeps one linear map instead.

With --encoder the model also knows what words mean, and holds a copy of that
pretrained network. --fine-tune trains the network itself, which takes minutes. With an
encoder of images, TRAIN is a folder with a subfolder for each class.

A checkpoint is written every few minutes, and on Ctrl-C. The same command with
--resume continues from it, and gives the model that an unbroken fit would have.

--method autoencoder, rbm and topic need no labels. They, and ensemble, have
defaults of their own for the flags below.`,
	Example: "evenness fit train.csv -o model.safetensors\n" +
		"evenness fit tickets.tsv -o model.safetensors --holdout 0.2\n" +
		"evenness fit tickets.tsv -o model.safetensors --encoder sentence-transformers/all-MiniLM-L6-v2\n" +
		"evenness fit items.csv -o model.safetensors --pairs pairs.csv\n" +
		"evenness fit documents.tsv -o model.safetensors --queries queries.tsv --pairs pairs.tsv",
	Args:       []string{"TRAIN"},
	Required:   []string{"o"},
	FlagGroups: options.MetricFlagGroups("o", "label", "text", "pairs", "encoder", "holdout", "components"),
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := &fitCommand{input: input.AddFlags(flags), metricOptions: options.AddMetricFlags(flags)}
		flags.StringVar(&f.output, "o", "", "the `MODEL` file to write")
		flags.Float64Var(&f.holdout, "holdout", 0,
			"the `SHARE` of each class, of the pairs or of the queries, to keep out of training and evaluate on")
		flags.StringVar(&f.init, "init", "",
			"a `MODEL` to train further, which keeps its components and gains the new words and classes")
		f.input.AddQueriesFlags(flags)
		flags.BoolVar(&f.check, "check", true,
			"hold rows out to choose the settings and calibrate the classifier, before learning from all")
		flags.BoolVar(&f.fineTune, "fine-tune", false,
			"train the encoder's own weights too; --steps, --batch, --rate, --dropout and --temperature "+
				"then apply to that (defaults: 120 or more steps of 64 rows, at 5e-5)")
		flags.BoolVar(&f.keepTuned, "keep-tuned", false,
			"keep the tuned encoder even if the frozen one checks better; it usually still finds better neighbours")
		f.words.Add(flags)
		f.checkpoints.Add(flags)
		return f.run
	},
}

type fitCommand struct {
	input               *input.Flags
	metricOptions       func(context.Context, *cli.Env) (dml.Options, error)
	output              string
	init                string
	holdout             float64
	check               bool
	fineTune, keepTuned bool
	words               options.VectorFlags
	checkpoints         options.CheckpointFlags
}

func (f *fitCommand) run(ctx context.Context, env *cli.Env, args []string) error {
	began := time.Now()
	opts, err := f.options(ctx, env, args[0])
	if err != nil {
		return err
	}
	all, err := f.read(env, args[0], opts)
	if err != nil {
		return err
	}
	defer all.Close()
	if err := options.RefuseIgnored(env, opts, all); err != nil {
		return err
	}
	if all.Pairs != nil && !slices.ContainsFunc(all.Pairs, scoring.IsDissimilar) {
		env.Notef("no pair is dissimilar, so rows that are not paired are pushed apart")
	}
	train, test, err := holdOut(ctx, env, all, f.holdout, opts.Seed)
	if err != nil {
		return fmt.Errorf("%s: %w", cmp.Or(f.input.PairsFile, all.Source), err)
	}
	if opts.Features.Vectors, err = f.words.Vectors(ctx, env, train, opts.Seed); err != nil {
		return err
	}
	input.NoteLongTexts(env, opts.Encoder, train, "; their words all count")
	if opts.Encoder != nil && test != nil { // Held-out pairs are scored among the training rows.
		opts.Encoder = opts.Encoder.Remembering()
	}
	var model *dml.Model
	err = f.checkpoints.Run(ctx, env, f.output, func(ctx context.Context) (_ func(string) error, err error) {
		model, err = fitWithProgress(ctx, env, train, opts)
		return model.Save, err
	})
	if err != nil {
		return err
	}

	r := describeFit(env, model, train, opts)
	r.Model, r.Seconds = f.output, time.Since(began).Seconds()
	if test != nil {
		if r.Holdout, err = scoreHeldOut(ctx, env, model, all, test); err != nil {
			return fmt.Errorf("the model is saved, but the held-out part cannot be scored: %w", err)
		}
	}
	return env.Result(r, r.print)
}

// options checks the flags for a fit to the file at path, and returns them as the library takes them.
func (f *fitCommand) options(ctx context.Context, env *cli.Env, path string) (dml.Options, error) {
	opts, err := f.metricOptions(ctx, env)
	if err != nil {
		return opts, err
	}
	opts.Features.FillMissing, opts.NoCheck = f.input.FillMissing, !f.check
	opts.FineTune, opts.KeepTuned = f.fineTune, f.keepTuned
	if !(f.holdout >= 0 && f.holdout < 1) {
		return opts, cli.Usagef("--holdout cannot be %v: it takes a share below 1, such as 0.2", f.holdout)
	}
	hasCheck := !opts.Paper && opts.Learner == nil && opts.Family == nil
	err = env.RefuseIgnored(cli.Ignored(f.check && !hasCheck, "to --paper or another --method", "check"),
		cli.Ignored(!f.check, "to --check=false, which always keeps it", "keep-tuned"))
	if err != nil {
		return opts, err
	}
	err = f.checkpoints.Check(env, f.output, path, f.input.LabelsFile,
		f.input.PairsFile, f.input.QueriesFile, f.init, f.words.File)
	if err != nil {
		return opts, err
	}
	opts.Checkpoint = f.checkpoints.Path(f.output)
	opts.CheckpointEvery, opts.Resume = f.checkpoints.Every, f.checkpoints.Resume
	if f.init == "" {
		return opts, nil
	}
	if opts.Features.Vocabulary+opts.Features.NGrams > 0 || opts.Features.TextSeparator != "" || env.Given("tokens") {
		return opts, cli.Usagef("--init reads text as its model does, " +
			"so --tokens, --vocabulary, --ngrams and --text-separator do not apply")
	}
	opts.Init, err = dml.Load(f.init)
	return opts, err
}

// read reads the training file, with the columns that the model of --init expects, if there is one.
func (f *fitCommand) read(env *cli.Env, path string, opts dml.Options) (*data.Table, error) {
	var schema *data.Schema
	if opts.Init != nil {
		schema, f.input.QuerySchema = opts.Init.Pipeline().Schema(), opts.Init.ForQueries().Pipeline().Schema()
	}
	f.input.Stream, f.input.Roles.Format2 = true, opts.ResumesFormat2()
	f.input.ReadForEncoder(opts.Encoder)
	labels := data.LabelsRequired
	if opts.Family != nil && !opts.Family.Needs().Labels && f.holdout == 0 {
		labels = data.LabelsOptional
	}
	return f.input.Read(env, path, schema, labels)
}

// scoreHeldOut scores the model on test, which is the part of all that was held out.
func scoreHeldOut(ctx context.Context, env *cli.Env, model *dml.Model, all, test *data.Table) (scoring.Result, error) {
	scorer := scoring.Scorer{Embedder: input.Embedder{Model: model, Pipeline: model.Pipeline()}}
	switch {
	case test.Queries != nil:
		return scorer.EvaluateSearch(ctx, env, test, retrieval.DefaultK)
	case test.Pairs != nil:
		return scorer.EvaluatePairs(ctx, env, all, test.Pairs)
	}
	return scorer.Evaluate(ctx, env, test, nil, retrieval.DefaultK)
}

// holdOut sets a share of t aside. test is nil if the share is 0.
func holdOut(
	ctx context.Context, env *cli.Env, t *data.Table, share float64, seed uint64,
) (train, test *data.Table, err error) {
	if share == 0 {
		return t, nil, nil
	}
	h, err := t.HoldOut(ctx, share, seed)
	if h.Blank > 0 {
		env.Notef("%s: blank rows match nothing, and are left out: %d", t.Source, h.Blank)
	}
	if h.Repeats > 0 {
		env.Notef("%d of the %d rows repeat another's features; "+
			"each set of copies stays on one side, and is tested once", h.Repeats, t.Len())
	}
	return h.Train, h.Test, err
}

// fitWithProgress fits a model under a progress bar, and adds remedies to its errors.
func fitWithProgress(ctx context.Context, env *cli.Env, train *data.Table, opts dml.Options) (*dml.Model, error) {
	bar, stage := term.NewProgress(env.Stderr, "fit"), dml.Learning
	defer func() { bar.Clear() }()
	bar.Update(0, 1, "starting")
	warned := false
	opts.Progress = func(p dml.Progress) {
		if p.Stage != stage {
			bar.Clear()
			bar, stage = term.NewProgress(env.Stderr, cmp.Or(string(p.Stage), "fit")), p.Stage
		}
		if p.Stage == dml.Tuning && !warned && p.Step >= min(3, p.Steps) {
			bar.Clear()
			env.Notef("fine-tuning will take up to about %v; it stops sooner if it stops gaining", roughly(p.Left))
			warned = true
		}
		if p.Stage == dml.Embedding {
			bar.Count(p.Step, p.Steps)
		} else {
			bar.Update(p.Step, p.Steps, fmt.Sprintf("loss %.4f", p.Loss))
		}
	}
	model, err := dml.FitTable(ctx, train, opts)
	return model, explainFit(err, train)
}

// roughly rounds an estimate of time up, to seconds or else to minutes.
func roughly(d time.Duration) string {
	if d < time.Minute {
		return term.Count(int(d.Seconds())+1, "second")
	}
	return term.Count(int(d.Minutes())+1, "minute")
}

// explainFit makes a bad setting an error of usage, and adds its file to an error about the data.
func explainFit(err error, train *data.Table) error {
	switch {
	case errors.Is(err, dml.ErrOptions):
		return cli.Usagef("%v", err)
	case errors.Is(err, dml.ErrData):
		return input.WithSource(err, train)
	}
	return err
}
