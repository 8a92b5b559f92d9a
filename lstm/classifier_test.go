package lstm

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// noise returns random series of six inputs, in three classes that shift their first input.
func noise[T mat.Float](n int, seed uint64) []Series[T] {
	rng, all := rand.New(rand.NewPCG(seed, 0)), make([]Series[T], n)
	for i := range all {
		all[i] = Series[T]{random[T](rng, 1+rng.IntN(5), 6), i % 3}
		all[i].Steps.Set(0, 0, T(3*(i%3-1)))
	}
	return all
}

func TestClassifierGradient(t *testing.T) {
	c, batch := newClassifier[float64](Config{6, 2, 2, true}, 3), noise[float64](11, 1)
	Randomize(c.weights, 0.8, rand.New(rand.NewPCG(1, 2)))
	loss := func() float64 { return must(c.gradient(batch, 0.3, train.Step[float64]{Seed: 4})) }
	loss()
	gradcheck.Check(t, "weights", c.weights, c.grad, loss)
}

func TestSoftmaxOfExtremeLogits(t *testing.T) {
	// The logits are 0, −95 and −1000: a subnormal probability, and one that underflows.
	s := NewSoftmax(1, 3, []float32{0, -95, -1000, 0, 0, 0}, make([]float32, 6))
	dh := mat.New[float32](1, 1)
	if loss := s.Loss(mat.FromSlice(1, 1, []float32{1}), []int32{2}, 1, dh); loss != 1000 || dh.At(0, 0) != 1000 {
		t.Errorf("the loss is %v and its slope %v, want 1000 for both", loss, dh.At(0, 0))
	}
	if g := s.exps.At(1, 0); g != gradientFloor {
		t.Errorf("a very unlikely class has the gradient %v", g)
	}
}

func TestASaturatedSoftmaxHasNoLoss(t *testing.T) {
	const inputs, classes, rows = 200, 50, 20
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range []float64{1e3, 1e5, 1e9} {
		weights, h := make([]float32, classes*(inputs+1)), mat.New[float32](rows, inputs)
		Randomize(weights, size, rng)
		Randomize(h.Data(), 1, rng)
		s, logits, likeliest := NewSoftmax(inputs, classes, weights, nil), make([]float32, classes), []int32{}
		for r := range rows {
			s.Logits(logits, h.Row(r))
			likeliest = append(likeliest, int32(slices.Index(logits, slices.Max(logits))))
		}
		if loss := s.Loss(h, likeliest, 0, nil); !(0 <= loss && loss < 1e-4) {
			t.Errorf("weights of %g give the loss %v", size, loss)
		}
	}
}

// There are enough classes for several blocks in each chunk.
func TestSoftmaxMatchesItsDefinition(t *testing.T) {
	const inputs, classes = 2, 1601
	rng, targets := rand.New(rand.NewPCG(1, 2)), []int32{0, 191, 192, 1600, 192}
	weights, grad := make([]float64, classes*(inputs+1)), make([]float64, classes*(inputs+1))
	h, dh := mat.New[float64](len(targets), inputs), mat.New[float64](len(targets), inputs)
	Randomize(weights, 2, rng)
	Randomize(h.Data(), 2, rng)
	h.Set(3, 0, 40) // so that this row needs its largest logit
	loss := NewSoftmax(inputs, classes, weights, grad).Loss(h, targets, 0.5, dh)

	wantLoss, wantGrad, wantDh := 0.0, make([]float64, len(grad)), mat.New[float64](h.Dims())
	for r, y := range targets {
		z, sum := make([]float64, classes), 0.0
		for c := range z {
			z[c] = weights[c*inputs]*h.At(r, 0) + weights[c*inputs+1]*h.At(r, 1) + weights[classes*inputs+c]
			sum += math.Exp(z[c])
		}
		wantLoss += math.Log(sum) - z[y]
		for c := range z {
			dz := 0.5 * math.Exp(z[c]) / sum
			if c == int(y) {
				dz -= 0.5
			}
			wantGrad[classes*inputs+c] += dz
			for j := range inputs {
				wantGrad[c*inputs+j] += dz * h.At(r, j)
				wantDh.Row(r)[j] += dz * weights[c*inputs+j]
			}
		}
	}
	near(t, "the loss", []float64{loss}, []float64{wantLoss}, 1e-11)
	near(t, "the weights' gradient", grad, wantGrad, 1e-11)
	near(t, "the input's gradient", dh.Data(), wantDh.Data(), 1e-11)
}

func TestClassifierLearnsByDefaultAndIsSaved(t *testing.T) {
	train := noise[float32](60, 1)
	c, history, err := TrainClassifier(t.Context(), train, nil, ClassifierOptions[float32]{})
	if err != nil || history.Steps != 30 || history.Epochs[9].Loss >= history.Epochs[0].Loss {
		t.Fatalf("%+v, %v", history, err)
	}
	path := filepath.Join(t.TempDir(), "model")
	if err := c.Save(path); err != nil {
		t.Fatal(err)
	}
	_, want := c.Predict(train[0].Steps)
	_, got := must(LoadClassifier[float32](path)).Predict(train[0].Steps)
	near(t, "probabilities", got, want, 0)
}

func TestClassifierRefusesBadSeries(t *testing.T) {
	for want, spoil := range map[string]func([]Series[float64]) []Series[float64]{
		"no series":           func([]Series[float64]) []Series[float64] { return nil },
		"two or more classes": func(s []Series[float64]) []Series[float64] { return s[:1] },
		"is 1000000":          func(s []Series[float64]) []Series[float64] { s[2].Class = 1e6; return s },
		"of class -1":         func(s []Series[float64]) []Series[float64] { s[3].Class = -1; return s },
		"series 2 is 3×5": func(s []Series[float64]) []Series[float64] {
			s[2].Steps = mat.New[float64](3, 5)
			return s
		},
		"series 4 is 0×6": func(s []Series[float64]) []Series[float64] {
			s[4].Steps = mat.New[float64](0, 6)
			return s
		},
		"NaN in row 0, column 3": func(s []Series[float64]) []Series[float64] {
			s[1].Steps.Set(0, 3, math.NaN())
			return s
		},
	} {
		_, _, err := TrainClassifier(t.Context(), spoil(noise[float64](6, 1)), nil, ClassifierOptions[float64]{})
		if !errors.Is(err, ErrData) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
