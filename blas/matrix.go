// Package blas multiplies matrices that are stored in plain slices.
//
// It is the layer between the kernels of package asm and the matrix types of
// package mat, which most programs should use instead. Gemm's source file
// explains how the product is organised.
//
// Large operations use up to GOMAXPROCS threads, or [SetMaxThreads], and give the
// same bits for any number of them.
package blas

import (
	"fmt"

	"github.com/evenness/evenness/asm"
)

// Matrix describes a matrix inside a slice: element (i, j) is
// Data[i*RowStride+j*ColStride]. One of the two strides must be 1, so the
// matrix is stored either by rows or by columns.
type Matrix[T asm.Float] struct {
	Rows, Cols           int
	RowStride, ColStride int
	Data                 []T
}

// RowMajor describes a matrix whose rows follow each other in data.
func RowMajor[T asm.Float](rows, cols int, data []T) Matrix[T] {
	return Matrix[T]{rows, cols, cols, 1, data}
}

// T returns the transpose, which shares m's data.
func (m Matrix[T]) T() Matrix[T] {
	return Matrix[T]{m.Cols, m.Rows, m.ColStride, m.RowStride, m.Data}
}

// Slice returns rows i0 to i1-1 and columns j0 to j1-1, which share m's data.
func (m Matrix[T]) Slice(i0, i1, j0, j1 int) Matrix[T] {
	if i0 < 0 || i1 < i0 || i1 > m.Rows || j0 < 0 || j1 < j0 || j1 > m.Cols {
		panic(fmt.Sprintf("blas: slice [%d:%d, %d:%d] of a %d×%d matrix", i0, i1, j0, j1, m.Rows, m.Cols))
	}
	data := m.Data
	if i0 < i1 && j0 < j1 {
		data = data[i0*m.RowStride+j0*m.ColStride:]
	}
	return Matrix[T]{i1 - i0, j1 - j0, m.RowStride, m.ColStride, data}
}

// Row returns row i, which shares m's data. m must be stored by rows.
func (m Matrix[T]) Row(i int) []T {
	if uint(i) >= uint(m.Rows) || m.ColStride != 1 && m.Cols > 1 {
		panic(fmt.Sprintf("blas: row %d of a %d×%d matrix with column stride %d", i, m.Rows, m.Cols, m.ColStride))
	}
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.RowStride:][:m.Cols:m.Cols]
}

func (m Matrix[T]) empty() bool { return m.Rows == 0 || m.Cols == 0 }

// byRows reports whether each row is contiguous.
func (m Matrix[T]) byRows() bool { return m.ColStride == 1 || m.Cols <= 1 }

// span returns the distance from the first element to just past the last.
func (m Matrix[T]) span() int {
	if m.empty() {
		return 0
	}
	return (m.Rows-1)*m.RowStride + (m.Cols-1)*m.ColStride + 1
}

// check panics unless m's elements are distinct and lie inside its data.
func (m Matrix[T]) check() {
	rowMajor := m.ColStride == 1 && m.RowStride >= m.Cols
	colMajor := m.RowStride == 1 && m.ColStride >= m.Rows
	if m.Rows < 0 || m.Cols < 0 || !m.empty() && (!rowMajor && !colMajor || m.span() > len(m.Data)) {
		panic(fmt.Sprintf("blas: a %d×%d matrix with strides %d and %d does not fit %d elements",
			m.Rows, m.Cols, m.RowStride, m.ColStride, len(m.Data)))
	}
}
