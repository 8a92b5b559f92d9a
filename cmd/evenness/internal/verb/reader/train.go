// Package reader holds the cloze verbs, which train and use the BiDAF reader.
package reader

import (
	"context"
	"flag"
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/sequence"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/bidaf"
	"github.com/evenness/evenness/uer/train"
)

// Train is the verb "cloze train".
var Train = &cli.Verb{
	Name:    "cloze train",
	Summary: "Train a BiDAF reader to fill the blank in a question about a passage",
	Details: `TRAIN is a folder of CNN/DailyMail .question files, or a file of the Children's Book Test.
The defaults suit a few thousand questions. The preset paper is the published reader:
all sizes 100, windows of 19, no hints, dropout 0.2, batches of 48, and AdaDelta at 0.5
for 8 epochs, or until --valid stops improving. Flags win over a preset.

` + sequence.TrainingHelp,
	Example: `evenness cloze train news/training -o reader.model --valid news/validation
evenness cloze train cnn/training -o cnn.model --preset paper --vectors glove.6B.100d.txt --reg uer`,
	Args:       []string{"TRAIN"},
	Required:   []string{"o"},
	FlagGroups: sequence.FlagGroups("o", "valid", "epochs", "preset", "vectors"),
	Setup:      setupClozeTrain,
}

func setupClozeTrain(flags *flag.FlagSet) cli.Action {
	t, vectors, options := readerFlags(flags)
	return func(ctx context.Context, env *cli.Env, args []string) error {
		o, err := options(env)
		if err != nil {
			return err
		}
		if err := t.CheckFiles(env, args[0], *vectors); err != nil {
			return err
		}
		return trainReader(ctx, env, t, args[0], *vectors, o)
	}
}

// readerFlags declares the flags that set bidaf.Options, and returns the function that reads them.
func readerFlags(
	flags *flag.FlagSet,
) (t *sequence.Training, vectors *string, options func(*cli.Env) (bidaf.Options, error)) {
	given := bidaf.Default()
	t = sequence.AddTrainingFlags(flags, given.Training)
	preset := cli.Choice(flags, "preset", "default", "start from the settings called `NAME`", "default", "paper")
	vectors = flags.String("vectors", "",
		"start from the word vectors in `FILE`, which is GloVe or word2vec, as text or binary")
	flags.IntVar(&given.Hidden, "hidden", given.Hidden, "`N` units in each direction of each LSTM")
	flags.IntVar(&given.Embedding, "embedding", given.Embedding, "describe a word by `N` numbers, besides its spelling")
	flags.IntVar(&given.Filters, "filters", given.Filters, "describe its spelling by `N` filters")
	flags.IntVar(&given.MinCount, "min-count", given.MinCount,
		"know a word only by its spelling unless `N` questions use it")
	flags.IntVar(&given.Window, "window", given.Window,
		"read only the `N` tokens around each entity, an odd number; 0 reads all")
	flags.BoolVar(&given.Hints, "hints", given.Hints,
		"tell the reader which words both texts share, and how often an entity occurs; --hints=false does not")
	flags.IntVar(&given.Batch, "batch", given.Batch, "`N` questions in a step")
	flags.Float64Var(&given.Dropout, "dropout", given.Dropout,
		"drop a share `X` of the inputs of each LSTM and of the output layer")

	return t, vectors, func(env *cli.Env) (_ bidaf.Options, err error) {
		o := bidaf.Default()
		if *preset == "paper" {
			o = bidaf.Paper()
		}
		cli.Override(env, "hidden", &o.Hidden, given.Hidden)
		cli.Override(env, "embedding", &o.Embedding, given.Embedding)
		cli.Override(env, "filters", &o.Filters, given.Filters)
		cli.Override(env, "min-count", &o.MinCount, given.MinCount)
		cli.Override(env, "window", &o.Window, given.Window)
		cli.Override(env, "hints", &o.Hints, given.Hints)
		cli.Override(env, "batch", &o.Batch, given.Batch)
		cli.Override(env, "dropout", &o.Dropout, given.Dropout)
		err = cli.MustBePositive(env, map[string]float64{
			"hidden": float64(given.Hidden), "embedding": float64(given.Embedding), "filters": float64(given.Filters),
			"min-count": float64(given.MinCount), "batch": float64(given.Batch),
		})
		if err != nil {
			return o, err
		}
		if err := o.Check(); err != nil {
			return o, cli.Usagef("%v", err)
		}
		if *vectors != "" && env.Given("embedding") {
			return o, cli.Usagef("--vectors sets the size of the embedding; leave out --embedding")
		}
		o.Training, err = t.Options(env, o.Training)
		return o, err
	}
}

func trainReader(ctx context.Context, env *cli.Env, t *sequence.Training, path, vectors string, o bidaf.Options) error {
	set, err := openQuestions(ctx, env, path)
	if err != nil {
		return err
	}
	var valid cloze.Set
	if t.Valid != "" {
		if valid, err = openQuestions(ctx, env, t.Valid); err != nil {
			return err
		}
	}
	corpus, err := readCorpus(ctx, env, set, vectors, &o)
	if err != nil {
		return err
	}
	return t.Run(ctx, env, o.Training, sequence.Job{
		Items:   "questions",
		Measure: sequence.Accuracy,
		Train: func(ctx context.Context, opts lstm.Options[float32]) (func(string) error, train.History, error) {
			o.Training = opts
			model, history, err := bidaf.Train(ctx, corpus, valid, o)
			return model.Save, history, err
		},
	})
}

// readCorpus scans the training questions. It sets o's word vectors from their
// path, which may be "".
func readCorpus(
	ctx context.Context, env *cli.Env, set cloze.Set, vectors string, o *bidaf.Options,
) (*bidaf.Corpus, error) {
	bar := term.NewProgress(env.Stderr, "reading")
	corpus, err := bidaf.Scan(ctx, set, bar.Count)
	bar.Clear()
	if err != nil {
		return nil, err
	}
	if skipped := set.Len() - corpus.Len(); skipped > 0 {
		env.Warnf("%d of %d questions are left out, because the passage never mentions the answer", skipped, set.Len())
	}
	if vectors != "" {
		if o.Vectors, err = wordvec.Load(ctx, vectors, corpus.Has); err != nil {
			return nil, err
		}
		if len(o.Vectors.Words) == 0 {
			return nil, fmt.Errorf("%s has no word that the questions use; is it for another language?", vectors)
		}
		env.Notef("%s has vectors for %d of the questions' words", vectors, len(o.Vectors.Words))
	}
	return corpus, nil
}

// openQuestions opens a folder or a file, or reads standard input for "-".
func openQuestions(ctx context.Context, env *cli.Env, path string) (cloze.Set, error) {
	if path == "-" {
		return cloze.Read(env.Stdin, "standard input")
	}
	return cloze.Open(ctx, path)
}
