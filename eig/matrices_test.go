package eig

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/mat"
)

type matrix = mat.Dense[float64]

// A sample is a test matrix, with its ascending eigenvalues if they are known.
type sample struct {
	name   string
	a      *matrix
	values []float64
}

func seeded(n int) *rand.Rand { return rand.New(rand.NewPCG(7, uint64(n))) }

// symmetric returns the matrix whose element (i, j), for j ≤ i, is f(i, j).
func symmetric(n int, f func(i, j int) float64) *matrix {
	a := mat.New[float64](n, n)
	for i := range n {
		for j := range i + 1 {
			a.Set(i, j, f(i, j))
			a.Set(j, i, a.At(i, j))
		}
	}
	return a
}

func uniform(rng *rand.Rand, n int) *matrix {
	return symmetric(n, func(int, int) float64 { return 2*rng.Float64() - 1 })
}

// tridiagonalMatrix has d(i) on the diagonal, and e(i) between i and i+1.
func tridiagonalMatrix(n int, d, e func(i int) float64) *matrix {
	return symmetric(n, func(i, j int) float64 {
		switch i - j {
		case 0:
			return d(i)
		case 1:
			return e(j)
		}
		return 0
	})
}

func constant(v float64) func(int) float64 { return func(int) float64 { return v } }

func diagonal(d []float64) *matrix {
	return tridiagonalMatrix(len(d), func(i int) float64 { return d[i] }, constant(0))
}

// rotated returns a matrix with eigenvalues d and random eigenvectors.
func rotated(rng *rand.Rand, d []float64) *matrix {
	n := len(d)
	q := mat.New[float64](n, n)
	for i := range q.Data() {
		q.Data()[i] = rng.NormFloat64()
	}
	mat.QR(q, nil, q)
	return symmetric(n, func(i, j int) (sum float64) {
		qi, qj := q.Row(i), q.Row(j)
		for k, v := range d {
			sum += qi[k] * v * qj[k]
		}
		return sum
	})
}

func tabulate(n int, f func(i int) float64) []float64 {
	d := make([]float64, n)
	for i := range d {
		d[i] = f(i)
	}
	return d
}

// samples returns the kinds of matrix that LAPACK tests with, and others that
// have troubled eigensolvers.
func samples(n int) []sample {
	rng := seeded(n)
	random := func() float64 { return 2*rng.Float64() - 1 }
	along := func(i int) float64 { return float64(i) / float64(max(n-1, 1)) }
	where := func(keep func(i, j int) bool) *matrix {
		return symmetric(n, func(i, j int) float64 {
			if keep(i, j) {
				return random()
			}
			return 0
		})
	}
	scaled := func(by func(i int) float64) *matrix {
		return symmetric(n, func(i, j int) float64 { return by(i) * by(j) * random() })
	}
	glued := func(glue float64) *matrix {
		return tridiagonalMatrix(n, func(i int) float64 { return math.Abs(float64(i%21 - 10)) }, func(i int) float64 {
			if i%21 == 20 {
				return glue
			}
			return 1
		})
	}
	down := func(i int) float64 { return math.Pow(1e-20, along(i)) }
	up := func(i int) float64 { return math.Pow(1e-20, 1-along(i)) }
	all := []sample{
		{"zero", mat.New[float64](n, n), make([]float64, n)},
		{"identity", mat.Identity[float64](n), tabulate(n, constant(1))},
		{"second difference", tridiagonalMatrix(n, constant(2), constant(-1)),
			tabulate(n, func(i int) float64 { return 2 - 2*math.Cos(float64(i+1)*math.Pi/float64(n+1)) })},
		{"Clement", tridiagonalMatrix(n, constant(0), func(i int) float64 {
			return math.Sqrt(float64((i + 1) * (n - 1 - i)))
		}),
			tabulate(n, func(i int) float64 { return float64(2*i - n + 1) })},
		{"ones", symmetric(n, func(int, int) float64 { return 1 }),
			tabulate(n, func(i int) float64 { return float64((i + 1) / n * n) })},
		{"uniform", uniform(rng, n), nil},
		{"banded", where(func(i, j int) bool { return i-j <= 3 }), nil},
		{"zero rows", where(func(i, j int) bool { return i%3 != 1 && j%3 != 1 }), nil},
		{"arrow", where(func(i, j int) bool { return j == 0 || i == j }), nil},
		{"Wilkinson", tridiagonalMatrix(n, func(i int) float64 {
			return math.Abs(float64(i) - float64(n-1)/2)
		}, constant(1)), nil},
		{"glued Wilkinson", glued(1e-8), nil},
		{"barely glued Wilkinson", glued(1e-14), nil},
		{"graded down", scaled(down), nil},
		{"graded up", scaled(up), nil},
		{"tridiagonal graded down", tridiagonalMatrix(n, down, down), nil},
		{"tridiagonal graded up", tridiagonalMatrix(n, up, up), nil},
		{"blocks", scaled(func(i int) float64 { return []float64{1e-80, 1, 1e-150, 1e-8}[4*i/n] }), nil},
	}
	for _, spectrum := range []struct {
		name  string
		value func(i int) float64
	}{
		{"even", func(i int) float64 { return 1 - along(i)*(1-ulp) }},
		{"geometric", func(i int) float64 { return math.Pow(ulp, along(i)) }},
		{"clustered at ulp", func(i int) float64 { return max(float64(1-i), ulp) }},
		{"clustered at 1", func(i int) float64 { return max(float64(min(i, 1)), ulp) }},
		{"low rank", func(i int) float64 { return float64(max(3-i, 0)) }},
	} {
		for _, signs := range []string{"positive", "signed"} {
			d := tabulate(n, spectrum.value)
			for i := range d {
				if signs == "signed" && rng.IntN(2) == 0 {
					d[i] = -d[i]
				}
			}
			name, sorted := fmt.Sprint(spectrum.name, ", ", signs), slices.Sorted(slices.Values(d))
			all = append(all,
				sample{name + ", diagonal", diagonal(d), sorted},
				sample{name + ", rotated", rotated(rng, d), sorted})
		}
	}
	return all
}

func (s sample) times(scale float64) sample {
	a := s.a.Clone()
	mat.Scale(scale, a)
	values := tabulate(len(s.values), func(i int) float64 { return scale * s.values[i] })
	return sample{fmt.Sprint(s.name, " × ", scale), a, values}
}
