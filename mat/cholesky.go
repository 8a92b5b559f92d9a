package mat

// Cut a symmetric positive definite A in two each way, and A = LLᵀ reads
//
//	A₁₁ = L₁₁L₁₁ᵀ      A₂₁ = L₂₁L₁₁ᵀ      A₂₂ − L₂₁L₂₁ᵀ = L₂₂L₂₂ᵀ:
//
// a factorization of half the size, a triangular solve, a product, and another
// half-size factorization. A triangular solve halves in the same way (triangle.go),
// so nearly all the work ends up in matrix products.
//
// No pivoting is needed. The squares in row i of L sum to A's element (i, i), so
// nothing can grow, and the computed L is the exact factor of a matrix within
// rounding of A. A pivot that is not positive shows that A, or a matrix within
// rounding of it, is not positive definite.

import (
	"fmt"
	"math"
)

// Cholesky sets l to the lower triangular matrix with l·lᵀ = a and a positive
// diagonal. Only the lower triangle of a counts, and l may be a itself. If a is
// not positive definite, or not finite, the error wraps [ErrNotPositiveDefinite]
// and l is left unspecified. A pivot that is not finite is also [ErrNotFinite].
func Cholesky[T Float](l, a *Dense[T]) error {
	n, cols := a.Dims()
	if n != cols {
		panic(fmt.Sprintf("mat: the Cholesky factor of a %d×%d matrix into a %d×%d one", n, cols, l.m.Rows, l.m.Cols))
	}
	Copy(l, a)
	return cholesky(l, 0)
}

// cholesky factors in place a block that starts at the given row of the whole.
func cholesky[T Float](l *Dense[T], start int) error {
	n := l.m.Rows
	if n <= triangleLeaf {
		return choleskyLeaf(l, start)
	}
	h := n / 2
	l11, l21, l22 := l.Slice(0, h, 0, h), l.Slice(h, n, 0, h), l.Slice(h, n, h, n)
	if err := cholesky(l11, start); err != nil {
		return err
	}
	SolveLower(l11, l21.T())
	MulAdd(l22, -1, l21, l21.T())
	Fill(l.Slice(0, h, h, n), 0)
	return cholesky(l22, start+h)
}

func choleskyLeaf[T Float](l *Dense[T], start int) error {
	for i := range l.m.Rows {
		for j := range i + 1 {
			rest := l.At(i, j)
			for k := range j {
				rest -= l.At(i, k) * l.At(j, k)
			}
			switch pivot := float64(rest); {
			case j < i:
				l.Set(i, j, rest/l.At(j, j))
				l.Set(j, i, 0)
			case pivot > 0 && pivot <= math.MaxFloat64:
				l.Set(i, i, T(math.Sqrt(pivot)))
			case math.IsNaN(pivot) || math.IsInf(pivot, 0):
				return fmt.Errorf("%w: pivot %d is %g, %w", ErrNotPositiveDefinite, start+i, pivot, ErrNotFinite)
			default:
				return fmt.Errorf("%w: pivot %d is %g", ErrNotPositiveDefinite, start+i, pivot)
			}
		}
	}
	return nil
}
