package eig

// No finite process finds eigenvalues, but one does make a matrix tridiagonal.
// Take the last row, and the Householder reflection H = I − τuuᵀ that clears it
// left of the subdiagonal (internal/householder finds u). HAH has A's eigenvalues,
// and its last row and column are finished. The rest of it is
//
//	HAH = A + uwᵀ + wuᵀ,   where y = Au and w = −τy + (τ²·uᵀy/2)·u,
//
// and the same step is repeated on that. Reflections are orthogonal, so rounding
// errors add up but are never magnified.
//
// Written this way each step passes over the matrix twice, to multiply and then
// to update, and memory sets the pace. But the next u depends on one row only.
// So that row is updated early, and the update of the others is put off until
// the next step's product reads them anyway. Each element of the lower triangle
// is then loaded and stored once a step, and serves in four multiplications.
//
// Working from the bottom up keeps what remains in the top left corner, so that
// every row starts where it always did, on a cache line.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// bandedSize is the number of rows from which a pass is shared among threads.
var bandedSize = 256

const maxBands = 8

// A reduction is one pass, A += vwᵀ + wvᵀ and y = Au, over the first rows of A.
// It is cut into bands of rows, each with its own part of y. Their number
// depends only on the size, so the sum has the same bits for any thread count.
type reduction struct {
	a           blas.Matrix[float64]
	u, v, w     []float64
	y           mat.Dense[float64] // a row for each band
	rows, bands int
}

// reduce finds T. It leaves in row i of a the reflection that cleared that row,
// followed by zeros.
func (w *Solver) reduce() {
	r := &w.reduction
	r.a = w.a.Raw()
	resize(w.n, &r.u, &r.v, &r.w)
	reshape(maxBands, w.n, &r.y)
	clear(r.v)
	clear(r.w)
	w.e[w.n-1], w.tau[0] = 0, 0
	for i := w.n - 1; ; i-- {
		row := r.a.Row(i)
		asm.Axpy(r.v[i], r.w[:i+1], row[:i+1])
		asm.Axpy(r.w[i], r.v[:i+1], row[:i+1])
		w.d[i] = row[i]
		clear(row[i:])
		if i == 0 {
			return
		}
		w.tau[i], w.e[i-1] = householder.Make(row[:i], i-1)
		r.step(row[:i], w.tau[i])
	}
}

// step applies the pending update, and replaces it by that of the reflection u.
func (r *reduction) step(u []float64, tau float64) {
	i := len(u)
	copy(r.u, u)
	// Rows go in pairs. If row i is needed to make up the last, zeros keep it as it is.
	r.u[i], r.v[i], r.w[i] = 0, 0, 0
	r.rows, r.bands = i+i%2, 1
	if i >= bandedSize {
		r.bands = min(2+i/(4*bandedSize)*2, maxBands)
	}
	parallel.For(r.bands, r)
	y := r.y.Row(0)[:i]
	for band := 1; band < r.bands; band++ {
		asm.Axpy(1, r.y.Row(band)[:i], y)
	}
	asm.Affine(r.w[:i], -tau, y, 0)
	asm.Axpy(tau*tau*asm.Dot(u, y)/2, u, r.w[:i])
	r.u, r.v = r.v, r.u
}

// Do passes over one band.
func (r *reduction) Do(band int) {
	u, v, w, y := r.u, r.v, r.w, r.y.Row(band)[:r.rows]
	clear(y)
	for i, end := r.edge(band), r.edge(band+1); i < end; i += 2 {
		j := i + 1
		a0, a1 := r.a.Data[i*r.a.RowStride:][:j], r.a.Data[j*r.a.RowStride:][:j+1]
		// First the 2×2 block on the diagonal, then all that is left of it.
		a0[i] += 2 * v[i] * w[i]
		a1[i] += v[j]*w[i] + w[j]*v[i]
		a1[j] += 2 * v[j] * w[j]
		y[i] = a0[i]*u[i] + a1[i]*u[j]
		y[j] = a1[i]*u[i] + a1[j]*u[j]
		asm.SymmetricRows(a0[:i], a1[:i], v, w, u, y)
	}
}

// edge returns a band's first row. The bands cut the triangle into equal areas.
func (r *reduction) edge(band int) int {
	return 2 * int(float64(r.rows/2)*math.Sqrt(float64(band)/float64(r.bands)))
}
