package wordvec

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
)

func TestStepFollowsTheGradient(t *testing.T) {
	x := []float64{0.3, -0.2, 0.5, 0.9, -0.4, 0.1, 0.7, 0.6} // a word, one near it, and two at random
	grad := slices.Clone(x)
	descend(grad[:2], [][]float64{grad[2:4], grad[4:6], grad[6:]}, make([]float64, 2), -1)
	asm.Axpy(-1, x, grad)
	gradcheck.Check(t, "skip-gram", x, grad, func() float64 {
		softplus := func(v float64) float64 { return math.Log1p(math.Exp(v)) }
		return softplus(-asm.Dot(x[:2], x[2:4])) + softplus(asm.Dot(x[:2], x[4:6])) + softplus(asm.Dot(x[:2], x[6:]))
	})
}

func TestTrainWriteAndRead(t *testing.T) {
	rng, texts := rand.New(rand.NewPCG(1, 2)), make([][]string, 300)
	for i := range texts {
		for range 8 {
			texts[i] = append(texts[i], fmt.Sprint([]string{"fruit", "tool", "bird"}[i%3], rng.IntN(5)))
		}
	}
	trained, err := Train(t.Context(), texts, Options{Width: 8})
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := trained.Write(&file); err != nil {
		t.Fatal(err)
	}
	v, err := Read(t.Context(), &file, nil)
	if err != nil || !slices.Equal(v.Words, trained.Words) || !slices.Equal(v.Values.Data(), trained.Values.Data()) {
		t.Fatalf("the vectors changed in a file: %v", err)
	}
	for i, a := range v.Words {
		for j, b := range v.Words {
			if c := cosine(v.Values.Row(i), v.Values.Row(j)); (c > 0.8) != (a[0] == b[0]) {
				t.Errorf("%s and %s have a cosine of %v", a, b, c)
			}
		}
	}
}

func TestCorrelate(t *testing.T) {
	v := Vectors{[]string{"a", "B", "c", "d"}, mat.FromSlice(4, 2, []float32{1, 0, 1, 1, 0, 1, -1, 0})}
	// The cosines rank 3, 2, 1, and the scores 2.5, 2.5, 1.
	got, covered := v.Correlate([]Rating{{"A", "b", 5}, {"a", "c", 5}, {"a", "d", 1}, {"a", "unknown", 9}})
	if covered != 3 || math.Abs(got-math.Sqrt(3)/2) > 1e-12 {
		t.Errorf("got %v on %d pairs", got, covered)
	}
}
