package lm

// The network looks each token up in an embedding, runs an LSTM over the
// embeddings, and turns each output into probabilities for the next token.
//
// A text is one long sequence. To make batches of it, it is cut into a few
// streams that are read side by side, a window at a time. A stream's state
// passes from one window to the next, so the model can remember further back
// than it is ever differentiated.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// network is the model's weights, with the memory for one pass over a window.
// The buffers hold the embedding, the LSTM and the softmax, in that order. A tied
// network has no embedding of its own: it looks tokens up in the softmax's matrix,
// whose gradient is then the sum of those for its two uses.
type network[T mat.Float] struct {
	weights, grad         []T
	embedding, dEmbedding *mat.Dense[T] // a row for each token of the vocabulary
	decoder, dDecoder     *mat.Dense[T] // the softmax's matrix, likewise
	layer                 *lstm.Layer[T]
	output                *lstm.Softmax[T]

	tape               lstm.Tape[T]
	x, dx, dropped, dy mat.Dense[T] // a row for each token of the window
}

// shape is what decides the layout of a network's weights.
type shape struct {
	tokens int
	config lstm.Config
	tied   bool
}

func (s shape) weightCount() int {
	count := s.config.Size() + s.tokens*(s.config.Hidden+1)
	if !s.tied {
		count += s.tokens * s.config.Inputs
	}
	return count
}

// newNetwork returns a network over weights. grad is nil for inference.
func newNetwork[T mat.Float](s shape, weights, grad []T) *network[T] {
	n, c := &network[T]{weights: weights, grad: grad}, s.config
	p := nn.Params[T]{Weights: weights, Grad: grad}
	var embedding nn.Param[T]
	if !s.tied {
		embedding = p.Add("embedding", s.tokens, c.Inputs, 0)
	}
	layer, dLayer := p.Take(int64(c.Size()))
	output, dOutput := p.Take(int64(s.tokens * (c.Hidden + 1)))
	n.layer, n.output = lstm.NewLayer(c, layer, dLayer), lstm.NewSoftmax(c.Hidden, s.tokens, output, dOutput)

	softmax := nn.Params[T]{Weights: output, Grad: dOutput}
	decoder := softmax.Add("output", s.tokens, c.Hidden, 0)
	if s.tied {
		embedding = decoder
	}
	n.embedding, n.dEmbedding = embedding.Value, embedding.Grad
	n.decoder, n.dDecoder = decoder.Value, decoder.Grad
	return n
}

// forward returns the LSTM's output for a window, and advances state.
func (n *network[T]) forward(w *window, state *lstm.State[T]) *mat.Dense[T] {
	n.x.Resize(len(w.inputs), n.layer.Config().Inputs)
	for i, id := range w.inputs {
		copy(n.x.Row(i), n.embedding.Row(int(id)))
	}
	return n.layer.Forward(&n.tape, &n.x, w.lengths, state)
}

// gradient adds the gradient of a window's objective, which is the loss summed
// over steps and averaged over streams, plus any penalty on the LSTM's output.
// It returns the loss summed over all tokens, and that penalty.
func (n *network[T]) gradient(
	w *window, state *lstm.State[T], dropout float64, step train.Step[T],
) (loss, penalty float64, err error) {
	n.tape.InputDropout, n.tape.Dropout, n.tape.Seed = step.Dropout(dropout), dropout, step.Seed
	y := n.forward(w, state)
	n.dropped.Resize(y.Dims())
	n.dy.Resize(y.Dims())
	n.dx.Resize(n.x.Dims())

	h := y
	if dropout > 0 {
		h = &n.dropped
		n.dropOutput(h, y, w)
	}
	loss = n.output.Loss(h, w.targets, 1/T(len(w.lengths)), &n.dy)

	n.dropOutput(&n.dy, &n.dy, w)
	penalty, err = step.OnOutputs(y, &n.dy)
	if err != nil {
		return 0, 0, err
	}
	n.layer.Backward(&n.tape, &n.dy, &n.dx, nil)
	for i, id := range w.inputs {
		asm.Axpy(1, n.dx.Row(i), n.dEmbedding.Row(int(id)))
	}
	return loss, penalty, nil
}

// dropOutput applies the tape's dropout to the LSTM's output, or to the gradient for it.
func (n *network[T]) dropOutput(dst, y *mat.Dense[T], w *window) {
	if n.tape.VariationalDropout {
		nn.VariationalDropout(dst, y, w.lengths, n.tape.Dropout, n.tape.Seed)
	} else {
		nn.Dropout(dst, y, n.tape.Dropout, n.tape.Seed)
	}
}

// streams is a text cut into nearly equal parts. Every token but the first is a
// target in exactly one of them.
type streams struct {
	ids   []int32
	count int
}

// start returns the place in ids of stream s's first input.
func (t streams) start(s int) int { return int(int64(s) * int64(len(t.ids)-1) / int64(t.count)) }

// windows returns how many windows of the given width cover the longest stream.
func (t streams) windows(width int) int { return (len(t.ids)-2)/t.count/width + 1 }

// window is a batch: the same stretch of every stream.
type window struct {
	inputs, targets []int32 // stream after stream
	lengths         []int
}

// read fills w with steps from to to-1 of each stream, as far as it has them.
// Negative steps are the text before the stream.
func (t streams) read(w *window, from, to int) {
	w.inputs, w.targets, w.lengths = w.inputs[:0], w.targets[:0], w.lengths[:0]
	for s := range t.count {
		end := min(t.start(s)+to, t.start(s+1))
		begin := min(max(0, t.start(s)+from), end)
		w.inputs = append(w.inputs, t.ids[begin:end]...)
		w.targets = append(w.targets, t.ids[begin+1:end+1]...)
		w.lengths = append(w.lengths, end-begin)
	}
}
