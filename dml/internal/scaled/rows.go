// Package scaled reads feature vectors as training sees them: centred and scaled, and still sparse
// if they were.
package scaled

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// Rows reads rows as training sees them: feature j is (x[j] − Mean[j])·Scale[j].
type Rows struct {
	Raw         data.Rows
	Sparse      bool
	Mean, Scale []float32
	Variance    float64   // the sum of the raw features' variances
	variances   []float64 // each one's
	ones        []float32 // the factors of no dropout

	// These two make up the extra row of a sparse batch.
	columns []int32   // 0 to d-1
	Centre  []float32 // Mean·Scale
}

// New returns raw under the given mean and scale.
func New(raw data.Rows, sparse bool, mean, scale []float32) *Rows {
	s := &Rows{Raw: raw, Sparse: sparse, Mean: mean, Scale: scale, ones: slices.Repeat([]float32{1}, len(mean))}
	s.columns, s.Centre = make([]int32, len(mean)), make([]float32, len(mean))
	for j := range s.columns {
		s.columns[j] = int32(j)
	}
	asm.Mul(s.Centre, mean, scale)
	return s
}

// Rescaled returns the same rows, with another mean and scale.
func (s *Rows) Rescaled(mean, scale []float32) *Rows {
	other := New(s.Raw, s.Sparse, mean, scale)
	other.Variance, other.variances = s.Variance, s.variances
	return other
}

// Subset returns some of the rows, under the same mean and scale.
func (s *Rows) Subset(rows []int) *Rows {
	part := *s
	part.Raw = data.Subset(s.Raw, rows)
	return &part
}

// Plain returns the standardized rows as ordinary ones. If they are sparse, they are only scaled.
func (s *Rows) Plain() data.Rows { return plainRows{s} }

type plainRows struct{ *Rows }

func (s plainRows) Dims() (rows, cols int) { return s.Raw.Dims() }

func (s plainRows) Read(b *data.Batch[float32], rows []int) error { return s.prepare(b, rows, nil, 0) }

// Read fills b with the given rows, after dropout unless drop is nil.
func (s *Rows) Read(b *Batch[float32], rows []int, drop *nn.Mask[float32]) error {
	err := s.prepare(&b.Batch, rows, drop, rowPadding(len(s.Mean)))
	if err == nil && s.Sparse {
		b.Sparse.AppendRow(s.columns, s.Centre)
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

// ReadKept fills b with sparse rows that are scaled but not centred. It omits the values that
// dropout removes, so that later products skip them.
func (s *Rows) ReadKept(b *Batch[float32], rows []int, drop *nn.Mask[float32]) error {
	drop.Draw(len(rows))
	b.bands = slice.Resize(b.bands, (len(rows)+keptRows-1)/keptRows)
	parallel.For(len(b.bands), parallel.Func(func(k int) {
		from, to := k*len(rows)/len(b.bands), (k+1)*len(rows)/len(b.bands)
		b.bands[k].read(s, rows[from:to], drop, from)
	}))
	b.IsSparse = true
	b.Sparse.Reset(len(s.Mean))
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

// keptRows is the most rows in a keptBand.
const keptRows = 16

// A keptBand is one task's share of a batch of sparse rows, after dropout.
type keptBand struct {
	raw     data.Batch[float32]
	columns []int32
	values  []float32
	ends    []int // where each row ends in columns and values
	err     error
}

// read fills the band with the given rows, which begin at row first of the batch.
func (b *keptBand) read(s *Rows, rows []int, drop *nn.Mask[float32], first int) {
	b.ends, b.err = b.ends[:0], nil
	kept := 0
	for i := range rows { // one at a time, so that each is still in the cache
		b.err = s.Raw.Read(&b.raw, rows[i:i+1])
		if b.err != nil {
			return
		}
		columns, values := b.raw.Sparse.Row(0)
		drop.Apply(first+i, values)
		keptColumns := slices.Grow(b.columns[:kept], len(columns))[:kept+len(columns)]
		keptValues := slices.Grow(b.values[:kept], len(columns))[:kept+len(columns)]
		for k, j := range columns {
			v := values[k] * s.Scale[j]
			keptColumns[kept], keptValues[kept] = j, v
			// This adds 1 unless v is 0, and avoids a branch that could not be predicted.
			kept += int(min(math.Float32bits(v)<<1, 1))
		}
		b.columns, b.values, b.ends = keptColumns, keptValues, append(b.ends, kept)
	}
}

// prepare fills b with standardized rows. Sparse rows are only scaled, and get no extra row.
// Dense rows have padding unused values between them.
func (s *Rows) prepare(b *data.Batch[float32], rows []int, drop *nn.Mask[float32], padding int) error {
	drop.Draw(len(rows))
	if !s.Sparse {
		return s.prepareDense(b, rows, drop, padding)
	}
	if err := s.Raw.Read(b, rows); err != nil {
		return err
	}
	for i := range rows {
		columns, values := b.Sparse.Row(i)
		for k, j := range columns {
			values[k] *= s.Scale[j]
		}
		drop.Apply(i, values)
	}
	return nil
}

// bandValues is the size of the bands in which dense rows are read.
const bandValues = 1 << 15

// storedRows can show a row without copying it, unless StoredRow returns nil.
type storedRows interface{ StoredRow(i int) []float32 }

// A denseBand is scratch space for raw rows.
type denseBand struct{ data.Batch[float32] }

// prepareDense gathers, standardizes and drops in one pass. Rows that are not in memory are first read a band at a
// time, which stays in the cache.
func (s *Rows) prepareDense(b *data.Batch[float32], rows []int, drop *nn.Mask[float32], padding int) error {
	b.IsSparse = false
	b.Dense.Resize(len(rows), len(s.Mean)+padding)
	b.Dense = *b.Dense.Slice(0, len(rows), 0, len(s.Mean))
	size := max(1, bandValues/len(s.Mean))
	stored, isStored := s.Raw.(storedRows)
	return parallel.Try((len(rows)+size-1)/size, func(task int) error {
		first := task * size
		wanted := rows[first:min(first+size, len(rows))]
		if isStored && stored.StoredRow(wanted[0]) != nil {
			for i, row := range wanted {
				s.standardize(b.Dense.Row(first+i), stored.StoredRow(row), drop, first+i)
			}
			return nil
		}
		band := parallel.Get[denseBand]()
		defer parallel.Put(band)
		if err := s.Raw.Read(&band.Batch, wanted); err != nil {
			return err
		}
		for i := range wanted {
			s.standardize(b.Dense.Row(first+i), band.Dense.Row(i), drop, first+i)
		}
		return nil
	})
}

// standardize sets dst, which is row i of a batch.
func (s *Rows) standardize(dst, raw []float32, drop *nn.Mask[float32], i int) {
	keep := s.ones
	if drop != nil {
		keep = drop.Factors(i, len(dst))
	}
	asm.Standardize(dst, raw, s.Mean, s.Scale, keep)
}

// Each reads the given rows into b a chunk at a time, and calls f with the
// position among them at which the chunk starts.
func (s *Rows) Each(ctx context.Context, b *Batch[float32], rows []int, f func(first int)) error {
	return rowview.InChunks(ctx, len(rows), s.Sparse, len(s.Mean), func(first, end int) error {
		err := s.Read(b, rows[first:end], nil)
		if err == nil {
			f(first)
		}
		return err
	})
}
