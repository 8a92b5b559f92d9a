package ablation

import (
	"context"
	"fmt"
	"io"

	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/bidaf"
	"github.com/evenness/evenness/lstm/lm"
	"github.com/evenness/evenness/uer/train"
)

// LanguageModel compares penalties on a language model. The measure is "perplexity", and
// the Score of a [compare.Tried] is minus the perplexity on valid.
//
// The comparison sets the penalty, its strength and the callbacks in model.Training, and
// writes no checkpoints. It adds the texts and the model's options to the study's identity.
func LanguageModel(
	ctx context.Context, study *tune.Study, training, valid, test *lm.Text, model lm.Options, opts Options,
) ([]compare.Row, error) {
	if training == nil || valid == nil || test == nil {
		return nil, errMissingData
	}
	digest := identity.NewDigest()
	fmt.Fprintf(digest, "%q %q %q", *training, *valid, *test)
	shape := model
	shape.Training = lstm.Options[float32]{}

	return task{
		identity:       []any{"lm", digest.String(), shape},
		training:       model.Training,
		measure:        "perplexity",
		fromValidation: func(perplexity float64) float64 { return perplexity },
		train: func(ctx context.Context, run lstm.Options[float32]) (scorer, train.History, error) {
			model.Training = run
			trained, history, err := lm.Train(ctx, training, valid, model)
			return func() (float64, error) {
				score, err := trained.Evaluate(ctx, test, nil)
				return score.Perplexity, err
			}, history, err
		},
	}.run(ctx, study, opts)
}

// ClozeReader is [LanguageModel] for the BiDAF reader. The measure is "accuracy", and the Score
// of a [compare.Tried] is minus the error rate on valid.
func ClozeReader(
	ctx context.Context, study *tune.Study, training, valid, test cloze.Set, model bidaf.Options, opts Options,
) ([]compare.Row, error) {
	if training == nil || valid == nil || test == nil {
		return nil, errMissingData
	}
	digest := identity.NewDigest()
	for _, set := range []cloze.Set{training, valid, test} {
		if err := writeQuestions(ctx, digest, set); err != nil {
			return nil, err
		}
	}
	if model.Vectors != nil {
		fmt.Fprintf(digest, "%q", model.Vectors.Words)
		identity.WriteNumbers(digest, model.Vectors.Values.Clone().Data())
	}
	shape := model
	shape.Training, shape.Vectors = lstm.Options[float32]{}, nil
	corpus, err := bidaf.Scan(ctx, training, nil)
	if err != nil {
		return nil, err
	}

	return task{
		identity:       []any{"cloze", digest.String(), shape},
		training:       model.Training,
		measure:        "accuracy",
		fromValidation: func(errorRate float64) float64 { return 1 - errorRate },
		train: func(ctx context.Context, run lstm.Options[float32]) (scorer, train.History, error) {
			model.Training = run
			trained, history, err := bidaf.Train(ctx, corpus, valid, model)
			return func() (float64, error) {
				score, err := trained.Evaluate(ctx, test, nil)
				return score.Accuracy, err
			}, history, err
		},
	}.run(ctx, study, opts)
}

// writeQuestions writes all that a reader sees of the questions to a hash.
func writeQuestions(ctx context.Context, digest io.Writer, set cloze.Set) error {
	fmt.Fprintln(digest, set.Len())
	for i := range set.Len() {
		if err := ctx.Err(); err != nil {
			return err
		}
		q, err := set.Question(i)
		if err != nil {
			return err
		}
		fmt.Fprintln(digest, q.Passage, q.Query, q.Entities, q.Answer, q.Masked)
	}
	return nil
}
