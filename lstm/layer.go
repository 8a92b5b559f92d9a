// Package lstm provides the long short-term memory layer, its gradients, and a
// classifier of sequences that is built from it.
//
// [TrainClassifier] is the short way to learn from sequences of numbers. For
// another model, join a [Layer] to whatever else it needs, such as a [Softmax],
// keep all the weights in one slice, and hand [train.Run] a [train.Task].
//
// A batch is a matrix with a row for each step of each sequence: first all of
// sequence 0, then all of sequence 1, and so on. A list of lengths goes with
// it. There is no padding, and so no mask.
//
// Shapes in this package use these letters:
//
//	B  sequences in a batch      N  rows in a batch: the sum of their lengths
//	I  inputs to a level         H  hidden units in one direction
//	D  directions, 1 or 2        L  levels in the stack
package lstm

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// Config is the shape of a [Layer].
type Config struct {
	Inputs        int  `json:"inputs"`        // numbers in each step of a sequence
	Hidden        int  `json:"hidden"`        // units in each direction
	Layers        int  `json:"layers"`        // levels in the stack; 0 means 1
	Bidirectional bool `json:"bidirectional"` // also read each sequence from its end
}

// Outputs returns the width of the layer's output, D·H. The forward direction comes first.
func (c Config) Outputs() int { return c.directions() * c.Hidden }

// Size returns the number of weights in the layer.
func (c Config) Size() int {
	inputs := c.Inputs + (c.levels()-1)*c.Outputs()
	return 4 * c.Outputs() * (inputs + c.levels()*(c.Hidden+1))
}

func (c Config) levels() int { return max(1, c.Layers) }

func (c Config) directions() int {
	if c.Bidirectional {
		return 2
	}
	return 1
}

// Layer is a stack of LSTMs, like PyTorch's nn.LSTM. It holds only views of its
// weights and their gradient. What a pass computes goes on a [Tape], so one
// layer may be applied many times before any of them is differentiated, and
// forward passes with tapes of their own may run concurrently.
type Layer[T mat.Float] struct {
	config  Config
	weights []level[T]
	grad    []level[T] // nil in a layer that is only for inference
}

// level is the weights of one level of the stack, or their gradient. A
// direction has 4H rows: the gates i, f, g and o, in that order. The directions
// lie one above the other, so that one product with w serves both.
type level[T mat.Float] struct {
	w *mat.Dense[T] // D·4H × I, applied to the input
	u *mat.Dense[T] // D·4H × H, applied to the previous output
	b *mat.Dense[T] // D × 4H
}

// NewLayer returns a layer whose weights and gradient are the given slices,
// each of c.Size() elements. They are neither copied nor changed, and are
// usually parts of a whole model's buffers. grad may be nil if the layer will
// not be trained.
func NewLayer[T mat.Float](c Config, weights, grad []T) *Layer[T] {
	validShape := c.Inputs >= 1 && c.Hidden >= 1 && c.Layers >= 0
	if !validShape || len(weights) != c.Size() || grad != nil && len(grad) != c.Size() {
		panic(fmt.Sprintf("lstm: a layer %+v has %d weights, but was given %d and a gradient of %d",
			c, c.Size(), len(weights), len(grad)))
	}
	c.Layers = c.levels()
	l := &Layer[T]{config: c, weights: carveLevels(c, weights)}
	if grad != nil {
		l.grad = carveLevels(c, grad)
	}
	return l
}

func carveLevels[T mat.Float](c Config, buffer []T) []level[T] {
	next := func(rows, cols int) *mat.Dense[T] {
		m := mat.FromSlice(rows, cols, buffer[:rows*cols])
		buffer = buffer[rows*cols:]
		return m
	}
	levels := make([]level[T], c.Layers)
	inputs, gates := c.Inputs, 4*c.Outputs()
	for k := range levels {
		levels[k] = level[T]{next(gates, inputs), next(gates, c.Hidden), next(c.directions(), 4*c.Hidden)}
		inputs = c.Outputs()
	}
	return levels
}

// Config returns the layer's shape.
func (l *Layer[T]) Config() Config { return l.config }

// Init draws every weight uniformly from ±1/√H, as PyTorch does.
func (l *Layer[T]) Init(rng *rand.Rand) {
	for _, p := range l.Parameters() {
		Randomize(p.Weights.Data(), 1/math.Sqrt(float64(l.config.Hidden)), rng)
	}
}

// Randomize fills weights with numbers drawn uniformly from ±limit.
func Randomize[T mat.Float](weights []T, limit float64, rng *rand.Rand) {
	for i := range weights {
		weights[i] = T(limit * (2*rng.Float64() - 1))
	}
}

// Parameter is a named view of some of a layer's weights and of their gradient.
type Parameter[T mat.Float] struct {
	Name          string
	Weights, Grad *mat.Dense[T] // Grad is nil if the layer has no gradient
}

// suffixes end the names of each direction's parameters.
var suffixes = [...]string{"", "_reverse"}

// Parameters returns three views for each level and direction, under PyTorch's
// names: weight_ih_l0 (4H×I), weight_hh_l0 (4H×H) and bias_ih_l0 (1×4H), then
// the same with _reverse, then level 1. PyTorch has a second bias, bias_hh,
// which only ever adds to the first; here the one bias stands for their sum.
func (l *Layer[T]) Parameters() []Parameter[T] {
	var all []Parameter[T]
	for k, weights := range l.weights {
		for d, suffix := range suffixes[:l.config.directions()] {
			for i, name := range []string{"weight_ih", "weight_hh", "bias_ih"} {
				p := Parameter[T]{Name: fmt.Sprint(name, "_l", k, suffix), Weights: weights.part(i, d)}
				if l.grad != nil {
					p.Grad = l.grad[k].part(i, d)
				}
				all = append(all, p)
			}
		}
	}
	return all
}

// part returns direction d's share of w, u or b, for i = 0, 1 or 2.
func (v level[T]) part(i, d int) *mat.Dense[T] {
	m := [...]*mat.Dense[T]{v.w, v.u, v.b}[i]
	directions, _ := v.b.Dims()
	rows, cols := m.Dims()
	return m.Slice(d*rows/directions, (d+1)*rows/directions, 0, cols)
}

// Components returns what a penalty acts on: for each level and direction, the
// four gates' input matrices W and then their four recurrent matrices U. The
// components are the rows, one for each hidden unit.
func (l *Layer[T]) Components() []uer.Components[T] {
	var all []uer.Components[T]
	h := l.config.Hidden
	for i, p := range l.Parameters() {
		if i%3 == 2 {
			continue // a bias
		}
		_, cols := p.Weights.Dims()
		for at := 0; at < 4*h; at += h {
			c := uer.Components[T]{Weights: p.Weights.Slice(at, at+h, 0, cols).T(), CentreSquare: i%3 == 1}
			if p.Grad != nil {
				c.Grad = p.Grad.Slice(at, at+h, 0, cols).T()
			}
			all = append(all, c)
		}
	}
	return all
}

// mustBe panics unless m is rows×cols.
func mustBe[T mat.Float](name string, m *mat.Dense[T], rows, cols int) {
	if r, c := m.Dims(); r != rows || c != cols {
		panic(fmt.Sprintf("lstm: %s is %d×%d, but must be %d×%d", name, r, c, rows, cols))
	}
}
