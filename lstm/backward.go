package lstm

// Backpropagation through time is the chain rule on the unrolled loop. Write dv
// for the loss's gradient with respect to v. A step's h′ is used twice, as an
// output and by the next step, so its gradient is a sum, and the steps must be
// visited last to first:
//
//	dh′ = dy + Uᵀ·da of the next step
//	dc′ = dc of the next step + dh′∘o∘(1 − tanh²c′)
//	da  = (dc′∘g∘i(1−i),  dc′∘c∘f(1−f),  dc′∘i∘(1−g²),  dh′∘tanh(c′)∘o(1−o))
//	dc  = dc′∘f
//
// The last line is why LSTMs can be trained. On the memory's path a gradient is
// multiplied only by f, which is at most 1 and which the network can hold near
// 1, so it cannot explode and need not vanish. The path through U has no such
// bound, which is why the trainer can clip. Where a gradient does fade, it is
// flushed to zero before it reaches the slow subnormal numbers.
//
// Every step uses the same weights, so their gradient is a sum over steps, and
// a sum of outer products is a matrix product. With a row for each step,
//
//	dW = dAᵀ·X,   dU = dAᵀ·(the rows of h),   db = dA's column sums,   dX = dA·W.
//
// None of these feeds the recurrence. The loop therefore computes only dA and
// db. It puts dA in the place of the gates that it no longer needs, and large
// products follow it.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// Backward differentiates the forward pass on the tape, which it uses up. Given
// dy (N × D·H), the loss's gradient for the output, it adds the gradient for
// the weights to the layer's, and sets dx (N×I) to the gradient for the input.
// dx may be nil, which saves a product.
//
// dState is nil unless the loss depends on the final state, or the initial
// state's gradient is wanted. It holds the gradient for the final state on
// entry, and that for the initial state on return.
func (l *Layer[T]) Backward(tape *Tape[T], dy, dx *mat.Dense[T], dState *State[T]) {
	if tape.layer != l || l.grad == nil {
		panic("lstm: Backward needs a layer with a gradient, and an unused forward pass of that layer on the tape")
	}
	c, h := l.config, l.config.Hidden
	mustBe("the output's gradient", dy, tape.rows, c.Outputs())
	if dx != nil {
		mustBe("the input's gradient", dx, tape.rows, c.Inputs)
	}
	dState.check(c, len(tape.order))
	tape.pack(false)
	for k := c.Layers - 1; k >= 0; k-- {
		r, grad := &tape.levels[k], l.grad[k]
		parallel.For(len(tape.lanes), backwardJob[T]{tape, k, *dy, dState})

		dA := r.gates.Raw()
		blas.Gemm(1, dA.T(), r.x.Raw(), 1, grad.w.Raw())
		parallel.For(c.directions(), recurrentJob[T]{dA, r.hBefore.Raw(), grad.u.Raw(), h})
		for i := range tape.lanes {
			n := &tape.lanes[i]
			asm.Axpy(1, n.bias.Row(0), grad.b.Row(n.direction))
		}

		below := dx
		if k > 0 {
			below = &tape.upstream
			below.Resize(tape.rows, c.Outputs())
		}
		if below != nil {
			blas.Gemm(1, dA, l.weights[k].w.Raw(), 0, below.Raw())
			tape.drop(k, below, below)
		}
		dy = below
	}
	tape.layer = nil
}

// backwardJob is the time loop of one level, in reverse. A lane's h and c hold
// the gradients that pass from step to step.
type backwardJob[T mat.Float] struct {
	tape   *Tape[T]
	level  int
	dy     mat.Dense[T]
	dState *State[T]
}

func (j backwardJob[T]) Do(i int) {
	t, n := j.tape, &j.tape.lanes[i]
	r, h := &t.levels[j.level], t.layer.config.Hidden
	unit := j.level*t.layer.config.directions() + n.direction
	dBias := n.bias.Row(0)
	clear(dBias)

	n.load(j.dState, unit*len(t.order))
	for step := n.sequences[0].length - 1; step >= 0; step-- {
		running := n.running(step)
		for s, seq := range n.sequences[:running] {
			row := seq.row(step, n.direction)
			gates, dh := n.of(&r.gates, row, 4*h), n.h.Row(s)
			asm.Axpy(1, n.of(&j.dy, row, h), dh)
			asm.CellBackward(gates, n.of(&r.cBefore, row, h), n.of(&r.squashed, row, h), dh, n.c.Row(s))
			asm.Axpy(1, gates, dBias)
			copy(n.gates.Row(s), gates)
		}
		blas.GemmPacked(1, top(&n.gates, running), &t.packed[unit], 0, top(&n.h, running))
	}
	n.store(j.dState, unit*len(t.order))
}

// recurrentJob adds dAᵀ·hBefore to dU, for each direction.
type recurrentJob[T mat.Float] struct {
	dA, hBefore, dU blas.Matrix[T]
	h               int
}

func (j recurrentJob[T]) Do(d int) {
	rows, from, to := j.dA.Rows, d*j.h, (d+1)*j.h
	dA, hBefore := j.dA.Slice(0, rows, 4*from, 4*to), j.hBefore.Slice(0, rows, from, to)
	blas.Gemm(1, dA.T(), hBefore, 1, j.dU.Slice(4*from, 4*to, 0, j.h))
}
