package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/bidaf"
	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/uer/rival"
)

const sequenceComparisonHelp = `Each penalty gets the same number of trials to choose lambda on --valid. It is then
trained afresh with several seeds, and scored on TEST. The defaults take ten whole
training runs, so give --dir, and an interrupted comparison loses only one. The flags
that shape the model and its training apply to all the penalties alike.`

var lmCompareVerb = &cli.Verb{
	Name:     "lm compare",
	Summary:  "Compare penalties on a language model",
	Details:  sequenceComparisonHelp,
	Example:  "evenness lm compare train.txt test.txt --valid valid.txt --methods none,uer,dc --dir study",
	Args:     []string{"TRAIN", "TEST"},
	Required: []string{"valid"},
	Setup:    setupLMCompare,
}

var clozeCompareVerb = &cli.Verb{
	Name:     "cloze compare",
	Summary:  "Compare penalties on the BiDAF reader",
	Details:  sequenceComparisonHelp,
	Example:  "evenness cloze compare news/training news/test --valid news/validation --dir study",
	Args:     []string{"TRAIN", "TEST"},
	Required: []string{"valid"},
	Setup:    setupClozeCompare,
}

// addSequenceFlags declares the flags of a comparison, and those of a training
// verb that still mean something in one.
func addSequenceFlags(flags *flag.FlagSet, declare func(all *flag.FlagSet)) *comparisonFlags {
	borrowFlags(flags, declare, "o", "reg", "lambda", "checkpoint", "checkpoint-every", "resume")
	return addComparisonFlags(flags, rival.Names(), []string{"none", "uer"}, 3)
}

func setupLMCompare(flags *flag.FlagSet) cli.Action {
	var t *training
	var options func(*cli.Env) (lm.Options, error)
	f := addSequenceFlags(flags, func(all *flag.FlagSet) { t, options = lmFlags(all) })
	return func(ctx context.Context, env *cli.Env, args []string) error {
		paths := []string{args[0], t.valid, args[1]}
		o, err := options(env)
		if err := cmp.Or(err, f.check(env, paths...), checkTestIsApart(paths)); err != nil {
			return err
		}
		texts, digest := make([]*lm.Text, len(paths)), sha256.New()
		for i, path := range paths {
			if texts[i], err = readPlainText(env, path); err != nil {
				return err
			}
			fmt.Fprintf(digest, "%q", *texts[i])
		}
		shape := o
		shape.Training = lstm.Options[float32]{}
		return f.compareSequences(ctx, env, o.Training, sequenceTask{
			title: "Perplexity", scale: 1, identity: []any{"lm", digest.Sum(nil), fmt.Sprintf("%+v", shape)},
			figure: perplexityFigure,
			train: func(opts lstm.Options[float32]) (func() (float64, error), lstm.History, error) {
				o.Training = opts
				model, history, err := lm.Train(ctx, texts[0], texts[1], o)
				return func() (float64, error) {
					score, err := model.Evaluate(ctx, texts[2], nil)
					return score.Perplexity, err
				}, history, err
			},
		})
	}
}

func setupClozeCompare(flags *flag.FlagSet) cli.Action {
	var t *training
	var vectors *string
	var options func(*cli.Env) (bidaf.Options, error)
	f := addSequenceFlags(flags, func(all *flag.FlagSet) { t, vectors, options = readerFlags(all) })
	return func(ctx context.Context, env *cli.Env, args []string) error {
		paths := []string{args[0], t.valid, args[1]}
		o, err := options(env)
		if err := cmp.Or(err, f.check(env, append(paths, *vectors)...), checkTestIsApart(paths)); err != nil {
			return err
		}
		sets, digest := make([]cloze.Set, len(paths)), sha256.New()
		for i, path := range paths {
			if sets[i], err = openQuestions(ctx, env, path); err != nil {
				return err
			}
			fmt.Fprintln(digest, sets[i].Len())
			for j := range sets[i].Len() {
				q, err := sets[i].Question(j)
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				fmt.Fprintln(digest, q.Passage, q.Query, q.Entities, q.Answer, q.Masked)
			}
		}
		shape := o
		shape.Training = lstm.Options[float32]{}
		corpus, err := readCorpus(ctx, env, sets[0], *vectors, &o)
		if err != nil {
			return err
		}
		if o.Vectors != nil {
			fmt.Fprintln(digest, o.Vectors.Words, o.Vectors.Values.Clone().Data())
		}
		return f.compareSequences(ctx, env, o.Training, sequenceTask{
			title: "Accuracy (%)", scale: 100, identity: []any{"cloze", digest.Sum(nil), fmt.Sprintf("%+v", shape)},
			figure: accuracyFigure,
			train: func(opts lstm.Options[float32]) (func() (float64, error), lstm.History, error) {
				o.Training = opts
				model, history, err := bidaf.Train(ctx, corpus, sets[1], o)
				return func() (float64, error) {
					score, err := model.Evaluate(ctx, sets[2], nil)
					return score.Accuracy, err
				}, history, err
			},
		})
	}
}

