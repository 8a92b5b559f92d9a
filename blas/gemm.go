package blas

// C = AB, for an m×k A and a k×n B, does 2mnk operations on mk + kn + mn numbers,
// so when all three sizes are large it need not wait for memory. The naive loop
// does, because it loads two numbers for each multiplication. The cure, due to
// Goto and van de Geijn, is to cut the work so that every level of memory holds
// something that is used many times over:
//
//	registers  a tile of C, 6 rows by one cache line. Each step of k adds a
//	           column of A times a row of B: 8 loads for 12 vector operations
//	           with AVX2. AVX-512 takes up to four such tiles at once.
//	L1 cache   a strip of A, 6 rows by at most 256 columns. It meets every
//	           panel of the block below before the next strip comes in.
//	L2 cache   a block of B, which every strip of A passes over.
//
// The block is first packed: copied into panels one tile wide, in the order in
// which the kernel will read them. That costs one pass over B, makes every load
// sequential and aligned, and absorbs a transpose, so that one kernel serves all
// cases. A needs no such copy when it is stored by rows, because its elements are
// loaded one at a time from six sequential streams.
//
// Summing k in layers also helps accuracy: an element's error is at most about
// (depth + layers)·ε·Σ|a||b|, where one long sum would have k. share.go divides
// the work among threads.

import (
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
)

// The block sizes come from BenchmarkGemm. Tests lower them.
var (
	blockDepth = 256                  // most rows in a block of B
	blockBytes = asm.CacheBytes() / 2 // its size
	blockRows  = 192                  // rows of a transposed A that are packed at once
)

// Gemm sets c = alpha·a·b + beta·c. When beta is 0, c is not read. It panics if
// the shapes disagree or if c overlaps a or b.
func Gemm[T asm.Float](alpha T, a, b Matrix[T], beta T, c Matrix[T]) {
	checkProduct(a, b, c)
	if !c.byRows() {
		a, b, c = b.T(), a.T(), c.T()
	}
	multiply(alpha, a, b, beta, c, false)
}

func checkProduct[T asm.Float](a, b, c Matrix[T]) {
	if a.Cols != b.Rows || c.Rows != a.Rows || c.Cols != b.Cols {
		panic(fmt.Sprintf("blas: the product of %d×%d and %d×%d into %d×%d",
			a.Rows, a.Cols, b.Rows, b.Cols, c.Rows, c.Cols))
	}
	a.check()
	b.check()
	c.check()
	if Overlap(c, a) || Overlap(c, b) {
		panic(fmt.Sprintf("blas: the %d×%d product overlaps an operand, %d×%d or %d×%d",
			c.Rows, c.Cols, a.Rows, a.Cols, b.Rows, b.Cols))
	}
}

// multiply runs a [product]. Go compiles a generic function again, with all that it calls, in each package
// that uses it. Going through two plain functions leaves the loops and the kernels to this package alone.
func multiply[T asm.Float](alpha T, a, b Matrix[T], beta T, c Matrix[T], upper bool) {
	if a32, ok := any(&a).(*Matrix[float32]); ok {
		multiply32(float32(alpha), a32, any(&b).(*Matrix[float32]), float32(beta), any(&c).(*Matrix[float32]), upper)
		return
	}
	multiply64(float64(alpha), any(&a).(*Matrix[float64]), any(&b).(*Matrix[float64]),
		float64(beta), any(&c).(*Matrix[float64]), upper)
}

//go:noinline
func multiply32(alpha float32, a, b *Matrix[float32], beta float32, c *Matrix[float32], upper bool) {
	(&product[float32]{alpha: alpha, beta: beta, a: *a, b: *b, c: *c, upper: upper}).run()
}

//go:noinline
func multiply64(alpha float64, a, b *Matrix[float64], beta float64, c *Matrix[float64], upper bool) {
	(&product[float64]{alpha: alpha, beta: beta, a: *a, b: *b, c: *c, upper: upper}).run()
}

// A product is a Gemm whose c is stored by rows.
type product[T asm.Float] struct {
	alpha, beta T
	a, b, c     Matrix[T]
	upper       bool // tiles wholly below the diagonal are not wanted
}

