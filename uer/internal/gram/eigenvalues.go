package gram

// A symmetric function of the eigenvalues of G = U diag(λ) Uᵀ has the derivative
// ∂R/∂G = U diag(∂R/∂λ) Uᵀ, whether or not eigenvalues are tied.
//
// When m > d, BᵀB has the eigenvalues of the smaller BBᵀ and m − d zeros. The
// zeros count in R, but add nothing to the gradient: B maps their eigenvectors
// to zero.

import (
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// OfEigenvalues adds λ∇R to grad and returns λR, for an R that is a symmetric
// function f of the m eigenvalues of BᵀB. f gets them in ascending order, none
// negative, and must set slope to ∂R/∂values. If grad is nil, only the value is
// found.
func OfEigenvalues[T mat.Float](
	a, grad *mat.Dense[T], view View, lambda float64, f func(values, slope []float64) float64,
) (float64, error) {
	view.smaller = true
	g, err := Of(a, view)
	if err != nil {
		return 0, err
	}
	defer g.Release()
	values, vectors, err := g.solver.Sym(&g.G)
	if err != nil {
		return 0, err
	}
	_, m := a.Dims()
	zeros := m - len(values)
	g.x, g.slope = slice.Resize(g.x, m), slice.Resize(g.slope, m)
	clear(g.x[:zeros])
	for k, value := range values {
		g.x[zeros+k] = max(value, 0) // rounding can take a zero just below
	}
	r := f(g.x, g.slope)
	if grad != nil {
		eig.Apply(&g.G, vectors, g.slope[zeros:])
		g.Backward(grad, 2*lambda, &g.G)
	}
	return lambda * r, Finite(r)
}

// OfCovariance is OfEigenvalues for R = tr f(BᵀB/d). Given one eigenvalue of
// BᵀB/d, f returns its term of R and that term's derivative.
func OfCovariance[T mat.Float](
	a, grad *mat.Dense[T], centred bool, lambda float64, f func(variance float64) (r, slope float64),
) (float64, error) {
	rows, _ := a.Dims()
	d := float64(max(rows, 1))
	return OfEigenvalues(a, grad, View{Centred: centred}, lambda, func(values, slope []float64) (sum float64) {
		for k, value := range values {
			r, derivative := f(value / d)
			sum += r
			slope[k] = derivative / d
		}
		return sum
	})
}
