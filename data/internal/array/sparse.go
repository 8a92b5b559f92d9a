package array

// This file builds a sparse matrix from entries that may be unordered or repeated.

import (
	"cmp"
	"slices"

	"github.com/evenness/evenness/mat"
)

// Entry is a stored value of a sparse row.
type Entry struct {
	Column int32
	Value  float32
}

// SortRow puts a row's entries in the order of their columns.
func SortRow(row []Entry) {
	slices.SortStableFunc(row, func(a, b Entry) int { return cmp.Compare(a.Column, b.Column) })
}

// Sparse returns the matrix whose row i is the entries before ends[i], in any
// order, with columns numbered from base. Entries in the same place add up.
func Sparse(entries []Entry, ends []int, base, cols int) *mat.CSR[float32] {
	s := mat.NewCSR[float32](cols)
	var columns []int32
	var values []float32
	start := 0
	for _, end := range ends {
		row := entries[start:end]
		SortRow(row)
		columns, values, start = columns[:0], values[:0], end
		for k, e := range row {
			if k > 0 && e.Column == row[k-1].Column {
				values[len(values)-1] += e.Value
			} else {
				columns, values = append(columns, e.Column-int32(base)), append(values, e.Value)
			}
		}
		s.AppendRow(columns, values)
	}
	return s
}
