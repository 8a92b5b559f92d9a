package embedding

// This file blends the learned distance with the raw one.
//
// A learned metric discards whatever did not tell the training classes apart,
// and classes that it never saw may need just that. A blend keeps some of it:
//
//	distance² = (1 − β)·learned² + β·raw²
//
// with the raw distance scaled to have the learned one's mean square. That is
// still a Euclidean distance, between embeddings that hold both parts. To keep those short and
// dense, the raw part may be a sketch of the features.
//
// What was learned is worth most near the classes that it was learned from. So β may vary from row to row:
// with c the cosine between a row's learned part and the nearest class's mean, 1 − β is multiplied by c.
// A row that is like no class then goes more by its raw features, at no cost to those that are.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/parallel"
)

// WithBlend returns a copy of m in which the raw features have the given share.
func (m *Map) WithBlend(share float64) *Map {
	blended := *m
	blended.Blend = share
	return &blended
}

// Width returns the length of an embedding: the number of components, plus that
// of the raw part if m is blended. With Terms, a blend has one more.
func (m *Map) Width() int {
	switch {
	case m.Blend == 0:
		return len(m.Bias)
	case m.Sketch != nil:
		return len(m.Bias) + m.Sketch.Components()
	case m.Terms != nil:
		return len(m.Bias) + m.Features + 1
	}
	return len(m.Bias) + m.Features
}

// blend completes an embedding whose learned part is finished. It takes the row's features,
// which are dense if columns is nil.
func (m *Map) blend(z []float32, columns []int32, values []float32) {
	if m.Blend == 0 {
		return
	}
	learned, raw := z[:len(m.Bias)], z[len(m.Bias):]
	if m.Sketch != nil { // They are already there.
		m.weigh(learned, raw)
		return
	}
	if m.Terms != nil {
		columns, values = m.Terms.counted(columns, slices.Clone(values))
		raw[len(raw)-1] = m.Terms.apply(columns, values)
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
func (m *Map) weigh(learned, raw []float32) {
	share := m.Blend
	if m.Centres != nil {
		classes, _ := m.Centres.Dims()
		nearest := float32(0)
		for class := range classes {
			nearest = max(nearest, asm.Dot(learned, m.Centres.Row(class)))
		}
		share = 1 - (1-share)*float64(min(nearest, 1))
	}
	asm.Scale(float32(math.Sqrt(1-share)), learned)
	asm.Scale(float32(math.Sqrt(share)*m.RawScale), raw)
}

// LazySparse is [Map.Lazy], except that a blended map gives sparse embeddings for sparse rows.
func (m *Map) LazySparse(rows data.Rows) (data.Rows, error) {
	dense := m.Lazy(rows)
	if m.Blend == 0 || m.Sketch != nil {
		return dense, nil
	}
	if sparse, err := rowview.IsSparse(rows); err != nil || !sparse {
		return dense, err
	}
	e := sparseEmbeddings{dense, m, m.WithBlend(0), rows, rows}
	if m.Terms != nil {
		e.exact = m.Terms.Weigh(rows)
	}
	return e, nil
}

// sparseEmbeddings are the rows that [Map.LazySparse] gives for a blended map.
type sparseEmbeddings struct {
	data.Rows          // the dense embeddings, which have the same shape
	blended, unblended *Map
	features, exact    data.Rows // what the encoder reads, and the blend's other part
}

type blendScratch struct {
	learned, raw data.Batch[float32]
	columns      []int32
	values       []float32
}

func (e sparseEmbeddings) Read(b *data.Batch[float32], rows []int) error {
	s := parallel.Get[blendScratch]()
	defer parallel.Put(s)
	components := len(e.blended.Bias)
	b.IsSparse = true
	b.Sparse.Reset(e.blended.Width())
	s.columns = s.columns[:0]
	for j := range components {
		s.columns = append(s.columns, int32(j))
	}
	const chunk = 1024 // rows, which bounds the scratch space
	for first := 0; first < len(rows); first += chunk {
		some := rows[first:min(first+chunk, len(rows))]
		s.learned.Dense.Resize(len(some), components)
		clear(s.learned.Dense.Data())
		if err := e.unblended.EmbedInto(context.Background(), &s.learned.Dense, e.features, some); err != nil {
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
			e.blended.weigh(s.values[:components], s.values[components:])
			b.Sparse.AppendRow(s.columns, s.values)
		}
	}
	return nil
}
