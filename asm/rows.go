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

// MaxAbs returns the greatest magnitude in x, or 0 if it is empty. If x holds a NaN, the result is unspecified.
func MaxAbs[T Float](x []T) (greatest T) {
	if enabled {
		return max(maxAbsAsm(x), 0)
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
