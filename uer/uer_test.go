package uer_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/fixture"
)

var (
	single = uer.Uniform[float32]{}
	double = uer.Uniform[float64]{}
	forms  = []uer.Penalty[float64]{double, uer.Entropy[float64]{}, uer.Divergence[float64]{}}
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

func TestCheckValue(t *testing.T) {
	a := mat.FromSlice(3, 2, []float64{1, 2, -1, 2, 0, -4})
	value, grad := fixture.Apply(t, uer.Uniform[float64]{Epsilon: 1e-14}, a, false)
	near(t, "R", value, 0.4219578075, 1e-10)
	near(t, "∇R[0][0]", grad.At(0, 0), -0.1764430757, 1e-10)
	near(t, "∇R[0][1]", grad.At(0, 1), 0.0294071793, 1e-10)
}

func TestValuesFromKnownEigenvalues(t *testing.T) {
	const epsilon = 0.01
	tall := fixture.WithSingularValues(5, 3, 2, 1)
	for name, test := range map[string]struct {
		a           fixture.Matrix
		eigenvalues []float64
	}{
		"tall":                  {tall, []float64{9, 4, 1}},
		"tall, so centred":      {fixture.Affine(tall, 1, 0.1), []float64{9, 4, 1}},
		"wide, zeros counted":   {tall.T(), []float64{9, 4, 1, 0, 0}},
		"square, so as it lies": {mat.FromSlice(2, 2, []float64{2, 0, 0, 1}), []float64{4, 1}},
	} {
		d, m := test.a.Dims()
		total := mat.SumSquares(fixture.Build(1, m, func(_, k int) float64 { return math.Sqrt(test.eigenvalues[k]) }))
		var uniform, entropy, divergence float64
		for _, value := range test.eigenvalues {
			p, g := (value/total+epsilon/float64(m))/(1+epsilon), value/float64(d)+epsilon
			uniform += p * math.Log(float64(m)*p)
			entropy += g * math.Log(g)
			divergence += g*math.Log(g) - g + 1
		}
		for p, want := range map[uer.Penalty[float64]]float64{
			uer.Uniform[float64]{Epsilon: epsilon}:    uniform,
			uer.Entropy[float64]{Epsilon: epsilon}:    entropy,
			uer.Divergence[float64]{Epsilon: epsilon}: divergence,
		} {
			got, _ := fixture.Apply(t, p, test.a, false)
			near(t, p.Name()+", "+name, got, want, 1e-12)
		}
	}
}

func TestCentreSquare(t *testing.T) {
	// Centring leaves the identity of order 4 with three equal eigenvalues and a zero.
	value, _ := fixture.Apply(t, uer.Uniform[float64]{Epsilon: 1e-14}, mat.Identity[float64](4), true)
	near(t, "R", value, math.Log(4.0/3), 1e-11)
}

func TestGradients(t *testing.T) {
	for _, p := range append(forms, uer.Uniform[float64]{Epsilon: 0.1}) {
		for name, a := range fixture.Awkward() {
			fixture.CheckGradient(t, p, name, a)
		}
	}
}

func TestZeroAndConstantWeights(t *testing.T) {
	for _, level := range []float64{0, 0.1, -7e20} {
		a := fixture.Affine(mat.New[float64](7, 3), 1, level)
		value32, grad32 := fixture.Apply(t, single, a, false)
		value64, grad64 := fixture.Apply(t, double, a, false)
		if value32 != 0 || value64 != 0 || fixture.Norm(grad32) != 0 || fixture.Norm(grad64) != 0 {
			t.Errorf("weights all %g: values %g and %g, gradients %v and %v", level, value32, value64, grad32, grad64)
		}
	}
}

func checkScales[T mat.Float](t *testing.T, tolerance float64, scales ...float64) {
	for name, a := range fixture.Generic() {
		want, wantGrad := fixture.Apply(t, double, a, false)
		for _, scale := range scales {
			got, grad := fixture.Apply(t, uer.Uniform[T]{}, fixture.Affine(a, scale, 0), false)
			what := fmt.Sprintf("%s times %g in %T", name, scale, T(0))
			near(t, what, got, want, tolerance)
			distance := fixture.Distance(fixture.Affine(grad, scale, 0), wantGrad)
			near(t, "the gradient's error for "+what, distance, 0, tolerance)
		}
	}
}

func TestScaleDoesNotMatter(t *testing.T) {
	checkScales[float32](t, 1e-5, 1e-35, 1e-22, 1e-7, 1e-6, 1, 1e5, 1e6, 1e19, 1e35)
	checkScales[float64](t, 1e-12, 1e-300, 1e-160, 1e-7, -1, 1e7, 1e154, 1e300)
}

// Float32 must track float64 on the same weights where it is most at risk: when
// centring cancels, and when eigenvalues sink into the Gram matrix's noise.
func TestFloat32Accuracy(t *testing.T) {
	falling := make([]float64, 40)
	for k := range falling {
		falling[k] = math.Pow(0.7, float64(k))
	}
	random, nearlyRankOne := fixture.Random(1000, 40, 1), slices.Repeat([]float64{3e-4}, 100)
	nearlyRankOne[0] = 1
	for name, test := range map[string]struct {
		a            fixture.Matrix
		centreSquare bool
		tolerance    float64
	}{
		"random":            {random, false, 1e-5},
		"mean folded in":    {fixture.Affine(random, 1, 0.9), false, 1e-4},
		"large mean":        {fixture.Affine(random, 1, 30), false, 1e-5},
		"huge mean":         {fixture.Affine(random, 1, 1e5), false, 1e-5},
		"singular square":   {fixture.Random(50, 50, 2), true, 1e-4},
		"a gate":            {fixture.Random(200, 200, 3), true, 1e-4},
		"wide":              {fixture.Random(40, 130, 4), false, 1e-5},
		"two components":    {fixture.Random(40, 2, 5), false, 1e-5},
		"nearly rank one":   {fixture.WithSingularValues(300, nearlyRankOne...), false, 0.02},
		"collapsed to 1e-6": {fixture.WithSingularValues(1000, falling...), false, 1e-3},
	} {
		rounded := mat.New[float32](test.a.Dims())
		mat.Convert(rounded, test.a)
		mat.Convert(test.a, rounded)
		got, grad := fixture.Apply(t, single, test.a, test.centreSquare)
		want, wantGrad := fixture.Apply(t, double, test.a, test.centreSquare)
		near(t, name, got, want, 1e-5)
		relative := fixture.Distance(grad, wantGrad) / fixture.Norm(wantGrad)
		near(t, name+": the gradient's relative error", relative, 0, test.tolerance)
	}
}

func TestNonFiniteWeights(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		for name, a := range fixture.Generic() {
			a.Set(1, 0, bad)
			for _, p := range forms {
				_, err := p.OnWeights(uer.Components[float64]{Weights: a, Grad: a.Clone()}, 1)
				if !errors.Is(err, uer.ErrNotFinite) {
					t.Errorf("%s, %s, with %g: %v", p.Name(), name, bad, err)
				}
			}
			if _, err := uer.Diagnose(a); !errors.Is(err, uer.ErrNotFinite) {
				t.Errorf("Diagnose, %s, with %g: %v", name, bad, err)
			}
		}
	}
}

