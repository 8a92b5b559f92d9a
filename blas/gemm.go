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
// Threads divide C among them, never k. Each element is then the same sum in
// the same order whoever computes it, and the result has the same bits for any
// number of threads. Summing k in blocks also helps accuracy: an element's error
// is at most about (depth + blocks)·ε·Σ|a||b|, where one long sum would have k.

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
)

// The block sizes come from BenchmarkGemm. Tests lower them.
var (
	blockDepth = 256           // most rows in a block of B
	blockBytes = halfOfCache() // its size
	blockRows  = 192           // rows of a transposed A that are packed at once
	threadWork = 100_000       // multiplications that repay another thread
)

// halfOfCache returns half the bytes of a small L2 cache. Nearly all processors with AVX-512 have a larger one.
func halfOfCache() int {
	if strings.Contains(asm.Kernels(), "avx512") {
		return 512 << 10
	}
	return 256 << 10
}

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

// A product is a Gemm whose c is stored by rows, cut into a grid of tasks.
type product[T asm.Float] struct {
	alpha, beta  T
	a, b, c      Matrix[T]
	down, across int
	upper        bool // tiles wholly below the diagonal are not wanted
}

func (p *product[T]) run() {
	m, n, k := p.c.Rows, p.c.Cols, p.a.Cols
	if k == 0 || p.alpha == 0 || p.c.empty() {
		scale(p.beta, p.c)
		return
	}
	// Tasks above one another pack the same part of B, and tasks side by side
	// read the same part of A. Take the grid in which a task touches least.
	threads := threadsFor(m, n, k)
	p.down, p.across = threads, 1
	for down := threads - 1; down >= 1 && !p.upper; down-- {
		across := threads / down
		if down*across == threads && n >= across*asm.TileCols[T]() && p.cost(down, across) < p.cost(p.down, p.across) {
			p.down, p.across = down, across
		}
	}
	parallel.For(threads, *p)
}

// cost estimates the time of a grid's largest task, per step of k, in multiplications.
func (p *product[T]) cost(down, across int) int64 {
	const packing, reading = 16, 4 // per element of B and of A
	rows, cols := int64(cut(p.c.Rows, 1, down, asm.TileRows)), int64(cut(p.c.Cols, 1, across, asm.TileCols[T]()))
	return rows*cols + packing*cols + reading*rows
}

func threadsFor(m, n, k int) int {
	useful := float64(m) * float64(n) * float64(k) / float64(threadWork)
	if useful < 2 {
		return 1
	}
	return int(min(useful, float64(runtime.GOMAXPROCS(0))))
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

// Do computes one rectangle of c.
func (p product[T]) Do(task int) {
	width := asm.TileCols[T]()
	row, col := task/p.across, task%p.across
	top, bottom := cut(p.c.Rows, row, p.down, asm.TileRows), cut(p.c.Rows, row+1, p.down, asm.TileRows)
	left, right := cut(p.c.Cols, col, p.across, width), cut(p.c.Cols, col+1, p.across, width)
	if p.upper {
		top, bottom = cutTriangle(p.c.Rows, row, p.down), cutTriangle(p.c.Rows, row+1, p.down)
		left = top / width * width
	}
	if top == bottom || left == right {
		return
	}
	s := parallel.Get[scratch[T]]()
	defer parallel.Put(s)

	layers, blocks := blocksFor[T](p.a.Cols, right-left)
	for block := range blocks {
		j0, j1 := left+cut(right-left, block, blocks, width), left+cut(right-left, block+1, blocks, width)
		beta := p.beta
		for layer := range layers {
			k0, k1 := cut(p.a.Cols, layer, layers, 4), cut(p.a.Cols, layer+1, layers, 4)
			s.b = pack(s.b, width, p.b.Slice(k0, k1, j0, j1))
			p.block(s, top, bottom, j0, j1, k0, k1, beta)
			beta = 1
		}
	}
}

// blocksFor returns how many blocks a k×n matrix B has, down and across.
func blocksFor[T asm.Float](k, n int) (layers, blocks int) {
	layers = blocksOf(k, blockDepth)
	panels := max(1, blockBytes/(cacheLine*blocksOf(k, layers)))
	return layers, blocksOf(n, panels*asm.TileCols[T]())
}

// block multiplies rows top to bottom-1 of A by the block of B that is in s.
func (p *product[T]) block(s *scratch[T], top, bottom, j0, j1, k0, k1 int, beta T) {
	width, k := asm.TileCols[T](), k1-k0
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
				s.b[(j-j0)*k:], beta, p.c.Data[(i0+i)*p.c.RowStride+j:], p.c.RowStride)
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
