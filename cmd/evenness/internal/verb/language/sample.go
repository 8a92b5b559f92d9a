package language

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/lm"
)

// Sample is the verb "lm sample".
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
		flags.Float64Var(&o.Temperature, "temperature", 1,
			"a lower `X` is more predictable; 0 always takes the likeliest token")
		flags.Uint64Var(&o.Seed, "seed", 0, "another `N` gives another text")
		return func(ctx context.Context, env *cli.Env, _ []string) error { return sampleLM(ctx, env, *model, o) }
	},
}

func sampleLM(ctx context.Context, env *cli.Env, modelPath string, o lm.SampleOptions) error {
	if err := cli.MustBePositive(env, map[string]float64{"length": float64(o.Length)}); err != nil {
		return err
	}
	o.Greedy = o.Temperature == 0
	if err := env.RefuseIgnored(cli.Ignored(o.Greedy, "to --temperature 0, which draws nothing", "seed")); err != nil {
		return err
	}
	model, err := lm.Load(modelPath)
	if err != nil {
		return err
	}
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
		// Tabs are harmless, and part of the text, so they are not escaped.
		pieces := strings.Split(strings.TrimSuffix(o.Prompt+text, "\n"), "\t")
		for i := range pieces {
			pieces[i] = term.EscapeLines(pieces[i])
		}
		fmt.Fprintln(w, strings.Join(pieces, "\t"))
	})
}
