package mat

// QR clears A below the diagonal one column at a time, each with a Householder
// reflection (see internal/householder). What is left is R, and Q is the product
// of the reflections. Unlike Gram–Schmidt, this never divides by what remains of
// a column, so Q is orthonormal to working precision even when A's columns are
// dependent or zero.
//
// The work is done on Aᵀ, where a column is contiguous. Reflections are found
// for a narrow panel, and reach the remaining columns as one block, by matrix
// products. The panel is factored in the same way from narrower ones, so that
// only a sliver of the 4mn² operations is left to vector kernels.

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
)

// qrPanels holds the panels' widths, from the outside in. See BenchmarkQR.
var qrPanels = []int{48, 16}

// QR factors a = q·r. With a of m×n and k the lesser of the two, the m×k matrix q gets
// orthonormal columns, whatever a's rank, and the k×n matrix r is upper
// triangular with no negative element on its diagonal. Either may be nil, and q may be
// a itself. The error wraps [ErrNotFinite], and both are then filled with NaN.
func QR[T Float](q, r, a *Dense[T]) error {
	m, n := a.Dims()
	k := min(m, n)
	if q != nil && (q.m.Rows != m || q.m.Cols != k) {
		panic(fmt.Sprintf("mat: the QR factorization of a %d×%d matrix, with a %d×%d Q", m, n, q.m.Rows, q.m.Cols))
	}
	if r != nil && (r.m.Rows != k || r.m.Cols != n || q != nil && blas.Overlap(r.m, q.m)) {
		panic(fmt.Sprintf("mat: the QR factorization of a %d×%d matrix, with a %d×%d R that must be apart from Q",
			m, n, r.m.Rows, r.m.Cols))
	}
	_, err := checkFinite(a, "the matrix")
	if err == nil {
		err = factorQR(q, r, a)
	}
	for _, factor := range []*Dense[T]{q, r} {
		if err != nil && factor != nil {
			Fill(factor, T(math.NaN()))
		}
	}
	return err
}

// factorQR is [QR] for a finite matrix. It fails only if R overflows.
func factorQR[T Float](q, r, a *Dense[T]) error {
	m, n := a.Dims()
	k := min(m, n)
	f := parallel.Get[qrFactors[T]]()
	defer parallel.Put(f)
	f.set(a)
	if q != nil {
		f.formQ()
		Copy(q, f.q.T())
	}
	for j := range k {
		if f.r.At(j, j) < 0 {
			Scale(-1, f.r.Slice(j, n, j, j+1))
		}
	}
	if r != nil {
		Copy(r, f.r.T())
	}
	_, err := checkFinite(f.r.T(), "R")
	return err
}

// qrFactors holds a factorization in progress. Row j of each matrix belongs to
// column j of A.
type qrFactors[T Float] struct {
	v      Dense[T] // a column of A, and later its reflection
	tau    Dense[T] // one row, of the reflections' factors
	t      Dense[T] // each panel's triangle
	q, r   Dense[T] // Qᵀ and Rᵀ
	cv, ct Dense[T] // scratch for reflect
}

// set finds a's reflections, and an R whose diagonal may have either sign.
func (f *qrFactors[T]) set(a *Dense[T]) {
	m, n := a.Dims()
	k := min(m, n)
	f.v.reshape(n, m)
	f.r.Resize(n, k)
	f.t.Resize(k, qrPanels[0])
	f.tau.Resize(1, k)
	Copy(&f.v, a.T())
	Fill(&f.r, 0)
	f.factor(0, k, n, qrPanels)
	Copy(f.r.Slice(k, n, 0, k), f.v.Slice(k, n, 0, k)) // the further columns of a wide matrix
}

// factor finds the reflections of columns lo to hi-1, in panels of the given widths.
// They are applied to the columns up to last-1.
func (f *qrFactors[T]) factor(lo, hi, last int, widths []int) {
	if len(widths) == 0 {
		f.factorColumns(lo, hi)
		return
	}
	for i := lo; i < hi; i += widths[0] {
		end := min(i+widths[0], hi)
		f.factor(i, end, end, widths[1:])
		v, t := f.panel(i, end)
		householder.Combine(t, v, f.tau.Row(0)[i:end])
		f.reflect(f.v.m.Slice(end, last, i, f.v.m.Cols), v, t)
	}
}

// factorColumns is the textbook algorithm: one reflection at a time.
func (f *qrFactors[T]) factorColumns(lo, hi int) {
	for j := lo; j < hi; j++ {
		column := f.v.Row(j)
		copy(f.r.Row(j), column[:j])
		clear(column[:j])
		v := column[j:]
		tau, beta := householder.Make(v, 0)
		f.tau.Set(0, j, tau)
		f.r.Set(j, j, beta)
		products, others := f.tau.Row(0)[j+1:hi], f.v.m.Slice(j+1, hi, j, f.v.m.Cols) // in places not yet in use
		asm.DotRows(products, others.Data, others.RowStride, v)
		for k, product := range products {
			asm.Axpy(-tau*product, v, others.Row(k))
		}
	}
}

// panel returns reflections lo to hi-1 without their leading zeros, and their triangle.
func (f *qrFactors[T]) panel(lo, hi int) (v, t blas.Matrix[T]) {
	return f.v.m.Slice(lo, hi, lo, f.v.m.Cols), f.t.m.Slice(lo, hi, 0, hi-lo)
}

// reflect multiplies c on the right by I − vᵀ·t·v.
func (f *qrFactors[T]) reflect(c, v, t blas.Matrix[T]) {
	if c.Rows == 0 {
		return
	}
	f.cv.Resize(c.Rows, v.Rows)
	f.ct.Resize(c.Rows, v.Rows)
	// The pivots' large terms are summed apart, or each small one would be rounded to their size.
	k, m := v.Rows, v.Cols
	blas.Gemm(1, c.Slice(0, c.Rows, k, m), v.Slice(0, k, k, m).T(), 0, f.cv.m)
	blas.Gemm(1, c.Slice(0, c.Rows, 0, k), v.Slice(0, k, 0, k).T(), 1, f.cv.m)
	blas.Gemm(1, f.cv.m, t, 0, f.ct.m)
	blas.Gemm(-1, f.ct.m, v, 1, c)
}

// formQ applies the reflections to the identity. Taken last to first, each panel
// changes only the rows and columns from its own on. The identity takes the signs
// of R's diagonal, so that this can be made positive.
func (f *qrFactors[T]) formQ() {
	n, m := f.t.m.Rows, f.v.m.Cols
	f.q.reshape(n, m)
	Fill(&f.q, 0)
	for j := range n {
		f.q.Set(j, j, 1)
		if f.r.At(j, j) < 0 {
			f.q.Set(j, j, -1)
		}
	}
	width := qrPanels[0]
	for i := (n - 1) / width * width; i >= 0; i -= width {
		v, t := f.panel(i, min(i+width, n))
		f.reflect(f.q.m.Slice(i, n, i, m), v, t.T())
	}
}
