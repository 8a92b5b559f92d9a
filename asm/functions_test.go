package asm

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestErrorBounds(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		testErrorBounds[float32](t, 88.7, 0x1p-125, 1e-30, 149)
		testErrorBounds[float64](t, 709.4, 0x1p-1021, 1e-290, 1074)
	})
}

func testErrorBounds[T Float](t *testing.T, expRange, expFloor, sigmoidFloor float64, exponents int) {
	rng := rand.New(rand.NewPCG(1, 2))
	x := []T{0, 1, -1, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN()), 1e30, -1e30, T(expRange), T(expRange + 1)}
	for range 5000 {
		x = append(x, T(rng.NormFloat64()), T(1+rng.NormFloat64()/50), T((2*rng.Float64()-1)*expRange),
			T(math.Ldexp(rng.NormFloat64(), -rng.IntN(exponents))), T(math.Ldexp(1+rng.Float64(), 10+rng.IntN(110))))
	}
	y := make([]T, len(x))
	for _, c := range []struct {
		name         string
		kernel       func(dst, x []T)
		exact        func(float64) float64
		bound, floor float64
	}{
		{"Exp", Exp[T], math.Exp, 2, expFloor},
		{"Log", Log[T], func(x float64) float64 { // math.Log is inexact on subnormals on amd64
			if x < 0x1p-1000 {
				return math.Log(x*0x1p100) - 100*math.Ln2
			}
			return math.Log(x)
		}, 2, 0},
		{"Sigmoid", Sigmoid[T], func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, 3, sigmoidFloor},
		{"Tanh", Tanh[T], math.Tanh, 3, 0},
	} {
		c.kernel(y, x)
		worst := 0.0
		for i := range x {
			got, want := float64(y[i]), c.exact(float64(x[i]))
			if y[i] == T(want) || math.IsNaN(got) && math.IsNaN(want) || got == 0 && want < c.floor {
				continue
			}
			e := math.Abs((got-want)/want) / epsilon[T]()
			if !(e <= c.bound) {
				t.Fatalf("%s(%v) = %v, want %v: off by %.2f epsilons", c.name, x[i], got, want, e)
			}
			worst = max(worst, e)
		}
		t.Logf("%s[%T]: within %.2f epsilons", c.name, x[0], worst)
	}
}

func TestSoftmax(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		p := []float64{1000, 1000 + math.Log(3), math.Inf(-1)}
		logSum := Softmax(p, p)
		if math.Abs(p[0]-0.25)+math.Abs(p[1]-0.75)+math.Abs(logSum-1000-math.Log(4)) > 1e-12 || p[2] != 0 {
			t.Errorf("got %v with log sum %v", p, logSum)
		}
	})
}

func TestGELUIsTheOneWithErf(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		testGELU[float32](t)
		testGELU[float64](t)
	})
}

func testGELU[T Float](t *testing.T) {
	x := []T{0, 1e-20, 1e30, -1e30}
	for v := -12.0; v < 12; v += 1.0 / 257 {
		x = append(x, T(v))
	}
	y, slopes := make([]T, len(x)), make([]T, len(x))
	Affine(slopes, 0, x, 1)
	GELU(y, x)
	GELUBackward(slopes, x)
	exact := func(x float64) float64 { return x * (1 + math.Erf(x/math.Sqrt2)) / 2 }
	for i := range x {
		v, h := float64(x[i]), 1e-5*max(1, math.Abs(float64(x[i])))
		if !(math.Abs(float64(y[i])-exact(v)) <= 2*epsilon[T]()*max(1, math.Abs(v))) {
			t.Fatalf("GELU(%v) = %v, want %v", x[i], y[i], exact(v))
		}
		if want := (exact(v+h) - exact(v-h)) / (2 * h); !(math.Abs(float64(slopes[i])-want) <= 1e-9+3*epsilon[T]()) {
			t.Fatalf("the slope at %v is %v, want %v", x[i], slopes[i], want)
		}
	}
	GELU(y[:1], []T{T(math.NaN())})
	if !math.IsNaN(float64(y[0])) {
		t.Errorf("NaN became %v", y[0])
	}
}
