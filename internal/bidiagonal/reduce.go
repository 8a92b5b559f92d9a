// Package bidiagonal reduces a square matrix to A = P·B·Qᵀ, with B upper bidiagonal, and P and Q products of
// reflections.
package bidiagonal

// Golub and Kahan's reduction alternates between the sides. A reflection G = I − τvvᵀ on the right clears the last row
// left of the diagonal. Then H = I − σuuᵀ on the left clears the last column, except for the element just above the
// diagonal. That row and column are finished, and the step is repeated on the rest, which has become
//
//	HAG = A + p·vᵀ + u·wᵀ,   where p = −τ·Av and w = −σ·(Aᵀu + (pᵀu)·v).
//
// Only orthogonal maps touch A, and AᵀA is never formed, so B's singular values are those of a matrix within rounding
// of A.
//
// Written this way a step passes over the matrix three times, for Av, Aᵀu and the update, and memory sets the pace. One
// pass is enough (Howell, Demmel, Fulton, Hammarling and Marmol, 2008). The update waits until the next step reads
// the rows anyway. And u is the last column c of AG, but for its scale and one element. So as soon as a row's product
// with v is known, so is its element of c, and the row is added to Aᵀc while it is still in the nearest cache.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/internal/tridiagonal"
	"github.com/evenness/evenness/mat"
)

// BandRows is about the fewest rows that repay a task. Package eig's BenchmarkSVD measures it, and tests lower it.
var BandRows = 56

const (
	maxBands = 16
	runRows  = 4

	// A column whose elements are all below tiny counts as cleared. Their products might underflow in Aᵀc.
	tiny = 0x1p-200
)

// A Form is a matrix and its reduction. It keeps its memory from one matrix to the next.
type Form struct {
	D, E []float64                     // B's diagonal, and its superdiagonal: E[i] is element (i, i+1)
	P, Q householder.Sequence[float64] // Q takes the place of the matrix

	a, left mat.Dense[float64]
	pass    pass
}

// Input returns an n×n matrix, which the caller must set before [Form.Reduce]. Its largest element should be near 1.
func (f *Form) Input(n int) *mat.Dense[float64] {
	tridiagonal.Reshape(&f.a, n, n)
	tridiagonal.Reshape(&f.left, n, n)
	f.D, f.E = slice.Resize(f.D, n), slice.Resize(f.E, n)
	f.P.V, f.P.Tau = f.left.Raw(), slice.Resize(f.P.Tau, n)
	f.Q.V, f.Q.Tau = f.a.Raw(), slice.Resize(f.Q.Tau, n)
	return &f.a
}

// Reduce finds B, P and Q.
func (f *Form) Reduce() {
	n, s := len(f.D), &f.pass
	s.a, s.p, s.w = f.a.Raw(), slice.Resize(s.p, n), slice.Resize(s.w, n)
	tridiagonal.Reshape(&s.sums, maxBands, n)
	clear(s.p)
	clear(s.w)
	s.lastU, s.lastV = s.w, s.w // no update waits yet
	f.E[n-1] = 0
	for i := n - 1; ; i-- {
		s.v, s.c = f.a.Row(i)[:i+1], f.left.Row(i)[:i]
		clear(f.a.Row(i)[i+1:])
		clear(f.left.Row(i)[i:])
		asm.Axpy(s.p[i], s.lastV[:i+1], s.v)
		asm.Axpy(s.lastU[i], s.w[:i+1], s.v)
		s.tau, f.D[i] = householder.Make(s.v, i)
		f.Q.Tau[i], f.P.Tau[i] = s.tau, 0
		if i == 0 {
			return
		}
		f.P.Tau[i], f.E[i-1] = s.step()
	}
}

// A pass goes over the rows above the one that was just cleared. It is cut into bands, each with its own part of Aᵀc.
// Their number depends only on the size, so the sum has the same bits for any thread count.
type pass struct {
	a     blas.Matrix[float64]
	v, c  []float64
	tau   float64
	sums  mat.Dense[float64] // a row for each band
	bands int

	p, lastV, lastU, w []float64 // the update that waits
}

// step makes the pass, turns c into the reflection u, and leaves its update waiting.
func (s *pass) step() (sigma, beta float64) {
	i := len(s.c)
	s.bands = min(max(i/(2*BandRows)*2, 1), maxBands)
	parallel.Sized(64*float64(i)*float64(i), s.bands, s)
	y := s.sums.Row(0)[:i]
	for band := 1; band < s.bands; band++ {
		asm.Axpy(1, s.sums.Row(band)[:i], y)
	}

	u, w, pivot := s.c, s.w[:i], s.c[i-1]
	if asm.MaxAbs(u[:i-1]) < tiny {
		clear(u[:i-1])
	}
	clear(w)
	sigma, beta = householder.Make(u, i-1)
	if sigma != 0 { // u = (c − β·e)/(pivot − β), where e marks the last row
		asm.Axpy(-beta, s.a.Row(i - 1)[:i], y)
		asm.Affine(w, -sigma/(pivot-beta), y, 0)
		asm.Axpy(-sigma*asm.Dot(s.p[:i], u), s.v[:i], w)
	}
	s.lastU, s.lastV = u, s.v
	return sigma, beta
}

// Do passes over one band. The passes go up and down by turns, so that each begins with rows that are still in cache.
func (s *pass) Do(task int) {
	i, stride := len(s.c), s.a.RowStride
	band, upwards := s.bands-1-task, i%2 == 1 // the calling thread goes on to need the last row
	runs := (i + runRows - 1) / runRows
	first, last := runs*band/s.bands, runs*(band+1)/s.bands
	y := s.sums.Row(band)[:i]
	clear(y)
	var products [runRows]float64
	for run := first; run < last; run++ {
		from := run * runRows
		if upwards {
			from = (first + last - 1 - run) * runRows
		}
		to, rows := min(from+runRows, i), s.a.Data[from*stride:]
		asm.UpdateAndDot(products[:to-from], rows, stride, s.p[from:], s.lastU[from:], s.lastV[:i+1], s.w[:i+1], s.v)
		for r := from; r < to; r++ {
			s.p[r] = -s.tau * products[r-from]
			s.c[r] = s.a.Data[r*stride+i] + s.p[r]
		}
		asm.AddRows(y, s.c[from:to], rows, stride)
	}
}
