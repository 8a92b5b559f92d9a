package asm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func epsilon[T Float]() float64 {
	if is32[T]() {
		return 0x1p-23
	}
	return 0x1p-52
}

// bothWays runs f on the assembly, if there is any, and on the Go twins.
func bothWays(t *testing.T, f func(*testing.T)) {
	t.Run(Kernels(), f)
	if wide {
		wide = false
		defer func() { wide = true }()
		t.Run(Kernels(), f)
	}
	if enabled {
		enabled = false
		defer func() { enabled = true }()
		t.Run(Kernels(), f)
	}
}

// A routine runs a kernel on v, which are vectors of n positive numbers, or
// 4n for the last, and returns its results.
type routine[T Float] func(v [][]T, n int) []T

func routines[T Float]() map[string]routine[T] {
	do := func(f func(v [][]T)) routine[T] { return func(v [][]T, _ int) []T { f(v); return nil } }
	get := func(f func(v [][]T) T) routine[T] { return func(v [][]T, _ int) []T { return []T{f(v)} } }
	return map[string]routine[T]{
		"Dot":             get(func(v [][]T) T { return Dot(v[0], v[1]) }),
		"Sum":             get(func(v [][]T) T { return Sum(v[0]) }),
		"Max":             get(func(v [][]T) T { Scale(-1, v[0]); return max(Max(v[0]), -9) }),
		"SquaredDistance": get(func(v [][]T) T { return SquaredDistance(v[0], v[1]) }),
		"FirstAbove":      get(func(v [][]T) T { return T(FirstAbove(v[0], 1.47)) }),
		"FirstAbove/none": get(func(v [][]T) T { return T(FirstAbove(v[0], 2)) }),
		"Softmax":         get(func(v [][]T) T { return max(Softmax(v[0], v[1]), -9) }),
		"Axpy":            do(func(v [][]T) { Axpy(-0.3, v[0], v[1]) }),
		"Affine":          do(func(v [][]T) { Affine(v[0], 2, v[1], -1) }),
		"Mul":             do(func(v [][]T) { Mul(v[0], v[1], v[2]) }),
		"MulAdd":          do(func(v [][]T) { MulAdd(v[0], v[1], v[2]) }),
		"Swap":            do(func(v [][]T) { Swap(v[0], v[1]) }),
		"MaxAbs":          get(func(v [][]T) T { Affine(v[0], 1, v[0], -1.1); return MaxAbs(v[0]) }),
		"SumAbs":          get(func(v [][]T) T { Affine(v[0], 1, v[0], -1.1); return SumAbs(v[0]) }),
		"Standardize":     do(func(v [][]T) { Standardize(v[0], v[1], v[2], v[3], v[4]) }),
		"DotRows":         do(func(v [][]T) { DotRows(v[0][:min(len(v[0]), 7)], v[6], len(v[0])/2, v[1]) }),
		"AddRows":         do(func(v [][]T) { AddRows(v[0], v[1][:min(len(v[0]), 7)], v[6], len(v[0])/2) }),
		"Rotate":          do(func(v [][]T) { Rotate(v[0], v[1], 0.6, -0.8) }),
		"Exp":             do(func(v [][]T) { Exp(v[0], v[1]) }),
		"SoftmaxTerms":    do(func(v [][]T) { SoftmaxTerms(v[0], v[1], v[2], 0.3, 0.01) }),
		"Log":             do(func(v [][]T) { Log(v[0], v[1]) }),
		"Sigmoid":         do(func(v [][]T) { Sigmoid(v[0], v[1]) }),
		"Tanh":            do(func(v [][]T) { Tanh(v[0], v[0]) }),
		"GELU":            do(func(v [][]T) { Affine(v[1], 4, v[1], -4); GELU(v[0], v[1]) }),
		"GELUBackward":    do(func(v [][]T) { Affine(v[1], 4, v[1], -4); GELUBackward(v[0], v[1]) }),
		"Numerators":      get(func(v [][]T) T { return SoftmaxNumerators(v[0]) }),
		"ScaleShift":      do(func(v [][]T) { ScaleShift(v[0], v[1], v[2], v[3]) }),
		"Momentum":        do(func(v [][]T) { Momentum(v[0], v[1], v[2], 0.1, 0.9) }),
		"Adam":            do(func(v [][]T) { Adam(v[0], v[1], v[2], v[3], 0.1, 0.2, 0.3, 0.01) }),
		"AdaDelta":        do(func(v [][]T) { AdaDelta(v[0], v[1], v[2], v[3], 0.5, 0.05, 0.01) }),
		"Cell":            do(func(v [][]T) { Cell(v[6], v[0], v[1], v[2], v[3]) }),
		"CellBackward":    do(func(v [][]T) { CellBackward(v[6], v[0], v[1], v[2], v[3]) }),
		"AddAbs":          do(func(v [][]T) { Affine(v[1], 1, v[1], -1.1); AddAbs(v[0], v[1]) }),
		"UpdateAndDot": func(v [][]T, n int) []T {
			dots := make([]T, min(n, 3))
			UpdateAndDot(dots, v[6], n, v[0], v[1], v[2], v[3], v[4])
			return dots
		},
		"Poles": func(v [][]T, _ int) []T { // λ = 0, so a stray zero lane would give 0/0
			sum, slope := Poles(v[0], v[1], 0.25, -0.25)
			return []T{sum, slope}
		},
		"PoleVector": get(func(v [][]T) T { return PoleVector(v[0], v[1], v[2], 0.25, -0.25) }),
		"PoleRatios": do(func(v [][]T) { PoleRatios(v[0], v[1], 0.25, -0.125, 0) }),
		"symmetricRows": func(v [][]T, n int) []T {
			if n >= 2 {
				symmetricRows(v[0][:n-2], v[1][:n-2], v[2], v[3], v[4], v[5])
			}
			return nil
		},
		"Combine": func(v [][]T, n int) []T {
			rows := []int32{3, 0, 2, 2, 1, 0, 3, 1, 1, 2, 0, 3, 3, 2, 1, 0, 2, 1, 3}
			count := min(n%20, len(rows))
			Combine(v[0], v[1][:count], rows[:count], v[6], n)
			return nil
		},
	}
}

