package asm

// DotRows sets dst[i] to the product of x and row i of a matrix, which starts at a[i*aRow].
// Four rows at a time share the loads of x.
func DotRows[T Float](dst, a []T, aRow int, x []T) {
	i, n := 0, len(x)
	for ; enabled && i+4 <= len(dst); i += 4 {
		dst[i], dst[i+1], dst[i+2], dst[i+3] =
			dotRowsAsm(a[i*aRow:][:n], a[(i+1)*aRow:][:n], a[(i+2)*aRow:][:n], a[(i+3)*aRow:][:n], x)
	}
	for ; i < len(dst); i++ {
		dst[i] = Dot(a[i*aRow:][:n], x)
	}
}

// AddRows adds to y each row i of a matrix, which starts at a[i*aRow], times weights[i].
// Four rows at a time share the loads and stores of y.
func AddRows[T Float](y, weights, a []T, aRow int) {
	i, n := 0, len(y)
	for ; enabled && i+4 <= len(weights); i += 4 {
		addRowsAsm(a[i*aRow:][:n], a[(i+1)*aRow:][:n], a[(i+2)*aRow:][:n], a[(i+3)*aRow:][:n], y,
			weights[i], weights[i+1], weights[i+2], weights[i+3])
	}
	for ; i < len(weights); i++ {
		Axpy(weights[i], a[i*aRow:][:n], y)
	}
}

// Swap exchanges the elements of x and y.
func Swap[T Float](x, y []T) {
	sameLength(len(x), len(y))
	if enabled {
		swapAsm(x, y)
		return
	}
	for i := range x {
		x[i], y[i] = y[i], x[i]
	}
}

// MaxAbs returns the greatest magnitude in x, or 0 if it is empty, or NaN if it holds one.
func MaxAbs[T Float](x []T) (greatest T) {
	if enabled {
		// The processor's maximum passes over a NaN. A sum does not.
		return max(maxAbsAsm(x), min(sumAbsAsm(x), 0))
	}
	for _, v := range x {
		greatest = max(greatest, v, -v)
	}
	return greatest
}

// SumAbs returns Σ |x[i]|.
func SumAbs[T Float](x []T) (sum T) {
	if enabled {
		return sumAbsAsm(x)
	}
	for _, v := range x {
		sum += max(v, -v)
	}
	return sum
}

// AddAbs adds |x[i]| to each dst[i].
func AddAbs[T Float](dst, x []T) {
	sameLength(len(dst), len(x))
	if enabled {
		addAbsAsm(dst, x)
		return
	}
	for i, v := range x {
		dst[i] += max(v, -v)
	}
}

// UpdateAndDot adds p[r]·v + q[r]·w to each row r of a matrix, which starts at a[r*aRow], and sets dst[r] to the
// product of the new row and x.
func UpdateAndDot[T Float](dst, a []T, aRow int, p, q, v, w, x []T) {
	sameLength(len(x), len(v), len(w))
	r, n := 0, len(x)
	for ; enabled && r+2 <= len(dst); r += 2 {
		dst[r], dst[r+1] = updateAndDotAsm(a[r*aRow:][:n], a[(r+1)*aRow:][:n], v, w, x, p[r], q[r], p[r+1], q[r+1])
	}
	for ; r < len(dst); r++ {
		row := a[r*aRow:][:n]
		Axpy(p[r], v, row)
		Axpy(q[r], w, row)
		dst[r] = Dot(row, x)
	}
}

// Standardize sets dst[i] = (x[i] − mean[i])·scale[i]·keep[i].
func Standardize[T Float](dst, x, mean, scale, keep []T) {
	sameLength(len(dst), len(x), len(mean), len(scale), len(keep))
	if enabled {
		standardizeAsm(dst, x, mean, scale, keep)
		return
	}
	for i := range dst {
		dst[i] = (x[i] - mean[i]) * scale[i] * keep[i]
	}
}
