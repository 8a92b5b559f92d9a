package reader

import (
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/sequence"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/bidaf"
)

var Compare = &cli.Verb{
	Name:     "cloze compare",
	Summary:  "Compare penalties on the BiDAF reader",
	Details:  sequence.CompareHelp,
	Example:  "evenness cloze compare news/training news/test --valid news/validation --dir study",
	Args:     []string{"TRAIN", "TEST"},
	Required: []string{"valid"},
	Setup:    setupClozeCompare,
}

func setupClozeCompare(flags *flag.FlagSet) cli.Action {
	var t *sequence.Training
	var vectors *string
	var options func(*cli.Env) (bidaf.Options, error)
	f := sequence.AddCompareFlags(flags, func(all *flag.FlagSet) { t, vectors, options = readerFlags(all) })
	return func(ctx context.Context, env *cli.Env, args []string) error {
		paths := []string{args[0], t.Valid, args[1]}
		o, err := options(env)
		if err := cmp.Or(err, f.Check(env, append(paths, *vectors)...), sequence.CheckTestIsApart(paths)); err != nil {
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
		return sequence.Compare(ctx, env, f, o.Training, sequence.Task{
			Title: "Accuracy (%)", Scale: 100, Identity: []any{"cloze", digest.Sum(nil), fmt.Sprintf("%+v", shape)},
			Figure: sequence.Accuracy,
			Train: func(opts lstm.Options[float32]) (func() (float64, error), lstm.History, error) {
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
