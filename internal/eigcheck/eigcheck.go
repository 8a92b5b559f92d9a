// Package eigcheck judges factorizations and solutions by LAPACK's measures.
// It serves tests, and multiplies with plain loops so as to trust no kernel.
package eigcheck

import (
	"math"
	"slices"
	"testing"

	"github.com/evenness/evenness/mat"
)

const (
	// Ulp is the distance from 1 to the next float64.
	Ulp = 0x1p-52
	// Limit is what every ratio must stay under. LAPACK's own tests allow 60.
	Limit = 10
)

// Norm returns the 1-norm of a.
func Norm(a *mat.Dense[float64]) (norm float64) {
	m, n := a.Dims()
	for j := range n {
		sum := 0.0
		for i := range m {
			sum += math.Abs(a.At(i, j))
		}
		norm = max(norm, sum)
	}
	return norm
}

// Check fails the test unless the values ascend and both of these ratios, which
// it returns, are under Limit:
//
//	residual       ‖A − ZDZᵀ‖ / (‖A‖·n·ulp)
//	orthogonality  ‖I − ZZᵀ‖ / (n·ulp)
func Check(
	t testing.TB, name string, a *mat.Dense[float64], values []float64, z *mat.Dense[float64],
) (residual, orthogonality float64) {
	t.Helper()
	n, _ := a.Dims()
	if rows, cols := z.Dims(); len(values) != n || rows != n || cols != n || !slices.IsSorted(values) {
		t.Fatalf("%s: %d×%d vectors and the values %v for size %d", name, rows, cols, values, n)
	}
	if n == 0 {
		return 0, 0
	}
	norm := max(Norm(a), 0x1p-1022)
	difference, departure, zd := mat.New[float64](n, n), mat.Identity[float64](n), make([]float64, n)
	for i := range n {
		zi := z.Row(i)
		for k := range zd {
			zd[k] = zi[k] * (values[k] / norm)
		}
		for j := range i + 1 {
			var product, inner float64
			for k, v := range z.Row(j) {
				product += zd[k] * v
				inner += zi[k] * v
			}
			product, inner = a.At(i, j)/norm-product, departure.At(i, j)-inner
			difference.Row(i)[j], difference.Row(j)[i] = product, product
			departure.Row(i)[j], departure.Row(j)[i] = inner, inner
		}
	}
	residual, orthogonality = Norm(difference)/(float64(n)*Ulp), Norm(departure)/(float64(n)*Ulp)
	if !(residual < Limit && orthogonality < Limit) {
		t.Errorf("%s, size %d: residual ratio %.3g, orthogonality ratio %.3g", name, n, residual, orthogonality)
	}
	return residual, orthogonality
}

// Agree fails the test unless two lists of a's eigenvalues are within
// Limit·‖A‖·n·ulp of each other.
func Agree(t testing.TB, name string, a *mat.Dense[float64], got, want []float64) {
	t.Helper()
	tolerance := Limit * float64(len(want)) * Ulp * max(Norm(a), 0x1p-1022)
	for k := range want {
		if !(math.Abs(got[k]-want[k]) <= tolerance) {
			t.Errorf("%s: eigenvalue %d of %d is %v, want %v", name, k, len(want), got[k], want[k])
			return
		}
	}
}
