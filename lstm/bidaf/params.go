package bidaf

import (
	"math/rand/v2"

	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// params deals one buffer of weights, and one for their gradient, out to the
// layers. Without weights it only adds up the size that they ask for.
type params[T mat.Float] struct {
	weights, grad []T // grad is nil unless training
	size          int64
	matrices      []param[T]
	lstms         []recurrent[T]
}

// param is a matrix of weights, and its gradient.
type param[T mat.Float] struct {
	name        string
	value, grad *mat.Dense[T]
	limit       float64 // the weights start uniform in ±limit
}

// recurrent is a bidirectional LSTM, with the tape of its latest pass.
type recurrent[T mat.Float] struct {
	name  string
	layer *lstm.Layer[T]
	tape  *lstm.Tape[T]
}

// take returns the next n weights and their gradient, where there are any.
func (p *params[T]) take(n int64) (weights, grad []T) {
	if p.weights != nil {
		weights = p.weights[p.size:][:n]
	}
	if p.grad != nil {
		grad = p.grad[p.size:][:n]
	}
	p.size += n
	return weights, grad
}

func (p *params[T]) add(name string, rows, cols int, limit float64) param[T] {
	m := param[T]{name: name, limit: limit}
	weights, grad := p.take(int64(rows) * int64(cols))
	if weights != nil {
		m.value = mat.FromSlice(rows, cols, weights)
	}
	if grad != nil {
		m.grad = mat.FromSlice(rows, cols, grad)
	}
	p.matrices = append(p.matrices, m)
	return m
}

func (p *params[T]) addLSTM(name string, inputs, hidden, levels int) recurrent[T] {
	c := lstm.Config{Inputs: inputs, Hidden: hidden, Layers: levels, Bidirectional: true}
	r := recurrent[T]{name: name + ".", tape: new(lstm.Tape[T])}
	if weights, grad := p.take(int64(c.Size())); weights != nil {
		r.layer = lstm.NewLayer(c, weights, grad)
	}
	p.lstms = append(p.lstms, r)
	return r
}

// init draws the starting weights.
func (p *params[T]) init(rng *rand.Rand) {
	for _, m := range p.matrices {
		lstm.Randomize(m.value.Data(), m.limit, rng)
	}
	for _, r := range p.lstms {
		r.layer.Init(rng)
	}
}

// components returns what a penalty acts on: the gates of every LSTM.
func (p *params[T]) components() (all []uer.Components[T]) {
	for _, r := range p.lstms {
		all = append(all, r.layer.Components()...)
	}
	return all
}
