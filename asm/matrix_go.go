package asm

// tilesGo is [Tiles] in plain Go, which has scalar registers for a 3×2 tile.
func tilesGo[T Float](rows, cols, k int, alpha T, a []T, aRow, aCol int, b []T, beta T, c []T, cRow int) {
	const depth = 256
	var strip [TileRows * depth]T
	var sums [3][2]T
	width := TileCols[T]()
	for first := 0; first < k; first += depth {
		n, from, stride := min(depth, k-first), a[first*aCol:], aRow
		if aCol != 1 { // make each row contiguous
			packGo(strip[:], n, from, 0, rows, 0, 0, n, aRow, aCol)
			from, stride = strip[:], n
		}
		for i := 0; i < rows; i += 3 {
			// At the bottom edge, the last row stands in for those that are missing.
			a0, a1, a2 := from[i*stride:][:n], from[min(i+1, rows-1)*stride:], from[min(i+2, rows-1)*stride:]
			for j := 0; j < cols; j += 2 {
				tile3x2(&sums, a0, a1, a2, b[j/width*width*k+first*width+j%width:])
				for r := range min(3, rows-i) {
					row := c[(i+r)*cRow+j:][:min(2, cols-j)]
					for s := range row {
						if beta == 0 {
							row[s] = alpha * sums[r][s]
						} else {
							row[s] = T(alpha*sums[r][s]) + beta*row[s] // T forbids fusing that product
						}
					}
				}
			}
		}
		beta = 1
	}
}

// tile3x2 multiplies three rows of A by two columns of a panel of B. Five loads
// feed six independent sums, where a dot product has two loads for one sum and
// must wait for each addition before it starts the next. A larger tile is
// slower on amd64: the compiler keeps all the products beside all the sums, and
// spills a sum to memory.
func tile3x2[T Float](sums *[3][2]T, a0, a1, a2, b []T) {
	var c00, c01, c10, c11, c20, c21 T
	width, p := TileCols[T](), 0
	a1, a2 = a1[:len(a0)], a2[:len(a0)]
	for ; p < len(a0)-3; p += 4 { // four steps share one check of the bounds
		r := b[p*width : p*width+3*width+2 : p*width+3*width+2]
		x, y := r[0], r[1]
		c00, c01, c10, c11, c20, c21 =
			c00+a0[p]*x, c01+a0[p]*y, c10+a1[p]*x, c11+a1[p]*y, c20+a2[p]*x, c21+a2[p]*y
		x, y = r[width], r[width+1]
		c00, c01, c10, c11, c20, c21 =
			c00+a0[p+1]*x, c01+a0[p+1]*y, c10+a1[p+1]*x, c11+a1[p+1]*y, c20+a2[p+1]*x, c21+a2[p+1]*y
		x, y = r[2*width], r[2*width+1]
		c00, c01, c10, c11, c20, c21 =
			c00+a0[p+2]*x, c01+a0[p+2]*y, c10+a1[p+2]*x, c11+a1[p+2]*y, c20+a2[p+2]*x, c21+a2[p+2]*y
		x, y = r[3*width], r[3*width+1]
		c00, c01, c10, c11, c20, c21 =
			c00+a0[p+3]*x, c01+a0[p+3]*y, c10+a1[p+3]*x, c11+a1[p+3]*y, c20+a2[p+3]*x, c21+a2[p+3]*y
	}
	for ; p < len(a0); p++ {
		x, y := b[p*width], b[p*width+1]
		c00, c01, c10, c11, c20, c21 = c00+a0[p]*x, c01+a0[p]*y, c10+a1[p]*x, c11+a1[p]*y, c20+a2[p]*x, c21+a2[p]*y
	}
	sums[0][0], sums[0][1], sums[1][0], sums[1][1], sums[2][0], sums[2][1] = c00, c01, c10, c11, c20, c21
}
