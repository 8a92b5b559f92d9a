package layers

// This file holds the forward and backward passes of a deep metric, whose letters deep.go defines.

import (
	"math"
	"math/rand/v2"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

// outputRate is B's learning rate relative to A's, for 512 hidden units.
const outputRate = 0.125

// deepNetwork is a deep metric in training, on batches of b rows.
//
// Adam moves every weight by about the same step, so all weights must be of one size, u, which
// is that of A's. C is drawn at that size. Since relu(u·y) = u·relu(y), the size of C does not
// matter as long as B compensates for it. So B is stored divided by a constant, the gain,
// which is chosen so that the stored weights are of size u too.
type deepNetwork[T mat.Float] struct {
	*nn.Params[T]
	first  input[T]    // W = [A C]
	offset nn.Param[T] // c
	output nn.Linear[T]
	size   float64 // u
	gain   T

	y, dy                            mat.Dense[T] // b×(m+h): x·W, and its gradient
	direct, hidden, dDirect, dHidden mat.Dense[T] // their parts
	slopes                           mat.Dense[T] // b×h: the slope of each hidden unit's output
}

// newDeepNetwork returns the network with the given W, and c and B at zero.
func newDeepNetwork[T mat.Float](w *mat.Dense[T], m int, centre []T, spare int) *deepNetwork[T] {
	_, width := w.Dims()
	h := width - m
	first, p := newInput(w, centre, h+(h+1)*m+spare)
	offset := p.Add("offset", 1, h, 0)
	output := nn.NewLinear(p, "output", h, m)
	n := &deepNetwork[T]{Params: p, first: first, offset: offset, output: output}
	a, _ := splitColumns(w, m)
	n.size = rootMeanSquare(a)
	n.gain = T(outputRate * math.Sqrt(512/float64(h)) / (n.size * n.size * math.Sqrt(float64(2*m))))
	return n
}

// withHidden returns the deep network that is equal to the linear map a, which may have fewer components.
func withHidden(a *mat.Dense[float32], centre []float32, o Options) deepStack {
	m, h, seed := o.Components, o.Hidden, o.Seed
	d, given := a.Dims()
	w := mat.New[float32](d, m+h)
	direct, c := splitColumns(w, m)
	if given == m {
		mat.Copy(direct, a)
	} else { // A component of zeros would never get a gradient, so a is rotated into all of them.
		rotation := RandomStart(m, given, seed)
		mat.QR(rotation, nil, rotation)
		mat.Mul(direct, a, rotation.T())
	}
	rng, size := rand.New(rand.NewPCG(seed, 0xde)), rootMeanSquare(direct)
	for j := range d {
		for k := range c.Row(j) {
			c.Set(j, k, float32(size*rng.NormFloat64()))
		}
	}
	return deepStack{newDeepNetwork(w, m, centre, o.Spare)}
}

func (n *deepNetwork[T]) task() train.Task[T] {
	m, _ := n.output.Weight.Value.Dims()
	task := train.Task[T]{Weights: n.Weights, Grad: n.Grad}
	n.first.Join(&task, m)
	b := n.output.Weight
	task.Components = append(task.Components, uer.Components[T]{Weights: b.Value.T(), Grad: b.Grad.T()})
	return task
}

func (n *deepNetwork[T]) weightScale() float64 { return n.size }

func (n *deepNetwork[T]) Forward(z *mat.Dense[T], x *scaled.Batch[T]) {
	m, h := n.output.Weight.Value.Dims()
	n.first.Forward(&n.y, x)
	b, _ := n.y.Dims()
	n.direct, n.hidden = *n.y.Slice(0, b, 0, m), *n.y.Slice(0, b, m, m+h)
	n.slopes.Resize(b, h)
	parallel.For(b, rectify[T]{n})
	n.output.Forward(z, &n.hidden)
	mat.AddScaled(z, 1, &n.direct)
}

// rectify turns a row of x·C into the hidden units' outputs, and sets their slopes.
type rectify[T mat.Float] struct{ *deepNetwork[T] }

func (n rectify[T]) Do(i int) {
	y := n.hidden.Row(i)
	slopes := n.slopes.Row(i)[:len(y)]
	asm.Axpy(1, n.offset.Value.Row(0), y)
	choices := [2]T{0, n.gain} // looking the slope up avoids a branch that could not be predicted
	for k, v := range y {
		on := 0
		if v > 0 {
			on = 1
		}
		slopes[k] = choices[on]
	}
	asm.Mul(y, y, slopes)
}

func (n *deepNetwork[T]) Backward(dz *mat.Dense[T], x *scaled.Batch[T]) {
	b, width := n.y.Dims()
	_, m := dz.Dims()
	nn.ZeroLike(&n.dy, &n.y)
	n.dDirect, n.dHidden = *n.dy.Slice(0, b, 0, m), *n.dy.Slice(0, b, m, width)
	mat.Copy(&n.dDirect, dz)
	n.output.Backward(&n.dHidden, dz, &n.hidden)
	for i := range b {
		asm.Mul(n.dHidden.Row(i), n.dHidden.Row(i), n.slopes.Row(i))
	}
	mat.ColumnSums(n.offset.Grad.Row(0), &n.dHidden)
	n.first.Backward(&n.dy, x)
}

// deepStack is a deepNetwork that can become an encoder.
type deepStack struct{ *deepNetwork[float32] }

func (n deepStack) encoder(x *scaled.Rows) (network.Encoder, []float32) {
	m, _ := n.output.Weight.Value.Dims()
	learned := n.first.Offset()
	first, shifts := unstandardize(n.first.Weights(), x)
	asm.Axpy(1, learned, shifts)
	bias, offset, output := shifts[:m:m], shifts[m:], n.output.Weight.Value.T().Clone()
	asm.Axpy(1, n.output.Bias.Value.Row(0), bias)
	asm.Axpy(1, n.offset.Value.Row(0), offset)
	mat.Scale(n.gain, output)
	return &deep{first, offset, output}, bias
}
