package blas

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
)

// Gemv sets y = alpha·a·x + beta·y. When beta is 0, y is not read. Each element
// of a is used once, so packing would not pay, and memory sets the speed.
func Gemv[T asm.Float](alpha T, a Matrix[T], x []T, beta T, y []T) {
	checkProduct(a, RowMajor(len(x), 1, x), RowMajor(len(y), 1, y))
	tasks := min(tasksFor(4*float64(a.Rows)*float64(a.Cols)), blocksOf(a.Rows, cacheLine))
	if !a.byRows() { // A task then reads a short run of each column.
		tasks = min(tasks, blocksOf(a.Rows, 256))
	}
	parallel.Sized(8*float64(a.Rows)*float64(a.Cols), tasks, vectorProduct[T]{alpha, beta, a, x, y, tasks})
}

type vectorProduct[T asm.Float] struct {
	alpha, beta T
	a           Matrix[T]
	x, y        []T
	tasks       int
}

// Do computes one run of y.
func (p vectorProduct[T]) Do(task int) {
	i0, i1 := cut(len(p.y), task, p.tasks, cacheLine), cut(len(p.y), task+1, p.tasks, cacheLine)
	a, y := p.a.Slice(i0, i1, 0, len(p.x)), p.y[i0:i1]
	scale(p.beta, RowMajor(1, len(y), y))
	if a.empty() {
		return
	}

	// The kernels take no factor, so a few products, or elements of x, wait here for theirs.
	var buffer [cacheLine]T
	if a.byRows() {
		for i := 0; i < len(y); i += len(buffer) {
			dots := buffer[:min(len(buffer), len(y)-i)]
			asm.DotRows(dots, a.Data[i*a.RowStride:], a.RowStride, p.x)
			asm.Axpy(p.alpha, dots, y[i:i+len(dots)])
		}
		return
	}
	for j := 0; j < len(p.x); j += len(buffer) {
		weights := buffer[:min(len(buffer), len(p.x)-j)]
		asm.Affine(weights, p.alpha, p.x[j:j+len(weights)], 0)
		asm.AddRows(y, weights, a.Data[j*a.ColStride:], a.ColStride)
	}
}
