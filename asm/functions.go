package asm

import "math"

// The error bounds below are relative, in units of the precision's epsilon:
// 2⁻²³ for float32 and 2⁻⁵² for float64. NaN gives NaN throughout.

// Exp sets dst[i] = e^x[i], within 2 epsilons. A result within a factor of two
// of the subnormal numbers, or among them, may be 0.
func Exp[T Float](dst, x []T) { exp(dst, x, 0) }

// exp sets dst[i] = e^(x[i]−shift) and returns their sum.
func exp[T Float](dst, x []T, shift T) (sum T) {
	sameLength(len(dst), len(x))
	if enabled {
		return expAsm(dst, x, shift)
	}
	for i, v := range x {
		dst[i] = T(math.Exp(float64(v - shift)))
		sum += dst[i]
	}
	return sum
}

// Softmax sets dst[i] = e^x[i] / Σ e^x[j] and returns log Σ e^x[j]. It
// subtracts the greatest element first, so nothing overflows. An element of
// −Inf gets probability 0; at least one must be finite.
func Softmax[T Float](dst, x []T) (logSum T) {
	greatest := Max(x)
	sum := exp(dst, x, greatest)
	Scale(1/sum, dst)
	return greatest + T(math.Log(float64(sum)))
}

// SoftmaxTerms adds one class to many softmaxes side by side. It replaces z[i] by
// e^(z[i] + bias − shifts[i]) + floor, and adds that to sums[i].
func SoftmaxTerms[T Float](z, shifts, sums []T, bias, floor T) {
	sameLength(len(z), len(shifts), len(sums))
	if enabled {
		softmaxTermsAsm(z, shifts, sums, bias, floor)
		return
	}
	for i, logit := range z {
		z[i] = T(math.Exp(float64(logit+bias-shifts[i]))) + floor
		sums[i] += z[i]
	}
}

// Log sets dst[i] to the natural logarithm of x[i], within 2 epsilons.
func Log[T Float](dst, x []T) {
	sameLength(len(dst), len(x))
	if enabled {
		logAsm(dst, x)
		return
	}
	for i, v := range x {
		if x := float64(v); x < 0x1p-1022 { // math.Log misreads subnormal numbers on amd64
			dst[i] = T(math.Log(x*0x1p100) - 100*math.Ln2)
		} else {
			dst[i] = T(math.Log(x))
		}
	}
}

// Sigmoid sets dst[i] = 1/(1 + e^−x[i]), within 3 epsilons. A result below
// 1e-30 (1e-290 in float64) is 0.
func Sigmoid[T Float](dst, x []T) {
	sameLength(len(dst), len(x))
	if enabled {
		sigmoidAsm(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = sigmoid(v)
	}
}

// Tanh sets dst[i] to the hyperbolic tangent of x[i], within 3 epsilons.
func Tanh[T Float](dst, x []T) {
	sameLength(len(dst), len(x))
	if enabled {
		tanhAsm(dst, x)
		return
	}
	for i, v := range x {
		dst[i] = tanh(v)
	}
}

func sigmoid[T Float](x T) T { return flush(T(1 / (1 + math.Exp(-float64(x))))) }

func tanh[T Float](x T) T { return T(math.Tanh(float64(x))) }

func sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// flush replaces a tiny number by zero. A quantity that decays at every step
// would otherwise end among the subnormal numbers, on which many processors
// are a hundred times slower, and Go cannot set the mode that avoids them.
func flush[T Float](x T) T {
	tiny := 1e-290
	if is32[T]() {
		tiny = 1e-30
	}
	if math.Abs(float64(x)) < tiny {
		return 0
	}
	return x
}
