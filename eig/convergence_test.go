package eig

import (
	"math"
	"testing"

	"github.com/evenness/evenness/mat"
)

// These tests log each course of errors as "course: …", which bench draws.

// checkOrder fails unless the errors reach rounding level, and each one below
// 10⁻³ is followed by at most 100 times that power of itself.
func checkOrder(t *testing.T, errs []float64, power float64) {
	t.Helper()
	t.Log("course:", errs)
	for k, before := range errs[:len(errs)-1] {
		if after := errs[k+1]; before < 1e-3 && after > max(100*math.Pow(before, power), ulp) {
			t.Errorf("step %d took the error from %g only to %g", k+1, before, after)
		}
	}
	if last := errs[len(errs)-1]; !(last <= ulp) {
		t.Errorf("the error ends at %g", last)
	}
}

func TestJacobiConvergesQuadratically(t *testing.T) {
	for _, n := range []int{8, 32, 128} {
		a, vectors := uniform(seeded(n), n), mat.Identity[float64](n)
		whole := mat.SumSquares(a)
		offDiagonal := func() float64 {
			rest := a.Clone()
			for i := range n {
				rest.Set(i, i, 0)
			}
			return math.Sqrt(mat.SumSquares(rest) / whole)
		}
		errs := []float64{offDiagonal()}
		for len(errs) <= 12 && errs[len(errs)-1] > ulp {
			sweep(a, vectors)
			errs = append(errs, offDiagonal())
		}
		checkOrder(t, errs, 2)
	}
}

func TestQRConvergesCubically(t *testing.T) {
	const n = 32
	rng := seeded(n)
	random := func(int) float64 { return 2*rng.Float64() - 1 }
	d, e := tabulate(n, random), tabulate(n, random)
	r := &rotations{q: mat.Identity[float64](n).Raw()}
	for last := n - 1; last >= n-3; last-- {
		errs := []float64{math.Abs(e[last-1])}
		for len(errs) <= 6 && errs[len(errs)-1] > ulp {
			chase(d, e, 0, last, r)
			errs = append(errs, math.Abs(e[last-1]))
		}
		checkOrder(t, errs, 3)
	}
}
