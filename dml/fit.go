// Package dml learns a distance metric: a linear map after which similar rows
// lie close together and dissimilar ones far apart.
//
// [FitTable] learns from a labelled table of numbers or text, and [Fit] from
// any rows and any notion of similarity. The resulting [Model] embeds and
// classifies new rows, [Evaluate] scores it, and package retrieval searches the
// embeddings.
//
// The default recipe standardizes the features (scale.go), starts from discriminant directions
// (start.go), and minimizes a loss on all the pairs of each batch (loss.go) with Adam
// (descent.go), while the uniform eigenvalue regularizer keeps the components from collapsing
// onto a few directions. Before that, it holds some rows out to choose its settings and to
// measure what learning gains (check.go). Sparse data stays sparse. Beyond the data, memory
// holds a few matrices of features × components and the classes' means.
package dml

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
)

// FitTable learns a metric in which rows that share a label are close. If the table has pairs,
// the rows of each similar pair are close. If it has queries, each is close to the rows that
// answer it (ranker.go). The model keeps the pipeline from the table's columns to features,
// such as a vocabulary.
func FitTable(ctx context.Context, t *data.Table, opts Options) (*Model, error) {
	if err := opts.checkSearch(t); err != nil {
		return nil, err
	}
	if t.Queries != nil {
		return fitSearch(ctx, t, opts)
	}
	similarity := t.Similarity()
	if err := checkProblem(t.Len(), similarity, &opts); err != nil {
		return nil, err
	}
	if opts.ranksPairs(t) {
		return fitSearch(ctx, t, opts)
	}
	pipeline, rows, err := features(t, &opts)
	if err != nil {
		return nil, err
	}
	if opts.Init != nil {
		if opts.Init, err = opts.Init.widened(ctx, pipeline, rows); err != nil {
			return nil, err
		}
	}
	model, err := fit(ctx, rows, similarity, t, opts)
	if err != nil {
		return nil, err
	}
	model.pipeline = pipeline
	return model, nil
}

// features returns the pipeline for a table, which is new or extends that of opts.Init, and
// the table's features.
func features(t *data.Table, opts *Options) (*feature.Pipeline, data.Rows, error) {
	if opts.Init == nil {
		return feature.FitTransform(t, opts.FeatureOptions())
	}
	pipeline, err := opts.Init.pipeline.WithLabelsOf(t).WithTermsOf(t)
	if err != nil {
		return nil, nil, err
	}
	if opts.Features.FillMissing {
		pipeline = pipeline.WithFillMissing()
	}
	rows, err := pipeline.Transform(t)
	return pipeline, rows, err
}

// Fit learns a metric from feature vectors. The same rows, options and seed give the same
// model, to the bit, for any number of threads. With [data.Pairs] it learns to rank each row's
// partners first. For dense rows the check may choose instead to learn from the listed pairs
// alone, with the loss [Pair] if some are similar and some dissimilar. similarity may be nil
// for a [Family] that needs no labels.
func Fit(ctx context.Context, rows data.Rows, similarity data.Similarity, opts Options) (*Model, error) {
	if err := opts.checkSearch(new(data.Table)); err != nil {
		return nil, err
	}
	return fit(ctx, rows, similarity, new(data.Table), opts)
}

// fit does the work of Fit. The check takes the rows' groups and times from t.
func fit(
	ctx context.Context, rows data.Rows, similarity data.Similarity, t *data.Table, opts Options,
) (*Model, error) {
	n, d := rows.Dims()
	if similarity != nil && n != similarity.Len() {
		panic(fmt.Sprintf("dml: %d×%d features with the similarity of %d rows", n, d, similarity.Len()))
	}
	if err := checkProblem(n, similarity, &opts); err != nil {
		return nil, err
	}
	if d == 0 {
		return nil, fmt.Errorf("%w: the rows have no features", ErrData)
	}
	if opts.Init != nil {
		if err := opts.Init.checkWidth(d); err != nil {
			return nil, err
		}
	}
	if pairs, ok := similarity.(*data.Pairs); ok {
		if listed := listPairs(pairs); opts.ranksPairs(listed) {
			return (&ranker{options: &opts, table: listed, queries: rows, documents: rows}).fit(ctx)
		}
	}
	// NCA learns nothing from a row unless it is in pairs of both kinds.
	if pairs, ok := similarity.(*data.Pairs); ok && len(pairs.Dissimilar()) > 0 {
		opts.Loss = cmp.Or(opts.Loss, Pair)
	}
	settings, err := opts.Settings(n, d)
	if err != nil {
		return nil, err
	}
	x, err := standardized(ctx, rows)
	if err != nil {
		return nil, err
	}
	if opts.Init != nil {
		mean, scale := opts.Init.encoder.(trainable).scaling() // Options.check has verified the type.
		x = x.rescaled(mean, scale)
	}
	f := &fitting{
		Settings: settings, options: &opts, x: x, groups: t.Groups, times: t.Times,
		similarity: similarity, penalty: opts.penalty(),
	}
	model, err := f.checkedModel(ctx)
	if err == nil && opts.Init != nil {
		model.inherit(opts.Init)
	}
	return model, err
}

// checkProblem reports the faults that can be found without reading any features.
func checkProblem(n int, similarity data.Similarity, opts *Options) error {
	pairs, isPairs := similarity.(*data.Pairs)
	switch {
	case n == 0:
		return fmt.Errorf("%w: there are no rows", ErrData)
	case opts.Family != nil && isPairs:
		return fmt.Errorf("%w: %s cannot learn from pairs", ErrOptions, opts.Family.Name())
	case !opts.method().needs().Labels:
		return opts.check()
	case similarity == nil:
		return fmt.Errorf("%w: the rows have no labels", ErrData)
	}
	groups := similarity.Groups()
	switch {
	case isPairs && len(groups) == 0:
		return fmt.Errorf("%w: none of the pairs is similar", ErrData)
	case isPairs && !hasDissimilar(pairs):
		return fmt.Errorf("%w: the pairs join all their rows into one group; add some dissimilar pairs", ErrData)
	case isPairs:
	case !slices.ContainsFunc(groups, func(group []int) bool { return len(group) > 1 }):
		return fmt.Errorf("%w: no two rows share a label, so there are no similar pairs; "+
			"is the label column an id?", ErrData)
	case len(groups) < 2:
		return fmt.Errorf("%w: all rows have the same label, so there are no dissimilar pairs; "+
			"at least two classes are needed", ErrData)
	}
	return opts.check()
}

// hasDissimilar reports whether any two rows are dissimilar, either as listed or by being in
// separate groups.
func hasDissimilar(pairs *data.Pairs) bool {
	if len(pairs.Dissimilar()) > 0 {
		return true
	}
	rows := slices.Concat(pairs.Groups()...)
	relations := make([]data.Relation, len(rows))
	pairs.Relate(relations, rows[0], rows)
	return slices.Contains(relations, data.Dissimilar)
}

// listPairs returns a table that has only the given pairs.
func listPairs(pairs *data.Pairs) *data.Table {
	t := new(data.Table)
	for k, rows := range slices.Concat(pairs.Groups(), pairs.Dissimilar()) {
		t.Pairs = append(t.Pairs, data.Pair{A: rows[0], B: rows[1], Similar: k < len(pairs.Groups())})
	}
	return t
}
