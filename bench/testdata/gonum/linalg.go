package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"

	gonum "gonum.org/v1/gonum/mat"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

func compareLinalg() {
	runtime.GOMAXPROCS(2)
	fmt.Printf("%-36s%9s%9s\n", "beside gonum", "ratio", "differs")
	for _, n := range []int{200, 1000} {
		a, theirA := random(n, n)
		b, theirB := random(n, 1)
		row(fmt.Sprint("Solve ", n), func() float64 { return must(mat.Solve(a, b)).At(0, 0) }, func() float64 {
			var x gonum.Dense
			return must(&x, x.Solve(theirA, theirB)).At(0, 0)
		})
		row(fmt.Sprint("Inverse ", n), func() float64 { return must(mat.Inverse(a)).At(0, 1) }, func() float64 {
			var x gonum.Dense
			return must(&x, x.Inverse(theirA)).At(0, 1)
		})
	}
	for _, shape := range [][2]int{{200, 200}, {1000, 1000}, {10000, 200}} {
		a, theirA := random(shape[0], shape[1])
		row(fmt.Sprint("SVD ", shape), func() float64 {
			_, sigma, _, err := eig.SVD(a)
			return must(sigma, err)[0]
		}, func() float64 {
			var svd gonum.SVD
			svd.Factorize(theirA, gonum.SVDThin)
			return svd.Values(nil)[0]
		})
	}
	for _, n := range []int{1000, 2000} {
		a, _ := random(n, n)
		mat.Add(a, a, a.T().Clone())
		row(fmt.Sprint("Sym ", n), func() float64 {
			values, _, err := eig.Sym(a)
			return must(values, err)[0]
		}, func() float64 {
			var e gonum.EigenSym
			e.Factorize(gonum.NewSymDense(n, a.Data()), true)
			return e.Values(nil)[0]
		})
	}
}

// row prints how many times as fast we are, and how far one number of the two results differs. gonum may take a
// minute, so it has one turn, between two of ours.
func row(name string, ours, theirs func() float64) {
	var x, y float64
	speed := func(result *float64, f func() float64) float64 { return gflops(1, func() { *result = f() }) }
	ours()
	before, their, after := speed(&x, ours), speed(&y, theirs), speed(&x, ours)
	fmt.Printf("%-36s%9.1f%9.0e\n", name, (before+after)/2/their, x/y-1)
}

func random(rows, cols int) (*mat.Dense[float64], *gonum.Dense) {
	data := make([]float64, rows*cols)
	for i := range data {
		data[i] = rand.NormFloat64()
	}
	return mat.FromSlice(rows, cols, data), gonum.NewDense(rows, cols, data)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
