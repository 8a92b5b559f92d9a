package retrieval

// Searching dense rows
//
// The squared distance from a query q to a gallery row g is
//
//	‖q − g‖² = ‖q‖² − 2·(q·g − ½‖g‖²)
//
// Call the bracket g's score. With a 1 appended to every query and −½‖g‖² to
// every row, a matrix product gives scores directly, at the processor's full
// speed. The gallery is packed for that product once, in blocks that fit the
// cache, and each small tile of scores is scanned and dropped while still warm.
//
// But the formula cancels. Its error grows with the vectors' lengths, however
// close they are, so it can misorder near neighbours and put duplicates apart.
// Two steps cure that. Subtracting the gallery's mean from everything moves no
// distance, and makes the lengths about as small as they can be. And scores only
// nominate: with both squared lengths shrunk by the largest relative error that
// rounding can cause, the formula is a lower bound. The few rows whose bounds
// are good enough are then measured as Σ(qᵢ − gᵢ)² on the original values,
// where nothing cancels. The result is that of measuring every row so.
//
// A search for few neighbours nominates from a smaller copy: see quantized.go.

import (
	"sync"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

const (
	blockValues = 48 << 10         // in a block of the gallery: 192 KiB, for the second-level cache
	stripRows   = 4 * asm.TileRows // queries in a tile of scores

	// underflow covers products so small that their error is absolute, not relative.
	underflow = 0x1p-120
)

type denseGallery struct {
	original  *mat.Dense[float32]
	mean      []float32
	shrink    float32 // the factor on squared lengths
	blockRows int
	blocks    int

	// Each of these copies is made when it is first needed.
	floats func() []blas.Packed[float32]
	bytes  func() []uint32
}

func newDenseGallery(rows *mat.Dense[float32]) *denseGallery {
	n, d := rows.Dims()
	g := &denseGallery{
		original: rows,
		mean:     columnMeans(rows),
		// In units of 2⁻²⁴·(‖q‖² + ‖g‖²), the product can be wrong by 2d, the
		// lengths by d, the measured distance by 2d, and all else by a few dozen.
		shrink:    1 - 6*float32(d+8)*0x1p-24,
		blockRows: asm.ByteRows * max(1, min(blockValues/(d+1)/asm.ByteRows, 8)),
	}
	g.blocks = (n + g.blockRows - 1) / g.blockRows
	g.floats, g.bytes = sync.OnceValue(g.packRows), sync.OnceValue(g.quantizeRows)
	return g
}

// prepare makes the copy with which a search for k neighbours begins, while all threads are free to help.
func (g *denseGallery) prepare(k int) {
	if g.suitsBytes(k) {
		g.bytes()
	} else {
		g.floats()
	}
}

// packRows returns blocks that have a column (g − mean, −½·shrink·‖g − mean‖²) for each row g.
func (g *denseGallery) packRows() []blas.Packed[float32] {
	n, d := g.original.Dims()
	blocks := make([]blas.Packed[float32], g.blocks)
	parallel.For(g.blocks, parallel.Func(func(b int) {
		scratch := parallel.Get[denseScratch]()
		defer parallel.Put(scratch)
		block, first := &scratch.centred, b*g.blockRows
		size := min(g.blockRows, n-first)
		block.Resize(size, d+1)
		for i := range size {
			row := block.Row(i)
			row[d] = -g.centre(row[:d], g.original.Row(first+i)) / 2
		}
		blocks[b].Pack(block.Raw().T())
	}))
	return blocks
}

func columnMeans(a *mat.Dense[float32]) []float32 {
	n, d := a.Dims()
	sums, means := make([]float64, d), make([]float32, d)
	for i := range n {
		for j, v := range a.Row(i) {
			sums[j] += float64(v)
		}
	}
	for j, sum := range sums {
		means[j] = float32(sum / float64(max(n, 1)))
	}
	return means
}

// centre sets dst = x − mean and returns its shrunken squared length.
func (g *denseGallery) centre(dst, x []float32) float32 {
	copy(dst, x)
	asm.Axpy(-1, g.mean, dst)
	return g.shrink * asm.Dot(dst, dst)
}

type denseScratch struct {
	centred mat.Dense[float32] // a row (q − mean, 1) for each query
	lengths []float32          // their shrunken squared lengths
	scores  mat.Dense[float32]
}

// scan offers the rows of blocks b0 to b1-1 to each query's shortlist.
func (g *denseGallery) scan(queries *mat.Dense[float32], lists []shortlist, b0, b1 int) {
	deepest := 1
	for i := range lists {
		lists[i].gallery, lists[i].query = g.original, queries.Row(i)
		deepest = max(deepest, lists[i].k)
	}
	if g.suitsBytes(deepest) {
		b0 = g.scanBytes(lists, b0, b1)
	}
	if b0 < b1 {
		g.scanFloats(lists, b0, b1)
	}
}

func (g *denseGallery) scanFloats(lists []shortlist, b0, b1 int) {
	s := parallel.Get[denseScratch]()
	defer parallel.Put(s)
	n, d := g.original.Dims()
	s.centred.Resize(len(lists), d+1)
	s.lengths = s.lengths[:0]
	for i := range lists {
		row := s.centred.Row(i)
		s.lengths = append(s.lengths, g.centre(row[:d], lists[i].query)-underflow)
		row[d] = 1
	}
	blocks := g.floats()
	for b := b0; b < b1; b++ {
		first := b * g.blockRows
		for i0 := 0; i0 < len(lists); i0 += stripRows {
			i1 := min(i0+stripRows, len(lists))
			s.scores.Resize(i1-i0, min(g.blockRows, n-first))
			blas.GemmPacked(1, s.centred.Raw().Slice(i0, i1, 0, d+1), &blocks[b], 0, s.scores.Raw())
			for i := i0; i < i1; i++ {
				offer(&lists[i], first, s.lengths[i], s.scores.Row(i-i0))
			}
		}
	}
}
