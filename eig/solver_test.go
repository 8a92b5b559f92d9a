package eig

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/evenness/evenness/internal/eigcheck"
	"github.com/evenness/evenness/internal/tridiagonal"
	"github.com/evenness/evenness/mat"
)

// results returns everything that solve finds, as one list.
func results(t *testing.T, solve func(*matrix) ([]float64, *matrix, error), a *matrix) []float64 {
	t.Helper()
	values, vectors, err := solve(a)
	if err != nil {
		t.Error(err)
		return nil
	}
	return slices.Concat(values, vectors.Data())
}

func valuesAlone(a *matrix) ([]float64, *matrix, error) {
	values, err := Values(a)
	return values, new(matrix), err
}

func bothVectors(a *matrix) ([]float64, *matrix, error) {
	u, sigma, v, err := SVD(a)
	return sigma, mat.VStack(u, v), err
}

func TestSameBitsForAnyThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	n := 300
	if testing.Short() {
		lowerThresholds(t)
		n = 70
	}
	a := uniform(seeded(n), n)
	set(t, &tridiagonal.TwoStageSize, 1)
	set(t, &tridiagonal.LegSteps, 1)
	for _, s := range []solver{solvers[0], solvers[1], {"Values", valuesAlone}, {"SVD", bothVectors}} {
		runtime.GOMAXPROCS(1)
		want := results(t, s.solve, a)
		for _, threads := range []int{2, 8} {
			runtime.GOMAXPROCS(threads)
			if !slices.Equal(results(t, s.solve, a), want) {
				t.Errorf("%s differs on %d threads", s.name, threads)
			}
		}
	}
}

func TestConcurrentCalls(t *testing.T) {
	var group sync.WaitGroup
	for n := 50; n < 54; n++ {
		a := uniform(seeded(n), n)
		want := results(t, Sym, a)
		group.Add(1)
		go func() {
			defer group.Done()
			for range 5 {
				if !slices.Equal(results(t, Sym, a), want) {
					t.Errorf("size %d differs beside other calls", n)
				}
			}
		}()
	}
	group.Wait()
}

func TestSolverForgetsEarlierCalls(t *testing.T) {
	var w Solver
	for _, n := range []int{60, 7, 0, 33, 61, 1, 60} {
		poison := symmetric(n+2, func(int, int) float64 { return math.NaN() })
		if _, _, err := w.Sym(poison); err == nil {
			t.Fatal("NaN was accepted")
		}
		a := uniform(seeded(n), n)
		if !slices.Equal(results(t, w.Sym, a), results(t, new(Solver).Sym, a)) {
			t.Errorf("size %d depends on earlier calls", n)
		}
	}
}

func TestSolverOnItsOwnResult(t *testing.T) {
	var w Solver
	a := uniform(seeded(0), 20)
	_, vectors, _ := w.Sym(a)
	mat.Copy(vectors, a)
	if !slices.Equal(results(t, w.Sym, vectors), results(t, Sym, a)) {
		t.Error("the result differs when the input is the previous result's memory")
	}
}

func TestSolverAllocatesNothing(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop things")
	}
	for _, n := range []int{5, 70} {
		var w Solver
		a := uniform(seeded(n), n)
		if count := testing.AllocsPerRun(10, func() { w.Sym(a) }); count != 0 {
			t.Errorf("size %d: %v allocations", n, count)
		}
	}
}

func TestViews(t *testing.T) {
	view := uniform(seeded(0), 30).Slice(4, 25, 4, 25)
	for _, s := range solvers {
		want := results(t, s.solve, view.Clone())
		if !slices.Equal(results(t, s.solve, view), want) || !slices.Equal(results(t, s.solve, view.T()), want) {
			t.Errorf("%s differs on a view", s.name)
		}
	}
}

