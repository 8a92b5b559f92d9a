// Package validate holds data out without leaks, and scores a candidate metric on it. The check of a
// fit, tuning and comparing all use it, each with its own [Plan].
//
// Labelled rows are divided by rows, groups, time or classes (rows.go), and scored by precision
// (precision.go). Pairs are divided by queries, and scored by nDCG (queries.go).
package validate

import (
	"context"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
)

// ErrTooFew says that there is too little data for a plan. It wraps ErrData, and has its text.
var ErrTooFew = fmt.Errorf("%w", fault.ErrData)

// Aim names the precision to raise. See [retrieval.Report].
type Aim string

// The aims. The first three are also the names of a score's figures.
const (
	Overall Aim = "overall" // every query weighs the same
	Tail    Aim = "tail"    // only queries from the smaller classes count
	Macro   Aim = "macro"   // every class weighs the same

	// Balanced weighs a query by its class's size to the power −½, as training batches do, so that
	// the common classes cannot gain at the rare ones' expense.
	Balanced Aim = "balanced"
)

// Unseen names the figure for the classes that were held out whole.
const Unseen = "unseen"

// A Plan says how to hold data out, and how to score it.
type Plan struct {
	// Folds, if not 0, divides the data into so many parts, and holds each out in turn. Otherwise
	// one part, of the given Share, is held out. Either is done Repeats times, in different ways.
	Folds   int
	Share   float64
	Repeats int

	// K is the depth at which rankings are scored. It is lowered to what the median held-out row can
	// find, but not below LeastK. If Depth is not 0, queries are compared at that depth instead,
	// which is less noisy.
	K, LeastK, Depth int

	Aim Aim

	// SearchTraining has held-out rows look for neighbours among the training rows, and not among
	// each other. That is the larger gallery, which small classes need. But a model pulls its training
	// rows into tight clusters, so a long search would be rewarded for overfitting them.
	SearchTraining bool

	// Gallery, if not 0, is the most rows to search among.
	Gallery int

	// Unseen also holds out whole classes, which count as much as the others.
	Unseen bool

	Seed uint64
}

// A Validator is the folds of some data.
type Validator struct {
	Folds []Fold
	K     int
}

// A Fold is one division of the data.
type Fold struct {
	// A candidate may learn from the given Rows, whose labels are Classes, or else from Pairs.
	Rows    []int
	Classes Classes
	Pairs   *data.Table

	// Held lists the held-out rows or queries, and Labels has the labels of those rows.
	Held   []int
	Labels [][]string

	// Gallery lists the training rows that held-out rows search, or the documents that are judged for the
	// held-out queries.
	Gallery []int

	scorer
}

// Classes is the similarity of labelled rows.
type Classes interface {
	data.Similarity
	Names() []string
}

// Features are the feature vectors of all the data. Without a table of queries, the two are the same.
type Features struct{ Queries, Documents data.Rows }

type scorer interface {
	// Score returns the score of each candidate on the held-out data. The candidates must share an
	// encoder. One that has none stands for the raw features.
	Score(ctx context.Context, x Features, candidates ...*embedding.Map) ([]tune.Score, error)
}

// Join returns the scores of several folds as one, in which every held-out item has the same weight.
func Join(scores []tune.Score) tune.Score {
	joined := tune.Score{Figures: map[string]float64{}}
	for _, s := range scores {
		joined.Values = append(joined.Values, s.Values...)
	}
	for _, s := range scores {
		for name, figure := range s.Figures {
			joined.Figures[name] += figure * (float64(len(s.Values)) / float64(len(joined.Values)))
		}
	}
	return joined
}
