package main

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

// A shape is m, n and k.
type shape [3]int

var shapes = []shape{
	{64, 64, 64}, {256, 256, 256}, {1024, 1024, 1024}, {256, 100, 4096}, {4096, 100, 256}, {48, 400, 100},
}

func (s shape) String() string { return fmt.Sprintf("%dx%dx%d", s[0], s[1], s[2]) }

func (s shape) gflops(seconds float64) float64 { return 2 * float64(s[0]*s[1]*s[2]) / seconds / 1e9 }

// A layout says whether a and b are transposed.
type layout [2]bool

func (l layout) String() string {
	letter := map[bool]string{false: "N", true: "T"}
	return letter[l[0]] + letter[l[1]]
}

func benchGemm(*peer) { compareGemm(layout{}) }

func benchTransposed(*peer) {
	compareGemm(layout{true, false}, layout{false, true}, layout{true, true})
}

func compareGemm(layouts ...layout) {
	peers, stop := startBLAS()
	defer stop()
	fmt.Printf("%-36s%9s%9s", "GEMM: GFLOP/s, and ratios", "ours", "% peak")
	columns := append(slices.Clone(blasBuilds), "fastest")
	for _, name := range columns {
		fmt.Printf("%9s", name)
	}
	fmt.Println()
	rows := slices.Concat(gemmRows[float32](peers, layouts), gemmRows[float64](peers, layouts))
	fmt.Printf("%-54s", "geometric mean")
	for i := range columns {
		logs := 0.0
		for _, ratios := range rows {
			logs += math.Log(ratios[i])
		}
		fmt.Print(figure(math.Exp(logs/float64(len(rows))), 2))
	}
	fmt.Println()
}

// gemmRows prints a row for each case. It returns each row's ratios to the peers and to the fastest of them.
func gemmRows[T mat.Float](peers []*peer, layouts []layout) (rows [][]float64) {
	precision := fmt.Sprintf("%T", T(0))
	for _, threads := range []int{1, 2} {
		runtime.GOMAXPROCS(threads)
		for _, s := range shapes {
			for _, l := range layouts {
				name := fmt.Sprintf("%s %dt %s %s", precision, threads, l, s)
				if !strings.Contains(name, *only) {
					continue
				}
				theirs := sidesOf(peers, "gemm", s[0], s[1], s[2], precision, l[0], l[1])
				seconds, ratios := alternate(append([]side{product[T](s, l), peak[T](s)}, theirs...)...)
				ofPeak := 100 * ratios[1] / float64(threads)
				fmt.Printf("%-36s%s%s", name, figure(s.gflops(seconds[0]), 1), figure(ofPeak, 0))
				ratios = append(ratios[2:], least(ratios[2:]))
				for _, ratio := range ratios {
					fmt.Print(figure(ratio, 2))
				}
				fmt.Println()
				rows = append(rows, ratios)
			}
		}
	}
	return rows
}

// least returns the smallest of the values that are not NaN, or NaN if all are.
func least(values []float64) float64 {
	known := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(known) == 0 {
		return math.NaN()
	}
	return slices.Min(known)
}

func product[T mat.Float](s shape, l layout) side {
	a, b, c := gaussian[T](s[0], s[2]), gaussian[T](s[2], s[1]), mat.New[T](s[0], s[1])
	if l[0] {
		a = a.T().Clone().T()
	}
	if l[1] {
		b = b.T().Clone().T()
	}
	return timed(func() { mat.Mul(c, a, b) })
}

// peak returns the side that says how long one core's FMA units need for a
// shape's operations. It runs the micro-kernel on one long tile, whose operands
// stay in cache, so that it does next to nothing but multiply and add.
func peak[T mat.Float](s shape) side {
	const depth, repeats = 1024, 20
	width := 4 * asm.TileCols[T]()
	a, b, c := gaussian[T](1, 1).Data(), gaussian[T](depth, width).Data(), make([]T, asm.TileRows*width)
	run := timed(func() {
		for range repeats {
			asm.Tiles(asm.TileRows, width, depth, 1, a, 0, 0, b, 0, c, width)
		}
	})
	return func() float64 { return run() * s.gflops(1) / shape{asm.TileRows * repeats, width, depth}.gflops(1) }
}

// benchNaive sets GEMM beside the textbook's loops. With the purego build tag,
// it measures the plain Go kernels.
func benchNaive(*peer) {
	runtime.GOMAXPROCS(1)
	fmt.Printf("%-36s%9s%9s%9s%9s%9s\n",
		"GEMM on one thread, GFLOP/s", asm.Kernels()[:2], "ijk", "ratio", "ikj", "ratio")
	naiveRows[float32]()
	naiveRows[float64]()
}

func naiveRows[T mat.Float]() {
	for _, n := range []int{64, 256, 500} {
		s, a, b, c := shape{n, n, n}, gaussian[T](n, n).Data(), gaussian[T](n, n).Data(), make([]T, n*n)
		ijk, ikj := timed(func() { dotLoops(n, c, a, b) }), timed(func() { rowLoops(n, c, a, b) })
		seconds, ratios := alternate(product[T](s, layout{}), ijk, ikj)
		fmt.Printf("%-36s%s%s%s%s%s\n", fmt.Sprintf("%T %s", T(0), s), figure(s.gflops(seconds[0]), 1),
			figure(s.gflops(seconds[1]), 1), figure(ratios[1], 2),
			figure(s.gflops(seconds[2]), 1), figure(ratios[2], 2))
	}
}

func dotLoops[T mat.Float](n int, c, a, b []T) {
	for i := range n {
		for j := range n {
			var sum T
			for k := range n {
				sum += a[i*n+k] * b[k*n+j]
			}
			c[i*n+j] = sum
		}
	}
}

func rowLoops[T mat.Float](n int, c, a, b []T) {
	clear(c)
	for i := range n {
		for k := range n {
			for j := range n {
				c[i*n+j] += a[i*n+k] * b[k*n+j]
			}
		}
	}
}
