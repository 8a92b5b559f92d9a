package reader

import (
	"context"
	"flag"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/sequence"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/lstm/ablation"
	"github.com/evenness/evenness/lstm/bidaf"
)

// Compare is the verb "cloze compare".
var Compare = &cli.Verb{
	Name:       "cloze compare",
	Summary:    "Compare penalties on the BiDAF reader",
	Details:    sequence.CompareHelp,
	Example:    "evenness cloze compare news/training news/test --valid news/validation --dir study",
	Args:       []string{"TRAIN", "TEST"},
	Required:   []string{"valid"},
	FlagGroups: sequence.FlagGroups("valid", "methods", "dir", "preset", "html", "format"),
	Setup:      setupClozeCompare,
}

func setupClozeCompare(flags *flag.FlagSet) cli.Action {
	var t *sequence.Training
	var vectors *string
	var options func(*cli.Env) (bidaf.Options, error)
	c := sequence.AddCompareFlags(flags, func(all *flag.FlagSet) { t, vectors, options = readerFlags(all) })
	return func(ctx context.Context, env *cli.Env, args []string) error {
		model, err := options(env)
		if err != nil {
			return err
		}
		if err := c.Check(env, args[0], t.Valid, args[1], *vectors); err != nil {
			return err
		}
		var sets [3]cloze.Set
		for i, path := range []string{args[0], t.Valid, args[1]} {
			if sets[i], err = openQuestions(ctx, env, path); err != nil {
				return err
			}
		}
		// This warns of unusable questions, and loads the vectors of the words that the others use.
		if _, err := readCorpus(ctx, env, sets[0], *vectors, &model); err != nil {
			return err
		}
		return c.Run(env, sequence.Accuracy, func(study *tune.Study, opts ablation.Options) ([]compare.Row, error) {
			return ablation.ClozeReader(ctx, study, sets[0], sets[1], sets[2], model, opts)
		})
	}
}