// run calls f on vectors that lie, misaligned, between bands of NaN, and
// returns all of that memory followed by f's results.
func run[T Float](f routine[T], n int) []T {
	const band = 19
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	memory := slices.Repeat([]T{T(math.NaN())}, 10*n+8*band)
	var vectors [][]T
	rest := memory
	for _, length := range []int{n, n, n, n, n, n, 4 * n} {
		v := rest[band : band+length : band+length]
		for i := range v {
			v[i] = T(0.5 + rng.Float64())
		}
		vectors, rest = append(vectors, v), rest[band+length:]
	}
	return append(memory, f(vectors, n)...)
}

func TestTwins(t *testing.T) {
	if !enabled {
		t.Skip("no assembly to compare with")
	}
	t.Run("float32", testTwins[float32])
	t.Run("float64", testTwins[float64])
}

func TestAVX512GivesTheSameBits(t *testing.T) {
	if !wide {
		t.Skip("no AVX-512 to compare with")
	}
	t.Run("float32", testWidths[float32])
	t.Run("float64", testWidths[float64])
}

func testWidths[T Float](t *testing.T) {
	same := func(a, b T) bool { return a == b || math.IsNaN(float64(a)) && math.IsNaN(float64(b)) }
	for name, f := range routines[T]() {
		for n := range 70 {
			got := run(f, n)
			wide = false
			want := run(f, n)
			wide = true
			if !slices.EqualFunc(got, want, same) {
				t.Fatalf("%s, length %d: AVX-512 gives %v and AVX2 %v", name, n, got, want)
			}
		}
	}
}

func testTwins[T Float](t *testing.T) {
	lengths := []int{100, 8191, 8192, 16399}
	for n := range 70 {
		lengths = append(lengths, n)
	}
	for name, f := range routines[T]() {
		for _, n := range lengths {
			got := run(f, n)
			enabled = false
			want := run(f, n)
			enabled = true
			tolerance := (16 + math.Sqrt(float64(n))) * epsilon[T]()
			for i := range want {
				g, w := float64(got[i]), float64(want[i])
				if math.IsNaN(g) != math.IsNaN(w) || math.Abs(g-w) > tolerance*max(1, math.Abs(w)) {
					t.Fatalf("%s, length %d: at %d the assembly has %v and Go %v", name, n, i, g, w)
				}
			}
		}
	}
}

func TestLengthsMustMatch(t *testing.T) {
	defer func() {
		if err, _ := recover().(error); err == nil || err.Error() != "asm: vectors of lengths 3 and 2" {
			t.Errorf("panic with %v", err)
		}
	}()
	Dot(make([]float32, 3), make([]float32, 2))
}

func TestDecayEndsAtZero(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		w, zero, mean, square := []float32{1}, []float32{0}, []float32{1}, []float32{1}
		for range 1000 {
			Adam(w, zero, mean, square, 0.1, 0.1, 0.1, 1e-8)
			if v := min(mean[0], square[0]); v != 0 && v < 0x1p-126 {
				t.Fatalf("a running mean is subnormal: %v", v)
			}
		}
		if mean[0] != 0 || square[0] != 0 {
			t.Errorf("the running means ended at %v and %v", mean, square)
		}
	})
}
