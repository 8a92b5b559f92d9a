package uer

// The uniform eigenvalue regularizer
//
// Take the m columns of A as random variables, observed d times. Once centred,
// their covariance is proportional to AᵀA = U diag(λ) Uᵀ. Correlated columns
// make some eigenvalues large and others small, and so do columns of unequal
// length. The eigenvalues are all equal exactly when the columns are
// uncorrelated and equally long, so one number can measure both faults: how
// far the shares q = λ/t, with t = Σλ, are from the uniform distribution.
//
//	R = Σ p log(m p),   p = (q + ε/m) / (1 + ε)
//
// R is a Kullback-Leibler divergence. It runs from 0, for equal eigenvalues, to
// nearly log m, for rank one. Mixing a little of the uniform distribution into
// p keeps the logarithm finite at a zero eigenvalue. Since that is done to the
// shares, R depends neither on the scale of A nor on a rotation of its columns.
//
// For the gradient, ∂R/∂pᵢ = log pᵢ + a constant, and ∂qᵢ/∂λₖ = (δᵢₖ − qᵢ)/t.
// The shares sum to 1, so the constant drops out. With ∂λₖ/∂A = 2Auₖuₖᵀ,
//
//	gₖ = ∂R/∂λₖ = (log pₖ − Σ q log p) / ((1 + ε) t)
//	∇R = 2 A U diag(g) Uᵀ
//
// A step against ∇R therefore stretches A along its weak directions and shrinks
// it along its strong ones. A direction that has vanished altogether gets no push,
// so start from full rank. With m > d some must vanish, and R ≥ log(m/d).
//
// The eigenvectors are never differentiated. Their derivatives hold 1/(λᵢ − λⱼ),
// which is infinite at the very optimum, whereas tied eigenvalues have equal g,
// and U diag(g) Uᵀ is the same for whichever basis of their eigenspace the solver
// returns.
//
// U diag(g) Uᵀ is a matrix logarithm less a multiple of I. For float32 weights,
// internal/gram finds it without eigenvectors, and in float32 throughout, unless
// the components have collapsed. AᵀA is formed in float32 in either case.
// Shares below about 1e-7 are then rounding noise, which may exceed ε/m. That
// does little harm: the noise enters through a logarithm, and is multiplied by
// A, whose extent in such a direction is only √q.

import (
	"cmp"
	"errors"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/internal/gram"
)

const defaultEpsilon = 1e-6

// Uniform is the uniform eigenvalue regularizer: the Kullback-Leibler divergence
// of the shares of AᵀA's eigenvalues from the uniform distribution. It lies
// between 0 and log m, and does not depend on the scale of A. It sees centred
// components when [Components.Centred] says so. For A = 0, its value and
// gradient are 0.
type Uniform[T mat.Float] struct {
	None[T]

	// Epsilon is the weight of the uniform distribution that is mixed into the
	// shares. It must not be negative, and zero means 1e-6.
	Epsilon float64
}

// Name returns "uer".
func (Uniform[T]) Name() string { return "uer" }

// DefaultLambda returns the default λ.
func (Uniform[T]) DefaultLambda() float64 { return 0.3 }

// OnWeights adds lambda·∇R to c.Grad and returns lambda·R. It costs two products
// with the weights and one factorization of order min(d, m).
func (u Uniform[T]) OnWeights(c Components[T], lambda float64) (float64, error) {
	view, epsilon := gram.View{Centred: c.Centred(), ScaleFree: true}, cmp.Or(u.Epsilon, defaultEpsilon)
	if single, ok := any(c).(Components[float32]); ok {
		r, err := gram.FromUniform(single.Weights, single.Grad, view, epsilon, lambda)
		if !errors.Is(err, gram.ErrCollapsed) {
			return r, err
		}
	}
	return gram.OfEigenvalues(c.Weights, c.Grad, view, lambda, func(values, slope []float64) float64 {
		return fromUniform(values, slope, epsilon)
	})
}

// fromUniform returns R for the given eigenvalues, and sets slope to ∂R/∂values.
func fromUniform(values, slope []float64, epsilon float64) (r float64) {
	m, total := float64(len(values)), asm.Sum(values)
	if total == 0 {
		clear(slope)
		return 0
	}
	meanLog := 0.0
	for k, value := range values {
		q := value / total
		p := (q + epsilon/m) / (1 + epsilon)
		slope[k] = math.Log(m * p)
		r += p * slope[k]
		meanLog += q * slope[k]
	}
	for k := range slope {
		slope[k] = (slope[k] - meanLog) / ((1 + epsilon) * total)
	}
	return max(r, 0) // rounding can take an even spectrum just below
}
