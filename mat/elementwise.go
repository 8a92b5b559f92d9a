package mat

import (
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

// stored returns a or its transpose, whichever has contiguous rows.
func (a *Dense[T]) stored() blas.Matrix[T] {
	if a.transposed() {
		return a.m.T()
	}
	return a.m
}

// alike returns dst.stored(), and a turned the same way. It panics unless they
// have the same shape.
func alike[U, T Float](dst *Dense[U], a *Dense[T]) (blas.Matrix[U], blas.Matrix[T]) {
	if dst.m.Rows != a.m.Rows || dst.m.Cols != a.m.Cols {
		panic(fmt.Sprintf("mat: a %d×%d matrix into a %d×%d one", a.m.Rows, a.m.Cols, dst.m.Rows, dst.m.Cols))
	}
	if dst.transposed() {
		return dst.m.T(), a.m.T()
	}
	return dst.m, a.m
}

// checkAlias panics if two matrices overlap without being the same view.
func checkAlias[T Float](a, b blas.Matrix[T]) {
	if blas.Overlap(a, b) && (&a.Data[0] != &b.Data[0] || a.RowStride != b.RowStride || a.ColStride != b.ColStride) {
		panic(fmt.Sprintf("mat: a %d×%d destination overlaps its %d×%d source", a.Rows, a.Cols, b.Rows, b.Cols))
	}
}

// Copy sets dst = a.
func Copy[T Float](dst, a *Dense[T]) {
	to, from := alike(dst, a)
	checkAlias(to, from)
	if from.ColStride != 1 {
		asm.Transpose(to.Data, to.RowStride, from.Data, from.ColStride, from.Cols, from.Rows)
		return
	}
	for i := range to.Rows {
		copy(to.Row(i), from.Row(i))
	}
}

// Convert sets dst = a, in dst's precision.
func Convert[U, T Float](dst *Dense[U], a *Dense[T]) {
	to, from := alike(dst, a)
	for i := range to.Rows {
		row, at := to.Row(i), i*from.RowStride
		for j := range row {
			row[j] = U(from.Data[at])
			at += from.ColStride
		}
	}
}

// Fill sets every element of a to v.
func Fill[T Float](a *Dense[T], v T) {
	m := a.stored()
	for i := range m.Rows {
		row := m.Row(i)
		clear(row)
		if v != 0 {
			asm.Affine(row, 0, row, v)
		}
	}
}

// Scale multiplies a by alpha.
func Scale[T Float](alpha T, a *Dense[T]) {
	m := a.stored()
	for i := range m.Rows {
		asm.Scale(alpha, m.Row(i))
	}
}

// AddScaled adds alpha·a to dst.
func AddScaled[T Float](dst *Dense[T], alpha T, a *Dense[T]) {
	to, from := alike(dst, a)
	checkAlias(to, from)
	for i := range to.Rows {
		row := to.Row(i)
		if from.ColStride == 1 {
			asm.Axpy(alpha, from.Row(i), row)
			continue
		}
		for j := range row {
			row[j] += alpha * from.Data[i*from.RowStride+j*from.ColStride]
		}
	}
}

// SumSquares returns the sum of the squares of a's elements, which is its
// squared Frobenius norm.
func SumSquares[T Float](a *Dense[T]) (sum float64) {
	m := a.stored()
	for i := range m.Rows {
		row := m.Row(i)
		sum += float64(asm.Dot(row, row))
	}
	return sum
}

// Trace returns the sum of a's diagonal.
func Trace[T Float](a *Dense[T]) (sum float64) {
	rows, cols := a.Dims()
	for i := range min(rows, cols) {
		sum += float64(a.At(i, i))
	}
	return sum
}
