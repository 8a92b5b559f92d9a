// Package bidaf answers cloze questions with the reader of Seo et al.,
// "Bidirectional Attention Flow for Machine Comprehension", and trains it with
// any penalty on the gates of its LSTMs.
//
// The reader has six layers, and network.go joins them:
//
//	characters   filters over a word's spelling               chars.go
//	words        a table, then two highway layers             embedding.go, highway.go
//	contextual   one bidirectional LSTM, for both texts       package lstm
//	attention    from passage to query, and back              attention.go
//	modelling    two more bidirectional LSTMs                 package lstm
//	output       a softmax over the mentions of entities      output.go
//
// Shapes in this package use these letters:
//
//	B  questions in a batch     N  its tokens         P  those in passages
//	W  its distinct words       F  character filters  E  a word's vector, filters included
//	D  the output of a bidirectional LSTM: twice the hidden size
package bidaf

import (
	"math/rand/v2"

	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// network is the layers over a model's weights, with the memory for one batch.
// After the largest batch, it allocates nothing.
type network[T mat.Float] struct {
	params[T]
	*layout
	batch batch

	embedding  *embedding[T]
	contextual recurrent[T]
	attention  *attention[T]
	modelling  recurrent[T]
	output     *output[T]

	source             rand.PCG
	rng                *rand.Rand
	dropWords, dropOut dropout
	x, m               *mat.Dense[T] // the embedding's and the modelling layer's outputs
	dx, dh, dg, dm     mat.Dense[T]
}

// dropout fixes which elements one layer drops, in the forward and the backward pass.
type dropout struct {
	rate float64
	seed uint64
}

// newNetwork returns a network over the given weights. grad is nil unless training.
func newNetwork[T mat.Float](l *layout, weights, grad []T) *network[T] {
	n := &network[T]{params: params[T]{Params: nn.Params[T]{Weights: weights, Grad: grad}}, layout: l}
	c, d := l.config, 2*l.config.Hidden
	n.embedding = newEmbedding(&n.params, l)
	n.contextual = n.addLSTM("contextual", c.Embedding+c.Filters+n.embedding.hints, c.Hidden, 1)
	n.attention = newAttention(&n.params, d)
	n.modelling = n.addLSTM("modelling", 4*d, c.Hidden, 2)
	n.output = newOutput(&n.params, 5*d)
	n.rng = rand.New(&n.source)
	return n
}

// predict finds the probabilities of the mentions in the batch's questions.
func (n *network[T]) predict() {
	n.batch.encode(n.config, n.ids, nil)
	n.forward(0)
}

// forward runs the layers over the encoded batch, with the given dropout rate.
func (n *network[T]) forward(rate float64) {
	b, tape := &n.batch, n.modelling.tape
	n.dropWords, n.dropOut = dropout{rate, n.rng.Uint64()}, dropout{rate, n.rng.Uint64()}
	tape.InputDropout, tape.Dropout, tape.Seed = rate, rate, n.rng.Uint64()

	n.x = n.embedding.forward(b, n.dropWords)
	h := n.contextual.layer.Forward(n.contextual.tape, n.x, b.lengths, nil)
	g := n.attention.forward(b, h)
	n.m = n.modelling.layer.Forward(tape, g, b.lengths[:b.len()], nil)
	n.output.forward(b, g, n.m, n.dropOut)
}

// gradient adds to n.Grad the gradient of the batch's mean loss, and of the
// step's penalty if that is one on activations. It returns both values.
func (n *network[T]) gradient(step train.Step[T], ownDropout float64) (loss, penalty float64, err error) {
	b := &n.batch
	n.source.Seed(step.Seed, 0)
	b.encode(n.config, n.ids, n.rng)
	n.forward(step.Dropout(ownDropout))

	nn.ZeroLike(&n.dm, n.m)
	loss = n.output.backward(b, &n.dm, n.dropOut)
	if penalty, err = step.OnOutputs(n.m, &n.dm); err != nil {
		return 0, 0, err
	}
	n.dg.Resize(n.attention.g.Dims())
	n.modelling.layer.Backward(n.modelling.tape, &n.dm, &n.dg, nil)
	n.output.scatter(b, &n.dg, 0) // G also feeds the output directly
	n.attention.backward(&n.dh, &n.dg)
	n.dx.Resize(n.x.Dims())
	n.contextual.layer.Backward(n.contextual.tape, &n.dh, &n.dx, nil)
	n.embedding.backward(b, &n.dx, n.dropWords)
	return loss, penalty, nil
}
