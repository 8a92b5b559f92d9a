package eig

// The eigenvalues of D + ρzzᵀ are the roots of the secular equation
//
//	f(λ) = 1/ρ + Σ z[i]² / (d[i] − λ) = 0,
//
// and the eigenvector for λ has entries z[i] / (d[i] − λ). For (D − λ)v = −ρ(zᵀv)z
// gives the vector, and multiplying that by zᵀ gives f. With ρ > 0, f climbs from
// −∞ to +∞ between each pole and the next, so one root lies in each gap. With
// ‖z‖ ≤ 1, the last is within ρ beyond the last pole.
//
// A root may be so near a pole that d[i] − λ would lose all its digits. So λ is
// held as the nearer pole, its origin, plus an offset τ. Newton's method is a
// poor fit near a pole, too. Each step instead solves a model with the two
// nearest poles in their true places, and f's value and slope (Ren-Cang Li's
// "fixed weight" and "middle way"). A bracket catches any step that goes astray.
//
// Even so, a tiny error in λ can tilt its vector far from orthogonal to the
// next. Gu and Eisenstat's remedy is to turn the question round: the computed
// roots are the exact eigenvalues of D + ρẑẑᵀ, where by Löwner's formula
//
//	ρ·ẑ[i]² = (λ[i] − d[i]) · Π (d[i] − λ[j]) / (d[i] − d[j]),   over j ≠ i.
//
// Every factor is known to full precision, because d[i] − λ is formed as
// (d[i] − origin) − τ. So vectors made from ẑ are accurate in every entry, and
// therefore orthogonal. And ẑ is within rounding of z.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

var (
	rootSteps    = 200 // the cap on steps to one root, which usually takes three
	rootsPerTask = 32
)

// secular is the problem D + ρzzᵀ, with d strictly ascending, no z zero, and z no
// longer than 1.
type secular struct {
	rho         float64
	d, z        []float64
	column      []int     // where entry i of an eigenvector is to be stored
	origin, tau []float64 // root j is origin[j] + tau[j]
	product     []float64 // Löwner's, and afterwards the square roots of dOut
	dOut, zOut  []float64 // d and ẑ, in the order of column
}

func (p *secular) resize(n int) {
	resize(n, &p.d, &p.z, &p.origin, &p.tau, &p.product, &p.dOut, &p.zOut)
	resize(n, &p.column)
}

// slice returns a problem that lives in part of p's memory.
func (p *secular) slice(lo, hi int, rho float64) secular {
	return secular{rho, p.d[lo:hi], p.z[lo:hi], p.column[lo:hi], p.origin[lo:hi], p.tau[lo:hi],
		p.product[lo:hi], p.dOut[lo:hi], p.zOut[lo:hi]}
}

// solve sets values to the eigenvalues, ascending, and the rows of vectors to the
// eigenvectors. It reports whether every root converged. If left has rows, they are
// set to the left singular vectors of divide_svd.go.
func (p *secular) solve(values []float64, vectors, left blas.Matrix[float64]) bool {
	k := len(p.d)
	tasks := pieces(k, rootsPerTask)
	run(k, tasks, findRoots{*p})
	for j := range values {
		values[j] = p.origin[j] + p.tau[j]
		if math.IsNaN(values[j]) {
			return false
		}
	}
	run(k, pieces(k, 4*rootsPerTask), findWeights{*p})
	if left.Rows > 0 {
		for i, square := range p.dOut {
			p.product[i] = math.Sqrt(square)
		}
	}
	run(k, tasks, findVectors{*p, vectors, left})
	return true
}

type findRoots struct{ secular }

// Do finds a run of roots.
func (p findRoots) Do(task int) {
	for j := task * rootsPerTask; j < min((task+1)*rootsPerTask, len(p.d)); j++ {
		p.origin[j], p.tau[j] = p.root(j)
	}
}

// root returns root j, with a tau of NaN if it does not converge.
func (p *secular) root(j int) (origin, tau float64) {
	d, z, k := p.d, p.z, len(p.d)
	if k == 1 {
		return d[0], p.rho * z[0] * z[0]
	}
	// Start in the middle of the interval, where f's sign shows which end is nearer.
	near, far, last := j, j+1, j == k-1
	var bounds bracket
	if last {
		far, tau, bounds.outer = j-1, p.rho/2, 2*p.rho
	} else {
		tau, bounds.outer = (d[far]-d[j])/2, d[far]-d[j]
	}
	at := p.evaluate(near, far, tau)
	if !last && at.f < 0 {
		near, far, tau = far, near, -tau
		at.nearSlope, at.farSlope = at.farSlope, at.nearSlope
	}
	origin = d[near]
	gap, side, fixedWeight := d[far]-origin, math.Copysign(1, tau), true

	for step := range rootSteps {
		if math.Abs(at.f) <= ulp*at.magnitude {
			return origin, tau
		}
		weight, slope := z[near]*z[near], at.farSlope
		bounds.narrow(side*tau, side*at.f, weight)
		// The model gives the near pole a weight, and the far one the rest of the slope.
		switch {
		case step == 0 && !last: // too far away for slopes to help: take both true weights
			slope = z[far] * z[far] / ((gap - tau) * (gap - tau))
		case fixedWeight:
			slope += max(at.nearSlope-weight/(tau*tau), 0)
		default:
			weight = at.nearSlope * tau * tau
		}
		next := modelRoot(weight, gap, tau, at.f+weight/tau, slope, last)
		// Convergence is quadratic, so after a step this short no error is left.
		if step > 0 && math.Abs(next-tau) <= 0x1p-28*math.Abs(tau) {
			return origin, next
		}
		// When the models only creep towards a pole, bisect every other step.
		if !bounds.holds(side*next) || step >= 5 && step%2 == 1 && bounds.wide() {
			next = side * bounds.middle()
			if !bounds.holds(side * next) {
				return origin, tau
			}
		}
		before := at.f
		tau, at = next, p.evaluate(near, far, next)
		if step > 0 && at.f/before > 0.1 { // creeping: try the other model
			fixedWeight = !fixedWeight
		}
	}
	return origin, math.NaN()
}