func TestWrongGradientShapePanics(t *testing.T) {
	defer func() {
		if message := fmt.Sprint(recover()); !strings.Contains(message, "2×5") || !strings.Contains(message, "5×2") {
			t.Errorf("panic: %s", message)
		}
	}()
	_, _ = double.OnWeights(uer.Components[float64]{Weights: fixture.Random(5, 2, 1), Grad: mat.New[float64](2, 5)}, 1)
}

func TestProject(t *testing.T) {
	a := mat.FromSlice(2, 3, []float64{1, 2, 6, 5, 5, 8})
	uer.Project(a.T())
	near(t, "the error", fixture.Distance(a, mat.FromSlice(2, 3, []float64{-2, -1, 3, -1, -1, 2})), 0, 1e-14)
}

func TestEntropyMeetsItsConstraints(t *testing.T) {
	for name, a := range fixture.Generic() {
		d, _ := a.Dims()
		want := a.Clone()
		uer.Project(want)
		want = fixture.Affine(want, math.Sqrt(float64(d))/fixture.Norm(want), 0)
		if err := (uer.Entropy[float64]{}).AfterStep(uer.Components[float64]{Weights: a}, 1, 1); err != nil {
			t.Fatal(err)
		}
		near(t, name+": tr(AᵀA/d)", mat.SumSquares(a)/float64(d), 1, 1e-14)
		near(t, name+": the error", fixture.Distance(a, want), 0, 1e-14)
	}
}

