package language

import (
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/sequence"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/lm"
)

var Compare = &cli.Verb{
	Name:     "lm compare",
	Summary:  "Compare penalties on a language model",
	Details:  sequence.CompareHelp,
	Example:  "evenness lm compare train.txt test.txt --valid valid.txt --methods none,uer,dc --dir study",
	Args:     []string{"TRAIN", "TEST"},
	Required: []string{"valid"},
	Setup:    setupLMCompare,
}

func setupLMCompare(flags *flag.FlagSet) cli.Action {
	var t *sequence.Training
	var options func(*cli.Env) (lm.Options, error)
	f := sequence.AddCompareFlags(flags, func(all *flag.FlagSet) { t, options = lmFlags(all) })
	return func(ctx context.Context, env *cli.Env, args []string) error {
		paths := []string{args[0], t.Valid, args[1]}
		o, err := options(env)
		if err := cmp.Or(err, f.Check(env, paths...), sequence.CheckTestIsApart(paths)); err != nil {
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
		return sequence.Compare(ctx, env, f, o.Training, sequence.Task{
			Title: "Perplexity", Scale: 1, Identity: []any{"lm", digest.Sum(nil), fmt.Sprintf("%+v", shape)},
			Figure: sequence.Perplexity,
			Train: func(opts lstm.Options[float32]) (func() (float64, error), lstm.History, error) {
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
