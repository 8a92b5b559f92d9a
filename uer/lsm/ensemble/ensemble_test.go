package ensemble

import (
	"math"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/lsm/internal/fixture"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/rival"
)

func TestLossAndGradient(t *testing.T) {
	const d, classes, members = 4, 3, 2
	n := network[float64]{
		p:       latent.NewParameters[float64](d, classes*members),
		grad:    latent.NewParameters[float64](d, classes*members),
		members: members, classes: [][]int{{0}, {2}, {1, 2}, {1}, {0}},
	}
	step := fixture.Step(5, d, uer.None[float64]{})
	loss := func() float64 { loss, _ := n.gradient(step); return loss }
	if got := loss(); math.Abs(got-math.Log(classes)) > 1e-12 {
		t.Errorf("at zero weights the loss is %v, want log 3", got)
	}
	fixture.Scatter(n.p.All)
	step.Penalty, _ = rival.ByName[float64]("decov")
	loss()
	gradcheck.Check(t, "ensemble", n.p.All, n.grad.All, loss)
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
	got, err := Evaluate(t.Context(), model, data.Dense(x.W), table.LabelSets())
	if want := (Score{299.0 / 300, 200.0 / 201, 1}); err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