func (p *product[T]) run() {
	if p.a.Cols == 0 || p.alpha == 0 || p.c.empty() {
		scale(p.beta, p.c)
		return
	}
	if p.work() >= 4*taskWork && (parallel.Threads() > 1 || parallel.Tracer != nil) {
		isWarm := parallel.Enter()
		defer parallel.Leave()
		if isWarm || p.work() >= parallel.WakingWork {
			p.share()
			return
		}
	}
	p.columns(0, p.c.Cols)
}

// cut returns where part i starts, when n is cut evenly into parts at multiples of unit.
func cut(n, i, parts, unit int) int {
	units := int64((n + unit - 1) / unit)
	return min(n, int((units*int64(i)+int64(parts)-1)/int64(parts))*unit)
}

// blocksOf returns the number of blocks of at most size that cover n.
func blocksOf(n, size int) int { return (n + size - 1) / size }

// scratch holds one thread's packed copies.
type scratch[T asm.Float] struct{ a, b []T }

// columns computes some columns of c, a block of B at a time.
func (p *product[T]) columns(left, right int) {
	s, width := parallel.Get[scratch[T]](), asm.TileCols[T]()
	defer parallel.Put(s)
	layers, blocks := blocksFor[T](p.a.Cols, right-left)
	for block := range blocks {
		j0, j1 := left+cut(right-left, block, blocks, width), left+cut(right-left, block+1, blocks, width)
		for layer := range layers {
			k0, k1 := p.layer(layer)
			s.b = pack(s.b, width, p.b.Slice(k0, k1, j0, j1))
			p.block(s, s.b, 0, p.c.Rows, j0, j1, k0, k1)
		}
	}
}

// layer returns the range of k in one of the layers.
func (p *product[T]) layer(i int) (k0, k1 int) {
	layers := blocksOf(p.a.Cols, blockDepth)
	return cut(p.a.Cols, i, layers, 4), cut(p.a.Cols, i+1, layers, 4)
}

// blocksFor returns how many blocks a k×n matrix B has, down and across.
func blocksFor[T asm.Float](k, n int) (layers, blocks int) {
	layers = blocksOf(k, blockDepth)
	panels := max(1, blockBytes/(cacheLine*blocksOf(k, layers)))
	return layers, blocksOf(n, panels*asm.TileCols[T]())
}

// block multiplies rows top to bottom-1 of A by a packed block of B.
func (p *product[T]) block(s *scratch[T], b []T, top, bottom, j0, j1, k0, k1 int) {
	width, k, beta := asm.TileCols[T](), k1-k0, p.beta
	if k0 > 0 {
		beta = 1
	}
	if p.upper {
		bottom = min(bottom, j1)
	}
	for i0 := top; i0 < bottom; i0 += blockRows {
		a := p.a.Slice(i0, min(i0+blockRows, bottom), k0, k1)
		strips, aRow, aCol, perRow := a.Data, a.RowStride, a.ColStride, a.RowStride
		if !a.byRows() && aCol*k*cacheLine/width > 32<<10 {
			// In place, each step of k would wait for a distant cache line.
			s.a = pack(s.a, asm.TileRows, a.T())
			strips, aRow, aCol, perRow = s.a, 1, asm.TileRows, k
		}
		for i := 0; i < a.Rows; i += asm.TileRows {
			j := j0
			if p.upper {
				j = max(j0, (i0+i)/width*width)
			}
			asm.Tiles(min(asm.TileRows, a.Rows-i), j1-j, k, p.alpha, strips[i*perRow:], aRow, aCol,
				b[(j-j0)*k:], beta, p.c.Data[(i0+i)*p.c.RowStride+j:], p.c.RowStride)
		}
	}
}

// scale sets c = beta·c, for a c that is stored by rows.
func scale[T asm.Float](beta T, c Matrix[T]) {
	for i := range c.Rows {
		if beta == 0 {
			clear(c.Row(i))
		} else {
			asm.Scale(beta, c.Row(i))
		}
	}
}
