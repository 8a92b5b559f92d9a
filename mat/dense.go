// Package mat provides dense and sparse matrices of float32 or float64, their
// products, linear systems, and the LU, Cholesky and QR factorizations.
//
// Arithmetic writes into a destination that the caller provides, so a loop need
// not allocate. Wrong shapes, and a destination that overlaps an operand, are
// programming errors and panic.
package mat

import (
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

// Float is float32 or float64.
type Float = asm.Float

// Dense is a dense matrix, or a view of part of one. It is stored by rows,
// unless it is a transposed view. The zero value is a 0×0 matrix.
type Dense[T Float] struct {
	m blas.Matrix[T]
}

// New returns a rows×cols matrix of zeros.
func New[T Float](rows, cols int) *Dense[T] {
	return FromSlice(rows, cols, make([]T, rows*cols))
}

// FromSlice returns the rows×cols matrix whose rows follow each other in data.
// It makes no copy.
func FromSlice[T Float](rows, cols int, data []T) *Dense[T] {
	if rows < 0 || cols < 0 || len(data) != rows*cols {
		panic(fmt.Sprintf("mat: a %d×%d matrix from %d elements", rows, cols, len(data)))
	}
	return &Dense[T]{blas.RowMajor(rows, cols, data)}
}

// Identity returns the n×n identity matrix.
func Identity[T Float](n int) *Dense[T] {
	a := New[T](n, n)
	for i := range n {
		a.Set(i, i, 1)
	}
	return a
}

// Diagonal returns the square matrix that has the given diagonal, and zeros elsewhere.
func Diagonal[T Float](values []T) *Dense[T] {
	a := New[T](len(values), len(values))
	for i, v := range values {
		a.Set(i, i, v)
	}
	return a
}

// Dims returns the numbers of rows and columns.
func (a *Dense[T]) Dims() (rows, cols int) { return a.m.Rows, a.m.Cols }

// At returns element (i, j).
func (a *Dense[T]) At(i, j int) T { return a.m.Data[a.index(i, j)] }

// Set sets element (i, j).
func (a *Dense[T]) Set(i, j int, v T) { a.m.Data[a.index(i, j)] = v }

func (a *Dense[T]) index(i, j int) int {
	if uint(i) >= uint(a.m.Rows) || uint(j) >= uint(a.m.Cols) {
		panic(fmt.Sprintf("mat: element (%d, %d) of a %d×%d matrix", i, j, a.m.Rows, a.m.Cols))
	}
	return i*a.m.RowStride + j*a.m.ColStride
}

// Row returns row i without copying it. It panics on a transposed view, whose
// rows are not contiguous.
func (a *Dense[T]) Row(i int) []T {
	if m := &a.m; uint(i) < uint(m.Rows) && m.ColStride == 1 && m.Cols > 0 { // the usual case, without copying m
		return m.Data[i*m.RowStride:][:m.Cols:m.Cols]
	}
	return a.m.Row(i)
}

// Col returns a copy of column j. [Dense.Slice] gives a view of it.
func (a *Dense[T]) Col(j int) []T { return a.Slice(0, a.m.Rows, j, j+1).Clone().m.Data }

// SetCol sets column j, to as many values as there are rows.
func (a *Dense[T]) SetCol(j int, values []T) {
	Copy(a.Slice(0, a.m.Rows, j, j+1), FromSlice(len(values), 1, values))
}

// Data returns all the elements, row after row, without copying them. It
// panics on a view that is transposed or leaves columns out.
func (a *Dense[T]) Data() []T {
	if a.m.Rows == 0 || a.m.Cols == 0 {
		return nil
	}
	if a.transposed() || a.m.Rows > 1 && a.m.RowStride != a.m.Cols {
		panic(fmt.Sprintf("mat: the elements of this %d×%d view are not contiguous", a.m.Rows, a.m.Cols))
	}
	return a.m.Data[:a.m.Rows*a.m.Cols]
}

// Raw returns a's description for package blas.
func (a *Dense[T]) Raw() blas.Matrix[T] { return a.m }

// T returns the transpose as a view, which shares a's elements.
func (a *Dense[T]) T() *Dense[T] { return &Dense[T]{a.m.T()} }

// Slice returns a view of rows i0 to i1-1 and columns j0 to j1-1.
func (a *Dense[T]) Slice(i0, i1, j0, j1 int) *Dense[T] {
	return &Dense[T]{a.m.Slice(i0, i1, j0, j1)}
}

// Resize makes a a rows×cols matrix stored by rows, reusing its memory when
// there is enough. The elements are left unspecified. It is meant for scratch
// matrices that own their memory, never for views.
func (a *Dense[T]) Resize(rows, cols int) {
	data := a.m.Data
	if cap(data) < rows*cols {
		data = make([]T, rows*cols)
	}
	a.m = blas.RowMajor(rows, cols, data[:rows*cols])
}

// reshape is Resize with a stride that suits the cache.
func (a *Dense[T]) reshape(rows, cols int) {
	a.Resize(rows, asm.Stride[T](cols))
	a.m.Cols = cols
}

// Clone returns a copy that is stored by rows and shares nothing with a.
func (a *Dense[T]) Clone() *Dense[T] {
	c := New[T](a.Dims())
	Copy(c, a)
	return c
}

// VStack returns a new matrix of the parts one below another. They must be equally wide.
func VStack[T Float](parts ...*Dense[T]) *Dense[T] {
	rows, cols := 0, 0
	for _, part := range parts {
		rows, cols = rows+part.m.Rows, max(cols, part.m.Cols)
	}
	whole, top := New[T](rows, cols), 0
	for _, part := range parts {
		Copy(whole.Slice(top, top+part.m.Rows, 0, cols), part)
		top += part.m.Rows
	}
	return whole
}

// HStack returns a new matrix of the parts side by side. They must be equally tall.
func HStack[T Float](parts ...*Dense[T]) *Dense[T] {
	rows, cols := 0, 0
	for _, part := range parts {
		rows, cols = max(rows, part.m.Rows), cols+part.m.Cols
	}
	whole, left := New[T](rows, cols), 0
	for _, part := range parts {
		Copy(whole.Slice(0, rows, left, left+part.m.Cols), part)
		left += part.m.Cols
	}
	return whole
}

func (a *Dense[T]) transposed() bool { return a.m.ColStride != 1 && a.m.Cols > 1 }
