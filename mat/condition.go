package mat

// The condition number κ = ‖A‖·‖A⁻¹‖ is the factor by which a relative error in A or b can grow in the solution of
// Ax = b, and 1/κ is A's relative distance to the nearest singular matrix. Forming A⁻¹ would triple the cost of a
// solution, but its 1-norm can be estimated from a few solves (Hager, 1984; Higham, 1988).
//
// That norm is the greatest ‖A⁻¹x‖₁ with ‖x‖₁ = 1. The function is convex, so it is greatest at a corner, where x is
// a unit vector, and its gradient is A⁻ᵀ·sign(A⁻¹x). Start in the middle, move to the corner that the gradient
// favours most, and stop when none is better, which is usually at the first. Every value met is a lower bound. One more
// vector, of alternating signs and growing size, catches the matrices known to mislead this search.
//
// Most matrices are nowhere near singular, and one solve shows it. If x's elements are random between −1 and 1, the
// chance that ‖A⁻¹x‖₁ is below δ·‖A⁻¹‖₁ is about δ. So Solve and Inverse search no further if even a million times
// ‖A⁻¹x‖₁ would be acceptable.
//
// All this measures LU, which rounding has moved from A, usually by less than an ulp of its norm. But equal elements
// round alike, so the factors of a singular graph Laplacian can be several ulps from singular. A κ just short of 1/ulp
// is therefore put to a test: take z = (LU)⁻¹x, form Az in twice the precision, and solve for z again. If A is
// singular, z is nearly all null vector, which Az has lost, so it does not come back.

import (
	"math"
	"math/rand/v2"

	"github.com/evenness/evenness/asm"
)

// Cond estimates the condition number of the square matrix a in the 1-norm. Solving with a may lose about log₁₀ of it
// in digits. The estimate is seldom 3 times too low, and too high only if a solution would have no correct digit.
// It is huge or +∞ if a is singular. The error wraps [ErrNotFinite].
func Cond[T Float](a *Dense[T]) (float64, error) {
	f, err := NewLU(a)
	if err != nil {
		return math.NaN(), err
	}
	return f.cond, nil
}

// Cond is the function [Cond].
func (f *LU[T]) Cond() float64 { return f.cond }

func (f *LU[T]) estimateCondition() {
	f.cond = f.norm * f.inverseNorm()
	if math.IsNaN(f.cond) {
		f.cond = math.Inf(1)
	}
}

// screenCondition is estimateCondition for a caller that asks only whether the matrix is singular.
func (f *LU[T]) screenCondition(a *Dense[T]) {
	const margin = 1e6
	f.cond = f.norm * float64(asm.SumAbs(f.solveRandom()))
	if !(margin*f.cond*limitsOf[T]().ulp < 1) {
		f.estimateCondition()
		f.confirmCondition(a)
	}
}

// solveRandom returns (LU)⁻¹x in scratch memory, for an x that is random but always the same.
func (f *LU[T]) solveRandom() []T {
	f.panel.Resize(1, len(f.rows))
	x, random := f.panel.Data(), rand.NewPCG(1, 2)
	for i := range x {
		x[i] = T(int64(random.Uint64())) * 0x1p-63
	}
	f.lower().solveVector(x)
	f.upper().solveVector(x)
	return x
}

// confirmCondition raises an estimate that is just short of 1/ulp to that, if the factors cannot recover z from a·z.
func (f *LU[T]) confirmCondition(a *Dense[T]) {
	const margin = 64 // the Laplacians of dense graphs were found up to 5 times short
	limit := 1 / limitsOf[T]().ulp
	if f.cond >= limit || margin*f.cond < limit {
		return
	}
	z, again, scale := f.solveRandom(), make([]T, len(f.rows)), math.Ldexp(1, -f.exponent)
	for i, row := range f.rows {
		var sum, lost float64 // a compensated dot product (Ogita, Rump and Oishi, 2005)
		for j := range z {
			x, y := scale*float64(a.At(row, j)), float64(z[j])
			term := float64(x * y) // the conversion forbids fusing it with the sums
			next := sum + term
			added := next - sum
			sum, lost = next, lost+(sum-(next-added))+(term-added)+math.FMA(x, y, -term)
		}
		again[i] = T(sum + lost)
	}
	f.lower().solveVector(again)
	f.upper().solveVector(again)
	asm.Axpy(-1, z, again)
	if !(asm.SumAbs(again) < asm.SumAbs(z)/2) {
		f.cond = limit
	}
}

// inverseNorm estimates ‖(LU)⁻¹‖₁, which the order of the rows does not change. A zero pivot makes it NaN or +∞.
func (f *LU[T]) inverseNorm() (norm float64) {
	const maxCorners = 4
	n, l, u := len(f.rows), f.lower(), f.upper()
	f.panel.Resize(1, n)
	x := f.panel.Data()
	stretch := func() float64 {
		l.solveVector(x)
		u.solveVector(x)
		return float64(asm.SumAbs(x))
	}
	for i := range x {
		x[i] = 1 / T(n)
	}
	norm = stretch()
	for step, corner := 0, -1; n > 1 && step < maxCorners; step++ {
		for i, v := range x {
			x[i] = T(math.Copysign(1, float64(v)))
		}
		u.transpose().solveVector(x)
		l.transpose().solveVector(x)
		best := indexOfLargest(x)
		if corner >= 0 && math.Abs(float64(x[best])) <= float64(x[corner]) {
			break
		}
		clear(x)
		x[best], corner = 1, best
		norm = max(norm, stretch())
	}
	for i := range x {
		x[i] = T(1-2*(i%2)) * (1 + T(i)/T(n)) / (1.5 * T(n))
	}
	return max(norm, stretch())
}
