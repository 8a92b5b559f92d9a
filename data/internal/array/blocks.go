package array

// This file collects the numbers of a table as its rows are read.

import (
	"slices"

	"github.com/evenness/evenness/mat"
)

// Blocks collects a matrix whose number of rows is not known in advance. It
// keeps them in pieces, so that growing copies nothing. The zero value is empty.
type Blocks struct {
	full    [][]float32
	current []float32
}

const blockValues = 1 << 18

// Add appends row, rounded to float32.
func (b *Blocks) Add(row []float64) {
	if len(b.current) >= blockValues {
		b.full, b.current = append(b.full, b.current), make([]float32, 0, len(b.current))
	}
	start := len(b.current)
	b.current = slices.Grow(b.current, len(row))[:start+len(row)]
	added := b.current[start:]
	for j, v := range row {
		added[j] = float32(v)
	}
}

// Matrix returns the rows, which have cols numbers each, or nil if that is 0.
func (b *Blocks) Matrix(cols int) *mat.Dense[float32] {
	if cols == 0 {
		return nil
	}
	values := slices.Concat(append(b.full, b.current)...)
	return mat.FromSlice(len(values)/cols, cols, values)
}
