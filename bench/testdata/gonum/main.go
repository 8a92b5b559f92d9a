// This program times our matrix product and gonum's by turns, on one thread. Given an argument, it times the
// factorizations instead, on two.
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	gonumblas "gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/evenness/evenness/blas"
)

type gemm[T any] func(
	tA, tB gonumblas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int,
)

func main() {
	if len(os.Args) > 1 {
		compareLinalg()
		return
	}
	runtime.GOMAXPROCS(1)
	fmt.Printf("%-36s%9s%9s%9s\n", "plain Go on "+runtime.GOARCH+", GFLOP/s", "ours", "gonum", "ratio")
	compare(gonum.Implementation{}.Sgemm)
	compare(gonum.Implementation{}.Dgemm)
}

func compare[T float32 | float64](theirs gemm[T]) {
	const turns = 5
	for _, n := range []int{64, 256, 500} {
		a, b, c := make([]T, n*n), make([]T, n*n), make([]T, n*n)
		for i := range a {
			a[i], b[i] = T(rand.NormFloat64()), T(rand.NormFloat64())
		}
		var ourSpeeds, theirSpeeds, ratios []float64
		for range turns {
			x := gflops(n, func() {
				blas.Gemm(1, blas.RowMajor(n, n, a), blas.RowMajor(n, n, b), 0, blas.RowMajor(n, n, c))
			})
			y := gflops(n, func() { theirs(gonumblas.NoTrans, gonumblas.NoTrans, n, n, n, 1, a, n, b, n, 0, c, n) })
			ourSpeeds, theirSpeeds, ratios = append(ourSpeeds, x), append(theirSpeeds, y), append(ratios, x/y)
		}
		name := fmt.Sprintf("%T %dx%[2]dx%[2]d", T(0), n)
		fmt.Printf("%-36s%9.1f%9.1f%9.2f\n", name, median(ourSpeeds), median(theirSpeeds), median(ratios))
	}
}

// gflops repeats a product of order n for a tenth of a second, and returns its speed.
func gflops(n int, product func()) float64 {
	began, calls := time.Now(), 0
	for ; time.Since(began) < 100*time.Millisecond; calls++ {
		product()
	}
	return 2 * float64(calls) * float64(n*n*n) / time.Since(began).Seconds() / 1e9
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
