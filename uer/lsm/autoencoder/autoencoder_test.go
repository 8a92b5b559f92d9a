package autoencoder

import (
	"math"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/uer/lsm/internal/fixture"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
)

func TestLossAndGradient(t *testing.T) {
	const b, d, m = 11, 5, 3
	n := &learner[float64]{Base: latent.NewBase[float64](d, m, m), scale: 0.4}
	fixture.Scatter(n.Weights.All)
	rows, want := fixture.Counts(&n.Base, b, d), 0.0
	sigmoid := func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
	for i := range b {
		for j := range d {
			logit := n.Weights.Visible[j]
			for k := range m {
				input := n.Weights.Hidden[k]
				for l, x := range rows.Row(i) {
					input += 0.4 * x * n.Weights.W.At(l, k)
				}
				logit += sigmoid(input) * n.Weights.W.At(j, k)
			}
			x, y := 0.4*rows.At(i, j), sigmoid(logit)
			want -= (x*math.Log(y) + (1-x)*math.Log(1-y)) / b
		}
	}
	if got := fixture.Step(n, "none")(); math.Abs(got-want) > 1e-12 {
		t.Errorf("the loss is %v, want %v", got, want)
	}
	for _, penalty := range []string{"uer-outputs", "dropout"} {
		loss := fixture.Step(n, penalty)
		loss()
		gradcheck.Check(t, penalty, n.Weights.All, n.Grad.All, loss)
	}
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
