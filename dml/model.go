package dml

// This file defines Model, and computes embeddings with it.

import (
	"context"
	"image"
	"maps"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// ErrNotFinite is wrapped by the error for a row whose embedding is not finite.
var ErrNotFinite = mat.ErrNotFinite

// Model is a learned metric. It maps a row to an embedding, weight·x + bias,
// scaled to unit length if the model is [Model.Normalized]. The metric is the
// Euclidean distance between embeddings. See also [Model.WithBlend], and [Family]
// for models in which an encoder takes the place of weight·x.
//
// A Model never changes, and is safe for concurrent use.
type Model struct{ core learn.Model }

// Dims returns the numbers of features and of learned outputs. There is an output
// for each component, unless the model's [Encoder] has another width.
func (m *Model) Dims() (features, outputs int) { return m.core.Map.Features, m.core.Map.Components() }

// Normalized reports whether embeddings have unit length.
func (m *Model) Normalized() bool { return m.core.Map.Normalize }

// Pipeline returns the pipeline from a table's columns to the model's features.
func (m *Model) Pipeline() *feature.Pipeline { return m.core.Pipeline }

// Settings returns how the model was trained.
func (m *Model) Settings() Settings { return m.core.Settings }

// Check is what a fit measured on the rows that it held out, before it learned from all.
type Check = learn.Check

// Check returns what the fit measured, and false if it held no rows out.
func (m *Model) Check() (Check, bool) {
	if m.core.Check == nil {
		return Check{}, false
	}
	return *m.core.Check, true
}

// These record how a pretrained encoder was fine-tuned.
type (
	FineTuning  = learn.FineTuning
	TuningPoint = learn.TuningPoint
)

// FineTuning returns what came of [Options.FineTune], and false if that was not set.
func (m *Model) FineTuning() (FineTuning, bool) {
	if m.core.FineTuning == nil {
		return FineTuning{}, false
	}
	own := *m.core.FineTuning
	own.Curve = slices.Clone(own.Curve)
	return own, true
}

// ClassCounts returns the number of training rows that had each label.
func (m *Model) ClassCounts() map[string]int { return maps.Clone(m.core.Classes) }

// Components returns a copy of the weights as the penalty saw them, with a column
// for each component. They are those for the standardized features, so that a
// feature's unit does not count. For an encoder, they are its [Encoder.Components].
func (m *Model) Components() *mat.Dense[float32] { return m.core.Map.Encoder.Components().Clone() }

// Cosines returns the cosine between each two columns of [Model.Components], as
// [uer.Diagnose] sees them: centred, if there are more features than components.
func (m *Model) Cosines() *mat.Dense[float64] {
	weights := m.Components()
	d, n := weights.Dims()
	a, cosines := mat.New[float64](n, d), mat.New[float64](n, n)
	mat.Convert(a.T(), weights)
	if (uer.Components[float32]{Weights: weights}).Centred() {
		uer.Project(a.T())
	}
	for c := range n {
		asm.Normalize(a.Row(c), a.Row(c))
	}
	mat.Gram(cosines, a.T())
	return cosines
}

// Covariance returns the covariance of the training rows' embeddings, as
// estimated from a sample of them.
func (m *Model) Covariance() *mat.Dense[float64] { return m.core.Map.Covariance.Clone() }

// Losses returns the learning curve: the mean training objective over each of up to 100 equal
// runs of steps.
func (m *Model) Losses() []float64 { return slices.Clone(m.core.Losses) }

// Embed returns the embedding of one row of numbers.
func (m *Model) Embed(x []float32) ([]float32, error) {
	x, err := m.core.Pipeline.Vector(x)
	if err != nil {
		return nil, err
	}
	return m.core.Map.EmbedRow(nil, x)
}

// EmbedText returns the embedding of one text, in time proportional to its
// length. All texts without a known word have the same embedding.
func (m *Model) EmbedText(text string) ([]float32, error) {
	columns, values, err := m.core.Pipeline.Text(text, nil)
	if err != nil {
		return nil, err
	}
	return m.core.Map.EmbedRow(columns, values)
}

// EmbedImage returns the embedding of one image, for a model whose encoder reads images. Decode a photograph
// with package data/picture, which turns it upright as the files of a table are.
func (m *Model) EmbedImage(img image.Image) ([]float32, error) {
	columns, values, err := m.core.Pipeline.ImageRow(img, nil, nil)
	if err != nil {
		return nil, err
	}
	return m.core.Map.EmbedRow(columns, values)
}

// EmbedTable returns the embeddings of a table's rows.
func (m *Model) EmbedTable(ctx context.Context, t *data.Table) (*mat.Dense[float32], error) {
	rows, err := m.core.Pipeline.TransformContext(ctx, t, nil)
	if err != nil {
		return nil, err
	}
	return m.EmbedRows(ctx, rows)
}

// EmbedRows returns the embeddings of feature vectors, such as the model's
// pipeline gives.
func (m *Model) EmbedRows(ctx context.Context, rows data.Rows) (*mat.Dense[float32], error) {
	n, d := rows.Dims()
	if err := m.core.CheckWidth(d); err != nil {
		return nil, err
	}
	return m.core.Map.Embed(ctx, rows, slice.UpTo(n))
}

// Embeddings returns the embeddings of more rows than memory holds. Unlike [Model.EmbedRows],
// it stores nothing: each row of the result is read and embedded when it is asked for.
func (m *Model) Embeddings(rows data.Rows) (data.Rows, error) {
	_, d := rows.Dims()
	if err := m.core.CheckWidth(d); err != nil {
		return nil, err
	}
	return m.core.Map.Lazy(rows), nil
}

// SparseEmbeddings is [Model.Embeddings], except that a blended model gives
// sparse embeddings for sparse rows. The numbers, and so the distances, are the
// same, but a row takes memory only for its components and its nonzero features.
func (m *Model) SparseEmbeddings(rows data.Rows) (data.Rows, error) {
	_, d := rows.Dims()
	if err := m.core.CheckWidth(d); err != nil {
		return nil, err
	}
	return m.core.Map.LazySparse(rows)
}

// WithBlend returns a copy of m whose squared distance is a weighted mean of the raw features'
// and the learned one. The raw part has the weight share, from 0 to 1. If share is not 0, an
// embedding is the components followed by the raw part, each rescaled. That is all the features, or
// a sketch of them if the check added one. In a normalized model with a sketch, the raw part
// weighs more in a row that is far from every class. It panics if share is out of range.
func (m *Model) WithBlend(share float64) *Model {
	if !(share >= 0 && share <= 1) {
		panic("dml: a blend must be between 0 and 1")
	}
	blended := m.core
	blended.Map, blended.Settings.Blend = blended.Map.WithBlend(share), share
	return &Model{blended}
}

// Width returns the length of an embedding: the number of components, plus that
// of the raw part if the model is blended. A blended model that searches text has one more.
func (m *Model) Width() int { return m.core.Map.Width() }

// Symmetric reports whether m embeds a query as it does a document. Only a model that
// was learned from queries may not, or one whose encoder has a prefix for each.
func (m *Model) Symmetric() bool { return m.core.Map.Symmetric() && !m.hasSidedPrefixes() }

// ForQueries returns the model with which to embed queries, while m itself embeds
// documents. The metric is the Euclidean distance between the two embeddings. If m is
// [Model.Symmetric], the result differs at most in the names of its text columns.
func (m *Model) ForQueries() *Model {
	if m.Symmetric() && m.core.QueryTexts == nil {
		return m
	}
	side := m.core
	side.Map, side.Settings.QueryOnly = side.Map.ForQueries(), false
	side.Pipeline, side.QueryTexts = side.Pipeline.WithTexts(side.QueryTexts).ForQueries(), nil
	return &Model{side}
}