func TestBadInput(t *testing.T) {
	with := func(i, j int, v float64) *matrix {
		a := uniform(seeded(0), 20)
		a.Set(i, j, v)
		return a
	}
	for _, c := range []struct {
		a    *matrix
		want error
		text string
	}{
		{with(3, 3, math.NaN()), ErrNotFinite, "(3, 3) is NaN"},
		{with(2, 19, math.Inf(1)), ErrNotFinite, "(2, 19) is +Inf"},
		{with(19, 0, math.Inf(-1)), ErrNotFinite, "(19, 0) is -Inf"},
		{symmetric(3, func(int, int) float64 { return math.MaxFloat64 }), ErrNotFinite, "overflows"},
		{mat.FromSlice(2, 2, []float64{0, 1e308, -1e308, 0}), ErrNotSymmetric, "(0, 1) is 1e+308"},
		{mat.FromSlice(2, 2, []float64{2, 0, 1, 2}), ErrNotSymmetric, "(1, 0) is 1 and (0, 1) is 0"},
	} {
		for _, s := range solvers {
			if _, _, err := s.solve(c.a); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.text) {
				t.Errorf("%s: got %v, want %v with %q", s.name, err, c.want, c.text)
			}
		}
	}
}

func TestEdgesOfTheRange(t *testing.T) {
	for _, unit := range []float64{math.SmallestNonzeroFloat64, 0x1p1021} {
		for _, s := range solvers {
			values, _, err := s.solve(mat.FromSlice(2, 2, []float64{3 * unit, 4 * unit, 4 * unit, -3 * unit}))
			if err != nil || math.Abs(values[0]/unit+5) > 20*ulp || math.Abs(values[1]/unit-5) > 20*ulp {
				t.Errorf("%s in units of %g: %v, %v", s.name, unit, values, err)
			}
		}
	}
}

func TestSlightAsymmetryIsAveraged(t *testing.T) {
	a := mat.FromSlice(2, 2, []float64{2, 1 + 0x1p-20, 1 - 0x1p-20, 2})
	for _, s := range solvers {
		values, _, err := s.solve(a)
		if err != nil {
			t.Fatal(err)
		}
		eigcheck.Agree(t, s.name, a, values, []float64{1, 3})
	}
}

func TestIterationsAreCapped(t *testing.T) {
	for i, c := range []struct {
		limit *int
		solver
	}{{&stepsPerValue, solvers[0]}, {&rootSteps, solvers[0]}, {&stepsPerValue, solvers[1]}, {&maxSweeps, solvers[2]}} {
		t.Run(fmt.Sprint(c.name, i), func(t *testing.T) {
			set(t, c.limit, 1)
			if _, _, err := c.solve(uniform(seeded(0), 70)); !errors.Is(err, ErrNoConvergence) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// The cap on a root's steps is generous enough for plain bisection, so this is
// what shows that the rational models work.
func TestRootsConvergeQuickly(t *testing.T) {
	set(t, &rootSteps, 20)
	solvers[0].judge(t, samples(63))
}

func TestShapeIsChecked(t *testing.T) {
	defer func() {
		if got := recover(); got != "eig: a 2×3 matrix is not square" {
			t.Errorf("panic with %v", got)
		}
	}()
	Sym(mat.New[float64](2, 3))
}

func benchmark(b *testing.B, solve func(*matrix) ([]float64, *matrix, error), sizes ...int) {
	for _, n := range sizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a := uniform(seeded(n), n)
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := solve(a); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSym(b *testing.B)    { benchmark(b, Sym, 50, 100, 200, 500, 1000, 2000) }
func BenchmarkValues(b *testing.B) { benchmark(b, valuesAlone, 1000, 2000, 3000) }
func BenchmarkSVD(b *testing.B)    { benchmark(b, bothVectors, 50, 200, 1000) }
func BenchmarkSolver(b *testing.B) { benchmark(b, new(Solver).Sym, 50, 100, 200, 500, 1000, 2000) }
func BenchmarkQR(b *testing.B)     { benchmark(b, QR, 50, 100, 200, 500, 1000) }
func BenchmarkJacobi(b *testing.B) { benchmark(b, Jacobi, 50, 100, 200) }
