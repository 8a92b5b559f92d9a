package language

import (
	"context"
	"flag"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/sequence"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/lstm/ablation"
	"github.com/evenness/evenness/lstm/lm"
)

// Compare is the verb "lm compare".
var Compare = &cli.Verb{
	Name:       "lm compare",
	Summary:    "Compare penalties on a language model",
	Details:    sequence.CompareHelp,
	Example:    "evenness lm compare train.txt test.txt --valid valid.txt --methods none,uer,dc --dir study",
	Args:       []string{"TRAIN", "TEST"},
	Required:   []string{"valid"},
	FlagGroups: sequence.FlagGroups("valid", "methods", "dir", "preset", "html", "format"),
	Setup:      setupLMCompare,
}

func setupLMCompare(flags *flag.FlagSet) cli.Action {
	var t *sequence.Training
	var options func(*cli.Env) (lm.Options, error)
	c := sequence.AddCompareFlags(flags, func(all *flag.FlagSet) { t, options = lmFlags(all) })
	return func(ctx context.Context, env *cli.Env, args []string) error {
		model, err := options(env)
		if err != nil {
			return err
		}
		if err := c.Check(env, args[0], t.Valid, args[1]); err != nil {
			return err
		}
		var texts [3]*lm.Text
		for i, path := range []string{args[0], t.Valid, args[1]} {
			if texts[i], err = readPlainText(env, path); err != nil {
				return err
			}
		}
		return c.Run(env, sequence.Perplexity, func(study *tune.Study, opts ablation.Options) ([]compare.Row, error) {
			return ablation.LanguageModel(ctx, study, texts[0], texts[1], texts[2], model, opts)
		})
	}
}
