package dml

// This file reads batches of standardized rows, dense or sparse, and multiplies by them.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// A batch is a matrix X of centred rows.
//
// Subtracting the mean would fill a sparse matrix in. So a sparse batch stays
// uncentred, with the mean as one extra row at the end, and the products
// subtract that row's result from the others'.
type batch[T mat.Float] struct {
	data.Batch[T]
	extended mat.Dense[T] // a sparse product, with an extra row for the mean
	bands    [4]keptBand  // scratch space for readKept
}

// mul sets z = X·a, and resizes it to fit.
func (b *batch[T]) mul(z, a *mat.Dense[T]) {
	n, _ := b.Dims()
	_, m := a.Dims()
	if !b.IsSparse {
		z.Resize(n, m)
		mat.Mul(z, &b.Dense, a)
		return
	}
	b.extended.Resize(n, m)
	mat.MulSparse(&b.extended, &b.Sparse, a)
	z.Resize(n-1, m)
	mat.Copy(z, b.extended.Slice(0, n-1, 0, m))
	mat.AddToRows(z, -1, b.extended.Row(n-1))
}

// mulT sets c = Xᵀ·z.
func (b *batch[T]) mulT(c, z *mat.Dense[T]) {
	if !b.IsSparse {
		mat.Mul(c, b.Dense.T(), z)
		return
	}
	n, m := z.Dims()
	b.extended.Resize(n+1, m)
	mat.Copy(b.extended.Slice(0, n, 0, m), z)
	mat.ColumnSums(b.extended.Row(n), z)
	asm.Scale(-1, b.extended.Row(n))
	mat.MulSparseT(c, &b.Sparse, &b.extended)
}

// A source reads rows as training sees them: feature j is (x[j] − mean[j])·scale[j].
type source struct {
	rows        data.Rows
	sparse      bool
	mean, scale []float32
	variance    float64 // the sum of the raw features' variances

	// These two make up the extra row of a sparse batch.
	columns []int32   // 0 to d-1
	centre  []float32 // mean·scale
}

func newSource(rows data.Rows, sparse bool, mean, scale []float32) *source {
	s := &source{rows: rows, sparse: sparse, mean: mean, scale: scale}
	s.columns, s.centre = make([]int32, len(mean)), make([]float32, len(mean))
	for j := range s.columns {
		s.columns[j] = int32(j)
	}
	asm.Mul(s.centre, mean, scale)
	return s
}

// rescaled returns a source of the same rows, with another mean and scale.
func (s *source) rescaled(mean, scale []float32) *source {
	other := newSource(s.rows, s.sparse, mean, scale)
	other.variance = s.variance
	return other
}

// read fills b with the given rows, after dropout unless drop is nil.
func (s *source) read(b *batch[float32], rows []int, drop *nn.Mask[float32]) error {
	err := s.prepare(&b.Batch, rows, drop, rowPadding(len(s.mean)))
	if err == nil && s.sparse {
		b.Sparse.AppendRow(s.columns, s.centre)
	}
	return err
}

// rowPadding returns how many unused values to leave after each dense row of d features. Rows that
// lie a multiple of 1 KiB apart fall into the same few sets of the cache, and evict one another as
// a product reads down a column. One cache line between the rows spreads them out.
func rowPadding(d int) int {
	if d%256 == 0 {
		return 16
	}
	return 0
}

// readKept fills b with sparse rows that are scaled but not centred. It omits the values that
// dropout removes, so that later products skip them.
func (s *source) readKept(b *batch[float32], rows []int, drop *nn.Mask[float32]) error {
	drop.Draw(len(rows))
	parallel.For(len(b.bands), parallel.Func(func(k int) {
		from, to := k*len(rows)/len(b.bands), (k+1)*len(rows)/len(b.bands)
		b.bands[k].read(s, rows[from:to], drop, from)
	}))
	b.IsSparse = true
	b.Sparse.Reset(len(s.mean))
	for k := range b.bands {
		band, start := &b.bands[k], 0
		if band.err != nil {
			return band.err
		}
		for _, end := range band.ends {
			b.Sparse.AppendRow(band.columns[start:end], band.values[start:end])
			start = end
		}
	}
	return nil
}

