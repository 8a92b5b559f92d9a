package topic

import (
	"math"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm"
	"github.com/evenness/evenness/uer/lsm/internal/fixture"
)

func TestDigammaIsTheSlopeOfLogGamma(t *testing.T) {
	for _, x := range []float64{0.02, 0.5, 1, 6.9, 7, 300} {
		if want := (logGamma(x*(1+1e-5)) - logGamma(x*(1-1e-5))) / (2e-5 * x); math.Abs(digamma(x)-want) > 1e-7 {
			t.Errorf("digamma(%v) is %v, want %v", x, digamma(x), want)
		}
	}
}

func TestGradientOfBoundAndPenalties(t *testing.T) {
	defer func(r int, s float64) { rounds, settled = r, s }(rounds, settled)
	rounds, settled = 5000, 1e-13 // the gradient is exact only at the posterior's maximum
	l := newLearner[float64](6, 3, uer.Uniform[float64]{})
	fixture.Counts(&l.Base, 5, 6)
	step := fixture.Step(l, "decov")
	fixture.Scatter(l.Weights.W.Data())
	objective := func() float64 {
		loss := step()
		penalty, _ := l.OnWeights(uer.Components[float64]{Weights: l.Weights.W, Grad: l.Grad.W}, 0.3)
		return loss + penalty
	}
	objective()
	gradcheck.Check(t, "topics", l.Weights.All, l.Grad.All, objective)
}

// With one topic there is nothing to infer, and the bound is the log likelihood.
func TestBoundIsTightForOneTopic(t *testing.T) {
	l := newLearner[float64](2, 1, nil)
	l.beta.Data()[0], l.beta.Data()[1] = 0.25, 0.75
	var p posterior[float64]
	p.infer(l.beta, []int32{0, 1}, []float64{2, 3})
	if got, want := p.bound([]float64{2, 3}), 2*math.Log(0.25)+3*math.Log(0.75); math.Abs(got-want) > 1e-12 {
		t.Errorf("the bound is %v, want %v", got, want)
	}
}

func TestRecoversPlantedTopicsWhileTheBoundRises(t *testing.T) {
	opts := dml.Options{
		Family: Family{}, Components: fixture.Subjects, Steps: 100, Rate: 0.1, Penalty: uer.None[float32]{},
	}
	model, err := dml.FitTable(t.Context(), fixture.Documents(200, 1), opts) // so every batch is all of them
	if err != nil {
		t.Fatal(err)
	}
	subjects := map[string]bool{}
	for _, top := range lsm.Describe(model).Top {
		subjects[top[0][:2]] = true
		if strings.Count(strings.Join(top, " "), top[0][:2]) != 10 {
			t.Errorf("a topic mixes subjects: %v", top)
		}
	}
	if len(subjects) != fixture.Subjects {
		t.Errorf("found only the subjects %v", subjects)
	}
	losses := model.Losses()
	for i := 5; i < len(losses); i += 5 {
		if losses[i] > losses[i-5]+1e-4 {
			t.Errorf("by step %d the bound fell from %v to %v", i, -losses[i-5], -losses[i])
		}
	}
	rows, _ := model.Pipeline().Transform(fixture.Documents(200, 2))
	// Knowing each document's subject would give a perplexity of 16.7, and knowing nothing 40.
	s, err := Evaluate(t.Context(), model, rows)
	if err != nil || s.Perplexity < 15 || s.Perplexity > 22 || s.Coherence < 0.2 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestNPMI(t *testing.T) {
	for want, b := range map[float64][]int{1: {0, 1}, 0: {1, 2}, -1: {2, 3}} {
		if got := npmi([]int{0, 1}, b, 4); math.Abs(got-want) > 1e-12 {
			t.Errorf("with %v: got %v, want %v", b, got, want)
		}
	}
}
