package lstm

// An LSTM reads x and its own previous output h, and keeps a memory c:
//
//	a = W·x + U·h + b           cut into four parts of H
//	i, f, o = σ(aᵢ), σ(a_f), σ(aₒ)   what to write, to keep and to show
//	g = tanh(a_g)               the candidate memory
//	c′ = f∘c + i∘g
//	h′ = o∘tanh(c′)
//
// The parts of a are in the order i, f, g, o, and ∘ multiplies element by element.
// Since f and i lie in (0, 1) and g in (−1, 1), c grows by less than 1 a step and
// h stays within ±1, whatever the weights: the forward pass cannot blow up.
//
// Nearly all the work is in the two products, and only U·h has to wait for the
// step before. So W·x is taken for every step of every sequence at once, as one
// large matrix product. The time loop that remains multiplies a few rows by the
// same U again and again, so U is packed for the kernel once, beforehand.
//
// A step is too short to share among threads. But sequences are independent, as
// are directions, so each thread takes some of them through the entire loop.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// Forward runs the layer over a batch and returns its output, N × D·H. x is
// N×I, with the sequences one after the other; a length may be 0.
//
// The output belongs to the tape, and is valid until the tape's next forward
// pass. The caller may overwrite it. x, however, must not change before
// [Layer.Backward].
//
// With a nil state, every sequence starts from zero. Otherwise it starts from
// state, which is then replaced by the state after its last step. Passing one
// state to consecutive pieces of long sequences gives truncated
// backpropagation: the memory runs on, while gradients stop at each cut.
func (l *Layer[T]) Forward(tape *Tape[T], x *mat.Dense[T], lengths []int, state *State[T]) *mat.Dense[T] {
	tape.plan(l, lengths)
	mustBe("the input", x, tape.rows, l.config.Inputs)
	state.check(l.config, len(lengths))
	tape.pack(true)
	in := *x
	for k, v := range l.weights {
		r := &tape.levels[k]
		r.x = in
		if tape.dropoutRate(k) != 0 {
			r.dropped.Resize(in.Dims())
			tape.drop(k, &r.dropped, &r.x)
			r.x = r.dropped
		}
		blas.Gemm(1, r.x.Raw(), v.w.Raw().T(), 0, r.gates.Raw())
		parallel.For(len(tape.lanes), forwardJob[T]{tape, k, state})
		in = r.y
	}
	return &tape.levels[len(tape.levels)-1].y
}

// forwardJob is the time loop of one level.
type forwardJob[T mat.Float] struct {
	tape  *Tape[T]
	level int
	state *State[T]
}

func (j forwardJob[T]) Do(i int) {
	t, n := j.tape, &j.tape.lanes[i]
	r, h := &t.levels[j.level], t.layer.config.Hidden
	unit := j.level*t.layer.config.directions() + n.direction
	bias := t.layer.weights[j.level].b.Row(n.direction)

	n.load(j.state, unit*len(t.order))
	for step := range n.sequences[0].length {
		running := n.running(step)
		blas.GemmPacked(1, top(&n.h, running), &t.packed[unit], 0, top(&n.gates, running))
		for s, seq := range n.sequences[:running] {
			row := seq.row(step, n.direction)
			gates, output, memory := n.of(&r.gates, row, 4*h), n.h.Row(s), n.c.Row(s)
			asm.Axpy(1, n.gates.Row(s), gates)
			asm.Axpy(1, bias, gates)
			copy(n.of(&r.hBefore, row, h), output)
			copy(n.of(&r.cBefore, row, h), memory)
			asm.Cell(gates, memory, memory, n.of(&r.squashed, row, h), output)
			copy(n.of(&r.y, row, h), output)
		}
	}
	n.store(j.state, unit*len(t.order))
}
