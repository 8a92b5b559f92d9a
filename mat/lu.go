package mat

// Gaussian elimination subtracts multiples of each row from those below it, until an upper triangular U is left.
// The multipliers form a lower triangular L with ones on its diagonal, and PA = LU, where P records the exchanges of
// rows. Before a column is cleared, the row with its largest element is moved to the top (partial pivoting), so
// that no multiplier exceeds 1.
//
// Cut the columns in two, and PA = LU reads
//
//	(A₁₁; A₂₁) = (L₁₁; L₂₁)·U₁₁      A₁₂ = L₁₁U₁₂      A₂₂ − L₂₁U₁₂ = L₂₂U₂₂:
//
// a factorization of the left half, a triangular solve, a product, and a factorization of the right half (Toledo,
// 1997). So nearly all of the 2n³/3 operations are in matrix products. Only narrow panels are eliminated a column at
// a time, in a transposed copy, where a column is contiguous.
//
// Panels are a third of the time and cannot be shared among threads. So the halving is used only within blocks of
// columns, which are taken from left to right. While the other threads bring the rest of the matrix up to date with
// one block, the first updates just the next block and factors it. This is called lookahead. A small matrix is a
// single block.
//
// The computed factors are exact for a matrix that differs from A by a few rounding errors of U's largest element.
// That element is nearly always close to A's largest. But it can be 2ⁿ⁻¹ times as large, as Wilkinson showed, so the
// growth is measured, and solve.go turns to QR when it is too great.

