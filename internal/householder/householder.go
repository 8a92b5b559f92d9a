// Package householder builds reflections, one at a time and in blocks.
//
// The matrix H = I − τvvᵀ with τ = 2/vᵀv reflects in the plane normal to v. With
// v = x − βe and |β| = ‖x‖, it sends x to βe, clearing all of x but one element.
// β takes the sign opposite to that element's, so that forming v adds two
// magnitudes and nothing cancels. H is then orthogonal to working precision
// whatever x was, and an orthogonal map does not magnify earlier errors.
//
// One reflection does four operations for each number that it reads, so its
// speed is the memory's. But with the vectors as the rows of V,
//
//	H₀H₁…Hₖ = I − VᵀTV
//
// for a small upper triangular T (Schreiber and Van Loan's compact WY form), and
// a whole block is applied by matrix products.
package householder

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

// Make finds the reflection I − tau·vvᵀ that clears x except for x[pivot], which
// becomes beta. It overwrites x with v, scaled so that v[pivot] = 1. If there is
// nothing to clear, tau is 0. The pivot must be the first element or the last.
func Make[T asm.Float](x []T, pivot int) (tau, beta T) {
	rest := x[:pivot]
	if pivot == 0 {
		rest = x[1:]
	}
	alpha, squares, exponent := float64(x[pivot]), float64(asm.Dot(rest, rest)), 0
	x[pivot] = 1
	if !(squares > 0x1p-80 && squares+alpha*alpha < 0x1p80) {
		// Squares may have left the range of T. Scaling x changes only beta.
		largest := 0.0
		for _, v := range rest {
			largest = max(largest, math.Abs(float64(v)))
		}
		if largest == 0 {
			return 0, T(alpha)
		}
		_, exponent = math.Frexp(max(largest, math.Abs(alpha)))
		for range 2 { // in two steps, for 2^−exponent itself may be out of range
			asm.Scale(T(math.Ldexp(1, -(exponent/2))), rest)
		}
		exponent = exponent / 2 * 2
		alpha, squares = math.Ldexp(alpha, -exponent), float64(asm.Dot(rest, rest))
	}
	norm := -math.Copysign(math.Sqrt(alpha*alpha+squares), alpha)
	asm.Scale(T(1/(alpha-norm)), rest)
	tau = T((norm - alpha) / norm)
	if exponent != 0 {
		norm = math.Ldexp(norm, exponent)
	}
	return tau, T(norm)
}

// multiplyRows sets t = v·vᵀ. Equal terms all round the same way, most of all when they join a large sum, and such
// errors would cost the block its orthogonality. So short rows are summed in parts. The first columns, where the
// pivots may be, come last.
func multiplyRows[T asm.Float](t, v blas.Matrix[T]) {
	const part, long = 48, 1024
	for end, beta := v.Cols, T(0); end > 0; beta = 1 {
		start := (end - 1) / part * part
		if end > long { // Gemm's own layers are then parts enough.
			start = part
		}
		blas.Syrk(1, v.Slice(0, v.Rows, start, end), beta, t)
		end = start
	}
}

// Combine sets t to the triangle of the block whose reflections are v's rows
// and tau. t must be stored by rows.
func Combine[T asm.Float](t, v blas.Matrix[T], tau []T) {
	// Multiplying I − VᵀTV by one more reflection borders T with the column
	// −τ·T·V·v. The products V·v wait below the diagonal until they are used.
	multiplyRows(t, v)
	for i := range tau {
		products := t.Row(i)[:i]
		for r := range products {
			row, sum := t.Data[r*t.RowStride:][:i+1], T(0)
			for c := r; c < i; c++ {
				sum += row[c] * products[c]
			}
			row[i] = -tau[i] * sum
		}
		clear(products)
		t.Row(i)[i] = tau[i]
	}
}