// A bracket holds bounds on a root's distance from its origin.
type bracket struct{ inner, outer float64 }

// narrow takes in f at a distance, signed so that it grows away from the origin.
func (b *bracket) narrow(distance, f, weight float64) {
	if f < 0 {
		b.inner = distance
		return
	}
	// At the root, weight/distance equals the rest of f, which is less there
	// than here. Halving the bound that follows leaves room for rounding.
	b.outer = distance
	if bound := weight / (f + weight/distance) / 2; bound > b.inner {
		b.inner = bound
	}
}

func (b *bracket) holds(distance float64) bool { return b.inner < distance && distance < b.outer }

func (b *bracket) wide() bool { return b.outer > 4*b.inner }

// middle bisects the exponent while the bracket is wide, and then the digits.
func (b *bracket) middle() float64 {
	if b.wide() {
		return math.Sqrt(b.inner * b.outer)
	}
	return (b.inner + b.outer) / 2
}

// An evaluation describes f at one point.
type evaluation struct {
	f                   float64
	magnitude           float64 // of f's terms, which bounds its rounding error
	nearSlope, farSlope float64 // due to each pole and those behind it
}

// evaluate returns f at d[near] + tau. near and far are neighbours.
func (p *secular) evaluate(near, far int, tau float64) evaluation {
	cut := max(near, far)
	below, nearSlope := asm.Poles(p.d[:cut], p.z[:cut], p.d[near], tau)
	above, farSlope := asm.Poles(p.d[cut:], p.z[cut:], p.d[near], tau)
	if far < near {
		nearSlope, farSlope = farSlope, nearSlope
	}
	return evaluation{1/p.rho + below + above, 1/p.rho + math.Abs(below) + math.Abs(above), nearSlope, farSlope}
}

// modelRoot solves r(t) = weight/t, where r(t) = c + farWeight/(gap − t) has the
// given value and slope at tau. Of the two roots it returns the one between the
// poles 0 and gap, or if beyond is set, the other.
func modelRoot(weight, gap, tau, value, slope float64, beyond bool) float64 {
	// This is the quadratic c·t² − b·t + weight·gap = 0. Its discriminant is
	// written as a sum of squares, and each root in the form that does not cancel.
	toFar := gap - tau
	c := value - slope*toFar
	b := weight + gap*value - slope*toFar*tau
	root := math.Sqrt((b-2*weight)*(b-2*weight) + 4*weight*slope*toFar*toFar)
	if beyond {
		root = -root
	}
	if (b > 0) != beyond {
		return 2 * weight * gap / (b + root)
	}
	return (b - root) / (2 * c)
}

type findWeights struct{ secular }

// Do finds a run of √ρ·ẑ.
func (p findWeights) Do(task int) {
	lo, hi := task*4*rootsPerTask, min((task+1)*4*rootsPerTask, len(p.d))
	product, d := p.product[lo:hi], p.d[lo:hi]
	for i := lo; i < hi; i++ {
		p.product[i] = (p.origin[i] - p.d[i]) + p.tau[i]
	}
	for j := range p.d {
		if j < lo || j >= hi {
			asm.PoleRatios(product, d, p.origin[j], p.tau[j], p.d[j])
			continue
		}
		own := p.product[j] // has no factor j, and is about to be divided by zero
		asm.PoleRatios(product, d, p.origin[j], p.tau[j], p.d[j])
		p.product[j] = own
	}
	for i := lo; i < hi; i++ {
		p.dOut[p.column[i]] = p.d[i]
		p.zOut[p.column[i]] = math.Copysign(math.Sqrt(p.product[i]), p.z[i])
	}
}

type findVectors struct {
	secular
	vectors, left blas.Matrix[float64]
}

// Do finds a run of eigenvectors.
func (p findVectors) Do(task int) {
	for j := task * rootsPerTask; j < min((task+1)*rootsPerTask, len(p.d)); j++ {
		row := p.vectors.Row(j)
		squares := asm.PoleVector(row, p.dOut, p.zOut, p.origin[j], p.tau[j])
		if p.left.Rows > 0 {
			u := p.left.Row(j)
			asm.Mul(u, row, p.product)
			u[p.column[0]] = -1
			asm.Scale(1/math.Sqrt(asm.Dot(u, u)), u)
		}
		asm.Scale(1/math.Sqrt(squares), row)
	}
}
