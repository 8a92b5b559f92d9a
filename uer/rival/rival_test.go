package rival_test

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/fixture"
	"github.com/evenness/evenness/uer/rival"
)

func Example() {
	// Two components at 45°.
	c := uer.Components[float32]{Weights: mat.FromSlice(2, 2, []float32{1, 1, 0, 1}), Grad: mat.New[float32](2, 2)}
	for _, name := range []string{"uer", "acs", "l2"} {
		penalty, err := rival.ByName[float32](name)
		if err != nil {
			log.Fatal(err)
		}
		value, err := penalty.OnWeights(c, 1)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %.3f\n", name, value)
	}
	// Output:
	// uer 0.312
	// acs 0.500
	// l2 3.000
}

func named[T mat.Float](t *testing.T, name string) uer.Penalty[T] {
	t.Helper()
	p, err := rival.ByName[T](name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestByName(t *testing.T) {
	for _, name := range rival.Names() {
		single, double := named[float32](t, name), named[float64](t, strings.ToUpper(name))
		if single.Name() != name || double.Name() != name || (single.DefaultLambda() > 0) == (name == "none") {
			t.Errorf("%s gives %s and %s, of strength %g", name, single.Name(), double.Name(), single.DefaultLambda())
		}
	}
	_, err := rival.ByName[float32]("lasso")
	if !errors.Is(err, rival.ErrUnknown) || !strings.Contains(err.Error(), "uer, none, acs") {
		t.Errorf("an unknown name: %v", err)
	}
}

func TestDocsListEveryDefault(t *testing.T) {
	page, err := os.ReadFile("../../docs/numerics/penalties.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range rival.Names() {
		row := fmt.Sprintf("| `%s` | %g |", name, named[float32](t, name).DefaultLambda())
		if !strings.Contains(string(page), row) {
			t.Errorf("docs/numerics/penalties.md has no row that starts %q", row)
		}
	}
}

func TestValuesInClosedForm(t *testing.T) {
	// The columns have lengths 2, √2 and 3, and cosines −h, 0 and 0.
	a := mat.FromSlice(3, 3, []float64{2, -1, 0, 0, 1, 0, 0, 0, 3})
	h, angle := math.Sqrt(0.5), math.Pi/4
	near, far, diagonal := math.Exp(-h-1), math.Exp(-1), 1.001
	const ridge = 1e-6
	for name, want := range map[string]float64{
		"cs":     -1 - h/3,
		"acs":    1.0 / 6,
		"ic":     math.Log((math.Exp(10*h)+2)/3) / 10,
		"ma":     2*angle*angle/9 - 5*angle/3,
		"kernel": (near + 2*far) / 3,
		"dpp":    -math.Log(diagonal*(diagonal*diagonal-near*near-2*far*far) + 2*near*far*far),
		"dc":     -math.Log(((4.0/3+ridge)*(2.0/3+ridge) - 4.0/9) * (3 + ridge)),
		"decov":  4.0/9 + 4.0/9, // the covariances are −2/3, −2/3 and 0
		"l2":     15,
		"l1":     7,
		// The upper 2×2 block's singular values have squares that sum to 6, and the product 2.
		"lowrank": 3 + math.Sqrt(6+2*2),
		"dropout": 0,
	} {
		if got, _ := fixture.Apply(t, named[float64](t, name), a, false); !(math.Abs(got-want) < 1e-12) {
			t.Errorf("%s is %.12g, want %.12g", name, got, want)
		}
	}
	// Centring leaves three equal eigenvalues and a zero.
	got, _ := fixture.Apply(t, named[float64](t, "uer-outputs"), mat.Identity[float64](4), false)
	if !(math.Abs(got-math.Log(4.0/3)) < 1e-5) {
		t.Errorf("uer-outputs is %g", got)
	}
}

func TestGradients(t *testing.T) {
	penalties := []uer.Penalty[float64]{
		rival.Incoherence[float64]{Beta: 2},
		rival.Kernel[float64]{Width: 0.5},
		rival.Determinantal[float64]{Width: 2, Ridge: 0.1},
		rival.Decorrelation[float64]{Ridge: 0.1},
	}
	for _, name := range rival.Names() {
		if name != "l1" && name != "lowrank" {
			penalties = append(penalties, named[float64](t, name))
		}
	}
	for _, p := range penalties {
		matrices := fixture.Awkward()
		switch p {
		case rival.Incoherence[float64]{}, rival.Incoherence[float64]{Beta: 2}, rival.MutualAngle[float64]{}:
			matrices = fixture.Generic() // |c| has a corner at 0
		case rival.Decorrelation[float64]{}:
			// Beside larger weights, the default ridge would magnify the rounding of a
			// zero eigenvalue until it drowned the finite difference.
			for name, a := range matrices {
				matrices[name] = fixture.Affine(a, 0.01, 0)
			}
		}
		for name, a := range matrices {
			fixture.CheckGradient(t, p, name, a)
		}
	}
}

func TestProximalSteps(t *testing.T) {
	const lambda, rate = 3, 0.5
	before, after := fixture.WithSingularValues(7, 4, 2, 1, 0), fixture.WithSingularValues(7, 2.5, 0.5, 0, 0)
	for _, test := range []struct {
		name    string
		a, want fixture.Matrix
	}{
		{"l1", mat.FromSlice(2, 3, []float64{2, -4, 1, -1.5, 0, 9}),
			mat.FromSlice(2, 3, []float64{0.5, -2.5, 0, 0, 0, 7.5})},
		{"l1", mat.FromSlice(2, 2, []float64{2, -4, 1, 3}).T(), mat.FromSlice(2, 2, []float64{0.5, 0, -2.5, 1.5})},
		{"lowrank", before.Clone(), after},
		{"lowrank", before.Clone().T(), after.T()},
	} {
		p := named[float64](t, test.name)
		if _, grad := fixture.Apply(t, p, test.a, false); fixture.Norm(grad) != 0 {
			t.Errorf("%s has a gradient as well as a proximal step", test.name)
		}
		if err := p.AfterStep(uer.Components[float64]{Weights: test.a}, lambda, rate); err != nil {
			t.Fatal(err)
		}
		if !(fixture.Distance(test.a, test.want) < 1e-13) {
			t.Errorf("%s gives %v, want %v", test.name, test.a.Clone().Data(), test.want.Clone().Data())
		}
	}
}

func TestOnlyDropoutDrops(t *testing.T) {
	for _, name := range rival.Names() {
		p, want := named[float32](t, name), [2]float64{}
		if name == "dropout" {
			want = [2]float64{0.2, 0.95}
		}
		if got := [2]float64{p.Dropout(0.2), p.Dropout(10)}; got != want {
			t.Errorf("%s drops %v, want %v", name, got, want)
		}
	}
}

// step applies every part of p to float32 weights.
func step(p uer.Penalty[float32], c uer.Components[float32]) (float64, error) {
	onWeights, err1 := p.OnWeights(c, 1)
	onOutputs, err2 := p.OnOutputs(c.Weights, c.Grad, 1)
	return onWeights + onOutputs, errors.Join(err1, err2, p.AfterStep(c, 1, 1e-3))
}

func components(a fixture.Matrix) uer.Components[float32] {
	c := uer.Components[float32]{Weights: mat.New[float32](a.Dims()), Grad: mat.New[float32](a.Dims())}
	mat.Convert(c.Weights, a)
	return c
}

func TestFiniteOnDegenerateWeights(t *testing.T) {
	matrices, random := fixture.Awkward(), fixture.Random(8, 4, 1)
	matrices["zero"] = mat.New[float64](5, 3)
	matrices["constant"] = fixture.Affine(random, 0, 0.3)
	matrices["one row"] = fixture.Random(1, 4, 1)
	matrices["one element"] = fixture.Random(1, 1, 1)
	matrices["many in a plane"] = fixture.Random(2, 150, 1)
	matrices["tiny"] = fixture.Affine(random, 1e-25, 0)
	matrices["a zero component"] = fixture.Build(8, 4, func(i, j int) float64 { return random.At(i, j) * float64(j) })
	matrices["a faint component"] = fixture.Build(8, 2, func(i, j int) float64 {
		return random.At(i, j) * math.Pow(1e-21, float64(j))
	})
	matrices["duplicates"] = fixture.Build(8, 4, func(i, j int) float64 { return random.At(i, j/2) })
	matrices["opposites"] = fixture.Build(8, 2, func(i, j int) float64 { return random.At(i, 0) * float64(1-2*j) })
	for _, name := range rival.Names() {
		for what, a := range matrices {
			c := components(a)
			value, err := step(named[float32](t, name), c)
			for i, g := range c.Grad.Data() {
				value += float64(g) + float64(c.Weights.Data()[i])
			}
			if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
				t.Errorf("%s on %s: %g, %v", name, what, value, err)
			}
		}
	}
}

func TestNaNIsAnError(t *testing.T) {
	for _, name := range rival.Names() {
		c := components(fixture.Random(6, 3, 1))
		c.Weights.Set(2, 1, float32(math.NaN()))
		_, err := step(named[float32](t, name), c)
		if !errors.Is(err, uer.ErrNotFinite) && name != "none" && name != "dropout" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNothingAllocates(t *testing.T) {
	for _, name := range rival.Names() {
		for _, a := range []fixture.Matrix{
			fixture.Random(60, 40, 1), fixture.Random(5, 9, 1), fixture.Affine(fixture.Random(9, 5, 1), 1, 9),
		} {
			p, c := named[float32](t, name), components(a)
			if fixture.Allocates(t, func() { _, _ = step(p, c) }) {
				t.Errorf("%s allocates", name)
			}
		}
	}
}
