package uer

// The two von Neumann forms work on the covariance G = AᵀA/d + εI itself, where
// Uniform works on the shares of its eigenvalues. Neither is free of scale, so
// each must fix one: the entropy by a constraint, the divergence by pulling
// every eigenvalue towards 1.

import (
	"cmp"
	"math"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/internal/gram"
)

// Entropy is the negated von Neumann entropy tr(G log G) of G = AᵀA/d + εI,
// under the constraints Aᵀ1 = 0 and tr(AᵀA/d) = 1.
type Entropy[T mat.Float] struct {
	None[T]
	Epsilon float64 // not negative; zero means 1e-6
}

// Name returns "entropy".
func (Entropy[T]) Name() string { return "entropy" }

// DefaultLambda returns the default λ.
func (Entropy[T]) DefaultLambda() float64 { return 0.1 }

// OnWeights adds λ∇R to c.Grad and returns λR, where ∇R = (2/d) A (log G + I).
func (e Entropy[T]) OnWeights(c Components[T], lambda float64) (float64, error) {
	return gram.OfCovariance(c.Weights, c.Grad, c.Centred(), lambda, func(variance float64) (r, slope float64) {
		g := variance + cmp.Or(e.Epsilon, defaultEpsilon)
		log := math.Log(g)
		return g * log, log + 1
	})
}

// AfterStep meets the constraints: it centres the components, whatever their
// number, and then rescales them. Weights that centring leaves at zero stay so.
func (Entropy[T]) AfterStep(c Components[T], _, _ float64) error {
	d, _ := c.Weights.Dims()
	if d > 1 { // centring a single row would erase it
		Project(c.Weights)
	}
	squares := mat.SumSquares(c.Weights)
	if squares > 0 {
		mat.Scale(T(math.Sqrt(float64(d)/squares)), c.Weights)
	}
	return gram.Finite(squares)
}

// Divergence is the von Neumann divergence tr(G log G) − tr G + m of
// G = AᵀA/d + εI from the identity. It needs no constraint.
type Divergence[T mat.Float] struct {
	None[T]
	Epsilon float64 // not negative; zero means 1e-6
}

// Name returns "divergence".
func (Divergence[T]) Name() string { return "divergence" }

// DefaultLambda returns the default λ.
func (Divergence[T]) DefaultLambda() float64 { return 0.1 }

// OnWeights adds λ∇R to c.Grad and returns λR, where ∇R = (2/d) A log G.
func (v Divergence[T]) OnWeights(c Components[T], lambda float64) (float64, error) {
	return gram.OfCovariance(c.Weights, c.Grad, c.Centred(), lambda, func(variance float64) (r, slope float64) {
		g := variance + cmp.Or(v.Epsilon, defaultEpsilon)
		log := math.Log(g)
		return g*log - g + 1, log
	})
}
