// Package tridiagonal reduces a symmetric matrix to A = P·T·Pᵀ, with T tridiagonal
// and P a product of reflections, and carries results about T back to A.
package tridiagonal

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
// So that row is updated early, and the update of the others is put off.
//
// In a small matrix, it waits until the next step's product reads them anyway. Each
// element of the lower triangle is then loaded and stored once a step. In a large
// one, several updates wait, and are then applied together by a matrix product.
// Until then the passes only read A, and each y is corrected by u·(wᵀx) + w·(uᵀx)
// for every pending update (Dongarra, Sorensen and Hammarling, 1989). The passes go
// up and down by turns, so that each begins with the rows that are still in cache.
//
// Working from the bottom up keeps what remains in the top left corner, so that
// every row starts where it always did, on a cache line.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Package eig's BenchmarkSym measures these thresholds. Tests lower them.
var (
	BandedSize  = 256 // the number of rows from which a pass is shared among threads
	BlockedSize = 400 // and from which several updates wait
)

const (
	maxPending = 16 // updates
	maxBands   = 32
	runRows    = 4 * asm.TileRows // rows that are updated and multiplied while they are in the nearest cache
)

// A Form is a matrix and its reduction. It keeps its memory from one matrix to the next.
type Form[T mat.Float] struct {
	D, E []T // T's diagonal, and its subdiagonal: E[i] couples i and i+1

	P householder.Sequence[T] // the reflections, which take the place of the matrix

	a    mat.Dense[T]
	pass pass[T]
}

// Reshape makes m rows×cols, with unspecified elements. Its stride suits the cache.
func Reshape[T mat.Float](m *mat.Dense[T], rows, cols int) {
	m.Resize(rows, asm.Stride[T](cols))
	*m = *m.Slice(0, rows, 0, cols)
}

// pieces returns how many pieces of at most size cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

// Input returns an n×n matrix, whose lower triangle the caller must set before [Form.Reduce].
// Its elements should be of a size whose squares can neither overflow nor underflow.
func (f *Form[T]) Input(n int) *mat.Dense[T] {
	padded := 4 * pieces(n, 4) // a pass takes four rows at a time
	Reshape(&f.a, padded, padded)
	f.pass.a = f.a.Raw()
	for i := n; i < padded; i++ {
		clear(f.a.Row(i))
	}
	f.a = *f.a.Slice(0, n, 0, n)
	f.D, f.E = slice.Resize(f.D, n), slice.Resize(f.E, n)
	f.P.V, f.P.Tau = f.a.Raw(), slice.Resize(f.P.Tau, n)
	return &f.a
}

// Reduce finds T. It leaves in row i of the matrix the reflection that cleared that
// row, followed by zeros.
func (f *Form[T]) Reduce() {
	n, p := len(f.D), &f.pass
	p.u, p.pending = slice.Resize(p.u, p.a.Rows), 0
	Reshape(&p.left, 2*maxPending, p.a.Rows)
	Reshape(&p.right, 2*maxPending, p.a.Rows)
	Reshape(&p.y, maxBands, p.a.Rows)
	f.E[n-1], f.P.Tau[0] = 0, 0
	for i := n - 1; ; i-- {
		row := p.a.Row(i)
		var weights [2 * maxPending]T
		for k := range 2 * p.pending {
			weights[k] = p.left.At(k, i)
		}
		asm.AddRows(row[:i+1], weights[:2*p.pending], p.right.Raw().Data, p.right.Raw().RowStride)
		f.D[i] = row[i]
		clear(row[i:])
		if i == 0 {
			return
		}
		f.P.Tau[i], f.E[i-1] = householder.Make(row[:i], i-1)
		p.step(row[:i], f.P.Tau[i])
	}
}

// A pass finds y = Au over the first rows of A, and may apply the pending updates on
// the way. It is cut into bands of rows, each with its own part of y. Their number
// depends only on the size, so the sum has the same bits for any thread count.
type pass[T mat.Float] struct {
	a           blas.Matrix[T]
	u           []T
	y           mat.Dense[T] // a row for each band
	rows, bands int

	// The pending updates add leftᵀ·right to A. Each gives left the rows u and w,
	// and right the rows w and u.
	left, right mat.Dense[T]
	pending     int
	applying    bool
	packed      []T // right, as the kernel of a matrix product reads it
}

