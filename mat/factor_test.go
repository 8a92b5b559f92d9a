package mat

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func roundoff[T Float]() float64 {
	if _, single := any(T(0)).(float32); single {
		return 0x1p-23
	}
	return 0x1p-52
}

// tabulated returns the matrix of f(i, j) as a view inside a larger one,
// stored by columns if flip is set.
func tabulated[T Float](rows, cols int, flip bool, f func(i, j int) float64) *Dense[T] {
	a := New[T](rows+2, cols+3).Slice(1, rows+1, 2, cols+2)
	if flip {
		a = New[T](cols+2, rows+3).Slice(1, cols+1, 2, rows+2).T()
	}
	for i := range rows {
		for j := range cols {
			a.Set(i, j, T(f(i, j)))
		}
	}
	return a
}

func notNumber(int, int) float64 { return math.NaN() }

func gaussians(seed int) func(i, j int) float64 {
	rng := rand.New(rand.NewPCG(3, uint64(seed)))
	return func(int, int) float64 { return rng.NormFloat64() }
}

// checkFactors holds each column of a·b to LAPACK's measure: in the 1-norm, it
// must be within 10·n·ulp of want's, where n is a's longer side.
func checkFactors[T Float](t *testing.T, name string, a, b, want *Dense[T]) {
	t.Helper()
	rows, inner := a.Dims()
	for j := range want.m.Cols {
		var wrong, size float64
		for i := range rows {
			sum := 0.0
			for k := range inner {
				sum += float64(a.At(i, k)) * float64(b.At(k, j))
			}
			wrong += math.Abs(sum - float64(want.At(i, j)))
			size += math.Abs(float64(want.At(i, j)))
		}
		if !(wrong <= 10*float64(max(rows, inner))*roundoff[T]()*size) {
			t.Fatalf("%s: column %d, of size %g, is off by %g", name, j, size, wrong)
		}
	}
}

func checkLower[T Float](t *testing.T, name string, l *Dense[T]) {
	t.Helper()
	for i := range l.m.Rows {
		for j := i; j < l.m.Cols; j++ {
			if v := l.At(i, j); j > i && v != 0 || !(v >= 0) {
				t.Fatalf("%s: element (%d, %d) of the triangle is %g", name, i, j, v)
			}
		}
	}
}

func TestQR(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testQR[float32](t, 1e30) })
	t.Run("float64", func(t *testing.T) { testQR[float64](t, 1e290) })
}

func testQR[T Float](t *testing.T, huge float64) {
	shapes := [][2]int{{0, 0}, {3, 0}, {1, 1}, {5, 1}, {2, 2}, {17, 17}, {40, 16}, {60, 49}}
	if !testing.Short() {
		shapes = append(shapes, [2]int{97, 97}, [2]int{300, 70})
	}
	for s, shape := range shapes {
		m, n, random := shape[0], shape[1], gaussians(s)
		for kind, f := range map[string]func(i, j int) float64{
			"random":       random,
			"zero":         func(int, int) float64 { return 0 },
			"ones":         func(int, int) float64 { return 1 },
			"rank two":     func(i, j int) float64 { return float64(i - 2*j) },
			"zero columns": func(i, j int) float64 { return float64(j%2) * random(i, j) },
			"Hilbert":      func(i, j int) float64 { return 1 / float64(i+j+1) },
			"triangular":   func(i, j int) float64 { return float64(min(i-j-1, 0)) },
			"scaled":       func(i, j int) float64 { return math.Pow(huge, float64(j%3-1)) * random(i, j) },
		} {
			random = gaussians(s)
			name, flip := fmt.Sprintf("%s %d×%d", kind, m, n), s%2 == 1
			a := tabulated[T](m, n, flip, f)
			q, r := tabulated[T](m, n, s%3 == 0, notNumber), tabulated[T](n, n, !flip, notNumber)
			QR(q, r, a)
			checkLower(t, name, r.T())
			checkFactors(t, name+", QR", q, r, a)
			checkFactors(t, name+", QᵀQ", q.T(), q, Identity[T](n))
			QR(a, nil, a)
			if !slices.Equal(a.Clone().Data(), q.Clone().Data()) {
				t.Fatalf("%s: Q differs when found in place", name)
			}
		}
	}
}

func TestCholeskyAndSolves(t *testing.T) {
	t.Run("float32", testCholesky[float32])
	t.Run("float64", testCholesky[float64])
}

func testCholesky[T Float](t *testing.T) {
	for _, n := range []int{0, 1, 2, 16, 17, 35, 70} {
		for _, flip := range []bool{false, true} {
			name, a := fmt.Sprint("size ", n, ", transposed ", flip), New[T](n, n)
			Gram(a, tabulated[T](n+5, n, false, gaussians(n)))
			lowerOnly := func(a *Dense[T]) *Dense[T] {
				return tabulated[T](n, n, flip, func(i, j int) float64 {
					if j > i {
						return math.NaN()
					}
					return float64(a.At(i, j))
				})
			}
			l := lowerOnly(a)
			if err := Cholesky(l, l); err != nil {
				t.Fatal(name, err)
			}
			checkLower(t, name, l)
			checkFactors(t, name, l, l.T(), a)
			for _, cols := range []int{0, 1, 21} {
				b := tabulated[T](n, cols, flip, gaussians(cols))
				x, y := tabulated[T](n, cols, flip, gaussians(cols)), b.Clone()
				SolveLower(lowerOnly(l), x)
				checkFactors(t, name+", SolveLower", l, x, b)
				SolveLowerT(lowerOnly(l), y)
				checkFactors(t, name+", SolveLowerT", l.T(), y, b)
			}
		}
	}
}

func TestCholeskyRefuses(t *testing.T) {
	for _, c := range []struct {
		i, j int
		v    float64
	}{{0, 0, 0}, {30, 30, -1}, {39, 2, 1.5}, {20, 3, math.NaN()}, {25, 25, math.Inf(1)}, {25, 24, math.Inf(-1)}} {
		a := Identity[float64](40)
		a.Set(c.i, c.j, c.v)
		if err := Cholesky(New[float64](40, 40), a); !errors.Is(err, ErrNotPositiveDefinite) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestFactorsIgnoreThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	a := tabulated[float32](300, 130, false, gaussians(0))
	var first []float32
	for _, threads := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(threads)
		q, l := New[float32](300, 130), New[float32](130, 130)
		QR(q, nil, a)
		Gram(l, a)
		if err := Cholesky(l, l); err != nil {
			t.Fatal(err)
		}
		if got := slices.Concat(q.Data(), l.Data()); first == nil {
			first = got
		} else if !slices.Equal(got, first) {
			t.Errorf("%d threads change the factors", threads)
		}
	}
}

func BenchmarkQR(b *testing.B) {
	a, q := tabulated[float32](5000, 300, false, gaussians(0)).Clone(), New[float32](5000, 300)
	for b.Loop() {
		QR(q, nil, a)
	}
}

func BenchmarkCholesky(b *testing.B) {
	a, l := New[float64](500, 500), New[float64](500, 500)
	Gram(a, tabulated[float64](600, 500, false, gaussians(0)))
	for b.Loop() {
		if err := Cholesky(l, a); err != nil {
			b.Fatal(err)
		}
	}
}
