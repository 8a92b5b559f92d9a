package blas_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/gemmcheck"
	"github.com/evenness/evenness/internal/parallel"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRoutinesAgainstNaiveLoop(t *testing.T) {
	defer blas.SmallBlocks()()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	testRoutines[float32](t)
	testRoutines[float64](t)
}

func testRoutines[T asm.Float](t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 400 {
		m, n, k := rng.IntN(30), rng.IntN(70), rng.IntN(20+trial%3*40)
		alpha, beta := []T{1, -0.7, 2, 0}[rng.IntN(4)], []T{0, 1, 1.3}[rng.IntN(3)]
		must(t, gemmcheck.Gemm(rng, m, n, k, trial, alpha, beta))

		a, b := gemmcheck.Random[T](rng, m, k, trial&1 != 0), gemmcheck.Random[T](rng, k, n, trial&2 != 0)
		c := gemmcheck.Random[T](rng, m, n, false)
		var packed blas.Packed[T]
		packed.Pack(b.Matrix)
		multiply := func() { blas.GemmPacked(alpha, a.Matrix, &packed, beta, c.Matrix) }
		must(t, gemmcheck.Check(alpha, a, b, beta, c, multiply))

		bT, s := b, gemmcheck.Random[T](rng, n, n, trial&4 != 0)
		bT.Matrix = b.T()
		for i := range n {
			for j := range i {
				*s.At(i, j) = *s.At(j, i)
			}
		}
		must(t, gemmcheck.Check(alpha, bT, b, beta, s, func() { blas.Syrk(alpha, bT.Matrix, beta, s.Matrix) }))

		x, y := gemmcheck.Random[T](rng, k, 1, true), gemmcheck.Random[T](rng, n, 1, true)
		gemv := func() { blas.Gemv(alpha, bT.Matrix, x.Data[:k], beta, y.Data[:n]) }
		must(t, gemmcheck.Check(alpha, bT, x, beta, y, gemv))
	}
}

func TestGemmAroundEveryBlockSize(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	shapes := [][3]int{
		{6, 8, 4}, {12, 16, 8}, {6, 64, 4}, {192, 16, 256}, {6, 128, 256}, {6, 256, 256}, {6, 16, 512},
	}
	for _, shape := range shapes {
		for trial := range 27 * 8 {
			if (testing.Short() || shape[2] > 8) && trial%13 != 0 || testing.Short() && shape[2] > 8 && trial%65 != 0 {
				continue
			}
			m, n, k := shape[0]-1+trial%3, shape[1]-1+trial/3%3, shape[2]-1+trial/9%3
			must(t, gemmcheck.Gemm(rng, m, n, k, trial/27, 0.5, float32(trial%2)))
			must(t, gemmcheck.Gemm(rng, m, n, k, trial/27, 0.5, float64(trial%2)))
		}
	}
}

func TestSameBitsForAnyThreadCount(t *testing.T) {
	defer blas.SmallBlocks()()
	defer blas.SetMaxThreads(blas.SetMaxThreads(0))
	rng := rand.New(rand.NewPCG(5, 6))
	for _, shape := range [][3]int{{131, 131, 45}, {7, 150, 30}, {9, 11, 130}} { // one for each way of sharing
		m, n, k := shape[0], shape[1], shape[2]
		a, b := gemmcheck.Random[float32](rng, m, k, true).Matrix, gemmcheck.Random[float32](rng, k, n, false).Matrix
		var want []float32
		for _, threads := range []int{1, 2, 3, 8} {
			blas.SetMaxThreads(threads)
			if threads == 8 { // the order that is furthest from one thread's
				parallel.Tracer = func(n int, job parallel.Job) {
					for i := range n {
						job.Do(n - 1 - i)
					}
				}
			}
			got := slices.Repeat([]float32{0.3}, m*n+m*m+m)
			blas.Gemm(0.7, a, b, 1.1, blas.RowMajor(m, n, got))
			blas.Syrk(1, a, 0, blas.RowMajor(m, m, got[m*n:]))
			blas.Gemv(1, a, got[:k], 0, got[m*n+m*m:])
			parallel.Tracer = nil
			if threads == 1 {
				want = got
			} else if !slices.Equal(got, want) {
				t.Errorf("%v: %d threads differ from one", shape, threads)
			}
		}
	}
}

func TestOverlapOfViews(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	whole := blas.RowMajor(5, 6, make([]float64, 30))
	view := func() (m blas.Matrix[float64], cells int) {
		i0, j0 := rng.IntN(5), rng.IntN(6)
		i1, j1 := i0+1+rng.IntN(5-i0), j0+1+rng.IntN(6-j0)
		for i := i0; i < i1; i++ {
			cells |= (1<<j1 - 1<<j0) << (6 * i)
		}
		m = whole.Slice(i0, i1, j0, j1)
		if rng.IntN(2) == 0 {
			m = m.T()
		}
		return m, cells
	}
	for range 5000 {
		a, aCells := view()
		b, bCells := view()
		if got := blas.Overlap(a, b); got != (aCells&bCells != 0) {
			t.Fatalf("cells %030b and %030b: Overlap is %v", aCells, bCells, got)
		}
	}
}

func TestMisusePanics(t *testing.T) {
	a, b := blas.RowMajor(2, 3, make([]float32, 6)), blas.RowMajor(2, 2, make([]float32, 4))
	for want, misuse := range map[string]func(){
		"2×3 and 2×2":  func() { blas.Gemm(1, a, b, 0, b) },
		"overlaps":     func() { blas.Gemm(1, b, a, 0, a) },
		"does not fit": func() { blas.Gemm(1, a, a.T(), 0, blas.RowMajor(2, 2, make([]float32, 3))) },
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panic %q, want one with %q", got, want)
				}
			}()
			misuse()
		}()
	}
}

func ExampleGemm() {
	a := blas.RowMajor(2, 3, []float32{1, 2, 3, 4, 5, 6})
	c := blas.RowMajor(2, 2, make([]float32, 4))
	blas.Gemm(1, a, a.T(), 0, c)
	fmt.Println(c.Row(0), c.Row(1))
	// Output: [14 32] [32 77]
}

func BenchmarkGemm(b *testing.B) {
	shapes := [][3]int{
		{64, 64, 64}, {256, 256, 256}, {1024, 1024, 1024}, {256, 100, 4096}, {4096, 100, 256}, {48, 400, 100},
	}
	for _, s := range shapes {
		m, n, k := s[0], s[1], s[2]
		x, y, z := slices.Repeat([]float32{1}, m*k), slices.Repeat([]float32{1}, k*n), make([]float32, m*n)
		b.Run(fmt.Sprintf("%dx%dx%d", m, n, k), func(b *testing.B) {
			for b.Loop() {
				blas.Gemm(1, blas.RowMajor(m, k, x), blas.RowMajor(k, n, y), 0, blas.RowMajor(m, n, z))
			}
			b.ReportMetric(2*float64(m*n*k)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}
