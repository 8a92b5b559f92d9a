package asm

import "fmt"

// SymmetricPass does the share of rows from to to-1 in A += v·wᵀ + w·vᵀ followed by
// y += A·u, for a symmetric A of which only the lower triangle is used. Row i starts
// at a[i*aRow]. If v and w are nil, A is only read. from and to must be multiples of
// four, and the vectors need to elements.
//
// With AVX-512 the sums are taken in another order than with AVX2.
func SymmetricPass[T Float](a []T, aRow, from, to int, v, w, u, y []T) {
	if from < 0 || from > to || from%4 != 0 || to%4 != 0 || aRow < to {
		panic(fmt.Sprintf("asm: a pass over rows %d to %d with a stride of %d", from, to, aRow))
	}
	if from == to {
		return
	}
	_, _, _ = a[(to-1)*aRow+to-1], u[to-1], y[to-1]
	if v != nil {
		_, _ = v[to-1], w[to-1]
	}
	switch {
	case enabled && wide:
		symmetricPassWide(a, aRow, from, to, v, w, u, y)
	case v != nil:
		updateAndMultiply(a, aRow, from, to, v, w, u, y)
	default:
		multiplySymmetric(a, aRow, from, to, u, y)
	}
}

// updateAndMultiply takes two rows at a time: first their 2×2 block on the diagonal, then all that is left of it.
func updateAndMultiply[T Float](a []T, aRow, from, to int, v, w, u, y []T) {
	for i := from; i < to; i += 2 {
		j := i + 1
		a0, a1 := a[i*aRow:][:j], a[j*aRow:][:j+1]
		a0[i] += 2 * v[i] * w[i]
		a1[i] += v[j]*w[i] + w[j]*v[i]
		a1[j] += 2 * v[j] * w[j]
		y[i] += a0[i]*u[i] + a1[i]*u[j]
		y[j] += a1[i]*u[i] + a1[j]*u[j]
		symmetricRows(a0[:i], a1[:i], v, w, u, y)
	}
}

// multiplySymmetric takes four rows at a time: first all that is left of their block on the diagonal, then that.
func multiplySymmetric[T Float](a []T, aRow, from, to int, u, y []T) {
	for i := from; i < to; i += 4 {
		a0, a1, a2, a3 := a[i*aRow:][:i+1], a[(i+1)*aRow:][:i+2], a[(i+2)*aRow:][:i+3], a[(i+3)*aRow:][:i+4]
		u0, u1, u2, u3 := u[i], u[i+1], u[i+2], u[i+3]
		var dot0, dot1, dot2, dot3 T
		if enabled {
			dot0, dot1, dot2, dot3 = symmetricProductAsm(a0[:i], a1, a2, a3, u, y, u0, u1, u2, u3)
		} else {
			for j, x := range u[:i] {
				y[j] += u0*a0[j] + u1*a1[j] + u2*a2[j] + u3*a3[j]
				dot0, dot1, dot2, dot3 = dot0+a0[j]*x, dot1+a1[j]*x, dot2+a2[j]*x, dot3+a3[j]*x
			}
		}
		y[i] += dot0 + (a0[i]*u0 + a1[i]*u1 + a2[i]*u2 + a3[i]*u3)
		y[i+1] += dot1 + (a1[i]*u0 + a1[i+1]*u1 + a2[i+1]*u2 + a3[i+1]*u3)
		y[i+2] += dot2 + (a2[i]*u0 + a2[i+1]*u1 + a2[i+2]*u2 + a3[i+2]*u3)
		y[i+3] += dot3 + (a3[i]*u0 + a3[i+1]*u1 + a3[i+2]*u2 + a3[i+3]*u3)
	}
}
