package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/chart"
)

// gemmStages times the product as each idea of blas/gemm.go is added to the last.
func gemmStages() chart.Chart {
	// Packing without assembly is the real product under the purego tag, which takes another build.
	w := workshop(must(os.MkdirTemp("", "evenness-bench")))
	defer w.remove()
	execute(exec.Command("go", "build", "-tags", "purego", "-o", w.path("purego.exe"), "./bench"))

	c := chart.Chart{
		Title: "The matrix product, one idea at a time",
		Note: fmt.Sprintf("Square float32 matrices on %s/%s, with the %s kernels",
			runtime.GOOS, runtime.GOARCH, asm.Kernels()),
		X: chart.Axis{Name: "rows", Log: true},
		Y: chart.Axis{Name: "GFLOP/s", Log: true},
	}
	stages := []string{
		"+ a second thread", "+ assembly", "+ packing and register tiles", "+ blocking", "the naive loop",
	}
	for _, name := range stages {
		c.Series = append(c.Series, chart.Series{Name: name})
	}
	for _, n := range []int{60, 120, 250, 500, 1000, 1500} {
		s, result := shape{n, n, n}, make([]float32, n*n)
		a, b := gaussian[float32](n, n).Data(), gaussian[float32](n, n).Data()
		seconds, _ := alternate(
			onThreads(2, product[float32](s, layout{})),
			onThreads(1, product[float32](s, layout{})),
			func() float64 {
				command := exec.Command(w.path("purego.exe"), "-square", strconv.Itoa(n), "-turn", turn.String())
				output := must(command.Output())
				return must(strconv.ParseFloat(strings.TrimSpace(string(output)), 64))
			},
			timed(func() { blockedLoops(n, result, a, b) }),
			timed(func() { dotLoops(n, result, a, b) }),
		)
		for i, took := range seconds {
			c.Series[i].X, c.Series[i].Y = append(c.Series[i].X, float64(n)), append(c.Series[i].Y, s.gflops(took))
		}
	}
	return c
}

func onThreads(threads int, s side) side {
	return func() float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		return s()
	}
}

func timeSquare(n int) { fmt.Println(onThreads(1, product[float32](shape{n, n, n}, layout{}))()) }

// blockedLoops is the textbook's product, taken a block of b at a time, so that
// the block stays in cache while every row of a passes over it.
func blockedLoops(n int, c, a, b []float32) {
	const depth, width = 64, 256
	clear(c)
	for k0 := 0; k0 < n; k0 += depth {
		for j0 := 0; j0 < n; j0 += width {
			for i := range n {
				sums := c[i*n+j0 : i*n+min(j0+width, n)]
				for k := k0; k < min(k0+depth, n); k++ {
					factor, row := a[i*n+k], b[k*n+j0:][:len(sums)]
					for j := range sums {
						sums[j] += factor * row[j]
					}
				}
			}
		}
	}
}
