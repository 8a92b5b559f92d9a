package asm

import "math"

// Dot returns Σ x[i]·y[i].
func Dot[T Float](x, y []T) (sum T) {
	sameLength(len(x), len(y))
	if enabled {
		return dotAsm(x, y)
	}
	if half := len(x) / 2; half >= 128 { // Pairwise summation: one running sum's error would grow with the length.
		return Dot(x[:half], y[:half]) + Dot(x[half:], y[half:])
	}
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// Sum returns Σ x[i].
func Sum[T Float](x []T) (sum T) {
	if enabled {
		return sumAsm(x)
	}
	for _, v := range x {
		sum += v
	}
	return sum
}

// Max returns the greatest element of x, or −Inf if there is none. If x holds
// a NaN, the result is unspecified.
func Max[T Float](x []T) T {
	if enabled {
		return maxAsm(x)
	}
	greatest := T(math.Inf(-1))
	for _, v := range x {
		if v > greatest {
			greatest = v
		}
	}
	return greatest
}

// FirstAbove returns the index of the first element greater than limit, or
// len(x) if there is none.
func FirstAbove[T Float](x []T, limit T) int {
	i := 0
	if enabled {
		i = firstAboveAsm(x, limit)
	}
	for i < len(x) && !(x[i] > limit) {
		i++
	}
	return i
}

// SquaredDistance returns Σ (x[i] − y[i])².
func SquaredDistance[T Float](x, y []T) (sum T) {
	sameLength(len(x), len(y))
	if enabled {
		return distanceAsm(x, y)
	}
	for i := range x {
		sum += (x[i] - y[i]) * (x[i] - y[i])
	}
	return sum
}

// Axpy adds alpha·x to y.
func Axpy[T Float](alpha T, x, y []T) {
	sameLength(len(x), len(y))
	if enabled {
		axpyAsm(x, y, alpha)
		return
	}
	for i := range x {
		y[i] += alpha * x[i]
	}
}

// Affine sets dst[i] = alpha·x[i] + beta.
func Affine[T Float](dst []T, alpha T, x []T, beta T) {
	sameLength(len(dst), len(x))
	if enabled {
		affineAsm(dst, x, alpha, beta)
		return
	}
	for i := range dst {
		dst[i] = alpha*x[i] + beta
	}
}

// Scale multiplies x by alpha.
func Scale[T Float](alpha T, x []T) { Affine(x, alpha, x, 0) }

// Mul sets dst[i] = x[i]·y[i].
func Mul[T Float](dst, x, y []T) {
	sameLength(len(dst), len(x), len(y))
	if enabled {
		mulAsm(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

// MulAdd adds x[i]·y[i] to dst[i].
func MulAdd[T Float](dst, x, y []T) {
	sameLength(len(dst), len(x), len(y))
	if enabled {
		mulAddAsm(dst, x, y)
		return
	}
	for i := range dst {
		dst[i] += x[i] * y[i]
	}
}

// Normalize sets dst to x at unit length, and returns the factor that did it.
// A vector too short to have a direction becomes zero, and one too long to
// measure becomes NaN, so that overflow is noticed.
func Normalize[T Float](dst, x []T) (factor T) {
	switch square := float64(Dot(x, x)); {
	case math.IsInf(square, 0):
		factor = T(math.NaN())
	case !(square < 1e-24):
		factor = T(1 / math.Sqrt(square))
	}
	Affine(dst, factor, x, 0)
	return factor
}
