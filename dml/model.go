package dml

// This file defines Model, and computes embeddings with it.

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/parallel"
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
type Model struct {
	kind      string
	encoder   Encoder
	bias      []float32
	normalize bool
	pipeline  *feature.Pipeline
	rawScale  float64      // brings raw distances to the size of learned ones, for a blend
	terms     *termWeights // for a blend's features, in a model that searches text; or nil
	query     querySide

	labels []string
	means  *mat.Dense[float32] // a row for each label; nil if there are none
	voters prototypes          // the means, unless the fit was checked
	rule   votingRule
	check  *Check // or nil

	// What training left, for inspection.
	settings   Settings
	classes    map[string]int
	covariance *mat.Dense[float64]
	losses     []float64
}

// Dims returns the numbers of features and of learned outputs. There is an output
// for each component, unless the model's [Encoder] has another width.
func (m *Model) Dims() (features, outputs int) { return m.pipeline.Width(), len(m.bias) }

// Normalized reports whether embeddings have unit length.
func (m *Model) Normalized() bool { return m.normalize }

// Pipeline returns the pipeline from a table's columns to the model's features.
func (m *Model) Pipeline() *feature.Pipeline { return m.pipeline }

// Settings returns how the model was trained.
func (m *Model) Settings() Settings { return m.settings }

// ClassCounts returns the number of training rows that had each label.
func (m *Model) ClassCounts() map[string]int { return maps.Clone(m.classes) }

// Components returns a copy of the weights as the penalty saw them, with a column
// for each component. They are those for the standardized features, so that a
// feature's unit does not count. For an encoder, they are its [Encoder.Components].
func (m *Model) Components() *mat.Dense[float32] { return m.encoder.Components().Clone() }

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
func (m *Model) Covariance() *mat.Dense[float64] { return m.covariance.Clone() }

// Losses returns the learning curve: the mean training objective over each of up to 100 equal
// runs of steps.
func (m *Model) Losses() []float64 { return slices.Clone(m.losses) }

// Embed returns the embedding of one row of numbers.
func (m *Model) Embed(x []float32) ([]float32, error) {
	x, err := m.pipeline.Vector(x)
	if err != nil {
		return nil, err
	}
	return m.embedRow(nil, x)
}

// EmbedText returns the embedding of one text, in time proportional to its
// length. All texts without a known word have the same embedding.
func (m *Model) EmbedText(text string) ([]float32, error) {
	columns, values, err := m.pipeline.Text(text, nil)
	if err != nil {
		return nil, err
	}
	return m.embedRow(columns, values)
}

// A rowEncoder is an [Encoder] that can encode one row faster than a batch of one.
type rowEncoder interface {
	encodeRow(z []float32, columns []int32, values []float32)
}

// embedRow returns the embedding of one row of features, which is dense if columns is nil.
func (m *Model) embedRow(columns []int32, values []float32) ([]float32, error) {
	z := make([]float32, m.Width())
	err := m.encodeRow(z[:len(m.bias)], columns, values)
	m.blend(z, columns, values)
	return z, err
}

// encodeRow sets z to the learned part of that embedding.
func (m *Model) encodeRow(z []float32, columns []int32, values []float32) error {
	if encoder, ok := m.encoder.(rowEncoder); ok {
		encoder.encodeRow(z, columns, values)
	} else {
		m.encoder.Encode(mat.FromSlice(1, len(z), z), m.batchOf(columns, values))
	}
	return m.finish(z)
}

// batchOf returns one row of features, which is dense if columns is nil, as a batch.
func (m *Model) batchOf(columns []int32, values []float32) *data.Batch[float32] {
	if columns == nil {
		return &data.Batch[float32]{Dense: *mat.FromSlice(1, len(values), values)}
	}
	x := &data.Batch[float32]{IsSparse: true, Sparse: *mat.NewCSR[float32](m.pipeline.Width())}
	x.Sparse.AppendRow(columns, values)
	return x
}

// EmbedTable returns the embeddings of a table's rows.
func (m *Model) EmbedTable(ctx context.Context, t *data.Table) (*mat.Dense[float32], error) {
	rows, err := m.pipeline.Transform(t)
	if err != nil {
		return nil, err
	}
	return m.EmbedRows(ctx, rows)
}

// EmbedRows returns the embeddings of feature vectors, such as the model's
// pipeline gives.
func (m *Model) EmbedRows(ctx context.Context, rows data.Rows) (*mat.Dense[float32], error) {
	n, d := rows.Dims()
	if err := m.checkWidth(d); err != nil {
		return nil, err
	}
	z := mat.New[float32](n, m.Width())
	if err := m.embedInto(ctx, z, rows, slice.UpTo(n)); err != nil {
		return nil, err
	}
	return z, nil
}

// Embeddings returns the embeddings of more rows than memory holds. Unlike [Model.EmbedRows],
// it stores nothing: each row of the result is read and embedded when it is asked for.
func (m *Model) Embeddings(rows data.Rows) (data.Rows, error) {
	_, d := rows.Dims()
	if err := m.checkWidth(d); err != nil {
		return nil, err
	}
	return embeddings{m, rows}, nil
}

// embeddings are rows that are embedded as they are read.
type embeddings struct {
	model    *Model
	features data.Rows
}

func (e embeddings) Dims() (rows, cols int) {
	rows, _ = e.features.Dims()
	return rows, e.model.Width()
}

func (e embeddings) Read(b *data.Batch[float32], rows []int) error {
	b.IsSparse = false
	b.Dense.Resize(len(rows), e.model.Width())
	clear(b.Dense.Data())
	return e.model.embedInto(context.Background(), &b.Dense, e.features, rows)
}

type embedScratch struct{ data.Batch[float32] }

// embedInto sets z, which is zero, to the embeddings of the given rows.
func (m *Model) embedInto(ctx context.Context, z *mat.Dense[float32], features data.Rows, rows []int) error {
	b := parallel.Get[embedScratch]()
	defer parallel.Put(b)
	d, components := m.Dims()
	return inChunks(ctx, len(rows), false, d, func(first, end int) error {
		if err := features.Read(&b.Batch, rows[first:end]); err != nil {
			return err
		}
		m.encoder.Encode(z.Slice(first, end, 0, components), &b.Batch)
		for i := first; i < end; i++ {
			if err := m.finish(z.Row(i)); err != nil {
				return fmt.Errorf("row %d: %w", rows[i]+1, err)
			}
			if b.IsSparse {
				columns, values := b.Sparse.Row(i - first)
				m.blend(z.Row(i), columns, values)
			} else {
				m.blend(z.Row(i), nil, b.Dense.Row(i-first))
			}
		}
		return nil
	})
}

func (m *Model) checkWidth(d int) error {
	if features, _ := m.Dims(); d != features {
		return fmt.Errorf("%w: the rows have %d features, and the model has %d", data.ErrColumns, d, features)
	}
	return nil
}

// finish turns a code, at the start of z, into the learned part of an embedding.
func (m *Model) finish(z []float32) error {
	z = z[:len(m.bias)]
	asm.Axpy(1, m.bias, z)
	if !(asm.Dot(z, z) <= math.MaxFloat32/4) { // which leaves room for a squared distance
		return fault.Errorf(ErrNotFinite, "a feature is not finite, or far larger than any in training")
	}
	if m.normalize {
		asm.Normalize(z, z)
	}
	return nil
}