func TestDiagnose(t *testing.T) {
	// Two equal columns and a third at right angles to them, all shifted.
	a := mat.FromSlice(4, 3, []float32{6, 6, 1, 6, 6, -1, 4, 4, 1, 4, 4, -1})
	got, err := uer.Diagnose(a)
	if err != nil {
		t.Fatal(err)
	}
	for k, want := range []float64{2.0 / 3, 1.0 / 3, 0} {
		near(t, "a share", got.Spectrum[k], want, 1e-14)
	}
	near(t, "UER", got.UER, 2*math.Ln2/3, 1e-5)
	near(t, "the effective rank", got.EffectiveRank, 3/math.Cbrt(4), 1e-4)
	near(t, "the mean |cosine|", got.MeanAbsCosine, 1.0/3, 1e-14)

	for name, a := range fixture.Awkward() {
		want, _ := fixture.Apply(t, double, a, false)
		got, err := uer.Diagnose(fixture.Affine(a, 1e-200, 0))
		if _, m := a.Dims(); err != nil || len(got.Spectrum) != m {
			t.Fatalf("%s: %v, %v", name, got, err)
		}
		near(t, name, got.UER, want, 1e-12)
	}
	if got, err := uer.Diagnose(mat.New[float32](3, 2)); err != nil || fmt.Sprint(got) != "{0 0 0 [0 0]}" {
		t.Errorf("zero weights: %v, %v", got, err)
	}
}

func TestEvenness(t *testing.T) {
	evenness := func(variances []float64) float64 {
		covariance := mat.New[float64](len(variances), len(variances))
		for c, v := range variances {
			covariance.Set(c, c, v)
		}
		return uer.Evenness(covariance)
	}
	p := 1 / (1 + math.E) // softmax(0.5, 1.5)
	want := p*math.Log(2*p) + (1-p)*math.Log(2*(1-p))
	near(t, "for 1 and 3", evenness([]float64{1, 3}), want, 1e-14)
	near(t, "for 1000 and 3000", evenness([]float64{1000, 3000}), want, 1e-14)
	near(t, "for equal variances", evenness([]float64{2, 2, 2}), 0, 1e-15)
	near(t, "for zeros", evenness([]float64{0, 0}), 0, 0)
	near(t, "for one of 1000", evenness(append(make([]float64, 999), 1)), math.Log(1000), 1e-12)
}

func BenchmarkUniform(b *testing.B) {
	matrices := map[string]fixture.Matrix{
		"metric": fixture.Random(4096, 100, 1), "gate": fixture.Random(200, 200, 1),
	}
	for name, a := range matrices {
		c := uer.Components[float32]{
			Weights: mat.New[float32](a.Dims()), Grad: mat.New[float32](a.Dims()), CentreSquare: true,
		}
		mat.Convert(c.Weights, a)
		if name == "gate" {
			c.Weights, c.Grad = c.Weights.T(), c.Grad.T()
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := single.OnWeights(c, 1); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
