package scaled

// This file standardizes the features, from statistics that it gathers in one pass.

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// ErrConstant says that no feature varies.
var ErrConstant = fmt.Errorf("%w: all the rows have the same features, so nothing tells the classes apart",
	fault.ErrData)

// maxRangeRatio is how many times wider or narrower than the median a column's
// range may be before it is taken to be in other units.
const maxRangeRatio = 8

// Standardize returns rows centred and scaled to unit total variance.
//
// Most columns share one factor, since their relative spread is information: a
// corner pixel that barely varies should count for little. Only a column whose
// range is far from the others' is first brought to the median range. Ranges tell
// units apart better than variances, which are also small for a rare word.
func Standardize(ctx context.Context, rows data.Rows) (*Rows, error) {
	columns, sparse, err := measure(ctx, rows)
	if err != nil {
		return nil, err
	}
	var ranges []float64
	for j, c := range columns {
		if math.IsNaN(c.squares) || math.IsInf(c.squares, 0) {
			return nil, fmt.Errorf("%w in feature %d", fault.ErrNotFiniteData, j+1)
		}
		if c.high > c.low {
			ranges = append(ranges, c.high-c.low)
		}
	}
	if len(ranges) == 0 {
		return nil, ErrConstant
	}
	slices.Sort(ranges)
	median := ranges[len(ranges)/2]

	n, _ := rows.Dims()
	factors, raw, total := make([]float64, len(columns)), 0.0, 0.0
	mean, scale := make([]float32, len(columns)), make([]float32, len(columns))
	variances := make([]float64, len(columns))
	for j, c := range columns {
		// A constant column keeps the factor 0, so that no later value in it matters.
		if width := c.high - c.low; width > maxRangeRatio*median || width > 0 && width < median/maxRangeRatio {
			factors[j] = median / width
		} else if width > 0 {
			factors[j] = 1
		}
		offset := c.sum / float64(n)
		mean[j] = float32(c.origin + offset)
		variance := c.squares/float64(n) - offset*offset
		variances[j] = variance
		raw, total = raw+variance, total+factors[j]*factors[j]*variance
	}
	for j, factor := range factors {
		scale[j] = float32(min(factor/math.Sqrt(total), 1e30))
	}
	x := New(rows, sparse, mean, scale)
	x.Variance, x.variances = raw, variances
	return x, nil
}

// WithShare returns standardized rows whose last n features have the given share of the variance. Those
// all have one scale. If they do not vary, or no others do, it returns s.
func (s *Rows) WithShare(n int, share float64) *Rows {
	first, others, last := len(s.Mean)-n, 0.0, 0.0
	for j, variance := range s.variances {
		if j < first {
			others += variance * float64(s.Scale[j]) * float64(s.Scale[j])
		} else {
			last += variance
		}
	}
	if !(others > 0 && last > 0) {
		return s
	}
	scale := slices.Clone(s.Scale)
	asm.Scale(float32(math.Sqrt((1-share)/others)), scale[:first])
	asm.Affine(scale[first:], 0, scale[first:], float32(math.Sqrt(share/last)))
	return s.Rescaled(s.Mean, scale)
}

// A column holds the statistics of one feature. They are taken relative to an origin, which is
// one of its values, so that the variance does not suffer cancellation when the mean is large.
type column struct {
	origin, sum, squares, low, high float64
	count                           int
}

// add takes several values at once, so that the sums can stay in registers.
func (c *column) add(values ...float32) {
	sum, squares := c.sum, c.squares
	for _, value := range values {
		v := float64(value) - c.origin
		sum, squares = sum+v, squares+v*v
		if v < c.low {
			c.low = v
		}
		if v > c.high {
			c.high = v
		}
	}
	c.sum, c.squares, c.count = sum, squares, c.count+len(values)
}

// measure summarizes each column of rows in one pass.
func measure(ctx context.Context, rows data.Rows) (columns []column, sparse bool, err error) {
	n, d := rows.Dims()
	var b data.Batch[float32]
	if err := rows.Read(&b, []int{0}); err != nil {
		return nil, false, err
	}
	columns = make([]column, d)
	indices, values := []int32(nil), []float32(nil)
	if b.IsSparse {
		indices, values = b.Sparse.Row(0)
	} else {
		values = b.Dense.Row(0)
	}
	for j, v := range values {
		if b.IsSparse {
			j = int(indices[j])
		}
		columns[j].origin = float64(v)
	}

	all := slice.UpTo(n)
	stored, isStored := rows.(storedRows)
	err = rowview.InChunks(ctx, n, b.IsSparse, d, func(first, end int) error {
		rowAt := func(i int) []float32 { return stored.StoredRow(first + i) }
		if !isStored || stored.StoredRow(first) == nil {
			if err := rows.Read(&b, all[first:end]); err != nil {
				return err
			}
			rowAt = b.Dense.Row
		}
		if b.IsSparse {
			for i := range end - first {
				indices, values := b.Sparse.Row(i)
				for k, j := range indices {
					columns[j].add(values[k])
				}
			}
			return nil
		}
		const band = 256
		parallel.For((d+band-1)/band, parallel.Func(func(task int) {
			part := columns[task*band : min((task+1)*band, d)]
			row := func(i int) []float32 { return rowAt(i)[task*band:][:len(part)] }
			i := 0
			for ; i+4 <= end-first; i += 4 {
				r0, r1, r2, r3 := row(i), row(i+1), row(i+2), row(i+3)
				for j := range part {
					part[j].add(r0[j], r1[j], r2[j], r3[j])
				}
			}
			for ; i < end-first; i++ {
				for j, v := range row(i) {
					part[j].add(v)
				}
			}
		}))
		return nil
	})

	for j := range columns {
		if c := &columns[j]; c.count < n { // the zeros that sparse rows leave out
			zeros := float64(n - c.count)
			c.sum, c.squares = c.sum-zeros*c.origin, c.squares+zeros*c.origin*c.origin
			c.low, c.high = min(c.low, -c.origin), max(c.high, -c.origin)
		}
	}
	return columns, b.IsSparse, err
}
