package learn

// This file holds what the checks on labels (labels_check.go) and on pairs (pairs_check.go) share.
//
// No one setting suits both ten rows a class and a thousand, or both four features and sixty
// thousand. So a fit first holds some data out, and runs a few trials on the rest. The search changes
// one setting at a time, and keeps a change only if its gain is statistically significant. Then the
// final fit starts afresh, with the winner's settings and all the data.

import (
	"context"

	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
)

// Check is what a fit measured on the rows that it held out, before it learned from all.
type Check struct {
	Queries int `json:"queries"` // the number of held-out rows, over all the splits
	Trials  int `json:"trials"`  // the number of settings that were tried

	// Untrained and Learned are the precision@K of the raw features and of the best
	// trial, where each held-out row looks among the training rows.
	K         int     `json:"k"`
	Untrained float64 `json:"untrained"`
	Learned   float64 `json:"learned"`

	// Measure is "ndcg" for a fit from pairs. Untrained and Learned are then the nDCG@K of
	// held-out queries among all the documents, and there is no Accuracy.
	Measure string `json:"measure,omitempty"`

	// Helped says that the best trial beat the raw features by more than noise.
	Helped bool `json:"helped"`

	// Accuracy is that of the classifier, with the metric that was kept.
	Accuracy float64 `json:"accuracy"`
}

// An outcome is what a check found. The zero value is that of no check.
type outcome struct {
	changes tune.Point
	check   *Check
	rule    *classify.Rule
}

const (
	// Margin is about how much another seed changes a score. A smaller gain is treated as noise.
	Margin = 0.002

	// significance is the number of standard errors by which a change must gain in a check.
	significance = 1.25

	// minQueries is the fewest rows or queries with which there is a check.
	minQueries = 25
)

// beats reports whether a is far enough above b to justify changing a setting.
func beats(a, b tune.Score) bool { return a.GainOver(b).Exceeds(Margin, significance) }

// search runs a check's search, and returns its best trial and what that measured. The trial is nil
// if every one diverged. If the final fit does too, it reports why.
func (t *Trials) search(
	ctx context.Context, start tune.Point, stages [][]tune.Move, raw tune.Score, opts tune.Options,
	score func(context.Context, tune.Point) (tune.Score, error),
) (*tune.Trial, *Check, error) {
	opts.Margin, opts.Significance = Margin, significance
	found, err := tune.Search(ctx, start, stages, func(ctx context.Context, p tune.Point, _ int) (tune.Score, error) {
		s, err := score(ctx, p)
		return s, MarkFailed(err)
	}, opts)
	if err != nil || found.Trials[found.Best].Status != tune.Finished {
		return nil, nil, err
	}
	best := &found.Trials[found.Best]
	return best, &Check{
		Queries: len(raw.Values), Trials: len(found.Trials), K: t.K,
		Untrained: raw.Figures[string(validate.Overall)], Learned: best.Figures[string(validate.Overall)],
	}, nil
}
