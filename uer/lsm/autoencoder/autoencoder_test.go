package autoencoder

import (
	"math"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm/internal/fixture"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/rival"
)

func TestLossAndGradient(t *testing.T) {
	const b, d, m = 11, 5, 3
	n := network[float64]{p: latent.NewParameters[float64](d, m), grad: latent.NewParameters[float64](d, m), scale: 0.4}
	fixture.Scatter(n.p.All)
	step, want := fixture.Step(b, d, uer.None[float64]{}), 0.0
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for i := range b {
		for j := range d {
			logit := n.p.Visible[j]
			for k := range m {
				input := n.p.Hidden[k]
				for l, x := range step.X.Dense.Row(i) {
					input += 0.4 * x * n.p.W.At(l, k)
				}
				logit += sigmoid(input) * n.p.W.At(j, k)
			}
			x, y := 0.4*step.X.Dense.At(i, j), sigmoid(logit)
			want -= (x*math.Log(y) + (1-x)*math.Log(1-y)) / b
		}
	}
	if got, err := n.gradient(step); err != nil || math.Abs(got-want) > 1e-12 {
		t.Errorf("the loss is %v, %v; want %v", got, err, want)
	}

	step.Penalty, _ = rival.ByName[float64]("uer-outputs")
	step.Noisy = fixture.Step(b, d, nil).X
	step.Noisy.Dense.Set(0, 0, 5)
	loss := func() float64 { loss, _ := n.gradient(step); return loss }
	loss()
	gradcheck.Check(t, "autoencoder", n.p.All, n.grad.All, loss)
}

func TestSuggestsFromTheSameSubject(t *testing.T) {
	model, err := dml.FitTable(t.Context(), fixture.Documents(200, 1), dml.Options{
		Family: Family{}, Components: 6, Steps: 300, Batch: 32,
	})
	if err != nil {
		t.Fatal(err)
	}
	pipeline := model.Pipeline()
	columns, values, _ := pipeline.Text("s2w0 s2w1 s2w2 s2w3 s2w4", nil)
	for _, j := range Suggest(model, columns, values, 5) {
		if word := pipeline.Names()[j]; !strings.HasPrefix(word, "s2") || word < "s2w5" {
			t.Errorf("suggested %s", word)
		}
	}
	rows, _ := pipeline.Transform(fixture.Documents(100, 2))
	r, err := Evaluate(t.Context(), model, rows, 6)
	if err != nil || r.Hidden != 400 || r.Model.All < 0.7 || r.Popular.All > 0.3 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestLearnsFromRowsWithoutTags(t *testing.T) {
	train := fixture.Documents(200, 1)
	train.LabelSeparator = "|"
	for i := 8; i < train.Len(); i++ {
		train.Labels[i] = ""
	}
	model, err := dml.FitTable(t.Context(), train, dml.Options{Family: Family{}, Components: 6, Steps: 300, Batch: 32})
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := model.Pipeline().Transform(fixture.Documents(100, 2))
	if r, err := Evaluate(t.Context(), model, rows, 6); err != nil || r.Model.All < 0.65 {
		t.Errorf("got %+v, %v", r, err)
	}
}
