package dml

// This file scores a metric on held-out labels or pairs, beside the raw features.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
)

// An Embedder maps feature vectors to embeddings, as a [Model] does.
type Embedder interface {
	EmbedRows(ctx context.Context, rows data.Rows) (*mat.Dense[float32], error)
}

// A Test is some held-out rows on which to score metrics.
type Test struct {
	// Queries holds feature vectors, such as a model's pipeline gives. If they have
	// labels, each ranks the Gallery, or if that is nil the other queries.
	Queries retrieval.Set
	Gallery *retrieval.Set

	// Pairs, if any, are to be told apart by their distance. Each joins a query to
	// a row of the gallery, or if there is none to another query.
	Pairs []data.Pair

	// Options is as for [retrieval.Evaluate], but a model's own ClassCounts are the default.
	retrieval.Options

	// Untrained, if not nil, is used as the scores of the raw features. It saves
	// computing them again for each of several models.
	Untrained *Scores
}

// Scores says how well one metric did in a [Test].
type Scores struct {
	*retrieval.Report                         // nil if the queries have no labels
	Pairs             *retrieval.Verification // of the pairs; its rates are NaN if there are none
}

// Evaluation sets a metric's scores beside those of the Euclidean distance between
// the raw features.
type Evaluation struct{ Learned, Untrained Scores }

// Evaluate scores a metric beside the untrained features. If metric is nil, both
// sets of scores are the untrained ones.
func Evaluate(ctx context.Context, metric Embedder, test Test) (e Evaluation, err error) {
	if model, ok := metric.(*Model); ok && test.ClassCounts == nil && len(model.core.Classes) > 0 {
		test.ClassCounts = model.core.Classes
	}
	if test.Untrained != nil {
		e.Untrained = *test.Untrained
	} else if e.Untrained, err = test.score(ctx); err != nil {
		return Evaluation{}, err
	}
	if metric == nil {
		return Evaluation{e.Untrained, e.Untrained}, nil
	}
	forQueries := metric
	if model, ok := metric.(*Model); ok && test.Gallery != nil {
		forQueries = model.ForQueries()
	}
	if test.Queries, err = embedSet(ctx, forQueries, test.Queries); err != nil {
		return Evaluation{}, err
	}
	if test.Gallery != nil {
		gallery, err := embedSet(ctx, metric, *test.Gallery)
		if err != nil {
			return Evaluation{}, fmt.Errorf("the gallery's %w", err)
		}
		test.Gallery = &gallery
	}
	e.Learned, err = test.score(ctx)
	return e, err
}

func embedSet(ctx context.Context, metric Embedder, set retrieval.Set) (retrieval.Set, error) {
	if model, ok := metric.(*Model); ok && model.core.Map.Blend > 0 {
		rows, err := model.SparseEmbeddings(set.Rows)
		return retrieval.Set{Rows: rows, Labels: set.Labels, Groups: set.Groups}, err
	}
	z, err := metric.EmbedRows(ctx, set.Rows)
	return retrieval.Set{Rows: data.Dense(z), Labels: set.Labels, Groups: set.Groups}, err
}

// score measures the test's vectors as they are.
func (t *Test) score(ctx context.Context) (s Scores, err error) {
	if t.Queries.Labels != nil {
		if s.Report, err = retrieval.Evaluate(ctx, t.Queries, t.Gallery, t.Options); err != nil {
			return Scores{}, err
		}
	}
	s.Pairs, err = retrieval.Verify(ctx, t.Queries.Rows, cmp.Or(t.Gallery, &t.Queries).Rows, t.Pairs)
	if err != nil || s.Pairs.Similar == 0 {
		return s, err
	}
	met, err := t.meetings(ctx)
	s.Pairs.Meet(met)
	return s, err
}

// Repeats counts the queries that have the same features as an earlier query, and those
// that have the features of a row in the gallery. Either may inflate the scores.
func (t *Test) Repeats(ctx context.Context) (amongQueries, inGallery int, err error) {
	queries, err := data.Fingerprints(ctx, t.Queries.Rows)
	if err != nil {
		return 0, 0, err
	}
	if t.Gallery != nil {
		gallery, err := data.Fingerprints(ctx, t.Gallery.Rows)
		if err != nil {
			return 0, 0, err
		}
		slices.Sort(gallery)
		for _, query := range queries {
			if _, found := slices.BinarySearch(gallery, query); found {
				inGallery++
			}
		}
	}
	slices.Sort(queries)
	return len(queries) - len(slices.Compact(queries)), inGallery, nil
}
