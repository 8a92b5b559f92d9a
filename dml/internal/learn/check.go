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
	score   tune.Score // the winner's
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

// searchBriefly runs a check's search, and returns its best score and the number of trials. The score is
// nil if every trial diverged. If the final fit does too, it reports why.
func searchBriefly(
	ctx context.Context, start tune.Point, stages [][]tune.Move, opts tune.Options,
	try func(tune.Point) (tune.Score, error),
) (best *tune.Score, trials int, err error) {
	opts.Margin = Margin
	found, err := tune.Search(ctx, start, stages, func(_ context.Context, p tune.Point, _ int) (tune.Score, error) {
		score, err := try(p)
		return score, MarkFailed(err)
	}, opts)
	if err != nil {
		return nil, 0, err
	}
	if winner := found.Trials[found.Best]; winner.Status == tune.Finished {
		best = &winner.Scores[0]
		best.Chosen = winner.Point.With(best.Chosen)
	}
	return best, len(found.Trials), nil
}
