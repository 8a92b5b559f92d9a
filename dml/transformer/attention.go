package transformer

// Attention lets each token take a weighted mean of the others. One linear layer gives every token a query,
// a key and a value. Their columns are divided among the heads, d to each, and for each head and sequence:
//
//	S = Q·Kᵀ/√d,   P = the softmax of each row of S,   M = P·V
//
// Another linear layer then mixes the heads' M. On the way back:
//
//	dV = Pᵀ·dM,   dP = dM·Vᵀ,   dSᵢⱼ = Pᵢⱼ(dPᵢⱼ − Σₖ Pᵢₖ dPᵢₖ),   dQ = dS·K/√d,   dK = dSᵀ·Q/√d
//
// P has a number for each pair of tokens, so it is never kept. The backward pass computes it again.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// queryBlock is how many rows of P the forward pass holds at a time, so that they stay in cache.
const queryBlock = 4 * asm.TileRows

type attention[T asm.Float] struct {
	in, out *linear[T] // in gives Q, K and V side by side
	heads   int
	offsets *offsetBias[T] // added to S; or nil
}

func loadAttention[T asm.Float](c *config, w *loader[T], at string, offsets *offsetBias[T]) *attention[T] {
	names := c.family
	return &attention[T]{
		in:    w.linear(c.Width, c.Width, at+names.query, at+names.key, at+names.value),
		out:   w.linear(c.Width, c.Width, at+names.output),
		heads: c.Heads, offsets: offsets,
	}
}

// A head is the work on one head of one sequence.
type head[T asm.Float] struct {
	index, width     int
	scale            T // 1/√d
	keys, packed     blas.Packed[T]
	weights, changes blas.Matrix[T] // P and dP
	sums             []T
}

// eachHead calls f for each head of each sequence, on all threads.
func (at *attention[T]) eachHead(p *pass[T], f func(h *head[T], sequence int)) {
	parallel.For(at.heads, parallel.Func(func(index int) {
		h := parallel.Get[head[T]]()
		defer parallel.Put(h)
		h.index, h.width = index, at.out.inputs/at.heads
		h.scale = T(1 / math.Sqrt(float64(h.width)))
		for s := range p.sequences() {
			f(h, s)
		}
	}))
}

// columns returns the head's columns of m, after skipping some.
func (h *head[T]) columns(m blas.Matrix[T], skip int) blas.Matrix[T] {
	return m.Slice(0, m.Rows, skip+h.index*h.width, skip+(h.index+1)*h.width)
}

// split returns the head's Q, K and V.
func (h *head[T]) split(m blas.Matrix[T]) (q, k, v blas.Matrix[T]) {
	return h.columns(m, 0), h.columns(m, m.Cols/3), h.columns(m, 2*m.Cols/3)
}

// weigh computes some rows of P for the packed keys, but does not yet divide them by their sums.
func (at *attention[T]) weigh(h *head[T], q blas.Matrix[T], from, to int) {
	resize(&h.weights, to-from, q.Rows)
	h.sums = slice.Resize(h.sums, to-from)
	blas.GemmPacked(h.scale, q.Slice(from, to, 0, q.Cols), &h.keys, 0, h.weights)
	for i := range to - from {
		if at.offsets != nil {
			at.offsets.add(h.weights.Row(i), h.index, from+i)
		}
		h.sums[i] = asm.SoftmaxNumerators(h.weights.Row(i))
	}
}

func (at *attention[T]) Forward(p *pass[T], a *activations[T], y blas.Matrix[T]) {
	resize(&a.inner, y.Rows, at.in.outputs)
	resize(&a.mixed, y.Rows, y.Cols)
	at.in.forward(a.inner, a.input)
	at.eachHead(p, func(h *head[T], s int) {
		q, k, v := h.split(p.of(a.inner, s))
		m := h.columns(p.of(a.mixed, s), 0)
		h.keys.Pack(k.T())
		h.packed.Pack(v)
		for from := 0; from < q.Rows; from += queryBlock {
			to := min(from+queryBlock, q.Rows)
			at.weigh(h, q, from, to)
			blas.GemmPacked(1, h.weights, &h.packed, 0, m.Slice(from, to, 0, m.Cols))
			for i, sum := range h.sums { // A row of M is shorter than one of P.
				asm.Scale(1/sum, m.Row(from+i))
			}
		}
	})
	at.out.forward(y, a.mixed)
}

func (at *attention[T]) Backward(p *pass[T], a *activations[T], dInput, dy blas.Matrix[T]) {
	resize(&p.dInner, dy.Rows, at.in.outputs)
	resize(&p.dMixed, dy.Rows, dy.Cols)
	at.out.backward(p.dMixed, dy, a.mixed)
	at.eachHead(p, func(h *head[T], s int) {
		q, k, v := h.split(p.of(a.inner, s))
		dq, dk, dv := h.split(p.of(p.dInner, s))
		dm := h.columns(p.of(p.dMixed, s), 0)
		h.keys.Pack(k.T())
		at.weigh(h, q, 0, q.Rows)
		resize(&h.changes, q.Rows, q.Rows)
		h.product(h.changes, 1, dm, v.T())
		for i, sum := range h.sums {
			weights, changes := h.weights.Row(i), h.changes.Row(i)
			asm.Scale(1/sum, weights)
			asm.Affine(changes, 1, changes, -asm.Dot(weights, changes))
			asm.Mul(changes, changes, weights) // which is now dS
		}
		h.product(dv, 1, h.weights.T(), dm)
		h.product(dq, h.scale, h.changes, k)
		h.product(dk, h.scale, h.changes.T(), q)
	})
	at.in.backward(dInput, p.dInner, a.input)
}

// product sets c = alpha·a·b, on this thread alone.
func (h *head[T]) product(c blas.Matrix[T], alpha T, a, b blas.Matrix[T]) {
	h.packed.Pack(b)
	blas.GemmPacked(alpha, a, &h.packed, 0, c)
}
