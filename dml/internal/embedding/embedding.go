// Package embedding turns feature vectors into embeddings, with a trained encoder: it adds the bias,
// scales to unit length, and blends the raw features in (blend.go, terms.go).
package embedding

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

// A Map is a learned metric on feature vectors. The metric is the Euclidean distance between the
// embeddings. A Map that is in use must not be changed, so its methods return changed copies.
type Map struct {
	Side
	Features  int
	Normalize bool

	// Queries, if not nil, embeds queries in place of Side.
	Queries *Side

	Blend    float64             // the raw features' share of the squared distance
	RawScale float64             // brings raw distances to the size of learned ones
	Sketch   *Map                // If not nil, the blend holds this short form of the raw features in place of them.
	Centres  *mat.Dense[float32] // If not nil, the classes' mean directions, by which a blend varies.
	Terms    *Terms              // for the raw features, in a model that searches text; or nil

	// Covariance is that of the learned part of the training rows' embeddings. See [Map.Measure].
	Covariance *mat.Dense[float64]
}

// A Side is an encoder with the bias that is added to its codes.
type Side struct {
	Encoder network.Encoder
	Bias    []float32
}

// Components returns the length of the learned part of an embedding.
func (m *Map) Components() int { return len(m.Bias) }

// Symmetric reports whether m embeds a query as it does a document.
func (m *Map) Symmetric() bool {
	return m.Queries == nil && (m.Terms == nil || m.Terms.Power == 0 || m.Blend == 0)
}

// ForQueries returns the map with which to embed queries, while m itself embeds documents.
func (m *Map) ForQueries() *Map {
	side := *m
	if m.Queries != nil {
		side.Side, side.Queries = *m.Queries, nil
	}
	if m.Terms != nil {
		side.Terms = m.Terms.Symmetric()
	}
	return &side
}

// Codes returns the map to the learned part of m's embeddings, before any scaling to unit length.
func (m *Map) Codes() *Map {
	codes := m.WithBlend(0)
	codes.Normalize = false
	return codes
}

// A rowEncoder is an encoder that can encode one row faster than a batch of one.
type rowEncoder interface {
	EncodeRow(z []float32, columns []int32, values []float32)
}

// EmbedRow returns the embedding of one row of features, which is dense if columns is nil.
func (m *Map) EmbedRow(columns []int32, values []float32) ([]float32, error) {
	z := make([]float32, m.Width())
	learned := z[:len(m.Bias)]
	if encoder, ok := m.Encoder.(rowEncoder); ok {
		encoder.EncodeRow(learned, columns, values)
	} else {
		m.Encoder.Encode(mat.FromSlice(1, len(learned), learned), m.BatchOf(columns, values))
	}
	if err := m.finish(learned); err != nil {
		return nil, err
	}
	if m.Blend > 0 && m.Sketch != nil {
		raw, err := m.Sketch.EmbedRow(columns, values)
		if err != nil {
			return nil, err
		}
		copy(z[len(learned):], raw)
	}
	m.blend(z, columns, values)
	return z, nil
}

// BatchOf returns one row of features, which is dense if columns is nil, as a batch.
func (m *Map) BatchOf(columns []int32, values []float32) *data.Batch[float32] {
	if columns == nil {
		return &data.Batch[float32]{Dense: *mat.FromSlice(1, len(values), values)}
	}
	x := &data.Batch[float32]{IsSparse: true, Sparse: *mat.NewCSR[float32](m.Features)}
	x.Sparse.AppendRow(columns, values)
	return x
}

// Embed returns the embeddings of the given rows.
func (m *Map) Embed(ctx context.Context, features data.Rows, rows []int) (*mat.Dense[float32], error) {
	z := mat.New[float32](len(rows), m.Width())
	if err := m.EmbedInto(ctx, z, features, rows); err != nil {
		return nil, err
	}
	return z, nil
}

type embedScratch struct{ data.Batch[float32] }

// EmbedInto sets z to the embeddings of the given rows. If m is blended, z must be zero.
func (m *Map) EmbedInto(ctx context.Context, z *mat.Dense[float32], features data.Rows, rows []int) error {
	b := parallel.Get[embedScratch]()
	defer parallel.Put(b)
	return rowview.InChunks(ctx, len(rows), false, m.Features, func(first, end int) error {
		if err := features.Read(&b.Batch, rows[first:end]); err != nil {
			return err
		}
		return m.EmbedBatch(z.Slice(first, end, 0, m.Width()), &b.Batch, rows[first:end])
	})
}

