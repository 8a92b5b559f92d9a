package dml

// This file finds the initial weights of a ranker's encoder.
//
// An encoder for queries and documents alike starts from the principal components.
//
// A map for the queries alone starts as the identity, or else as the rotation that takes the
// queries nearest to their matches, which descent from the identity is slow to find. That is
// the orthogonal Procrustes problem. With Q and D the centred rows of the pairs, its solution
// is the orthogonal polar factor of M = QᵀD:
//
//	R = M (MᵀM)^−½
//
// A small multiple of the identity is added to M, so that directions which no pair has stay as
// they are.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	startRows     = 20_000 // the most rows that a start is computed from
	identityShare = 0.01   // of M's root-mean-square singular value
)

// fixedDocuments are the embeddings of the documents under QueryOnly.
type fixedDocuments struct {
	model    *Model    // for the ranker's inputs, without a blend
	origin   []float32 // what training subtracts from them
	variance float64   // about the origin, summed over the components
}

// findStart sets the encoder's initial weights, and under QueryOnly the documents' fixed
// embeddings.
func (r *ranker) findStart(ctx context.Context, s Settings) (err error) {
	rows, d := r.x.rows.Dims()
	switch {
	case r.options.Init != nil:
	case r.keepsVectors():
		return r.fixVectors(ctx)
	default:
		m := min(s.Components, d)
		if m == d {
			r.start = mat.Identity[float32](d)
		} else if _, r.start, err = r.x.leading(ctx, sample(rows, startRows, s.Seed), nil, m, s.Seed); err != nil {
			return err
		}
	}
	if !s.QueryOnly {
		return nil
	}
	model := r.options.Init
	if model == nil {
		model = linearModel(r.start.Clone(), r.x)
		model.normalize, model.pipeline = s.Loss == NCA || r.options.Normalize, feature.Identity(d)
	}
	r.fixed = &fixedDocuments{model: model.WithBlend(0), origin: make([]float32, len(model.bias)), variance: 1}
	return nil
}

// fixVectors makes the documents their own embeddings. The queries are then centred on
// their own mean, and the documents on theirs, which the map's bias makes up for.
func (r *ranker) fixVectors(ctx context.Context) error {
	documents, err := standardized(ctx, r.documents)
	if err != nil {
		return err
	}
	d := len(documents.mean)
	zeros, ones := make([]float32, d), slices.Repeat([]float32{1}, d)
	identity := &linear{weights: mat.Identity[float32](d), mean: zeros, scale: ones}
	model := &Model{kind: linearKind, encoder: identity, bias: make([]float32, d), pipeline: feature.Identity(d)}
	r.fixed = &fixedDocuments{model, documents.mean, documents.variance}
	queries, err := standardized(ctx, r.queries)
	if err != nil {
		return err
	}
	r.x = r.x.rescaled(queries.mean, slices.Repeat([]float32{float32(1 / math.Sqrt(queries.variance))}, d))
	return nil
}

// embed sets z to the embeddings of some documents, less the origin.
func (f *fixedDocuments) embed(ctx context.Context, z *mat.Dense[float32], rows data.Rows, documents []int) error {
	err := f.model.embedInto(ctx, z, rows, documents)
	mat.AddToRows(z, -1, f.origin)
	return err
}

// rotation returns the map of the standardized queries that best fits the topics' first matches.
func (r *ranker) rotation(ctx context.Context, topics []topic) (*mat.Dense[float32], error) {
	var queries, documents []int
	for _, t := range slice.Pick(topics, sample(len(topics), startRows, r.options.Seed)) {
		queries, documents = append(queries, r.firstQuery+t.query), append(documents, t.judgements[0].Document)
	}
	d := len(r.x.mean)
	q, err := r.x.project(ctx, queries, mat.Identity[float32](d))
	if err != nil {
		return nil, err
	}
	matches, product := mat.New[float32](len(documents), d), mat.New[float32](d, d)
	if err := r.fixed.embed(ctx, matches, r.x.rows, documents); err != nil {
		return nil, err
	}
	mat.Mul(product, q.T(), matches)
	m, square := mat.New[float64](d, d), mat.New[float64](d, d)
	mat.Convert(m, product)
	mat.AddScaled(m, identityShare*math.Sqrt(mat.SumSquares(m)/float64(d)), mat.Identity[float64](d))
	mat.Gram(square, m)
	values, vectors, err := eig.Sym(square)
	if err != nil {
		return nil, err
	}
	mat.Mul(square, m, vectors)
	for k, value := range values {
		values[k] = math.Sqrt(r.fixed.variance / max(value, 1e-12*values[d-1], math.SmallestNonzeroFloat32))
	}
	for i := range d {
		asm.Mul(square.Row(i), square.Row(i), values)
	}
	mat.Mul(m, square, vectors.T())
	mat.Convert(product, m)
	return product, nil
}
