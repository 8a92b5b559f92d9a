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
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

// triangleLeaf is the largest triangle that is not halved. See BenchmarkCholesky. Tests lower it.
var triangleLeaf = maxTriangleLeaf

const (
	maxTriangleLeaf = 24
	stripLines      = 16 // the most cache lines in a row of a strip
)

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
	s := stripsOf(b)
	parallel.Sized(s.work, s.count, substitution[T]{t, s})
}

type substitution[T Float] struct {
	t triangle[T]
	strips[T]
}

func (s substitution[T]) Do(i int) {
	b, _ := s.strip(i)
	s.t.substitute(b)
}

// strips cuts a matrix into runs of columns, at cache lines.
type strips[T Float] struct {
	whole blas.Matrix[T]
	count int
	work  float64 // of a substitution in all of them
}

func stripsOf[T Float](b blas.Matrix[T]) strips[T] {
	lines := pieces(b.Cols, asm.TileCols[T]())
	count := min(lines, b.Rows, 1)
	if lines >= stripLines/2 {
		count *= 2 * pieces(lines, 2*stripLines)
	}
	return strips[T]{b, count, float64(b.Rows) * float64(b.Rows) * float64(b.Cols)}
}

// strip returns a strip and its first column.
func (s strips[T]) strip(i int) (strip blas.Matrix[T], left int) {
	line := asm.TileCols[T]()
	lines := pieces(s.whole.Cols, line)
	left = cutAt(lines, i, s.count) * line
	return s.whole.Slice(0, s.whole.Rows, left, min(cutAt(lines, i+1, s.count)*line, s.whole.Cols)), left
}

// cutAt returns where part i starts, when n is cut evenly into parts.
func cutAt(n, i, parts int) int { return int(int64(n) * int64(i) / int64(parts)) }

// stripCols returns the most columns in a strip.
func stripCols[T Float]() int { return stripLines * asm.TileCols[T]() }

// pieces returns how many pieces of at most size cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

// substitute is solve for one strip.
func (t triangle[T]) substitute(b blas.Matrix[T]) {
	n := t.Rows
	if b.Cols == 0 {
		return
	}
	if b.Cols == 1 && b.RowStride == 1 {
		t.solveVector(b.Data[:n])
		return
	}
	if n <= triangleLeaf {
		t.substituteRows(b)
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

// substituteStairs is substitute for rows lo to hi-1 of a lower triangle, where b's column j is zero above row
// starts[j], and starts ascends.
func (t triangle[T]) substituteStairs(b blas.Matrix[T], lo, hi int, starts []int) {
	begunAbove := func(row int) int { // in whole cache lines
		count, _ := slices.BinarySearch(starts, row)
		return min(pieces(count, asm.TileCols[T]())*asm.TileCols[T](), b.Cols)
	}
	if hi-lo <= triangleLeaf {
		t.part(lo, hi).substitute(b.Slice(lo, hi, 0, begunAbove(hi)))
		return
	}
	mid := lo + halve(hi-lo, asm.TileRows)
	t.substituteStairs(b, lo, mid, starts)
	cols := begunAbove(mid)
	blas.Gemm(-1, t.Slice(mid, hi, lo, mid), b.Slice(lo, mid, 0, cols), 1, b.Slice(mid, hi, 0, cols))
	t.substituteStairs(b, mid, hi, starts)
}

// substituteRows takes a small triangle one row at a time.
func (t *triangle[T]) substituteRows(b blas.Matrix[T]) {
	var (
		weights [maxTriangleLeaf]T
		rows    [maxTriangleLeaf]int32
		buffer  [stripLines * 16]T
	)
	sum := buffer[:b.Cols]
	for step := range t.Rows {
		i := step
		if t.upper {
			i = t.Rows - 1 - step
		}
		for k, j := range rows[:step] {
			weights[k] = -t.at(i, int(j))
		}
		weights[step], rows[step] = 1, int32(i)
		asm.Combine(sum, weights[:step+1], rows[:step+1], b.Data, b.RowStride)
		if row := b.Data[i*b.RowStride:][:b.Cols]; t.unit {
			copy(row, sum)
		} else {
			divide(row, sum, t.at(i, i))
		}
	}
}

// divide sets dst = x/pivot. Multiplying is quicker, but a subnormal pivot has no reciprocal.
func divide[T Float](dst, x []T, pivot T) {
	if reciprocal := 1 / pivot; finite(float64(reciprocal)) {
		asm.Affine(dst, reciprocal, x, 0)
		return
	}
	for i, v := range x {
		dst[i] = v / pivot
	}
}

// halve returns about half of n: a multiple of unit, if n is large enough.
func halve(n, unit int) int {
	if n < 2*unit {
		return n / 2
	}
	return (n + unit) / (2 * unit) * unit
}

// solveVector uses each element of t once, so it only needs to read them in the order in which they are stored.
// It takes four unknowns at a time. A lower t that is stored by columns may have further rows, as in elimination.
// The rest of x is then left with their residuals.
func (t triangle[T]) solveVector(x []T) {
	var four [4]T
	for step, n := 0, t.Cols; step < n; step += len(four) {
		lo, hi := step, min(step+len(four), n)
		solvedFrom, solvedTo, restFrom, restTo := 0, lo, hi, len(x)
		if t.upper {
			lo, hi = n-hi, n-lo
			solvedFrom, solvedTo, restFrom, restTo = hi, n, 0, lo
		}
		part, own := four[:hi-lo], x[lo:hi]
		if t.ColStride == 1 && step > 0 {
			asm.DotRows(part, t.Data[lo*t.RowStride+solvedFrom:], t.RowStride, x[solvedFrom:solvedTo])
			for k, product := range part {
				own[k] -= product
			}
		}
		t.substituteScalars(x, lo, hi)
		if t.ColStride != 1 && restFrom < restTo {
			for k, v := range own {
				part[k] = -v
			}
			asm.AddRows(x[restFrom:restTo], part, t.Data[lo*t.ColStride+restFrom:], t.ColStride)
		}
	}
}

// substituteScalars is the textbook algorithm, for the unknowns lo to hi-1.
func (t *triangle[T]) substituteScalars(x []T, lo, hi int) {
	first, end, step := lo, hi, 1
	if t.upper {
		first, end, step = hi-1, lo-1, -1
	}
	for i := first; i != end; i += step {
		for j := first; j != i; j += step {
			x[i] -= t.at(i, j) * x[j]
		}
		if !t.unit {
			x[i] /= t.at(i, i)
		}
	}
}
