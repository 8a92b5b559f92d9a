package gram

// UER's gradient needs only the logarithm of G, and its value only a trace. Neither
// needs eigenvectors: with G = P·T·Pᵀ and T tridiagonal, log G = P·(log T)·Pᵀ, and
// internal/tridiagonal finds log T in O(m²). That takes a fraction of the time of an
// eigendecomposition, the more so as it all runs in float32.

import (
	"errors"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

// leastMeanLog is the log of the least geometric mean of X's eigenvalues. Below it most of
// them are so small that the rounding errors of a reduction in float32 would show.
const leastMeanLog = -7

// ErrCollapsed says that [FromUniform] has done nothing, and that [OfEigenvalues] must be used.
var ErrCollapsed = errors.New("the spectrum is too uneven for float32")

// FromUniform adds λ∇R to grad and returns λR, for the R of package uer's Uniform.
// With t = tr G and X = m·G/t, whose eigenvalues have a mean of 1, and L = log(X + εI),
//
//	R = tr((X + εI)·L) / (m·(1 + ε)) − log(1 + ε),
//	∂R/∂G = (L − tr(X·L)/m · I) / ((1 + ε)·t).
//
// If grad is nil, only the value is found.
func FromUniform(a, grad *mat.Dense[float32], view View, epsilon, lambda float64) (float64, error) {
	view.smaller = true
	g, err := ofPrecision(a, view)
	if err != nil {
		return 0, err
	}
	defer g.Release()
	_, components := a.Dims()
	m, t := float64(components), mat.Trace(&g.small)
	if t == 0 {
		return 0, nil
	}
	order, _ := g.small.Dims()
	form, log := &g.tridiagonal, &g.small
	x := form.Input(order)
	for i := range order {
		asm.Affine(x.Row(i)[:i+1], float32(m/t), g.small.Row(i)[:i+1], 0)
	}
	form.Reduce()
	form.Log(log, epsilon)

	// A trace is the same in any basis, and in this one X is tridiagonal.
	traceXL, traceL := 0.0, 0.0
	for i := range order {
		traceL += float64(log.At(i, i))
		traceXL += float64(form.D[i]) * float64(log.At(i, i))
		if i > 0 {
			traceXL += 2 * float64(form.E[i-1]) * float64(log.At(i, i-1))
		}
	}
	if traceL/float64(order) < leastMeanLog {
		return 0, ErrCollapsed
	}
	traceL += float64(components-order) * math.Log(epsilon) // for the zeros that a wide B leaves out
	if grad != nil {
		for i := range order {
			log.Row(i)[i] -= float32(traceXL / m)
		}
		form.TransformSymmetric(log)
		g.backward(grad, 2*lambda/((1+epsilon)*t))
	}

	r := (traceXL+epsilon*traceL)/(m*(1+epsilon)) - math.Log1p(epsilon)
	return lambda * max(r, 0), Finite(r) // rounding can take an even spectrum just below 0
}