// EmbedBatch is [Map.EmbedInto] for a batch that is already read. Errors name its rows by the given numbers.
func (m *Map) EmbedBatch(z *mat.Dense[float32], x *data.Batch[float32], rows []int) error {
	m.Encoder.Encode(z.Slice(0, len(rows), 0, len(m.Bias)), x)
	if m.Blend > 0 && m.Sketch != nil {
		if err := m.Sketch.EmbedBatch(z.Slice(0, len(rows), len(m.Bias), m.Width()), x, rows); err != nil {
			return err
		}
	}
	for i, row := range rows {
		if err := m.finish(z.Row(i)[:len(m.Bias)]); err != nil {
			return fmt.Errorf("row %d: %w", row+1, err)
		}
		if x.IsSparse {
			columns, values := x.Sparse.Row(i)
			m.blend(z.Row(i), columns, values)
		} else {
			m.blend(z.Row(i), nil, x.Dense.Row(i))
		}
	}
	return nil
}

// finish turns a code into the learned part of an embedding.
func (m *Map) finish(z []float32) error {
	asm.Axpy(1, m.Bias, z)
	if !(asm.Dot(z, z) <= math.MaxFloat32/4) { // which leaves room for a squared distance
		return fault.Errorf(mat.ErrNotFinite, "a feature is not finite, or far larger than any in training")
	}
	if m.Normalize {
		asm.Normalize(z, z)
	}
	return nil
}

// Lazy returns rows that are embedded as they are read.
func (m *Map) Lazy(features data.Rows) data.Rows { return lazyRows{m, features} }

type lazyRows struct {
	m        *Map
	features data.Rows
}

func (e lazyRows) Dims() (rows, cols int) {
	rows, _ = e.features.Dims()
	return rows, e.m.Width()
}

func (e lazyRows) Read(b *data.Batch[float32], rows []int) error {
	b.IsSparse = false
	b.Dense.Resize(len(rows), e.m.Width())
	clear(b.Dense.Data())
	return e.m.EmbedInto(context.Background(), &b.Dense, e.features, rows)
}

// Searchable returns the embeddings of all the rows, in the form that is quickest to search.
func (m *Map) Searchable(ctx context.Context, features data.Rows) (data.Rows, error) {
	if m.Blend > 0 && m.Sketch == nil {
		return m.LazySparse(features)
	}
	n, _ := features.Dims()
	z, err := m.Embed(ctx, features, slice.UpTo(n))
	return data.Dense(z), err
}

// sampleRows is how many rows a map's embeddings are measured on.
const sampleRows = 2048

// EmbedSample returns the learned part of the embeddings of some of the rows.
func (m *Map) EmbedSample(ctx context.Context, features data.Rows, seed uint64) (*mat.Dense[float32], error) {
	n, _ := features.Dims()
	return m.WithBlend(0).Embed(ctx, features, slice.Sample(n, sampleRows, seed))
}

// Measure sets m's Covariance and RawScale, given the training rows and the sum of their features' variances.
func (m *Map) Measure(ctx context.Context, features data.Rows, variance float64, seed uint64) error {
	z, err := m.EmbedSample(ctx, features, seed)
	if err != nil {
		return err
	}
	rows, _ := z.Dims()
	m.Covariance = scaled.Scatter(z, slices.Repeat([]float32{1 / float32(rows)}, rows))
	m.RawScale = math.Sqrt(m.Variance() / variance)
	return nil
}

// WithSketch returns a copy of a measured map, whose blend holds a measured sketch. If m gives unit length,
// the blend varies by the nearness to the classes' means, which it takes over.
func (m *Map) WithSketch(sketch *Map, means *mat.Dense[float32]) *Map {
	blended := *m
	if m.Normalize {
		classes, _ := means.Dims()
		for class := range classes {
			asm.Normalize(means.Row(class), means.Row(class))
		}
		blended.Centres = means
	}
	blended.Sketch, blended.RawScale = sketch, math.Sqrt(m.Variance()/cmp.Or(sketch.Variance(), 1))
	return &blended
}

// Variance returns the total variance of the learned part of a measured map's embeddings.
func (m *Map) Variance() float64 { return mat.Trace(m.Covariance) }
