package main

import (
	"log"
	"math"
	"math/big"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/chart"
	"github.com/evenness/evenness/mat"
)

// floor is where a logarithmic axis shows an error that is smaller, or exactly zero.
const floor = 1e-17

// courses runs one of package eig's tests, which alone can see inside a solver,
// and returns the courses of errors that it logs.
func courses(test string, names ...string) (all []chart.Series) {
	output := must(exec.Command("go", "test", "-count=1", "-v", "-run", test, "./eig").Output())
	logged := regexp.MustCompile(`course: \[(.*)\]`).FindAllStringSubmatch(string(output), -1)
	if len(logged) != len(names) {
		log.Fatalf("%s logged %d courses, not %d", test, len(logged), len(names))
	}
	for i, line := range logged {
		var errs []float64
		for _, field := range strings.Fields(line[1]) {
			errs = append(errs, max(floor, must(strconv.ParseFloat(field, 64))))
		}
		all = append(all, counted(names[i], 0, errs))
	}
	return all
}

func jacobiConvergence() chart.Chart {
	return chart.Chart{
		Title:  "Jacobi's method ends quadratically",
		Note:   "Random symmetric matrices. Errors below 1e-17 are drawn there",
		X:      chart.Axis{Name: "sweeps", Whole: true},
		Y:      chart.Axis{Name: "norm off the diagonal / whole norm", Log: true},
		Series: courses("TestJacobiConvergesQuadratically", "8 rows", "32 rows", "128 rows"),
	}
}

func qrConvergence() chart.Chart {
	return chart.Chart{
		Title:  "Shifted QR finds each eigenvalue cubically",
		Note:   "A random tridiagonal matrix of 32 rows. Errors below 1e-17 are drawn there",
		X:      chart.Axis{Name: "steps for this eigenvalue", Whole: true},
		Y:      chart.Axis{Name: "the last element off the diagonal", Log: true},
		Series: courses("TestQRConvergesCubically", "the first to be found", "the second", "the third"),
	}
}

// eigenvalueAccuracy solves D·C·D, where C is well conditioned and the diagonal
// D holds the powers of 10^−½ in shuffled order.
func eigenvalueAccuracy() chart.Chart {
	const n = 20
	rng, a := rand.New(rand.NewPCG(1, 2)), mat.New[float64](n, n)
	order := rng.Perm(n)
	for i := range n {
		for j := range i + 1 {
			v := 1.0
			if i != j {
				v = (2*rng.Float64() - 1) / 8
			}
			v *= math.Pow(10, -float64(order[i]+order[j])/2)
			a.Set(i, j, v)
			a.Set(j, i, v)
		}
	}
	exact := make([]float64, n)
	for k := range exact {
		exact[k] = bisect(a, k)
	}
	errors := func(name string, solve func(*mat.Dense[float64]) ([]float64, *mat.Dense[float64], error)) chart.Series {
		values, _, err := solve(a)
		check(err)
		for k, v := range values {
			values[k] = max(floor, math.Abs(v-exact[k])/exact[k])
		}
		return chart.Series{Name: name, X: exact, Y: values}
	}
	return chart.Chart{
		Title: "Only Jacobi's method finds the tiny eigenvalues of a graded matrix",
		Note:  "20 rows, against bisection in 256-bit arithmetic. An exact result is drawn at 1e-17",
		X:     chart.Axis{Name: "eigenvalue", Log: true},
		Y:     chart.Axis{Name: "relative error", Log: true},
		Series: []chart.Series{
			errors("Jacobi", eig.Jacobi), errors("QR", eig.QR), errors("divide and conquer", eig.Sym),
		},
	}
}

// bisect returns eigenvalue k, from the smallest, of a positive definite matrix,
// to the last bit. Positive floats are in the same order as their bits.
func bisect(a *mat.Dense[float64], k int) float64 {
	low, high := uint64(0), math.Float64bits(math.MaxFloat64)
	for high-low > 1 {
		if middle := low + (high-low)/2; countBelow(a, math.Float64frombits(middle)) > k {
			high = middle
		} else {
			low = middle
		}
	}
	return math.Float64frombits(low)
}

// countBelow returns how many eigenvalues of a are below x. By Sylvester's law of
// inertia, that is the number of negative pivots in the elimination of a − x·I.
func countBelow(a *mat.Dense[float64], x float64) (count int) {
	n, _ := a.Dims()
	wide := func(v float64) *big.Float { return new(big.Float).SetPrec(256).SetFloat64(v) }
	rows, term := make([][]*big.Float, n), wide(0)
	for i := range rows {
		for _, v := range a.Row(i)[:i+1] {
			rows[i] = append(rows[i], wide(v))
		}
		rows[i][i].Sub(rows[i][i], wide(x))
	}
	for k := range rows {
		pivot := rows[k][k]
		if pivot.Sign() == 0 {
			pivot = wide(math.SmallestNonzeroFloat64)
		}
		if pivot.Sign() < 0 {
			count++
		}
		for i := k + 1; i < n; i++ {
			for j := k + 1; j <= i; j++ {
				rows[i][j].Sub(rows[i][j], term.Quo(term.Mul(rows[i][k], rows[j][k]), pivot))
			}
		}
	}
	return count
}
