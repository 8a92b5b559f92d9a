package eigcheck

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/mat"
)

type matrix = mat.Dense[float64]

// A Sample is a test matrix, with its descending singular values if they are known.
type Sample struct {
	Name  string
	A     *matrix
	Sigma []float64
}

// Tabulate returns the m×n matrix of f(i, j).
func Tabulate(m, n int, f func(i, j int) float64) *matrix {
	a := mat.New[float64](m, n)
	mat.Apply(a, a, func(i, j int, _ float64) float64 { return f(i, j) })
	return a
}

// Hard returns m×n matrices of the kinds that LAPACK tests with, each also multiplied by the given scales.
func Hard(m, n int, scales ...float64) (all []Sample) {
	rng, k := rand.New(rand.NewPCG(uint64(m), uint64(n))), min(m, n)
	random := func(int, int) float64 { return 2*rng.Float64() - 1 }
	along := func(i, n int) float64 { return float64(i) / float64(max(n-1, 1)) }
	add := func(name string, sigma []float64, f func(i, j int) float64) {
		a := Tabulate(m, n, f)
		for _, scale := range append([]float64{1}, scales...) {
			s := Sample{fmt.Sprintf("%s, %d×%d, times %g", name, m, n, scale), a.Clone(), slices.Clone(sigma)}
			mat.Scale(scale, s.A)
			mat.Scale(scale, mat.FromSlice(1, len(sigma), s.Sigma))
			all = append(all, s)
		}
	}
	add("zero", make([]float64, k), func(int, int) float64 { return 0 })
	add("identity", slices.Repeat([]float64{1}, k), func(i, j int) float64 { return only(i == j, 1) })
	add("uniform", nil, random)
	add("ones", nil, func(int, int) float64 { return 1 })
	add("rank two", nil, func(i, j int) float64 { return float64(i - 2*j) })
	add("Hilbert", nil, func(i, j int) float64 { return 1 / float64(i+j+1) })
	add("zero rows and columns", nil, func(i, j int) float64 { return only(i%3 != 1 && j%4 != 2, random(i, j)) })
	add("graded rows", nil, func(i, j int) float64 { return math.Pow(1e-20, along(i, m)) * random(i, j) })
	add("graded columns", nil, func(i, j int) float64 { return math.Pow(1e-10, 1-along(j, n)) * random(i, j) })
	add("blocks", nil, func(i, j int) float64 { return []float64{1e-80, 1, 1e-170, 1e-8}[4*j/n] * random(i, j) })
	add("shift", nil, func(i, j int) float64 { return only(j == i+1, 1) })
	add("wild bidiagonal", nil, func(i, j int) float64 {
		return only(j == i || j == i+1, math.Pow(Ulp, 2*rng.Float64()))
	})
	add("glued bidiagonal", nil, func(i, j int) float64 {
		return only(j == i, float64(i%5+1)) + only(j == i+1, 1e-14+only(i%5 < 4, 1))
	})
	add("Kahan", nil, func(i, j int) float64 {
		return math.Pow(0.93, float64(i)) * (only(i == j, 1) - only(i < j, 0.36))
	})
	add("Wilkinson's growth", nil, func(i, j int) float64 {
		return only(i == j || j == n-1, 1) - only(i > j && j < n-1, 1)
	})

	u, v := orthonormal(m, k, random), orthonormal(n, k, random)
	for _, spectrum := range []struct {
		name  string
		value func(i int) float64
	}{
		{"even", func(i int) float64 { return 1 - along(i, k)*(1-Ulp) }},
		{"geometric", func(i int) float64 { return math.Pow(Ulp, along(i, k)) }},
		{"geometric to 1e-11", func(i int) float64 { return math.Pow(1e-11, along(i, k)) }},
		{"clustered at ulp", func(i int) float64 { return max(only(i == 0, 1), Ulp) }},
		{"clustered at 1", func(i int) float64 { return max(only(i < k-1, 1), Ulp) }},
		{"nearly clustered", func(i int) float64 { return 1 - 8*Ulp*float64(i) }},
		{"half rank", func(i int) float64 { return only(i < k/2, 1) }},
	} {
		sigma := Tabulate(1, k, func(_, i int) float64 { return spectrum.value(i) }).Data()
		a := Product(Product(u, mat.Diagonal(sigma)), v.T())
		add(spectrum.name+", rotated", sigma, a.At)
		add(spectrum.name+", diagonal", sigma, func(i, j int) float64 { return only(i == j, spectrum.value(i)) })
	}
	return all
}

