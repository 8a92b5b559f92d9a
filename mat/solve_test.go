package mat_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/eigcheck"
	"github.com/evenness/evenness/mat"
)

type matrix = mat.Dense[float64]

func gaussian(rng *rand.Rand, m, n int) *matrix {
	return eigcheck.Tabulate(m, n, func(int, int) float64 { return rng.NormFloat64() })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eachHard calls judge on every hard matrix, small ones also with small panels, and logs the worst ratio.
func eachHard(t *testing.T, shapes [][2]int, judge func(c eigcheck.Sample) float64) {
	worst := 0.0
	for _, s := range shapes {
		if testing.Short() && s[0]*s[1] > 400 {
			continue
		}
		for _, c := range eigcheck.Hard(s[0], s[1], 1e300, 1e-300) {
			before := c.A.Clone()
			worst = max(worst, judge(c))
			if s[0]*s[1] <= 400 {
				restore := mat.SmallPanels()
				worst = max(worst, judge(c))
				restore()
			}
			if !slices.Equal(c.A.Data(), before.Data()) {
				t.Fatalf("%s: the input changed", c.Name)
			}
		}
	}
	t.Logf("worst ratio %.2f", worst)
}

var (
	squares    = [][2]int{{0, 0}, {1, 1}, {2, 2}, {3, 3}, {7, 7}, {18, 18}, {70, 70}}
	rectangles = [][2]int{{0, 3}, {3, 0}, {1, 6}, {6, 1}, {3, 2}, {19, 12}, {12, 19}, {90, 50}}
)

func TestLURatios(t *testing.T) {
	eachHard(t, squares, func(c eigcheck.Sample) float64 {
		l, u, rows := must(mat.NewLU(c.A)).Factors()
		n := len(rows)
		if strings.Contains(c.Name, "growth") && n > 7 {
			return 0 // which no LU survives, and Solve must
		}
		if mat.MaxAbs(l) > 1 {
			t.Errorf("%s: a multiplier exceeds 1", c.Name)
		}
		permuted := eigcheck.Tabulate(n, n, func(i, j int) float64 { return c.A.At(rows[i], j) })
		return eigcheck.Near(t, c.Name, eigcheck.Product(l, u), permuted, eigcheck.Norm(c.A), n)
	})
}

func TestQRRatios(t *testing.T) {
	eachHard(t, slices.Concat(squares, rectangles), func(c eigcheck.Sample) float64 {
		m, n := c.A.Dims()
		q, r, alone := mat.New[float64](m, min(m, n)), mat.New[float64](min(m, n), n), mat.New[float64](min(m, n), n)
		if err := errors.Join(mat.QR(q, r, c.A), mat.QR(nil, alone, c.A)); err != nil || !mat.EqualApprox(r, alone, 0) {
			t.Fatalf("%s: %v, or R differs without Q", c.Name, err)
		}
		return max(eigcheck.Orthonormal(t, c.Name, q),
			eigcheck.Near(t, c.Name, eigcheck.Product(q, r), c.A, eigcheck.Norm(c.A), max(m, n)))
	})
}

func TestCholeskyRatios(t *testing.T) {
	eachHard(t, squares[1:], func(c eigcheck.Sample) float64 {
		n, _ := c.A.Dims()
		size := eigcheck.Norm(c.A)
		if size == 0 {
			return 0
		}
		unit := eigcheck.Tabulate(n, n, func(i, j int) float64 { return c.A.At(i, j) / size })
		a, l := eigcheck.Product(unit.T(), unit), mat.New[float64](n, n)
		mat.AddScaled(a, 1e-13, mat.Identity[float64](n))
		mat.Scale(size, a)
		if err := mat.Cholesky(l, a); err != nil {
			t.Fatal(c.Name, err)
		}
		return eigcheck.Near(t, c.Name, eigcheck.Product(l, l.T()), a, eigcheck.Norm(a), n)
	})
}

// Each system is either solved to LAPACK's measure or refused. Where the condition is known, it says which.
func TestSolveRatios(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	eachHard(t, slices.Concat(squares, rectangles), func(c eigcheck.Sample) (ratio float64) {
		m, n := c.A.Dims()
		b := gaussian(rng, []int{1, 3, 70}[rng.IntN(3)], m).T()
		mat.Scale(mat.MaxAbs(c.A)/1e3, b)
		x, err := mat.Solve(c.A, b)
		mayFail, mustFail := !strings.Contains(c.Name, "uniform") && !strings.Contains(c.Name, "growth"), false
		if k := len(c.Sigma); k > 0 {
			mayFail, mustFail = !(c.Sigma[k-1]/c.Sigma[0] > 1e-12), c.Sigma[k-1] == 0
		}
		if err != nil && (!mayFail || !errors.Is(err, mat.ErrSingular)) || err == nil && mustFail {
			t.Fatalf("%s: the error is %v", c.Name, err)
		}
		if err != nil {
			return 0
		}
		ratio = eigcheck.CheckSolution(t, c.Name, c.A, x, b)
		if m != n {
			return ratio
		}
		inverse, err := mat.Inverse(c.A)
		if errors.Is(err, mat.ErrNotFinite) && mat.MaxAbs(c.A) < 1e-290 {
			return ratio
		}
		cond, estimate := eigcheck.Norm(c.A)*eigcheck.Norm(must(inverse, err)), must(mat.Cond(c.A))
		if math.IsInf(cond, 0) { // the inverse only just fits
			return ratio
		}
		if estimate > 1.5*cond || estimate < cond/5 {
			t.Errorf("%s: the condition is %g, and its estimate %g", c.Name, cond, estimate)
		}
		identity := mat.Identity[float64](n)
		return max(ratio, eigcheck.Near(t, c.Name+", inverse", eigcheck.Product(c.A, inverse), identity, cond, n))
	})
}

func TestAWideSystemGetsItsShortestSolution(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	a := gaussian(rng, 5, 12)
	want := eigcheck.Product(a.T(), gaussian(rng, 5, 2)) // in the span of the rows
	if got := must(mat.Solve(a, eigcheck.Product(a, want))); !mat.EqualApprox(got, want, 1e-13) {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}

func TestATriangleMayHaveASubnormalDiagonal(t *testing.T) {
	const tiny = 0x1p-1060
	x := mat.FromSlice(2, 2, []float64{tiny, 3 * tiny, 4, 0})
	mat.SolveLower(mat.FromSlice(2, 2, []float64{tiny, 0, 2, 1}), x)
	if !slices.Equal(x.Data(), []float64{1, 3, 2, -6}) {
		t.Errorf("got\n%v", x)
	}
}

func TestRoundingNeverHidesDependence(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for trial := range 3000 {
		n := 2 + rng.IntN(6)
		m := n + []int{0, 0, 1, 300}[trial%4]
		a := eigcheck.Product(gaussian(rng, m, n-1), gaussian(rng, n-1, n))
		single := mat.New[float32](m, n)
		mat.Convert(single, a)
		_, err := mat.Solve(a, gaussian(rng, m, 1))
		_, errSingle := mat.Solve(single, mat.New[float32](m, 1))
		if !errors.Is(err, mat.ErrSingular) || !errors.Is(errSingle, mat.ErrSingular) {
			t.Fatalf("trial %d, %d×%d: %v; in float32, %v", trial, m, n, err, errSingle)
		}
	}
}

func TestLongConstantColumnsAreDependent(t *testing.T) {
	const m = 50_000
	for k := range 8 {
		a := eigcheck.Tabulate(m, 2, func(_, j int) float64 { return 1 + math.Sin(float64(2*k+j))/2 })
		if _, err := mat.Solve(a, mat.New[float64](m, 1)); !errors.Is(err, mat.ErrSingular) {
			t.Errorf("columns of %v: %v", a.Row(0), err)
		}
	}
}

func TestLaplaciansAreSingular(t *testing.T) {
	for n := 16; n <= 32; n++ {
		for _, weight := range []float64{1, 7, 9, 53} {
			a, single := mat.New[float64](n, n), mat.New[float32](n, n) // of a complete bipartite graph
			for i := range n / 2 {
				for j := n / 2; j < n; j++ {
					a.Set(i, j, -weight)
					a.Set(j, i, -weight)
					a.Set(i, i, a.At(i, i)+weight)
					a.Set(j, j, a.At(j, j)+weight)
				}
			}
			mat.Convert(single, a)
			_, err := mat.Inverse(a)
			_, errSingle := mat.Solve(single, single)
			if !errors.Is(err, mat.ErrSingular) || !errors.Is(errSingle, mat.ErrSingular) {
				t.Errorf("order %d, weight %v: %v; in float32, %v", n, weight, err, errSingle)
			}
		}
	}
}

func TestWhatIsJustShortOfSingularIsSolved(t *testing.T) {
	a := mat.FromSlice(2, 2, []float64{1, 1, 1, 1 + 0x1p-49}) // whose condition number is half of 1/ulp
	x, err := mat.Solve(a, a)
	if err != nil || !mat.EqualApprox(x, mat.Identity[float64](2), 0) {
		t.Errorf("%v and %v", x, err)
	}
}

func TestSolveInFloat32OnAnyThreads(t *testing.T) {
	defer blas.SetMaxThreads(blas.SetMaxThreads(1))
	const n = 300
	a, product := mat.New[float32](n, n), mat.New[float32](n, n)
	mat.Convert(a, gaussian(rand.New(rand.NewPCG(7, 8)), n, n))
	inverse := must(mat.Inverse(a))
	mat.Mul(product, a, inverse)
	blas.SetMaxThreads(0)
	if !mat.EqualApprox(product, mat.Identity[float32](n), 1e-2) || !mat.EqualApprox(must(mat.Inverse(a)), inverse, 0) {
		t.Error("the inverse is wrong, or depends on the threads")
	}
}

// exactDeterminant expands along the first row.
func exactDeterminant(a *matrix) *big.Float {
	n, _ := a.Dims()
	sum := new(big.Float).SetPrec(2000).SetInt64(int64(max(1-n, 0)))
	for j := range n {
		term := exactDeterminant(mat.HStack(a.Slice(1, n, 0, j), a.Slice(1, n, j+1, n)))
		sum.Add(sum, term.Mul(term, big.NewFloat(float64(1-j%2*2)*a.At(0, j))))
	}
	return sum
}

func TestDeterminant(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	for trial := range 35 {
		a := gaussian(rng, trial%7, trial%7)
		want, _ := exactDeterminant(a).Float64()
		log, sign, err := mat.LogDet(a)
		for _, got := range []float64{must(mat.Det(a)), must(sign*math.Exp(log), err), must(mat.NewLU(a)).Det()} {
			if !(math.Abs(got/want-1) < 1e-11) {
				t.Errorf("%v, want %v, of\n%v", got, want, a)
			}
		}
	}
	for _, c := range []struct {
		diagonal       []float64
		det, log, sign float64
	}{
		{[]float64{1e300, -1e-300}, -1, 0, -1},
		{[]float64{3, 0, -1}, 0, math.Inf(-1), 0},
		{slices.Repeat([]float64{0.1}, 400), 0, -400 * math.Ln10, 1},
		{[]float64{1e300, 1e300, -1e300}, math.Inf(-1), 900 * math.Ln10, -1},
	} {
		a := mat.Diagonal(c.diagonal)
		log, sign, err := mat.LogDet(a)
		got, want := []float64{must(mat.Det(a)), log, sign}, []float64{c.det, c.log, c.sign}
		if err != nil || !mat.EqualApprox(mat.FromSlice(1, 3, got), mat.FromSlice(1, 3, want), 1e-13) {
			t.Errorf("%v and %v, want %v", got, err, want)
		}
	}
}

func TestDeterminantOfBadlyScaledColumns(t *testing.T) {
	a := mat.FromSlice(2, 2, []float64{1e300, 1e-300, 1e300, 2e-300})
	single := mat.FromSlice(2, 2, []float32{1e25, 1e-25, 1e25, 2e-25})
	subnormal := must(mat.NewLU(mat.Diagonal([]float64{1, 0x1p-1074}))).Det() / 0x1p-1074
	for i, got := range []float64{must(mat.Det(a)), must(mat.Det(a.T())), must(mat.Det(single)), subnormal} {
		if !(math.Abs(got-1) < 1e-6) {
			t.Errorf("case %d: %v, want 1", i, got)
		}
	}
}

// wilkinson returns the matrix whose last column doubles at each step of elimination.
func wilkinson(n int) *matrix {
	return eigcheck.Tabulate(n, n, func(i, j int) float64 {
		if i == j || j == n-1 {
			return 1
		}
		return float64(max(min(j-i, 0), -1))
	})
}

func TestDeterminantSurvivesGrowth(t *testing.T) {
	for _, n := range []int{140, 141} {
		single := mat.New[float32](n, n) // in which U overflows
		mat.Convert(single, wilkinson(n))
		log, sign, err := mat.LogDet(single)
		if want := float64(n-1) * math.Ln2; err != nil || sign != 1 || !(math.Abs(log-want) < 1e-3) {
			t.Errorf("order %d: %v, %v and %v, want %v and 1", n, log, sign, err, want)
		}
	}

	// Two columns grow alike, and their difference is lost. The transpose does not grow.
	a := wilkinson(100)
	for i := range 100 {
		a.Set(i, 98, a.At(i, 98)+math.Sin(float64(i+1))/2)
	}
	if got, want := must(mat.Det(a)), must(mat.Det(a.T())); !(math.Abs(got/want-1) < 1e-10) {
		t.Errorf("%v, want %v", got, want)
	}
}

func TestConditionSurvivesGrowthAtAnyScale(t *testing.T) {
	for _, scale := range []float64{1, 1e307, 1e-310} {
		a := wilkinson(60)
		mat.Scale(scale, a)
		if got := must(mat.Cond(a)); !(math.Abs(got-60) < 1e-6) {
			t.Errorf("times %g: %v, want 60", scale, got)
		}
	}
}

func TestWhatIsNotFiniteIsRefused(t *testing.T) {
	last := func(results ...any) error { err, _ := results[len(results)-1].(error); return err }
	for _, v := range []float64{math.NaN(), math.Inf(1)} {
		good, bad, q := mat.Identity[float64](40), mat.Identity[float64](40), mat.New[float64](40, 40)
		bad.Set(33, 2, v)
		for i, err := range []error{
			last(mat.Solve(bad, good)), last(mat.Solve(good, bad)), last(mat.Solve(bad.Slice(0, 40, 0, 3), good)),
			last(mat.Solve(good.Slice(0, 40, 0, 3), bad)), last(mat.Inverse(bad)), last(mat.Det(bad)),
			last(mat.LogDet(bad)), last(mat.Cond(bad)), last(mat.NewLU(bad)), mat.QR(q, nil, bad),
		} {
			if !errors.Is(err, mat.ErrNotFinite) || !strings.Contains(err.Error(), "(33, 2)") {
				t.Errorf("call %d with %g: %v", i, v, err)
			}
		}
		if !math.IsNaN(q.At(0, 0)) {
			t.Error("a caller that ignores QR's error gets numbers")
		}
	}
	_, err := mat.Solve(mat.Diagonal([]float64{1e-300}), mat.Diagonal([]float64{1e300}))
	if !errors.Is(err, mat.ErrNotFinite) {
		t.Errorf("an overflow gives %v", err)
	}
}

func ExampleSolve() {
	// The line y = x₀ + x₁·t that comes nearest to four points.
	a := mat.FromSlice(4, 2, []float64{1, 0, 1, 1, 1, 2, 1, 3})
	x, err := mat.Solve(a, mat.FromSlice(4, 1, []float64{1, 3, 4, 8}))
	fmt.Printf("%.1f %v\n", x.T(), err)

	_, err = mat.Inverse(mat.FromSlice(3, 3, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}))
	fmt.Println(errors.Is(err, mat.ErrSingular))
	// Output:
	// [0.7  2.2] <nil>
	// true
}

func BenchmarkSolve(b *testing.B) {
	for _, s := range [][2]int{{200, 1}, {200, 200}, {1000, 1}, {1000, 1000}} {
		rng := rand.New(rand.NewPCG(1, 2))
		a, sides := gaussian(rng, s[0], s[0]), gaussian(rng, s[0], s[1])
		b.Run(fmt.Sprint(s[0], "x", s[1]), func(b *testing.B) {
			for b.Loop() {
				must(mat.Solve(a, sides))
			}
		})
	}
}

func BenchmarkInverse(b *testing.B) {
	for _, n := range []int{200, 1000} {
		a := gaussian(rand.New(rand.NewPCG(1, 2)), n, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				must(mat.Inverse(a))
			}
		})
	}
}
