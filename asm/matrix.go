package asm

import "fmt"

// TileRows is the height of the tile of a product that [Tiles] keeps in registers.
const TileRows = 6

// tileBytes is the width of that tile: one cache line.
const tileBytes = 64

// TileCols returns the width of the tile in elements: 16 float32s or 8 float64s.
func TileCols[T Float]() int { return tileBytes / sizeOf[T]() }

// Stride returns the best distance between rows of so many elements: an odd number of cache lines. The rows are then
// all aligned alike, and a column does not crowd into a few of the cache's sets.
func Stride[T Float](cols int) int {
	line := TileCols[T]()
	return ((cols+line-1)/line | 1) * line
}

// Tiles is the micro-kernel of a matrix product. It sets
//
//	C = alpha·A·B + beta·C
//
// for a strip C of at most TileRows rows. A is rows×k with element (i, p) at
// a[i*aRow+p*aCol], B is k×cols and packed by [Pack] in panels of TileCols,
// and C's element (i, j) is c[i*cRow+j]. The sizes must be positive. When beta
// is 0, C is not read. alpha·A·B is rounded before it is added, so that adding it
// later gives the same bits.
func Tiles[T Float](rows, cols, k int, alpha T, a []T, aRow, aCol int, b []T, beta T, c []T, cRow int) {
	width := TileCols[T]()
	if min(rows, cols, k) < 1 || rows > TileRows || min(aRow, aCol, cRow) < 0 {
		panic(fmt.Sprintf("asm: a %d×%d×%d strip with strides %d, %d and %d", rows, cols, k, aRow, aCol, cRow))
	}
	_, _, _ = a[(rows-1)*aRow+(k-1)*aCol], b[(cols+width-1)/width*width*k-1], c[(rows-1)*cRow+cols-1]
	if enabled {
		tilesAsm(rows, cols, k, alpha, a, aRow, aCol, b, beta, c, cRow)
		return
	}
	tilesGo(rows, cols, k, alpha, a, aRow, aCol, b, beta, c, cRow)
}

// Pack copies the k×n matrix whose element (p, j) is src[p*kStride+j*nStride]
// into panels of width columns. Each panel is stored by rows, one panel after
// the other, and the last is filled up with zeros. The sizes must be positive.
func Pack[T Float](dst []T, width int, src []T, k, n, kStride, nStride int) {
	if min(width, k, n) < 1 || min(kStride, nStride) < 0 {
		panic(fmt.Sprintf("asm: packing %d×%d with strides %d and %d in panels of %d", k, n, kStride, nStride, width))
	}
	panels := (n + width - 1) / width
	_, _ = dst[panels*width*k-1], src[(k-1)*kStride+(n-1)*nStride]
	if n%width != 0 {
		clear(dst[(panels-1)*width*k : panels*width*k])
	}
	doneK, doneN := 0, 0
	if enabled {
		doneK, doneN = packAsm(dst, width, src, k, n, kStride, nStride)
	}
	for left := 0; left < n; left += width {
		panel, right := dst[left*k:][:width*k], min(left+width, n)
		done := min(max(doneN, left), right)
		packGo(panel, width, src, doneK, k, left, left, done, kStride, nStride)
		packGo(panel, width, src, 0, k, left, done, right, kStride, nStride)
	}
}

// packGo packs rows p0 to p1-1 of columns j0 to j1-1 into the panel that starts at column left.
func packGo[T Float](panel []T, width int, src []T, p0, p1, left, j0, j1, kStride, nStride int) {
	for p := p0; p < p1 && j0 < j1; p++ {
		row, at := panel[p*width+j0-left:][:j1-j0], p*kStride+j0*nStride
		for j := range row {
			row[j] = src[at]
			at += nStride
		}
	}
}

// Transpose sets dst[j*dstRow+i] = src[i*srcRow+j] for a rows×cols matrix src.
// It works on a narrow band at a time, so that each cache line of dst is
// still there when the next rows of src need it.
func Transpose[T Float](dst []T, dstRow int, src []T, srcRow, rows, cols int) {
	if rows < 1 || cols < 1 {
		return
	}
	if min(dstRow, srcRow) < 0 {
		panic(fmt.Sprintf("asm: transposing with strides %d and %d", dstRow, srcRow))
	}
	_, _ = dst[(cols-1)*dstRow+rows-1], src[(rows-1)*srcRow+cols-1]
	const band = 64
	half := TileCols[T]() / 2
	for left := 0; left < cols; left += band {
		width := min(band, cols-left)
		for top := 0; top < rows; top += half {
			to, from, done := dst[left*dstRow+top:], src[top*srcRow+left:], 0
			if enabled && top+half <= rows && width >= 4 {
				done = width &^ 3
				transposeHalf(done, to, dstRow, from, srcRow)
			}
			packGo(to, dstRow, from, done, width, 0, 0, min(half, rows-top), 1, srcRow)
		}
	}
}

// Combine multiplies a sparse row by a dense matrix B, whose row i starts at
// b[i*bRow]:
//
//	dst = Σₖ weights[k] · B[rows[k]]
func Combine[T Float](dst, weights []T, rows []int32, b []T, bRow int) {
	sameLength(len(weights), len(rows))
	if len(dst) == 0 {
		return
	}
	if len(rows) > 0 { // the assembly checks no bounds
		highest := uint32(0) // which a negative row would be
		for _, i := range rows {
			highest = max(highest, uint32(i))
		}
		first := int64(int32(highest)) * int64(bRow)
		_, _, _ = b[len(dst)-1], b[first], b[first+int64(len(dst))-1]
	}
	done := 0
	if enabled {
		done = combineAsm(dst, weights, rows, b, bRow)
	}
	if done == 0 {
		clear(dst)
	}
	for k := done; k < len(rows); k++ {
		Axpy(weights[k], b[int(rows[k])*bRow:][:len(dst)], dst)
	}
}
