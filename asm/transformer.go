package asm

// This file holds the element-wise steps of a transformer. NaN gives NaN throughout.

import "math"

// GELU sets dst[i] = x·Φ(x) for x = x[i], where Φ is the standard normal distribution function.
// This is the form with erf, not the one with tanh. The error is at most 2 epsilons of max(1, |x|).
func GELU[T Float](dst, x []T) {
	sameLength(len(dst), len(x))
	if enabled {
		geluAsm(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = flush(v * T(normalCDF(float64(v))))
	}
}

// GELUBackward multiplies dy[i] by the slope of [GELU] at x[i], which is Φ(x) + x·Φ′(x).
func GELUBackward[T Float](dy, x []T) {
	sameLength(len(dy), len(x))
	if enabled {
		geluBackwardAsm(dy, x)
		return
	}
	for i, v := range x {
		v := float64(v)
		dy[i] = flush(dy[i] * T(normalCDF(v)+v*math.Exp(-v*v/2)/math.Sqrt(2*math.Pi)))
	}
}

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

// SoftmaxNumerators replaces x[i] by e^(x[i] − max x), and returns their sum. None falls below e⁻⁴⁵,
// which is lost in that sum, and keeps later products clear of the slow subnormal numbers.
func SoftmaxNumerators[T Float](x []T) (sum T) {
	top := Max(x)
	if enabled {
		expBelowAsm(x, top)
		return Sum(x)
	}
	for i, v := range x {
		x[i] = T(math.Exp(float64(max(v-top, -45))))
	}
	return Sum(x)
}

// ScaleShift sets dst[i] = x[i]·gain[i] + bias[i].
func ScaleShift[T Float](dst, x, gain, bias []T) {
	sameLength(len(dst), len(x), len(gain), len(bias))
	if enabled {
		scaleShiftAsm(dst, x, gain, bias)
		return
	}
	for i, v := range x {
		dst[i] = v*gain[i] + bias[i]
	}
}