// A keptBand is one task's share of a batch of sparse rows, after dropout.
type keptBand struct {
	raw     data.Batch[float32]
	columns []int32
	values  []float32
	ends    []int // where each row ends in columns and values
	err     error
}

// read fills the band with the given rows, which begin at row first of the batch.
func (b *keptBand) read(s *source, rows []int, drop *nn.Mask[float32], first int) {
	b.ends, b.err = b.ends[:0], nil
	kept := 0
	for i := range rows { // one at a time, so that each is still in the cache
		b.err = s.rows.Read(&b.raw, rows[i:i+1])
		if b.err != nil {
			return
		}
		columns, values := b.raw.Sparse.Row(0)
		drop.Apply(first+i, values)
		keptColumns := slices.Grow(b.columns[:kept], len(columns))[:kept+len(columns)]
		keptValues := slices.Grow(b.values[:kept], len(columns))[:kept+len(columns)]
		for k, j := range columns {
			v := values[k] * s.scale[j]
			keptColumns[kept], keptValues[kept] = j, v
			// This adds 1 unless v is 0, and avoids a branch that could not be predicted.
			kept += int(min(math.Float32bits(v)<<1, 1))
		}
		b.columns, b.values, b.ends = keptColumns, keptValues, append(b.ends, kept)
	}
}

// prepare fills b with standardized rows. Sparse rows are only scaled, and get no extra row.
// Dense rows have padding unused values between them.
func (s *source) prepare(b *data.Batch[float32], rows []int, drop *nn.Mask[float32], padding int) error {
	drop.Draw(len(rows))
	if !s.sparse {
		return s.prepareDense(b, rows, drop, padding)
	}
	if err := s.rows.Read(b, rows); err != nil {
		return err
	}
	for i := range rows {
		columns, values := b.Sparse.Row(i)
		for k, j := range columns {
			values[k] *= s.scale[j]
		}
		drop.Apply(i, values)
	}
	return nil
}

// bandValues is the size of the bands in which dense rows are read. A band is standardized
// while it is still in the cache, so the batch itself is written only once.
const bandValues = 1 << 15

// A denseBand is scratch space for raw rows.
type denseBand struct{ data.Batch[float32] }

func (s *source) prepareDense(b *data.Batch[float32], rows []int, drop *nn.Mask[float32], padding int) error {
	b.IsSparse = false
	b.Dense.Resize(len(rows), len(s.mean)+padding)
	b.Dense = *b.Dense.Slice(0, len(rows), 0, len(s.mean))
	size := max(1, bandValues/len(s.mean))
	return parallel.Try((len(rows)+size-1)/size, func(task int) error {
		band, first := parallel.Get[denseBand](), task*size
		defer parallel.Put(band)
		wanted := rows[first:min(first+size, len(rows))]
		if err := s.rows.Read(&band.Batch, wanted); err != nil {
			return err
		}
		for i := range wanted {
			raw, row := band.Dense.Row(i), b.Dense.Row(first+i)
			asm.Axpy(-1, s.mean, raw)
			asm.Mul(row, raw, s.scale)
			drop.Apply(first+i, row)
		}
		return nil
	})
}

// each reads the given rows into b a chunk at a time, and calls f with the
// position among them at which the chunk starts.
func (s *source) each(ctx context.Context, b *batch[float32], rows []int, f func(first int)) error {
	return inChunks(ctx, len(rows), s.sparse, len(s.mean), func(first, end int) error {
		err := s.read(b, rows[first:end], nil)
		if err == nil {
			f(first)
		}
		return err
	})
}

// inChunks calls f on ranges that cover n rows of d features, each a few megabytes.
func inChunks(ctx context.Context, n int, sparse bool, d int, f func(first, end int) error) error {
	size := 8192
	if !sparse {
		size = min(size, max(48, 1<<21/d))
	} else if d > wideFeatures { // a long text has thousands of nonzeros
		size = 512
	}
	for first := 0; first < n; first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := f(first, min(first+size, n)); err != nil {
			return err
		}
	}
	return nil
}
