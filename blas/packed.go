package blas

import (
	"fmt"
	"unsafe"

	"github.com/evenness/evenness/asm"
)

// cacheLine is the width of a panel in bytes.
const cacheLine = 64

// pack copies b into panels of the given width, in buffer if it has room.
func pack[T asm.Float](buffer []T, width int, b Matrix[T]) []T {
	buffer = aligned(buffer, blocksOf(b.Cols, width)*width*b.Rows)
	asm.Pack(buffer, width, b.Data, b.Rows, b.Cols, b.RowStride, b.ColStride)
	return buffer
}

// aligned returns n elements that start on a cache line, in buffer if it has room.
func aligned[T asm.Float](buffer []T, n int) []T {
	if cap(buffer) < n {
		buffer = make([]T, n+asm.TileCols[T]())
		buffer = buffer[-uintptr(unsafe.Pointer(&buffer[0]))%cacheLine/unsafe.Sizeof(buffer[0]):]
	}
	return buffer[:n]
}

// Packed is a copy of a matrix in the form in which [Gemm] reads its right
// operand. It saves the packing when one matrix enters many thin products, as
// an LSTM's weights or a search's gallery do. The zero value is a 0×0 matrix.
type Packed[T asm.Float] struct {
	rows, cols int
	data       []T // layer after layer, each as asm.Pack leaves it
}

// Pack replaces p's contents by b, reusing its memory.
func (p *Packed[T]) Pack(b Matrix[T]) {
	b.check()
	p.rows, p.cols = b.Rows, b.Cols
	p.data = aligned(p.data, p.rows*p.paddedCols())
	if b.empty() {
		return
	}
	layers, _ := blocksFor[T](b.Rows, b.Cols)
	for layer := range layers {
		k0, k1 := cut(b.Rows, layer, layers, 4), cut(b.Rows, layer+1, layers, 4)
		pack(p.data[k0*p.paddedCols():], asm.TileCols[T](), b.Slice(k0, k1, 0, b.Cols))
	}
}

func (p *Packed[T]) paddedCols() int {
	return blocksOf(p.cols, asm.TileCols[T]()) * asm.TileCols[T]()
}

// GemmPacked is [Gemm] for a packed b, and gives the same bits. It runs on the
// calling goroutine alone, so that callers can divide a's rows among threads as
// suits them. c must be stored by rows, and must not overlap a.
func GemmPacked[T asm.Float](alpha T, a Matrix[T], b *Packed[T], beta T, c Matrix[T]) {
	if a.Cols != b.rows || c.Rows != a.Rows || c.Cols != b.cols || !c.byRows() {
		panic(fmt.Sprintf("blas: the product of %d×%d and packed %d×%d into %d×%d with column stride %d",
			a.Rows, a.Cols, b.rows, b.cols, c.Rows, c.Cols, c.ColStride))
	}
	if a.Cols == 0 || alpha == 0 || c.empty() {
		scale(beta, c)
		return
	}
	layers, blocks := blocksFor[T](b.rows, b.cols)
	for layer := range layers {
		k0, k1 := cut(b.rows, layer, layers, 4), cut(b.rows, layer+1, layers, 4)
		for block := range blocks {
			j0, j1 := cut(b.cols, block, blocks, asm.TileCols[T]()), cut(b.cols, block+1, blocks, asm.TileCols[T]())
			for i := 0; i < a.Rows; i += asm.TileRows {
				asm.Tiles(min(asm.TileRows, a.Rows-i), j1-j0, k1-k0, alpha,
					a.Data[i*a.RowStride+k0*a.ColStride:], a.RowStride, a.ColStride,
					b.data[k0*b.paddedCols()+j0*(k1-k0):], beta, c.Data[i*c.RowStride+j0:], c.RowStride)
			}
		}
		beta = 1
	}
}
