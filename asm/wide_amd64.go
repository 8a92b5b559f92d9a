//go:build !purego

package asm

import "unsafe"

//go:noescape
func wideTiles32(shape, count, k int, a unsafe.Pointer, aRow, aCol int, b, c unsafe.Pointer, cRow int, alpha, beta float32)

//go:noescape
func wideTiles64(shape, count, k int, a unsafe.Pointer, aRow, aCol int, b, c unsafe.Pointer, cRow int, alpha, beta float64)

// wideTilesAsm does the first done of a strip's whole panels with AVX-512, in
// tiles of four panels and then of three or two. That is all of them, unless
// there is only one.
func wideTilesAsm[T Float](rows, panels, k int, alpha T, a []T, aRow, aCol int, b []T, beta T, c []T, cRow int) (done int) {
	size, width := sizeOf[T](), TileCols[T]()
	for left := panels; left > 1; left = panels - done {
		span, count := left, 1
		if left == 5 {
			span = 3
		} else if left > 3 {
			span, count = 4, (left-2)/4
			if left%4 == 0 {
				count = left / 4
			}
		}
		bAt, cAt := start(b[done*width*k:]), start(c[done*width:])
		if is32[T]() {
			wideTiles32(rows+8*span, count, k, start(a), aRow*size, aCol*size, bAt, cAt, cRow*size, float32(alpha), float32(beta))
		} else {
			wideTiles64(rows+8*span, count, k, start(a), aRow*size, aCol*size, bAt, cAt, cRow*size, float64(alpha), float64(beta))
		}
		done += span * count
	}
	return done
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
