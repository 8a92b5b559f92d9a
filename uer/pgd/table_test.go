package pgd

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

func TestTableStepsByAdaGradAndLeavesOtherRows(t *testing.T) {
	w := mat.FromSlice(3, 2, []float64{1, 2, 3, 4, 5, 6})
	table := &Table[float64]{Weights: w, Components: 2, Rate: 2, Touched: []int32{0, 2}}
	// A row's gradient has a mean square of 25(row+1)².
	table.Gradient = func(dst []float64, row int32) { dst[0], dst[1] = float64(row+1), -7*float64(row+1) }
	o := New[float64](nil, nil, nil, Options[float64]{Method: Adam})
	o.UseTable(table)
	for range 2 {
		if err := o.Step(0.5); err != nil {
			t.Fatal(err)
		}
		table.Touched = table.Touched[:1]
	}
	twice := 1 + 1/math.Sqrt2
	for i, want := range []float64{1 - twice/5, 2 + 7*twice/5, 3, 4, 5 - 0.2, 6 + 1.4} {
		if math.Abs(w.Data()[i]-want) > 1e-12 {
			t.Errorf("weight %d is %v, want %v", i, w.Data()[i], want)
		}
	}
	table.Gradient = func(dst []float64, _ int32) { dst[0] = math.NaN() }
	if err := o.Step(1); !errors.Is(err, ErrDiverged) {
		t.Errorf("a gradient of NaN gives %v", err)
	}
}

func TestPenaltyEvensATable(t *testing.T) {
	rng, w := rand.New(rand.NewPCG(1, 2)), mat.New[float64](2500, 3)
	table := &Table[float64]{Weights: w, Components: 3, Rate: 1, Gradient: func(dst []float64, _ int32) { clear(dst) }}
	for j := range 2500 {
		shared := rng.NormFloat64()
		copy(w.Row(j), []float64{shared, shared + 0.3*rng.NormFloat64(), 0.3 * rng.NormFloat64()})
		table.Touched = append(table.Touched, int32(j))
	}
	before, _ := uer.Diagnose(w)
	o := New(nil, nil, nil, Options[float64]{Penalty: uer.Uniform[float64]{}})
	o.UseTable(table)
	for range 20 * tableEvery {
		if err := o.Step(0.2); err != nil {
			t.Fatal(err)
		}
	}
	if after, _ := uer.Diagnose(w); before.EffectiveRank > 1.5 || after.EffectiveRank < 2.8 {
		t.Errorf("the effective rank went from %v to %v", before.EffectiveRank, after.EffectiveRank)
	}
}
