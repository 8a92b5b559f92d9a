// Package rowview holds adapters that join, centre or rewrite rows as they are read.
package rowview

import (
	"context"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Joined are the rows of one collection followed by those of another. Both are dense, or both sparse.
type Joined struct{ First, Second data.Rows }

func (j Joined) Dims() (rows, cols int) {
	rows, cols = j.First.Dims()
	more, _ := j.Second.Dims()
	return rows + more, cols
}

type joinScratch struct {
	parts [2]data.Batch[float32]
	rows  [2][]int
}

func (j Joined) Read(b *data.Batch[float32], rows []int) error {
	s := parallel.Get[joinScratch]()
	defer parallel.Put(s)
	n, d := j.First.Dims()
	side := func(row int) int { return min(row/n, 1) }
	s.rows[0], s.rows[1] = s.rows[0][:0], s.rows[1][:0]
	for _, row := range rows {
		s.rows[side(row)] = append(s.rows[side(row)], row-side(row)*n)
	}
	for k, part := range []data.Rows{j.First, j.Second} {
		if err := part.Read(&s.parts[k], s.rows[k]); err != nil {
			return err
		}
	}
	b.IsSparse = s.parts[0].IsSparse || s.parts[1].IsSparse
	if b.IsSparse {
		b.Sparse.Reset(d)
		s.parts[0].Nonzeros()
		s.parts[1].Nonzeros()
	} else {
		b.Dense.Resize(len(rows), d)
	}
	var next [2]int
	for i, row := range rows {
		k := side(row)
		if b.IsSparse {
			b.Sparse.AppendRow(s.parts[k].Sparse.Row(next[k]))
		} else {
			copy(b.Dense.Row(i), s.parts[k].Dense.Row(next[k]))
		}
		next[k]++
	}
	return nil
}

type rewriteScratch struct {
	data.Batch[float32]
	columns []int32
	values  []float32
}

// Rewrite fills b with sparse rows of the given width. Each is what change makes
// of a copy of one of the given rows.
func Rewrite(b *data.Batch[float32], from data.Rows, rows []int, width int,
	change func(columns []int32, values []float32) ([]int32, []float32)) error {
	s := parallel.Get[rewriteScratch]()
	defer parallel.Put(s)
	b.IsSparse = true
	b.Sparse.Reset(width)
	const chunk = 1024 // rows, which bounds the scratch space
	for first := 0; first < len(rows); first += chunk {
		some := rows[first:min(first+chunk, len(rows))]
		if err := from.Read(&s.Batch, some); err != nil {
			return err
		}
		sparse := s.Nonzeros()
		for i := range some {
			columns, values := sparse.Row(i)
			s.columns, s.values = change(append(s.columns[:0], columns...), append(s.values[:0], values...))
			b.Sparse.AppendRow(s.columns, s.values)
		}
	}
	return nil
}

// ReadAll returns a copy of all the rows.
func ReadAll(rows data.Rows) (*data.Batch[float32], error) {
	n, _ := rows.Dims()
	b := new(data.Batch[float32])
	return b, rows.Read(b, slice.UpTo(n))
}

// IsSparse reports whether rows are read as sparse ones.
func IsSparse(rows data.Rows) (bool, error) {
	var probe data.Batch[float32]
	err := rows.Read(&probe, nil)
	return probe.IsSparse, err
}

// SelectColumns returns a sparse copy of the given columns, which must ascend.
func SelectColumns(rows data.Rows, kept []int) (data.Rows, error) {
	n, d := rows.Dims()
	place := make([]int32, d) // from 1
	for k, j := range kept {
		place[j] = int32(k) + 1
	}
	keep := func(columns []int32, values []float32) ([]int32, []float32) {
		count := 0
		for k, j := range columns {
			if place[j] > 0 {
				columns[count], values[count] = place[j]-1, values[k]
				count++
			}
		}
		return columns[:count], values[:count]
	}
	var b data.Batch[float32]
	err := Rewrite(&b, rows, slice.UpTo(n), len(kept), keep)
	return data.Sparse(&b.Sparse), err
}

// Centred are dense rows less an origin.
type Centred struct {
	data.Rows
	Origin []float32
}

func (c Centred) Read(b *data.Batch[float32], rows []int) error {
	err := c.Rows.Read(b, rows)
	if err == nil {
		mat.AddToRows(&b.Dense, -1, c.Origin)
	}
	return err
}

// AsSparse are any rows, read as sparse ones.
type AsSparse struct{ data.Rows }

func (s AsSparse) Read(b *data.Batch[float32], rows []int) error {
	err := s.Rows.Read(b, rows)
	if err == nil {
		b.Nonzeros()
		b.IsSparse = true
	}
	return err
}

// WideFeatures is the number of features above which rows are wide, as those of rich text are.
const WideFeatures = 6000

// InChunks calls f on ranges that cover n rows of d features, each a few megabytes.
func InChunks(ctx context.Context, n int, sparse bool, d int, f func(first, end int) error) error {
	size := 8192
	if !sparse {
		size = min(size, max(48, 1<<21/d))
	} else if d > WideFeatures { // a long text has thousands of nonzeros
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
