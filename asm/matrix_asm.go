//go:build (amd64 || arm64) && !purego

package asm

import "unsafe"

// maxCall is the most elements that one call into assembly handles. Assembly
// is never preempted, so a long call would hold up the garbage collector.
const maxCall = 8192

// The matrix routines take strides in bytes, and check nothing.

//go:noescape
func tiles32(shape, count, k int, a unsafe.Pointer, aRow, aCol int, b, c unsafe.Pointer, cRow int, alpha, beta float32)

//go:noescape
func tiles64(shape, count, k int, a unsafe.Pointer, aRow, aCol int, b, c unsafe.Pointer, cRow int, alpha, beta float64)

//go:noescape
func copyPanels(width, panels, k int, dst unsafe.Pointer, dstPanel int, src unsafe.Pointer, srcRow int)

//go:noescape
func transposeHalf32(k int, dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow int)

//go:noescape
func transposeHalf64(k int, dst unsafe.Pointer, dstRow int, src unsafe.Pointer, srcRow int)

//go:noescape
func combine32(last int, dst unsafe.Pointer, count int, weights unsafe.Pointer, rows *int32, b unsafe.Pointer, bRow int)

//go:noescape
func combine64(last int, dst unsafe.Pointer, count int, weights unsafe.Pointer, rows *int32, b unsafe.Pointer, bRow int)

//go:noescape
func firstAbove32(n int, x unsafe.Pointer, limit float32) (at int)

//go:noescape
func firstAbove64(n int, x unsafe.Pointer, limit float64) (at int)

func start[T Float](x []T) unsafe.Pointer { return unsafe.Pointer(&x[0]) }

func tilesAsm[T Float](rows, cols, k int, alpha T, a []T, aRow, aCol int, b []T, beta T, c []T, cRow int) {
	if beta == 0 {
		beta = 0 // the assembly tests the bits, so −0 must become +0
	}
	size, width := sizeOf[T](), TileCols[T]()
	run := func(halves, count int, b, c []T, cRow int) {
		if is32[T]() {
			tiles32(rows+8*halves, count, k, start(a), aRow*size, aCol*size, start(b),
				start(c), cRow*size, float32(alpha), float32(beta))
		} else {
			tiles64(rows+8*halves, count, k, start(a), aRow*size, aCol*size, start(b),
				start(c), cRow*size, float64(alpha), float64(beta))
		}
	}
	if wide && cols > width {
		tilesWide(rows, cols, k, alpha, a, aRow, aCol, b, beta, c, cRow)
		return
	}
	whole, rest := cols/width, cols%width
	if whole > 0 {
		run(2, whole, b, c, cRow)
	}
	if rest == 0 {
		return
	}
	b, c = b[whole*width*k:], c[whole*width:]
	if rest == width/2 {
		run(1, 1, b, c, cRow)
		return
	}
	// A ragged edge goes through a whole tile on the stack, so that it has the
	// speed and the rounding of the rest.
	var tile [TileRows * tileBytes / 4]T
	if beta != 0 {
		copyRows(tile[:], width, c, cRow, rows, rest)
	}
	run(1+rest/(width/2), 1, b, tile[:], width)
	copyRows(c, cRow, tile[:], width, rows, rest)
}

func copyRows[T Float](dst []T, dstRow int, src []T, srcRow, rows, cols int) {
	for i := range rows {
		copy(dst[i*dstRow:][:cols], src[i*srcRow:])
	}
}

// packAsm packs as much as it can: the first doneK rows of the first doneN columns.
func packAsm[T Float](dst []T, width int, src []T, k, n, kStride, nStride int) (doneK, doneN int) {
	size := sizeOf[T]()
	switch {
	case nStride == 1 && n >= width && (width == TileRows || width == TileCols[T]()):
		// A few rows at a time, across all the panels, reads src in long runs.
		const rows = 8
		for p := 0; p < k; p += rows {
			to, from := start(dst[p*width:]), start(src[p*kStride:])
			copyPanels(width*size, n/width, min(rows, k-p), to, k*width*size, from, kStride*size)
		}
		return k, n - n%width
	case kStride == 1 && width == TileCols[T]() && k >= 4:
		doneK, doneN = k-k%4, n-n%(width/2)
		for j := 0; j < doneN; j += width / 2 {
			transposeHalf(doneK, dst[j/width*width*k+j%width:], width, src[j*nStride:], nStride)
		}
	}
	return doneK, doneN
}

// transposeHalf transposes TileCols/2 rows of k elements, a positive multiple of 4.
func transposeHalf[T Float](k int, dst []T, dstRow int, src []T, srcRow int) {
	if is32[T]() {
		transposeHalf32(k, start(dst), 4*dstRow, start(src), 4*srcRow)
	} else {
		transposeHalf64(k, start(dst), 8*dstRow, start(src), 8*srcRow)
	}
}

// combineAsm sets dst to the sum of the first done terms, unless done is 0.
func combineAsm[T Float](dst, weights []T, rows []int32, b []T, bRow int) (done int) {
	const stripBytes = 128
	size := sizeOf[T]()
	last := len(dst)*size - stripBytes
	if last < 0 || len(rows) == 0 {
		return 0
	}
	done = min(len(rows), 1+16*maxCall/len(dst))
	if is32[T]() {
		combine32(last, start(dst), done, start(weights), &rows[0], start(b), bRow*size)
	} else {
		combine64(last, start(dst), done, start(weights), &rows[0], start(b), bRow*size)
	}
	return done
}

// firstAboveAsm returns a number of leading elements of which none is above limit.
func firstAboveAsm[T Float](x []T, limit T) (skip int) {
	for {
		n := min(len(x)-skip, maxCall) &^ (TileCols[T]() - 1)
		if n == 0 {
			return skip
		}
		var at int
		if is32[T]() {
			at = firstAbove32(n, start(x[skip:]), float32(limit))
		} else {
			at = firstAbove64(n, start(x[skip:]), float64(limit))
		}
		skip += at
		if at < n {
			return skip
		}
	}
}
