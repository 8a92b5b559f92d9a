package mat

// A triangular system is solved by substitution: find the unknowns that depend on no others, take their share out
// of the remaining equations, and go on. Cut in two, a lower triangular TX = B reads
//
//	T₁₁X₁ = B₁      T₂₂X₂ = B₂ − T₂₁X₁,
//
// two systems of half the size and a matrix product, which is where nearly all the work ends up. The order of the
// sums does not affect the classical bound: each computed column is exact for a T whose every element is off by at
// most n rounding errors. B's columns are independent, so each thread takes a strip of them, which stays in cache.

import (
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

// triangleLeaf is the largest triangle that is not halved. See BenchmarkCholesky. Tests lower it.
var triangleLeaf = maxTriangleLeaf

const maxTriangleLeaf = 16

// SolveLower overwrites b with the solution x of l·x = b. It reads only the
// lower triangle of l, whose diagonal must have no zero.
func SolveLower[T Float](l, b *Dense[T]) { triangle[T]{Matrix: l.m}.solveView(b) }

// SolveLowerT is [SolveLower] for lᵀ·x = b.
func SolveLowerT[T Float](l, b *Dense[T]) { triangle[T]{Matrix: l.m}.transpose().solveView(b) }

// A triangle is one half of a square matrix. If it is a unit triangle, its diagonal counts as ones.
type triangle[T Float] struct {
	blas.Matrix[T]
	upper, unit bool
}

func (t triangle[T]) transpose() triangle[T] { return triangle[T]{t.T(), !t.upper, t.unit} }

// part returns the triangle of rows and columns lo to hi-1.
func (t triangle[T]) part(lo, hi int) triangle[T] {
	return triangle[T]{t.Slice(lo, hi, lo, hi), t.upper, t.unit}
}

func (t *triangle[T]) at(i, j int) T { return t.Data[i*t.RowStride+j*t.ColStride] }

// known returns the row that a step of substitution solves, and the range of those that are solved by then.
func (t *triangle[T]) known(step int) (i, lo, hi int) {
	if t.upper {
		return t.Rows - 1 - step, t.Rows - step, t.Rows
	}
	return step, 0, step
}

// solveView is solve for any view that a caller passes.
func (t triangle[T]) solveView(b *Dense[T]) {
	if t.Rows != t.Cols || b.m.Rows != t.Rows || blas.Overlap(t.Matrix, b.m) {
		panic(fmt.Sprintf("mat: a %d×%d triangle and a %d×%d right-hand side, which must be apart",
			t.Rows, t.Cols, b.m.Rows, b.m.Cols))
	}
	if !b.transposed() {
		t.solve(b.m)
		return
	}
	byRows := parallel.Get[Dense[T]]()
	defer parallel.Put(byRows)
	byRows.Resize(b.Dims())
	Copy(byRows, b)
	t.solve(byRows.m)
	Copy(b, byRows)
}

// solve overwrites b, which is stored by rows, with t⁻¹·b.
func (t triangle[T]) solve(b blas.Matrix[T]) {
	if b.Rows == 0 || b.Cols == 0 {
		return
	}
	if b.Cols == 1 && b.RowStride == 1 {
		t.solveVector(b.Data[:b.Rows])
		return
	}
	s := stripsOf(b)
	parallel.Sized(s.work(), s.count, solveStrips[T]{t, s})
}

// strips cuts a matrix into an even number of runs of columns, at cache lines.
type strips[T Float] struct {
	whole blas.Matrix[T]
	count int
}

func stripsOf[T Float](b blas.Matrix[T]) strips[T] {
	const widest = 16 // cache lines
	lines := pieces(b.Cols, asm.TileCols[T]())
	if lines < widest/2 {
		return strips[T]{b, 1}
	}
	return strips[T]{b, 2 * pieces(lines, 2*widest)}
}

// strip returns a strip and its first column.
func (s strips[T]) strip(i int) (strip blas.Matrix[T], left int) {
	line := asm.TileCols[T]()
	lines := pieces(s.whole.Cols, line)
	left = lines * i / s.count * line
	return s.whole.Slice(0, s.whole.Rows, left, min(lines*(i+1)/s.count*line, s.whole.Cols)), left
}

// work returns the multiplications of a substitution.
func (s strips[T]) work() float64 {
	return float64(s.whole.Rows) * float64(s.whole.Rows) * float64(s.whole.Cols) / 2
}

// pieces returns how many pieces of at most size cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

type solveStrips[T Float] struct {
	t triangle[T]
	strips[T]
}

func (s solveStrips[T]) Do(i int) {
	b, _ := s.strip(i)
	s.t.substitute(b)
}

// substitute is solve for one strip.
func (t triangle[T]) substitute(b blas.Matrix[T]) {
	n := t.Rows
	if n <= triangleLeaf {
		var weights [maxTriangleLeaf]T
		for step := range n {
			i, lo, hi := t.known(step)
			for j := lo; j < hi; j++ {
				weights[j] = -t.at(i, j)
			}
			row := b.Data[i*b.RowStride:][:b.Cols]
			if lo < hi {
				asm.AddRows(row, weights[lo:hi], b.Data[lo*b.RowStride:], b.RowStride)
			}
			if !t.unit {
				asm.Scale(1/t.at(i, i), row)
			}
		}
		return
	}
	half := halve(n, asm.TileRows)
	i0, i1, j0, j1 := 0, half, half, n // the halves, in the order of their solution
	if t.upper {
		i0, i1, j0, j1 = j0, j1, i0, i1
	}
	first, second := b.Slice(i0, i1, 0, b.Cols), b.Slice(j0, j1, 0, b.Cols)
	t.part(i0, i1).substitute(first)
	blas.Gemm(-1, t.Slice(j0, j1, i0, i1), first, 1, second)
	t.part(j0, j1).substitute(second)
}

// halve returns about half of n: a multiple of unit, if n is large enough.
func halve(n, unit int) int {
	if n < 2*unit {
		return n / 2
	}
	return (n + unit) / (2 * unit) * unit
}

// solveVector uses each element of t once, so it only needs to read them in the order in which they are stored.
func (t triangle[T]) solveVector(x []T) {
	for step := range x {
		i, lo, hi := t.known(step)
		if t.ColStride == 1 && lo < hi {
			x[i] -= asm.Dot(t.Data[i*t.RowStride:][lo:hi], x[lo:hi])
		}
		if !t.unit {
			x[i] /= t.at(i, i)
		}
		if t.ColStride != 1 {
			if lo, hi = i+1, len(x); t.upper {
				lo, hi = 0, i
			}
			asm.Axpy(-x[i], t.Data[i*t.ColStride:][lo:hi], x[lo:hi])
		}
	}
}
