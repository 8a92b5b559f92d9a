package layers

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/gradcheck"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/train"
)

func TestDeepNetworkAndItsGradient(t *testing.T) {
	const rows, d, m, h = 8, 5, 3, 4
	rng := rand.New(rand.NewPCG(1, 2))
	x := gaussian(rng, rows, d, 1)
	n := newDeepNetwork(gaussian(rng, d, m+h, 0.3), m, nil, 0)
	n.gain = 0.8
	for i := range n.Weights {
		n.Weights[i] = 0.3 * rng.NormFloat64()
	}
	b := scaled.Batch[float64]{Batch: data.Batch[float64]{Dense: *x}}
	var z mat.Dense[float64]
	n.Forward(&z, &b)
	for i := range rows {
		for c := range m {
			want := n.output.Bias.Value.At(0, c)
			for j := range d {
				want += x.At(i, j) * n.first.Weights().At(j, c)
			}
			for k := range h {
				y := n.offset.Value.At(0, k)
				for j := range d {
					y += x.At(i, j) * n.first.Weights().At(j, m+k)
				}
				want += max(y, 0) * n.gain * n.output.Weight.Value.At(c, k)
			}
			if math.Abs(z.At(i, c)-want) > 1e-12 {
				t.Fatalf("z[%d][%d] is %v, but a plain loop gives %v", i, c, z.At(i, c), want)
			}
		}
	}

	dz := gaussian(rng, rows, m, 1)
	objective := func() float64 {
		clear(n.Grad)
		n.Forward(&z, &b)
		value := asm.Dot(z.Data(), dz.Data())
		n.Backward(dz, &b)
		for _, c := range n.task().Components {
			penalty, err := uer.Uniform[float64]{}.OnWeights(c, 0.7)
			if err != nil {
				t.Fatal(err)
			}
			value += penalty
		}
		return value
	}
	objective()
	gradcheck.Check(t, "deep", n.Weights, n.Grad, objective)
}

func TestTableInputAndItsGradient(t *testing.T) {
	const rows, d, width = 4, 6, 3
	rng := rand.New(rand.NewPCG(3, 4))
	w, centre, dy := gaussian(rng, d, width, 1), gaussian(rng, 1, d, 1).Data(), gaussian(rng, rows, width, 1)
	x := gaussian(rng, rows, d, 1)
	for i := range rows {
		x.Set(i, i, 0)
		x.Set(i, 4, 0)
	}
	b := scaled.Batch[float64]{Batch: data.Batch[float64]{Dense: *x}}
	b.Nonzeros()
	b.IsSparse = true
	layer, params := newInput(w, centre, 0)
	var task train.Task[float64]
	layer.Join(&task, width)
	var y mat.Dense[float64]
	objective := func() float64 {
		layer.Forward(&y, &b)
		return asm.Dot(y.Data(), dy.Data())
	}
	objective()
	want := mat.New[float64](rows, width)
	mat.AddToRows(x, -1, centre)
	mat.Mul(want, x, w)
	gap := asm.SquaredDistance(y.Data(), want.Data())
	if gap > 1e-24 || !slices.Equal(task.Table.Touched, []int32{0, 1, 2, 3, 5}) {
		t.Errorf("the output is %v from that of centred rows, and the batch touches %v", gap, task.Table.Touched)
	}
	layer.Backward(dy, &b)
	grad := mat.New[float64](d, width)
	for _, j := range task.Table.Touched {
		task.Table.Gradient(grad.Row(int(j)), j)
	}
	gradcheck.Check(t, "table", w.Data(), grad.Data(), objective)
	gradcheck.Check(t, "shift", params.Weights, params.Grad, objective)
}

func gaussian(rng *rand.Rand, rows, cols int, scale float64) *mat.Dense[float64] {
	a := mat.New[float64](rows, cols)
	for i := range a.Data() {
		a.Data()[i] = scale * rng.NormFloat64()
	}
	return a
}
