package dml

// This file blends the learned distance with the raw one.
//
// A learned metric discards whatever did not tell the training classes apart,
// and classes that it never saw may need just that. A blend keeps some of it:
//
//	distance² = (1 − β)·learned² + β·raw²
//
// with the raw distance scaled to have the learned one's mean square. That is
// still a Euclidean distance, between embeddings that hold both parts.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
)

// WithBlend returns a copy of m whose squared distance is a weighted mean of the raw features'
// and the learned one. The raw part has the weight share, from 0 to 1. If share is not 0, an
// embedding is the components followed by all the features, each part rescaled. It panics if
// share is out of range.
func (m *Model) WithBlend(share float64) *Model {
	if !(share >= 0 && share <= 1) {
		panic("dml: a blend must be between 0 and 1")
	}
	blended := *m
	blended.settings.Blend = share
	return &blended
}

// Width returns the length of an embedding: the number of components, plus that
// of the features if the model is blended. A blended model that searches text has one more.
func (m *Model) Width() int {
	features, components := m.Dims()
	switch {
	case m.settings.Blend == 0:
		return components
	case m.terms != nil:
		return components + features + 1
	}
	return components + features
}

// blend completes an embedding whose learned part is finished. It takes the row's features,
// which are dense if columns is nil.
func (m *Model) blend(z []float32, columns []int32, values []float32) {
	if m.settings.Blend == 0 {
		return
	}
	learned, raw := z[:len(m.bias)], z[len(m.bias):]
	if m.terms != nil {
		values = slices.Clone(values)
		raw[len(raw)-1] = m.terms.apply(columns, values)
	}
	if columns == nil {
		copy(raw, values)
	}
	for k, j := range columns {
		raw[j] = values[k]
	}
	m.weigh(learned, raw)
}

// weigh scales the two parts of an embedding to their shares of the distance.
func (m *Model) weigh(learned, raw []float32) {
	share := m.settings.Blend
	asm.Scale(float32(math.Sqrt(1-share)), learned)
	asm.Scale(float32(math.Sqrt(share)*m.rawScale), raw)
}

// SparseEmbeddings is [Model.Embeddings], except that a blended model gives
// sparse embeddings for sparse rows. The numbers, and so the distances, are the
// same, but a row takes memory only for its components and its nonzero features.
func (m *Model) SparseEmbeddings(rows data.Rows) (data.Rows, error) {
	dense, err := m.Embeddings(rows)
	if err != nil || m.settings.Blend == 0 {
		return dense, err
	}
	if sparse, err := isSparse(rows); err != nil || !sparse {
		return dense, err
	}
	e := sparseEmbeddings{dense, m, m.WithBlend(0), rows, rows}
	if m.terms != nil {
		e.exact = weightedRows{rows, m.terms}
	}
	return e, nil
}

// sparseEmbeddings are the rows that [Model.SparseEmbeddings] gives for a blended model.
type sparseEmbeddings struct {
	data.Rows        // the dense embeddings, which have the same shape
	model, unblended *Model
	features, exact  data.Rows // what the encoder reads, and the blend's other part
}

type blendScratch struct {
	learned, raw data.Batch[float32]
	columns      []int32
	values       []float32
}

func (e sparseEmbeddings) Read(b *data.Batch[float32], rows []int) error {
	s := parallel.Get[blendScratch]()
	defer parallel.Put(s)
	components := len(e.model.bias)
	b.IsSparse = true
	b.Sparse.Reset(e.model.Width())
	s.columns = s.columns[:0]
	for j := range components {
		s.columns = append(s.columns, int32(j))
	}
	const chunk = 1024 // rows, which bounds the scratch space
	for first := 0; first < len(rows); first += chunk {
		some := rows[first:min(first+chunk, len(rows))]
		s.learned.Dense.Resize(len(some), components)
		clear(s.learned.Dense.Data())
		if err := e.unblended.embedInto(context.Background(), &s.learned.Dense, e.features, some); err != nil {
			return err
		}
		if err := e.exact.Read(&s.raw, some); err != nil {
			return err
		}
		for i := range some {
			columns, values := s.raw.Sparse.Row(i)
			s.columns = s.columns[:components]
			for _, j := range columns {
				s.columns = append(s.columns, int32(components)+j)
			}
			s.values = append(append(s.values[:0], s.learned.Dense.Row(i)...), values...)
			e.model.weigh(s.values[:components], s.values[components:])
			b.Sparse.AppendRow(s.columns, s.values)
		}
	}
	return nil
}