// step finds the update for the reflection u, and adds it to those that are pending.
func (p *pass[T]) step(u []T, tau T) {
	i := len(u)
	p.rows, p.bands = i, 1
	for size := BandedSize; size <= i && p.bands < maxBands; size *= 2 {
		p.bands *= 2
	}
	// Where finished rows are needed to make up the last four, zeros keep them as they are.
	padded := 4 * pieces(i, 4)
	clear(p.u[copy(p.u, u):padded])
	clear(p.left.Row(0)[i:padded])
	clear(p.left.Row(1)[i:padded])

	p.applying = i < BlockedSize || p.pending == maxPending
	if p.applying && p.pending > 1 {
		width, right := asm.TileCols[T](), p.right.Raw()
		p.packed = slice.Resize(p.packed, 2*p.pending*pieces(i, width)*width)
		asm.Pack(p.packed, width, right.Data, 2*p.pending, i, right.RowStride, 1)
	}
	parallel.Sized(64*float64(i)*float64(i), p.bands, p)
	if p.applying {
		p.pending = 0
	}

	y, k := p.y.Row(0)[:i], 2*p.pending
	for band := 1; band < p.bands; band++ {
		asm.Axpy(1, p.y.Row(band)[:i], y)
	}
	w := p.left.Row(k + 1)[:i]
	asm.Affine(w, -tau, y, 0)
	asm.Axpy(tau*tau*asm.Dot(u, y)/2, u, w)
	copy(p.left.Row(k), u)
	copy(p.right.Row(k), w)
	copy(p.right.Row(k+1), u)
	p.pending++
}

// Do passes over one band.
func (p *pass[T]) Do(task int) {
	// The calling thread takes the first task, and goes on to need the last row.
	band, upwards := p.bands-1-task, p.rows%2 == 1
	if upwards { // each of two threads takes its own half of the bands in reverse
		band ^= max(p.bands/2-1, 0)
	}
	y, from, to := p.y.Row(band), p.edge(band), p.edge(band+1)
	clear(y[:p.edge(p.bands)])
	if p.applying && p.pending == 1 {
		asm.SymmetricPass(p.a.Data, p.a.RowStride, from, to, p.left.Row(0), p.left.Row(1), p.u, y)
		return
	}
	runs := pieces(to-from, runRows)
	for run := range runs {
		if upwards {
			run = runs - 1 - run
		}
		first, end := from+run*runRows, min(from+(run+1)*runRows, to)
		if p.applying && p.pending > 0 {
			p.update(first, min(end, p.rows))
		}
		asm.SymmetricPass(p.a.Data, p.a.RowStride, first, end, nil, nil, p.u, y)
	}
	if p.applying {
		return
	}
	for k := band; k < 2*p.pending; k += p.bands { // this band's share of the corrections
		asm.Axpy(asm.Dot(p.right.Row(k)[:p.rows], p.u[:p.rows]), p.left.Row(k)[:p.rows], y[:p.rows])
	}
}

// update applies the pending updates to rows from to to-1. It also changes a few
// elements above the diagonal, which nothing reads.
func (p *pass[T]) update(from, to int) {
	left, width := p.left.Raw(), asm.TileCols[T]()
	for i := from; i < to; i += asm.TileRows {
		rows := min(asm.TileRows, to-i)
		cols := min(pieces(i+rows, width)*width, p.rows)
		asm.Tiles(rows, cols, 2*p.pending, 1, left.Data[i:], 1, left.RowStride, p.packed,
			1, p.a.Data[i*p.a.RowStride:], p.a.RowStride)
	}
}

// edge returns a band's first row. The bands cut the triangle into equal areas.
func (p *pass[T]) edge(band int) int {
	return 4 * int(float64(pieces(p.rows, 4))*math.Sqrt(float64(band)/float64(p.bands)))
}
