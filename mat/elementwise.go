package mat

import (
	"fmt"
	"math"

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
	if from.ColStride != 1 && from.Cols > 1 {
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

// Add sets dst = a + b. Here and in the other functions that work element by element, dst may be an operand.
func Add[T Float](dst, a, b *Dense[T]) { zip(dst, a, b, func(x, y T) T { return x + y }) }

// Sub sets dst = a − b.
func Sub[T Float](dst, a, b *Dense[T]) { zip(dst, a, b, func(x, y T) T { return x - y }) }

// MulElem sets each element of dst to the product of a's and b's.
func MulElem[T Float](dst, a, b *Dense[T]) { zip(dst, a, b, func(x, y T) T { return x * y }) }

// DivElem sets each element of dst to a's divided by b's.
func DivElem[T Float](dst, a, b *Dense[T]) { zip(dst, a, b, func(x, y T) T { return x / y }) }

func zip[T Float](dst, a, b *Dense[T], f func(x, y T) T) {
	to, x := alike(dst, a)
	_, y := alike(dst, b)
	checkAlias(to, x)
	checkAlias(to, y)
	for i := range to.Rows {
		row := to.Row(i)
		for j := range row {
			row[j] = f(x.Data[i*x.RowStride+j*x.ColStride], y.Data[i*y.RowStride+j*y.ColStride])
		}
	}
}

// Apply sets each element (i, j) of dst to f of that place and a's element there. It goes row by row.
func Apply[T Float](dst, a *Dense[T], f func(i, j int, v T) T) {
	checkAlias(alike(dst, a))
	for i := range a.m.Rows {
		for j := range a.m.Cols {
			dst.Set(i, j, f(i, j, a.At(i, j)))
		}
	}
}

// EqualApprox reports whether a and b have one shape, and each two elements differ by at most tolerance, or by that
// share of the larger if it exceeds 1. A NaN equals nothing.
func EqualApprox[T Float](a, b *Dense[T], tolerance float64) bool {
	if a.m.Rows != b.m.Rows || a.m.Cols != b.m.Cols {
		return false
	}
	for i := range a.m.Rows {
		for j := range a.m.Cols {
			x, y := float64(a.At(i, j)), float64(b.At(i, j))
			if x != y && !(math.Abs(x-y)/max(1, math.Abs(x), math.Abs(y)) <= tolerance) {
				return false
			}
		}
	}
	return true
}
