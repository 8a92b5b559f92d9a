package tridiagonal

// The second stage narrows a band of b diagonals to one. A reflection of b columns clears the last row. Applied on the
// left too, it mixes b rows, and fills in the b×b block left of their diagonal block: a bulge outside the band. The
// next reflection clears that block's last row, and makes a bulge b rows further up, and so on until one falls off the
// top. That is a sweep. The rest of each bulge stays, because the next sweep, which starts one row higher, has its own
// in nearly the same place.
//
// A sweep can follow two steps behind the one before it. So the sweeps are cut into legs of a few steps, and in each
// round every sweep that is under way does one leg, on whichever thread is free. The bits are those of doing the
// sweeps one after another.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// LegSteps is the number of steps in a task. Tests lower it.
var LegSteps = 4

// A chase is the band, and the sweeps that are under way.
type chase[T mat.Float] struct {
	n, b         int
	band         []T          // element (i, j) is at i·3b + j, from 2b left of the diagonal to b right of it
	u            mat.Dense[T] // each sweep's latest reflection
	tau          []T
	round, first int // sweep s is on leg round − 2s, and those before first have ended
}

// ChaseBand is the second stage. It sets D and E.
func (f *Form[T]) ChaseBand() {
	n, b := len(f.D), BandWidth
	c := &chase[T]{n: n, b: b, band: make([]T, n*(3*b+1)), tau: make([]T, n)}
	c.u.Resize(n, b)
	for i := range n {
		for j := max(i-b, 0); j <= i; j++ {
			c.band[c.at(i, j)], c.band[c.at(j, i)] = f.a.At(i, j), f.a.At(i, j)
		}
	}
	for sweeps := n - 2; c.first < sweeps; c.round++ {
		parallel.For(min(c.round/2+1, sweeps)-c.first, c)
		for c.first < sweeps && (c.round+1-2*c.first)*LegSteps > pieces(n-1-c.first, b) {
			c.first++
		}
	}
	f.E[n-1] = 0
	for i := range n {
		f.D[i] = c.band[c.at(i, i)]
		if i > 0 {
			f.E[i-1] = c.band[c.at(i, i-1)]
		}
	}
}

func (c *chase[T]) at(i, j int) int { return i*3*c.b + j }

// rankTwo holds an update leftᵀ·right of a block, where both have two rows of b.
type rankTwo[T mat.Float] struct{ left, right, packed []T }

// Do takes one sweep through its leg.
func (c *chase[T]) Do(task int) {
	r := parallel.Get[rankTwo[T]]()
	defer parallel.Put(r)
	r.left, r.right = slice.Resize(r.left, 2*c.b), slice.Resize(r.right, 2*c.b)
	r.packed = slice.Resize(r.packed, 2*(c.b+asm.TileCols[T]()))

	sweep := c.first + task
	row, leg := c.n-1-sweep, c.round-2*sweep
	for step := leg * LegSteps; step < (leg+1)*LegSteps; step++ {
		lo, hi := max(row-step*c.b, 0), row-(step-1)*c.b
		switch {
		case hi <= 0:
			return
		case step == 0:
			hi = row + 1
		default:
			c.reflectDiagonal(r, sweep, lo, hi)
		}
		if lo > 0 {
			c.moveBulge(r, sweep, lo, hi)
		}
	}
}

// reflectDiagonal applies a sweep's reflection to both sides of the diagonal block lo to hi-1, as reduce.go does.
func (c *chase[T]) reflectDiagonal(r *rankTwo[T], sweep, lo, hi int) {
	// Both triangles are kept. The sweep before had the same block, but for the first row and column.
	for i := lo + 1; i < hi; i++ {
		c.band[c.at(lo, i)] = c.band[c.at(i, lo)]
	}
	block := c.block(lo, hi, lo, hi)
	u, tau, w := c.u.Row(sweep)[:hi-lo], c.tau[sweep], r.right[:hi-lo]
	asm.DotRows(w, block.Data, block.RowStride, u)
	asm.Axpy(-tau*asm.Dot(u, w)/2, u, w)
	asm.Scale(-tau, w)
	copy(r.left, u)
	copy(r.left[c.b:], w)
	copy(r.right[c.b:], u)
	r.addTo(block)
}

// moveBulge applies a sweep's reflection to the rows lo to hi-1 of the block left of the diagonal one. It then finds
// the next, which clears the last of them, and applies it to the columns.
func (c *chase[T]) moveBulge(r *rankTwo[T], sweep, lo, hi int) {
	block := c.block(lo, hi, max(lo-c.b, 0), lo)
	u, y := r.left[:block.Rows], r.right[:block.Cols]
	copy(u, c.u.Row(sweep))
	clear(y)
	asm.AddRows(y, u, block.Data, block.RowStride)
	asm.Scale(-c.tau[sweep], y) // the block is now to be block + u·yᵀ, and u's last element is 1

	block.Rows--
	last, v := block.Data[block.Rows*block.RowStride:][:block.Cols], c.u.Row(sweep)[:block.Cols]
	copy(v, last)
	asm.Axpy(1, y, v)
	clear(last)
	c.tau[sweep], last[len(v)-1] = householder.Make(v, len(v)-1)

	products := r.left[c.b:][:block.Rows]
	asm.DotRows(products, block.Data, block.RowStride, v)
	asm.Axpy(asm.Dot(y, v), u[:block.Rows], products)
	asm.Affine(r.right[c.b:][:len(v)], -c.tau[sweep], v, 0)
	r.addTo(block)
}

func (c *chase[T]) block(i0, i1, j0, j1 int) blas.Matrix[T] {
	return blas.Matrix[T]{Rows: i1 - i0, Cols: j1 - j0, RowStride: 3 * c.b, ColStride: 1, Data: c.band[c.at(i0, j0):]}
}

func (r *rankTwo[T]) addTo(block blas.Matrix[T]) {
	b := len(r.left) / 2
	asm.Pack(r.packed, asm.TileCols[T](), r.right, 2, block.Cols, b, 1)
	for i := 0; i < block.Rows; i += asm.TileRows {
		asm.Tiles(min(asm.TileRows, block.Rows-i), block.Cols, 2, 1, r.left[i:], 1, b, r.packed,
			1, block.Data[i*block.RowStride:], block.RowStride)
	}
}
