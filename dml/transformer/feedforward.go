package transformer

// The feed-forward block works on each token alone, through a wider hidden layer:
//
//	y = down(GELU(up(x))),   GELU(h) = h·Φ(h)
//
// Φ is the standard normal distribution function. GELU is a smooth form of max(h, 0), with the slope
// Φ(h) + h·Φ′(h).

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

type feedForward[T asm.Float] struct{ up, down *linear[T] }

func loadFeedForward[T asm.Float](c *config, w *loader[T], at string) *feedForward[T] {
	return &feedForward[T]{
		up:   w.linear(c.Hidden, c.Width, at+c.family.up),
		down: w.linear(c.Width, c.Hidden, at+c.family.down),
	}
}

func (f *feedForward[T]) Forward(p *pass[T], a *activations[T], y blas.Matrix[T]) {
	resize(&a.inner, y.Rows, f.up.outputs)
	activated := a.inner
	if p.remember {
		resize(&a.mixed, y.Rows, f.up.outputs)
		activated = a.mixed
	}
	f.up.forwardThen(a.inner, a.input, func(from, to int) {
		for i := range y.Rows {
			asm.GELU(activated.Row(i)[from:to], a.inner.Row(i)[from:to])
		}
	})
	f.down.forward(y, activated)
}

func (f *feedForward[T]) Backward(p *pass[T], a *activations[T], dInput, dy blas.Matrix[T]) {
	const chunk = 32 // rows
	resize(&p.dInner, dy.Rows, f.up.outputs)
	f.down.backward(p.dInner, dy, a.mixed)
	parallel.For((dy.Rows+chunk-1)/chunk, parallel.Func(func(k int) {
		for i := k * chunk; i < min((k+1)*chunk, dy.Rows); i++ {
			asm.GELUBackward(p.dInner.Row(i), a.inner.Row(i))
		}
	}))
	f.up.backward(dInput, p.dInner, a.input)
}
