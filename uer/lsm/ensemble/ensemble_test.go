package ensemble

import (
	"math"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/uer/lsm/internal/fixture"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
)

func TestLossAndGradient(t *testing.T) {
	const d, classes, members = 4, 3, 2
	n := &learner[float64]{Base: latent.NewBase[float64](d, classes*members, members)}
	n.classes = [][]int{{0}, {2}, {1, 2}, {1}, {0}}
	fixture.Counts(&n.Base, 5, d)
	loss := fixture.Step(n, "none")
	if got := loss(); math.Abs(got-math.Log(classes)) > 1e-12 {
		t.Errorf("at zero weights the loss is %v, want log 3", got)
	}
	fixture.Scatter(n.Weights.All)
	loss = fixture.Step(n, "decov")
	loss()
	gradcheck.Check(t, "ensemble", n.Weights.All, n.Grad.All, loss)
}

func TestAccuracyOnColumnsInOddUnits(t *testing.T) {
	x := latent.NewParameters[float32](300, 3)
	x.Randomize(1, 1)
	labels := make([]string, 300)
	for i := range labels {
		labels[i] = []string{"common", "common", "rare"}[i%3]
		x.W.Set(i, 0, 1e5+1e3*(x.W.At(i, 0)+float32(8*(i%3/2))))
	}
	table := &data.Table{Numbers: x.W, Labels: labels}
	model, err := dml.FitTable(t.Context(), table, dml.Options{Family: Family{}, Steps: 100})
	if err != nil {
		t.Fatal(err)
	}
	labels[2] = "common" // one of 201 head rows is now wrong
	predictions, err := model.ClassifyRows(t.Context(), data.Dense(x.W), dml.ClassifyOptions{})
	if err != nil {
		t.Fatal(err)
	}
	got := dml.ScorePredictions(predictions, table.LabelSets(), model.ClassCounts())
	if got.Accuracy != 299.0/300 || got.HeadAccuracy != 200.0/201 || got.TailAccuracy != 1 {
		t.Errorf("got %+v", got)
	}
}
