// Package language holds the lm verbs, which train and use an LSTM language model.
package language

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/sequence"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/uer/train"
)

// Train is the verb "lm train".
var Train = &cli.Verb{
	Name:    "lm train",
	Summary: "Train an LSTM language model on plain text",
	Details: `The model predicts words, which are whatever lies between spaces, or with --chars
characters. The preset ptb-small is the small Penn Treebank model: SGD at a rate of 1,
halved at each epoch after the fourth, for 13 epochs, unrolled 20 steps, with no dropout
and no early stopping. The preset ptb-tied is the same network with --tie, --variational
and --average, and scores much better. Flags win over a preset.

` + sequence.TrainingHelp,
	Example: `evenness lm train book.txt -o book.model --chars
evenness lm train train.txt -o ptb.model --preset ptb-small --valid valid.txt --reg uer`,
	Args:       []string{"TRAIN"},
	Required:   []string{"o"},
	FlagGroups: sequence.FlagGroups("o", "valid", "epochs", "preset", "chars"),
	Setup:      setupLMTrain,
}

func setupLMTrain(flags *flag.FlagSet) cli.Action {
	t, options := lmFlags(flags)
	return func(ctx context.Context, env *cli.Env, args []string) error {
		o, err := options(env)
		if err != nil {
			return err
		}
		if err := t.CheckFiles(env, args[0]); err != nil {
			return err
		}
		return trainLM(ctx, env, t, args[0], o)
	}
}

// lmFlags declares the flags that set lm.Options, and returns the function that reads them.
func lmFlags(flags *flag.FlagSet) (*sequence.Training, func(*cli.Env) (lm.Options, error)) {
	given := lm.Default()
	t := sequence.AddTrainingFlags(flags, given.Training)
	preset := cli.Choice(flags, "preset", "default",
		"start from the settings called `NAME`", "default", "ptb-small", "ptb-tied")
	flags.BoolVar(&given.Characters, "chars", false, "predict characters, not words")
	flags.IntVar(&given.Vocabulary, "vocabulary", given.Vocabulary, "know at most `N` tokens, the commonest")
	flags.IntVar(&given.Embedding, "embedding", given.Embedding,
		"describe a token by `N` numbers (default as --hidden)")
	flags.IntVar(&given.Hidden, "hidden", given.Hidden, "`N` units in a layer")
	flags.IntVar(&given.Layers, "layers", given.Layers, "`N` layers")
	flags.IntVar(&given.Batch, "batch", given.Batch, "read `N` parts of the text side by side")
	flags.IntVar(&given.Unroll, "unroll", given.Unroll, "let gradients flow back `N` steps")
	flags.Float64Var(&given.Dropout, "dropout", given.Dropout,
		"drop a share `X` of each layer's inputs and of the output")
	flags.BoolVar(&given.VariationalDropout, "variational", false, "drop the same inputs at all the steps of a batch")
	flags.BoolVar(&given.TieEmbedding, "tie", false, "use the output layer's matrix as the embedding too")
	var parts []string
	for _, part := range lm.Parts() {
		parts = append(parts, string(part))
	}
	penaltyOn := cli.Choice(flags, "reg-on", string(lm.PartGates),
		"penalize `PART`: each gate's matrices, the four gates' as one, the embedding or the output layer", parts...)

	return t, func(env *cli.Env) (_ lm.Options, err error) {
		o := lm.Default()
		switch *preset {
		case "ptb-small":
			o = lm.PTBSmall()
		case "ptb-tied":
			o = lm.PTBTied()
		}
		o.Characters, o.PenaltyOn = given.Characters, lm.Part(*penaltyOn)
		cli.Override(env, "tie", &o.TieEmbedding, given.TieEmbedding)
		cli.Override(env, "variational", &o.VariationalDropout, given.VariationalDropout)
		cli.Override(env, "vocabulary", &o.Vocabulary, given.Vocabulary)
		cli.Override(env, "embedding", &o.Embedding, given.Embedding)
		cli.Override(env, "hidden", &o.Hidden, given.Hidden)
		cli.Override(env, "layers", &o.Layers, given.Layers)
		cli.Override(env, "batch", &o.Batch, given.Batch)
		cli.Override(env, "unroll", &o.Unroll, given.Unroll)
		cli.Override(env, "dropout", &o.Dropout, given.Dropout)
		err = cli.MustBePositive(env, map[string]float64{
			"vocabulary": float64(given.Vocabulary), "embedding": float64(given.Embedding),
			"hidden": float64(given.Hidden), "layers": float64(given.Layers),
			"batch": float64(given.Batch), "unroll": float64(given.Unroll),
		})
		if err != nil {
			return o, err
		}
		if o.Training, err = t.Options(env, o.Training); err != nil {
			return o, err
		}
		mayDrop := o.Dropout > 0 || !env.Declares("reg") // A comparison tries several penalties.
		if penalty := o.Training.Optimizer.Penalty; penalty != nil {
			mayDrop = mayDrop || penalty.Dropout(penalty.DefaultLambda()) > 0
		}
		isIgnored := given.VariationalDropout && !mayDrop
		return o, env.RefuseIgnored(cli.Ignored(isIgnored, "without --dropout", "variational"))
	}
}

func trainLM(ctx context.Context, env *cli.Env, t *sequence.Training, path string, o lm.Options) error {
	text, err := readPlainText(env, path)
	if err != nil {
		return err
	}
	var valid *lm.Text
	if t.Valid != "" {
		if valid, err = readPlainText(env, t.Valid); err != nil {
			return err
		}
	}
	return t.Run(ctx, env, o.Training, sequence.Job{
		Items:   "tokens",
		Measure: sequence.Perplexity,
		Train: func(ctx context.Context, opts lstm.Options[float32]) (func(string) error, train.History, error) {
			o.Training = opts
			model, history, err := lm.Train(ctx, text, valid, o)
			return model.Save, history, err
		},
	})
}

// readPlainText reads a file, or standard input for "-".
func readPlainText(env *cli.Env, path string) (*lm.Text, error) {
	var contents []byte
	var err error
	if path == "-" {
		path = "standard input"
		contents, err = io.ReadAll(env.Stdin)
	} else {
		contents, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	text, err := lm.NewText(string(contents))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}