import (
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// See BenchmarkSolve. Tests lower these.
var (
	luPanel = 32 // the widest panel that is not halved
	luBlock = 64 // the columns in a block
)

// maxGrowth is how large the elements in a row of U may be, on average and relative to the matrix's norm.
const maxGrowth = 2

// LU is the factorization of a square matrix by Gaussian elimination with partial pivoting. It saves repeating
// the work when systems with one matrix come one after another. Its methods are safe for concurrent use.
type LU[T Float] struct {
	factors  Dense[T] // L below the diagonal, and U
	rows     []int    // row i of L·U is this row of the matrix
	pivots   []int    // the row that was exchanged with each, in turn
	sign     float64  // of that permutation
	exponent int      // the matrix was divided by 2 to this power
	norm     float64  // its 1-norm after that
	cond     float64
	unstable *Dense[T] // the matrix, if its elements grew too much
	panel    Dense[T]  // scratch
}

// NewLU factors the square matrix a, which may be singular. The error wraps [ErrNotFinite].
func NewLU[T Float](a *Dense[T]) (*LU[T], error) {
	f := new(LU[T])
	if err := f.set(a); err != nil {
		return nil, err
	}
	if f.unstable == nil {
		f.estimateCondition()
		f.confirmCondition(a)
		return f, nil
	}
	scaled := Identity[T](len(f.rows)) // so that neither norm overflows
	Scale(powerOfTwo[T](f.exponent), scaled)
	if inverse, err := solveByQR(a, scaled); err == nil {
		f.cond = f.norm * Norm1(inverse)
	}
	return f, nil
}

// set factors a, and leaves its condition to the caller.
func (f *LU[T]) set(a *Dense[T]) error {
	n := order(a)
	f.exponent, f.sign, f.cond, f.unstable = 0, 1, math.Inf(1), nil
	f.factors.reshape(n, n)
	f.load(a)
	if !(f.norm > 0x1p-20 && f.norm < 0x1p20) {
		largest, err := checkFinite(a, "the matrix")
		if err != nil {
			return err
		}
		f.exponent = exponentOf[T](largest)
		f.load(a)
	}
	f.rows, f.pivots = slice.Resize(f.rows, n), slice.Resize(f.pivots, n)
	for i := range f.rows {
		f.rows[i] = i
	}
	f.eliminateBlocks()
	for i := range n {
		if !(float64(asm.SumAbs(f.factors.Row(i)[i:])) <= maxGrowth*float64(n)*f.norm) {
			f.unstable = a.Clone()
			break
		}
	}
	return nil
}

// load copies a with its scale, and finds its norm on the way.
func (f *LU[T]) load(a *Dense[T]) {
	if a.transposed() {
		Copy(&f.factors, a)
		a = &f.factors
	}
	b, scale := f.factors.rowBands(), powerOfTwo[T](-f.exponent)
	if f.isSmall() {
		b.count = 1
	}
	f.panel.Resize(b.count, a.m.Cols)
	Fill(&f.panel, 0)
	b.eachRow(func(band, i int) {
		asm.Affine(f.factors.Row(i), scale, a.Row(i), 0)
		asm.AddAbs(f.panel.Row(band), f.factors.Row(i))
	})
	f.norm = Norm1(&f.panel)
}

func (f *LU[T]) lower() triangle[T] { return triangle[T]{Matrix: f.factors.m, unit: true} }
func (f *LU[T]) upper() triangle[T] { return triangle[T]{Matrix: f.factors.m, upper: true} }

// isSmall reports whether moving the matrix between two cores' caches would cost more than the second core saves.
func (f *LU[T]) isSmall() bool { return f.factors.m.Rows < 5*luBlock }

func (f *LU[T]) eliminateBlocks() {
	n := len(f.rows)
	block := luBlock
	if f.isSmall() {
		block = n
	} else if n >= 16*block {
		block *= 2
	}
	f.eliminate(0, min(block, n))
	for lo := 0; lo < n && block < n; lo += block {
		mid, next := min(lo+block, n), min(lo+2*block, n)
		strips := pieces(n-next, 2*block)
		parallel.Sized(float64(n-lo)*float64(n-lo)*float64(block), strips+2, parallel.Func(func(task int) {
			switch left := next + (task-1)*2*block; {
			case task == 0:
				f.update(lo, mid, mid, next)
				f.eliminate(mid, next)
			case task <= strips:
				f.update(lo, mid, left, min(left+2*block, n))
			default:
				f.exchange(lo, mid, 0, lo)
			}
		}))
	}
}

// eliminate factors columns lo to hi-1, from row lo down. It exchanges rows only in those columns.
func (f *LU[T]) eliminate(lo, hi int) {
	if hi-lo <= luPanel {
		f.eliminatePanel(lo, hi)
		return
	}
	mid := lo + halve(hi-lo, asm.TileCols[T]())
	f.eliminate(lo, mid)
	f.update(lo, mid, mid, hi)
	f.eliminate(mid, hi)
	f.exchange(mid, hi, lo, mid)
}

// update brings columns left to right-1 up to date with the factored columns lo to hi-1.
func (f *LU[T]) update(lo, hi, left, right int) {
	a := f.factors.m
	f.exchange(lo, hi, left, right)
	u12 := a.Slice(lo, hi, left, right)
	for j := 0; j < u12.Cols; j += stripCols[T]() {
		f.lower().part(lo, hi).substitute(u12.Slice(0, u12.Rows, j, min(j+stripCols[T](), u12.Cols)))
	}
	blas.Gemm(-1, a.Slice(hi, a.Rows, lo, hi), u12, 1, a.Slice(hi, a.Rows, left, right))
}

// exchange repeats the exchanges of rows lo to hi-1 in columns left to right-1.
func (f *LU[T]) exchange(lo, hi, left, right int) {
	data, stride := f.factors.m.Data, f.factors.m.RowStride
	for i := lo; i < hi; i++ {
		asm.Swap(data[i*stride:][left:right], data[f.pivots[i]*stride:][left:right])
	}
}

// eliminatePanel brings each column up to date with those before it, and then chooses its pivot.
func (f *LU[T]) eliminatePanel(lo, hi int) {
	height, place := len(f.rows)-lo, f.factors.Slice(lo, len(f.rows), lo, hi)
	f.panel.Resize(hi-lo, height)
	Copy(&f.panel, place.T())
	columns := f.panel.Data()
	for j := range hi - lo {
		column := columns[j*height:][:height]
		triangle[T]{Matrix: blas.RowMajor(j, height, columns).T(), unit: true}.solveVector(column)

		pivot := j + indexOfLargest(column[j:])
		f.pivots[lo+j] = lo + pivot
		if pivot != j {
			for at := 0; at < len(columns); at += height {
				columns[at+j], columns[at+pivot] = columns[at+pivot], columns[at+j]
			}
			f.rows[lo+j], f.rows[lo+pivot], f.sign = f.rows[lo+pivot], f.rows[lo+j], -f.sign
		}
		if column[j] != 0 { // If the pivot is zero, so is all below it.
			divide(column[j+1:], column[j+1:], column[j])
		}
	}
	Copy(place, f.panel.T())
}

// indexOfLargest returns the place of the first element of the greatest magnitude.
func indexOfLargest[T Float](x []T) int {
	largest := asm.MaxAbs(x)
	for i, v := range x {
		if v == largest || v == -largest {
			return i
		}
	}
	return 0 // only after an overflow
}

// Factors returns l, which is lower triangular with ones on its diagonal, and the upper triangular u.
// Row i of l·u is row rows[i] of the matrix.
func (f *LU[T]) Factors() (l, u *Dense[T], rows []int) {
	n := len(f.rows)
	l, u = Identity[T](n), New[T](n, n)
	for i := range n {
		copy(l.Row(i), f.factors.Row(i)[:i])
		asm.Affine(u.Row(i)[i:], powerOfTwo[T](f.exponent), f.factors.Row(i)[i:], 0)
	}
	return l, u, slices.Clone(f.rows)
}
