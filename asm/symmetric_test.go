package asm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSymmetricPassFollowsItsFormula(t *testing.T) {
	bothWays(t, func(t *testing.T) {
		for _, rows := range [][2]int{{0, 0}, {0, 4}, {4, 12}, {0, 36}, {12, 32}, {28, 200}} {
			for _, update := range []bool{false, true} {
				testSymmetricPass[float32](t, rows[0], rows[1], update)
				testSymmetricPass[float64](t, rows[0], rows[1], update)
			}
		}
	})
}

// The numbers are small and whole, so every result is exact. All that must not be touched is NaN.
func testSymmetricPass[T Float](t *testing.T, from, to int, update bool) {
	r, stride := rand.New(rand.NewPCG(1, 2)), to+3
	guarded := func(n, used int) []T {
		x := slices.Repeat([]T{T(math.NaN())}, n)
		for i := range used {
			x[i] = T(r.IntN(9) - 4)
		}
		return x
	}
	a := guarded(from*stride, 0)
	for i := from; i < to; i++ {
		a = append(a, guarded(stride, i+1)...)
	}
	v, w, u, y := guarded(to+20, to), guarded(to+20, to), guarded(to+20, to), guarded(to+20, to)
	wantA, wantY := slices.Clone(a), slices.Clone(y)
	for i := from; i < to; i++ {
		for j := range i + 1 {
			if update {
				wantA[i*stride+j] += v[i]*w[j] + w[i]*v[j]
			}
			wantY[i] += wantA[i*stride+j] * u[j]
			if j < i {
				wantY[j] += wantA[i*stride+j] * u[i]
			}
		}
	}
	if !update {
		v, w = nil, nil
	}
	SymmetricPass(a, stride, from, to, v, w, u, y)
	if slices.Compare(a, wantA) != 0 || slices.Compare(y, wantY) != 0 {
		t.Errorf("%T, rows %d to %d, update %v: y is\n%v, want\n%v", T(0), from, to, update, y, wantY)
	}
}
