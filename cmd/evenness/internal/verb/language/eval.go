package language

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/lstm/lm"
)

// Eval is the verb "lm eval".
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
	score, err := model.Evaluate(ctx, text, bar.Count)
	bar.Clear()
	if err != nil {
		return err
	}
	if 5*score.Unknown > score.Tokens {
		env.Warnf("%d of %d tokens are not in the vocabulary and were all scored as one, so the perplexity says little",
			score.Unknown, score.Tokens)
	}
	return env.Result(score, func(w io.Writer) {
		fmt.Fprintf(w, "perplexity %.2f (%.3f bits a token) over %d tokens, %d of them not in the vocabulary\n",
			score.Perplexity, score.Bits, score.Tokens, score.Unknown)
	})
}
