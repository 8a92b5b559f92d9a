// Package dml learns a distance metric: a linear map after which similar rows
// lie close together and dissimilar ones far apart.
//
// [FitTable] learns from a labelled table of numbers or text, and [Fit] from
// any rows and any notion of similarity. The resulting [Model] embeds and
// classifies new rows, [Evaluate] scores it, and package retrieval searches the
// embeddings.
//
// The default recipe standardizes the features, starts from discriminant directions, and minimizes a
// loss on all the pairs of each batch with Adam, while the uniform eigenvalue regularizer keeps the
// components from collapsing onto a few directions. Before that, it holds some rows out to choose its
// settings and to measure what learning gains. Sparse data stays sparse. Beyond the data, memory
// holds a few matrices of features × components and the classes' means.
//
// The parts are in the packages under internal, and internal/learn puts them together.
package dml

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/learn"
)

// FitTable learns a metric in which rows that share a label are close. If the table has pairs,
// the rows of each similar pair are close. If it has queries, each is close to the rows that
// answer it. The model keeps the pipeline from the table's columns to features,
// such as a vocabulary.
func FitTable(ctx context.Context, t *data.Table, opts Options) (*Model, error) {
	trainer, err := NewTrainer(t, opts)
	if err != nil {
		return nil, err
	}
	model, _, err := trainer.Fit(ctx)
	return model, err
}

// Fit learns a metric from feature vectors. The same rows, options and seed give the same
// model, to the bit, for any number of threads. With [data.Pairs] it learns to rank each row's
// partners first. For dense rows the check may choose instead to learn from the listed pairs
// alone, with the loss [Pair] if some are similar and some dissimilar. similarity may be nil
// for a [Family] that needs no labels.
func Fit(ctx context.Context, rows data.Rows, similarity data.Similarity, opts Options) (*Model, error) {
	if n, d := rows.Dims(); similarity != nil && n != similarity.Len() {
		panic(fmt.Sprintf("dml: %d×%d features with the similarity of %d rows", n, d, similarity.Len()))
	}
	given := learn.Data{Table: new(data.Table), Rows: rows, Similarity: similarity}
	if pairs, ok := similarity.(*data.Pairs); ok {
		given.Table = listPairs(pairs)
	}
	trainer, err := newTrainer(given, opts)
	if err != nil {
		return nil, err
	}
	model, _, err := trainer.Fit(ctx)
	return model, err
}

// listPairs returns a table that has only the given pairs.
func listPairs(pairs *data.Pairs) *data.Table {
	t := &data.Table{Pairs: []data.Pair{}}
	for k, rows := range slices.Concat(pairs.Groups(), pairs.Dissimilar()) {
		t.Pairs = append(t.Pairs, data.Pair{A: rows[0], B: rows[1], Similar: k < len(pairs.Groups())})
	}
	return t
}
