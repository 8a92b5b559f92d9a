package eig

// With Cholesky's B = LLᵀ and y = Lᵀv, the problem Av = λBv becomes
// (L⁻¹AL⁻ᵀ)y = λy, which is still symmetric, as B⁻¹A would not be. Orthonormal y
// then give vectors v = L⁻ᵀy that are orthonormal in B's inner product. Each
// eigenvalue's error is about 2⁻⁵²·‖A‖·‖B⁻¹‖, so an ill-conditioned B spoils the
// small ones, and should be given a ridge first.

import (
	"fmt"

	"github.com/evenness/evenness/mat"
)

// Generalized solves a·v = λ·b·v, for a symmetric a and a symmetric positive
// definite b. The values ascend, and the vectors are columns with vᵀ·b·v = 1. If
// b is not positive definite, the error wraps [mat.ErrNotPositiveDefinite].
func Generalized(a, b *mat.Dense[float64]) (values []float64, vectors *mat.Dense[float64], err error) {
	n := order(a)
	if order(b) != n {
		panic(fmt.Sprintf("eig: a generalized problem of %d×%[1]d and %d×%[2]d", n, order(b)))
	}
	c, err := symmetricPart(a)
	if err != nil {
		return nil, nil, fmt.Errorf("%w, in the first matrix", err)
	}
	l, err := symmetricPart(b)
	if err == nil {
		err = mat.Cholesky(l, l)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w, in the second matrix", err)
	}
	mat.SolveLower(l, c)
	mat.SolveLower(l, c.T())
	symmetrize(c)
	if values, vectors, err = Sym(c); err != nil {
		return nil, nil, err
	}
	mat.SolveLowerT(l, vectors)
	return values, vectors, nil
}

// symmetricPart checks s as the solvers do, and returns (s + sᵀ)/2.
func symmetricPart(s *mat.Dense[float64]) (*mat.Dense[float64], error) {
	a := mat.New[float64](s.Dims())
	if _, err := average(a, s); err != nil {
		return nil, err
	}
	for i := range order(a) {
		mirror(a, i, i)
	}
	return a, nil
}
