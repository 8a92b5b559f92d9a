package tridiagonal_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/tridiagonal"
	"github.com/evenness/evenness/mat"
)

// Package eig's tests judge Reduce and TransformRows. Here the judge is the Jacobi
// solver, which has no use for a tridiagonal form.
func TestLogMatchesTheEigenvalues(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		n, rank     int
		decay       float64 // of the columns' lengths
		independent bool
	}{
		{1, 1, 1, false}, {2, 5, 1, false}, {33, 33, 1, false},
		{70, 9, 1, false}, {70, 200, 0.8, false}, {40, 40, 0.5, true},
	} {
		a, s := mat.New[float64](c.rank, c.n), mat.New[float64](c.n, c.n)
		for i := range c.rank {
			for j := range c.n {
				if !c.independent || i == j {
					a.Set(i, j, rng.NormFloat64()*math.Pow(c.decay, float64(j)))
				}
			}
		}
		mat.Gram(s, a)
		mat.Scale(float64(c.n)/mat.Trace(s), s)
		values, vectors, err := eig.Jacobi(s)
		if err != nil {
			t.Fatal(err)
		}
		for k := range values {
			values[k] = math.Log(values[k] + 1e-6)
		}
		got, want := mat.New[float64](c.n, c.n), mat.New[float64](c.n, c.n)
		eig.Apply(want, vectors, values)

		var form tridiagonal.Form[float64]
		mat.Fill(form.Input(c.n+5), math.NaN()) // what an earlier matrix left must not matter
		input := form.Input(c.n)
		for i := range c.n {
			copy(input.Row(i), s.Row(i)[:i+1])
		}
		form.Reduce()
		form.Log(got, 1e-6)
		form.TransformSymmetric(got)
		for i, v := range got.Data() {
			if !(math.Abs(v-want.Data()[i]) < 5e-6) {
				t.Fatalf("%v: element (%d, %d) is %v, want %v", c, i/c.n, i%c.n, v, want.Data()[i])
			}
		}
	}
}

func TestLogShiftsPastANegativeEigenvalue(t *testing.T) {
	form, log := tridiagonal.Form[float32]{D: []float32{2, -1e-5}, E: []float32{0, 0}}, mat.New[float32](2, 2)
	form.Log(log, 1e-6)
	got := math.Exp(float64(log.At(1, 1)))
	if !(1e-5 <= got && got <= 3e-5) || math.Abs(float64(log.At(0, 0))-math.Ln2) > 3e-5 {
		t.Errorf("the logarithm is %v", log.Data())
	}
}
