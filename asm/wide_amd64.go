//go:build !purego

package asm

import "unsafe"

//go:noescape
func wideTiles32(
	shape, count, k int, a unsafe.Pointer, aRow, aCol int, b, c unsafe.Pointer, cRow, mask int, alpha, beta float32)

//go:noescape
func wideTiles64(
	shape, count, k int, a unsafe.Pointer, aRow, aCol int, b, c unsafe.Pointer, cRow, mask int, alpha, beta float64)

// tilesWide is [Tiles] with AVX-512, for a strip of more than one panel. It takes
// four panels at a time, and ends with a tile of two to four, whose last may be ragged.
func tilesWide[T Float](rows, cols, k int, alpha T, a []T, aRow, aCol int, b []T, beta T, c []T, cRow int) {
	size, width := sizeOf[T](), TileCols[T]()
	panels := (cols + width - 1) / width
	for done := 0; done < panels; {
		span, count, lastCols := 4, (panels-done-2)/4, width
		if left := panels - done; left <= 4 {
			span, count, lastCols = left, 1, cols-(panels-1)*width
		} else if left == 5 {
			span, count = 3, 1
		}
		shape, mask, bAt, cAt := rows+8*span, 1<<lastCols-1, start(b[done*width*k:]), start(c[done*width:])
		if is32[T]() {
			wideTiles32(shape, count, k, start(a), aRow*size, aCol*size, bAt, cAt, cRow*size, mask,
				float32(alpha), float32(beta))
		} else {
			wideTiles64(shape, count, k, start(a), aRow*size, aCol*size, bAt, cAt, cRow*size, mask,
				float64(alpha), float64(beta))
		}
		done += span * count
	}
}

//go:noescape
func widePass32(from, to int, a unsafe.Pointer, aRow int, v, w, u, y unsafe.Pointer)

//go:noescape
func widePass64(from, to int, a unsafe.Pointer, aRow int, v, w, u, y unsafe.Pointer)

// symmetricPassWide is [SymmetricPass] with AVX-512.
func symmetricPassWide[T Float](a []T, aRow, from, to int, v, w, u, y []T) {
	var vAt, wAt unsafe.Pointer
	if v != nil {
		vAt, wAt = start(v), start(w)
	}
	most := 4 * max(1, 2*maxCall/to)
	for i := from; i < to; i += most {
		if is32[T]() {
			widePass32(i, min(i+most, to), start(a[i*aRow:]), 4*aRow, vAt, wAt, start(u), start(y))
		} else {
			widePass64(i, min(i+most, to), start(a[i*aRow:]), 8*aRow, vAt, wAt, start(u), start(y))
		}
	}
}
