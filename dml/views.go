package dml

// This file holds adapters that join, centre or rewrite rows as they are read.

import (
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// joinedRows are the rows of one collection followed by those of another. Both are dense, or both sparse.
type joinedRows struct{ first, second data.Rows }

func (j joinedRows) Dims() (rows, cols int) {
	rows, cols = j.first.Dims()
	more, _ := j.second.Dims()
	return rows + more, cols
}

type joinScratch struct {
	parts [2]data.Batch[float32]
	rows  [2][]int
}

func (j joinedRows) Read(b *data.Batch[float32], rows []int) error {
	s := parallel.Get[joinScratch]()
	defer parallel.Put(s)
	n, d := j.first.Dims()
	side := func(row int) int { return min(row/n, 1) }
	s.rows[0], s.rows[1] = s.rows[0][:0], s.rows[1][:0]
	for _, row := range rows {
		s.rows[side(row)] = append(s.rows[side(row)], row-side(row)*n)
	}
	for k, part := range []data.Rows{j.first, j.second} {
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

// rewriteRows fills b with sparse rows of the given width. Each is what change makes
// of a copy of one of the given rows.
func rewriteRows(b *data.Batch[float32], from data.Rows, rows []int, width int,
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

// readAll returns a copy of all the rows.
func readAll(rows data.Rows) (*data.Batch[float32], error) {
	n, _ := rows.Dims()
	b := new(data.Batch[float32])
	return b, rows.Read(b, slice.UpTo(n))
}

func isSparse(rows data.Rows) (bool, error) {
	var probe data.Batch[float32]
	err := rows.Read(&probe, nil)
	return probe.IsSparse, err
}

// selectColumns returns a sparse copy of the given columns, which must ascend.
func selectColumns(rows data.Rows, kept []int) (data.Rows, error) {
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
	err := rewriteRows(&b, rows, slice.UpTo(n), len(kept), keep)
	return data.Sparse(&b.Sparse), err
}

// centredRows are dense rows less an origin.
type centredRows struct {
	data.Rows
	origin []float32
}

func (c centredRows) Read(b *data.Batch[float32], rows []int) error {
	err := c.Rows.Read(b, rows)
	if err == nil {
		mat.AddToRows(&b.Dense, -1, c.origin)
	}
	return err
}

// sparseRows are any rows, read as sparse ones.
type sparseRows struct{ data.Rows }

func (s sparseRows) Read(b *data.Batch[float32], rows []int) error {
	err := s.Rows.Read(b, rows)
	if err == nil {
		b.Nonzeros()
		b.IsSparse = true
	}
	return err
}
