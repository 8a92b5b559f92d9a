// Package language holds the lm verbs, which train and use an LSTM language model.
package language

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/sequence"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/lm"
)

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
	Args:     []string{"TRAIN"},
	Required: []string{"o"},
	Setup:    setupLMTrain,
}

func setupLMTrain(flags *flag.FlagSet) cli.Action {
	t, options := lmFlags(flags)
	return func(ctx context.Context, env *cli.Env, args []string) error {
		o, err := options(env)
		if err != nil {
			return err
		}
		if err := t.CheckFiles(o.Training, args[0]); err != nil {
			return err
		}
		return trainLM(ctx, env, t, args[0], o)
	}
}

// lmFlags declares the flags that set lm.Options, and returns the function that reads them.
func lmFlags(flags *flag.FlagSet) (*sequence.Training, func(*cli.Env) (lm.Options, error)) {
	g := lm.Default()
	t := sequence.AddTrainingFlags(flags, g.Training)
	preset := cli.Choice(flags, "preset", "default", "start from the settings called `NAME`", "default", "ptb-small", "ptb-tied")
	flags.BoolVar(&g.Characters, "chars", false, "predict characters, not words")
	flags.IntVar(&g.Vocabulary, "vocabulary", g.Vocabulary, "know at most `N` tokens, the commonest")
	flags.IntVar(&g.Embedding, "embedding", g.Embedding, "describe a token by `N` numbers (default as --hidden)")
	flags.IntVar(&g.Hidden, "hidden", g.Hidden, "`N` units in a layer")
	flags.IntVar(&g.Layers, "layers", g.Layers, "`N` layers")
	flags.IntVar(&g.Batch, "batch", g.Batch, "read `N` parts of the text side by side")
	flags.IntVar(&g.Unroll, "unroll", g.Unroll, "let gradients flow back `N` steps")
	flags.Float64Var(&g.Dropout, "dropout", g.Dropout, "drop a share `X` of each layer's inputs and of the output")
	flags.BoolVar(&g.Variational, "variational", false, "drop the same inputs at all the steps of a batch")
	flags.BoolVar(&g.Tie, "tie", false, "use the output layer's matrix as the embedding too")
	var parts []string
	for _, part := range lm.Parts() {
		parts = append(parts, string(part))
	}
	penaltyOn := cli.Choice(flags, "reg-on", string(lm.Gates), "apply the penalty to `PART` of the model", parts...)

	return t, func(env *cli.Env) (_ lm.Options, err error) {
		o := lm.Default()
		switch *preset {
		case "ptb-small":
			o = lm.PTBSmall()
		case "ptb-tied":
			o = lm.PTBTied()
		}
		o.Characters, o.PenaltyOn = g.Characters, lm.Part(*penaltyOn)
		cli.Override(env, "tie", &o.Tie, g.Tie)
		cli.Override(env, "variational", &o.Variational, g.Variational)
		cli.Override(env, "vocabulary", &o.Vocabulary, g.Vocabulary)
		cli.Override(env, "embedding", &o.Embedding, g.Embedding)
		cli.Override(env, "hidden", &o.Hidden, g.Hidden)
		cli.Override(env, "layers", &o.Layers, g.Layers)
		cli.Override(env, "batch", &o.Batch, g.Batch)
		cli.Override(env, "unroll", &o.Unroll, g.Unroll)
		cli.Override(env, "dropout", &o.Dropout, g.Dropout)
		if err := cli.MustBePositive(env, map[string]float64{
			"vocabulary": float64(g.Vocabulary), "embedding": float64(g.Embedding), "hidden": float64(g.Hidden),
			"layers": float64(g.Layers), "batch": float64(g.Batch), "unroll": float64(g.Unroll),
		}); err != nil {
			return o, err
		}
		o.Training, err = t.Options(env, o.Training)
		return o, err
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
	return t.Run(env, o.Training, sequence.Job{
		Items:   "tokens",
		Measure: sequence.Perplexity,
		Train: func(opts lstm.Options[float32]) (func(string) error, lstm.History, error) {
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

var Eval = &cli.Verb{
	Name:     "lm eval",
	Summary:  "Measure a language model's perplexity on a text",
	Details:  "Every token is scored, and so is the end of each line.",
	Example:  "evenness lm eval test.txt --model ptb.model",
	Args:     []string{"FILE"},
	Required: []string{"model"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		model := flags.String("model", "", "the language `MODEL`")
		return func(ctx context.Context, env *cli.Env, args []string) error {
			return evaluateLM(ctx, env, *model, args[0])
		}
	},
}

func evaluateLM(ctx context.Context, env *cli.Env, modelPath, textPath string) error {
	model, err := lm.Load(modelPath)
	if err != nil {
		return err
	}
	text, err := readPlainText(env, textPath)
	if err != nil {
		return err
	}
	bar := term.NewProgress(env.Stderr, "scoring")
	score, err := model.Evaluate(ctx, text, func(done, total int) { bar.Update(done, total, "") })
	bar.Clear()
	if err != nil {
		return err
	}
	if 5*score.Unknown > score.Tokens {
		env.Warnf("%d of %d tokens are not in the vocabulary and were all scored as one, so the perplexity says little", score.Unknown, score.Tokens)
	}
	return env.Result(score, func(w io.Writer) {
		fmt.Fprintf(w, "perplexity %.2f (%.3f bits a token) over %d tokens, %d of them not in the vocabulary\n",
			score.Perplexity, score.Bits, score.Tokens, score.Unknown)
	})
}

var Sample = &cli.Verb{
	Name:     "lm sample",
	Summary:  "Write text with a language model",
	Example:  `evenness lm sample --model book.model --prompt "Once upon" --temperature 0.7`,
	Required: []string{"model"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		var o lm.SampleOptions
		model := flags.String("model", "", "the language `MODEL`")
		flags.StringVar(&o.Prompt, "prompt", "", "continue `TEXT`")
		flags.IntVar(&o.Length, "length", 200, "write `N` tokens")
		flags.Float64Var(&o.Temperature, "temperature", 1, "a lower `X` is more predictable; 0 always takes the likeliest token")
		flags.Uint64Var(&o.Seed, "seed", 0, "another `N` gives another text")
		return func(ctx context.Context, env *cli.Env, _ []string) error { return sampleLM(ctx, env, *model, o) }
	},
}

func sampleLM(ctx context.Context, env *cli.Env, modelPath string, o lm.SampleOptions) error {
	if err := cli.MustBePositive(env, map[string]float64{"length": float64(o.Length)}); err != nil {
		return err
	}
	model, err := lm.Load(modelPath)
	if err != nil {
		return err
	}
	o.Greedy = o.Temperature == 0
	text, unknown, err := model.Sample(ctx, o)
	if errors.Is(err, lstm.ErrOptions) {
		return cli.Usagef("%v", err)
	} else if err != nil {
		return err
	}
	if unknown > 0 {
		env.Warnf("the vocabulary lacks %d of the prompt's tokens", unknown)
	}
	result := struct {
		Prompt string `json:"prompt"`
		Text   string `json:"text"`
	}{o.Prompt, text}
	return env.Result(result, func(w io.Writer) {
		pieces := strings.Split(strings.TrimSuffix(o.Prompt+text, "\n"), "\t") // tabs are harmless, and part of the text
		for i := range pieces {
			pieces[i] = term.EscapeLines(pieces[i])
		}
		fmt.Fprintln(w, strings.Join(pieces, "\t"))
	})
}