func only(keep bool, v float64) float64 {
	if keep {
		return v
	}
	return 0
}

func orthonormal(m, n int, random func(i, j int) float64) *matrix {
	q := Tabulate(m, n, random)
	if err := mat.QR(q, nil, q); err != nil {
		panic(err)
	}
	return q
}

// Product returns a·b.
func Product(a, b *matrix) *matrix {
	m, _ := a.Dims()
	_, n := b.Dims()
	rows, columns := a.Clone(), b.T().Clone()
	return Tabulate(m, n, func(i, j int) (sum float64) {
		column := columns.Row(j)
		for k, v := range rows.Row(i) {
			sum += v * column[k]
		}
		return sum
	})
}

// Near fails the test unless ‖got − want‖ / (size·n·ulp), which it returns, is under Limit.
func Near(t testing.TB, name string, got, want *matrix, size float64, n int) (ratio float64) {
	t.Helper()
	rows, cols := want.Dims()
	if r, c := got.Dims(); r != rows || c != cols {
		t.Fatalf("%s: %d×%d, want %d×%d", name, r, c, rows, cols)
	}
	difference := Tabulate(rows, cols, func(i, j int) float64 { return got.At(i, j) - want.At(i, j) })
	ratio = Norm(difference) / max(size, 0x1p-1022) / (float64(max(n, 1)) * Ulp)
	if !(ratio < Limit) {
		t.Errorf("%s: the ratio is %.3g", name, ratio)
	}
	return ratio
}

// Orthonormal is Near for qᵀq and the identity.
func Orthonormal(t testing.TB, name string, q *matrix) float64 {
	t.Helper()
	m, n := q.Dims()
	return Near(t, name+", orthogonality", Product(q.T(), q), mat.Identity[float64](n), 1, m)
}

// CheckSVD fails the test unless the values descend to no less than 0, and the ratios that it returns are under Limit.
func CheckSVD(t testing.TB, name string, a, u *matrix, sigma []float64, v *matrix) (residual, orthogonality float64) {
	t.Helper()
	m, n := a.Dims()
	for k, value := range sigma {
		if len(sigma) != min(m, n) || !(value >= 0) || k > 0 && value > sigma[k-1] {
			t.Fatalf("%s: the singular values are %v", name, sigma)
		}
	}
	scaled := Tabulate(m, len(sigma), func(i, k int) float64 { return u.At(i, k) * sigma[k] })
	return Near(t, name+", residual", Product(scaled, v.T()), a, Norm(a), max(m, n)),
		max(Orthonormal(t, name+", U", u), Orthonormal(t, name+", V", v))
}

// CheckSolution judges an x that should solve a·x = b, and returns the ratio. If a is tall, the residual must be
// orthogonal to its columns. Otherwise it must be zero.
func CheckSolution(t testing.TB, name string, a, x, b *matrix) float64 {
	t.Helper()
	m, n := a.Dims()
	_, sides := b.Dims()
	norm := max(Norm(a), 0x1p-1022)
	a = Tabulate(m, n, func(i, j int) float64 { return a.At(i, j) / norm })
	b = Tabulate(m, sides, func(i, j int) float64 { return b.At(i, j) / norm })
	if m > n {
		return Near(t, name, Product(a.T(), Product(a, x)), Product(a.T(), b), Norm(x)+Norm(b), m)
	}
	return Near(t, name, Product(a, x), b, Norm(x), n)
}