// checkTestIsApart takes the paths of the training, validation and test data.
func checkTestIsApart(paths []string) error {
	if sameFile(paths[2], paths[0]) || sameFile(paths[2], paths[1]) {
		return cli.Usagef("TEST must be neither TRAIN nor --valid, or its scores would be flattered")
	}
	return nil
}

// sequenceTask is what differs between lm compare and cloze compare.
type sequenceTask struct {
	title    string
	scale    float64 // by which figures are multiplied for show
	identity []any   // the data and the model's shape
	figure   validationFigure

	// train trains with opts, and returns the function that gives the figure on the test data.
	train func(opts lstm.Options[float32]) (test func() (float64, error), history lstm.History, err error)
}

// measure runs one trial.
func (task sequenceTask) measure(opts lstm.Options[float32], t compare.Trial) (m compare.Measurement, err error) {
	opts.Seed, opts.Optimizer.Lambda = t.Seed, t.Lambda
	opts.MeasureRank = t.Final
	if opts.Optimizer.Penalty, err = rival.ByName[float32](t.Method); err != nil {
		return m, err
	}
	began := time.Now()
	test, history, err := task.train(opts)
	if err != nil {
		return m, err
	}
	validation := history.Epochs[history.Best-1].Validation
	if m.Score = -validation; !t.Final {
		return m, nil
	}
	m.Figures = map[string]float64{task.figure.key(): task.figure.of(validation), "seconds": time.Since(began).Seconds()}
	m.Figures["effective_rank"] = history.Epochs[history.Best-1].EffectiveRank
	m.Curves = map[string][]float64{}
	for _, epoch := range history.Epochs {
		m.Curves["losses"] = append(m.Curves["losses"], epoch.Loss)
		m.Curves["effective_rank"] = append(m.Curves["effective_rank"], epoch.EffectiveRank)
		m.Curves[task.figure.key()] = append(m.Curves[task.figure.key()], task.figure.of(epoch.Validation))
	}
	m.Figures[task.figure.name], err = test()
	return m, err
}

func (f *comparisonFlags) compareSequences(ctx context.Context, env *cli.Env, opts lstm.Options[float32], task sequenceTask) (err error) {
	methods := make([]compare.Method, len(f.methods))
	for i, name := range f.methods {
		if methods[i], err = compare.ByName(name); err != nil {
			return err
		}
	}
	opts.Checkpoint, opts.Optimizer.Penalty = "", nil
	study, err := f.study.open(task.identity, fmt.Sprintf("%+v", opts))
	if err != nil {
		return err
	}
	// The bar counts in thousandths of a run, so that it moves during one.
	bar := term.NewProgress(env.Stderr, "comparing")
	plan := compare.Plan{Trials: f.trials, Seeds: f.seeds, Seed: opts.Seed, Progress: func(done, total int, method string) {
		opts.Progress = func(p lstm.Progress) {
			bar.Update(1000*done+int(1000*float64(p.Step)/float64(p.Steps)), 1000*total, method)
		}
	}}
	rows, err := compare.Run(ctx, study, methods, plan, func(_ context.Context, t compare.Trial) (compare.Measurement, error) {
		return task.measure(opts, t)
	})
	switch bar.Clear(); {
	case errors.Is(err, tune.ErrPending):
		return f.study.pending(env, study)
	case errors.Is(err, lstm.ErrOptions):
		return cli.Usagef("%v", err)
	case err != nil:
		return err
	}
	p := task.page(rows)
	p.Notes = []string{protocolNote(f.trials, f.seeds, "seeds")}
	result := struct {
		Trials int           `json:"trials_per_method"`
		Seeds  int           `json:"seeds"`
		Rows   []sequenceRow `json:"methods"`
	}{f.trials, f.seeds, task.describe(rows)}
	if err := f.print(env, result, rows, p); err != nil || f.html == "" {
		return err
	}
	return writePage(env, f.html, p)
}
