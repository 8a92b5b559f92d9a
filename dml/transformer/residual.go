package transformer

// A residual connection adds a block's output to its input:
//
//	x ← norm(x + f(x))       in BERT and MPNet
//	x ← x + λ∘f(norm(x))     in ViT, where λ is 1, and DINOv2, where it has a number for each column
//
// So a block only has to learn a correction, and the gradient reaches every layer through the additions.
// On the way back, dx gains the gradient that comes through f.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

// A block is attention or a feed-forward layer. It reads a.input, and keeps what it needs in a.
type block[T asm.Float] interface {
	Forward(p *pass[T], a *activations[T], y blas.Matrix[T])
	Backward(p *pass[T], a *activations[T], dInput, dy blas.Matrix[T])
}

type residual[T asm.Float] struct {
	f         block[T]
	norm      *norm[T]
	normFirst bool
	scale     []T // λ, which is not trained; nil for 1
}

func loadResidual[T asm.Float](c *config, w *loader[T], at string, names blockNames, f block[T]) residual[T] {
	r := residual[T]{f: f, norm: loadNorm(c, w, at+names.norm), normFirst: c.family.images}
	if names.scale != "" {
		r.scale = w.fixed(at+names.scale, c.Width)
	}
	return r
}

func (r *residual[T]) forward(p *pass[T], a *activations[T]) {
	x := p.x
	assign(&a.input, x)
	if r.normFirst {
		r.norm.forward(a.input, a.input, &a.norm)
	}
	resize(&p.y, x.Rows, x.Cols)
	r.f.Forward(p, a, p.y)
	r.applyScale(p.y)
	add(x, p.y)
	if !r.normFirst {
		r.norm.forward(x, x, &a.norm)
	}
}

func (r *residual[T]) backward(p *pass[T], a *activations[T]) {
	dx := p.x
	if !r.normFirst {
		r.norm.backward(dx, &a.norm)
	}
	assign(&p.y, dx)
	r.applyScale(p.y)
	resize(&p.dInput, dx.Rows, dx.Cols)
	r.f.Backward(p, a, p.dInput, p.y)
	if r.normFirst {
		r.norm.backward(p.dInput, &a.norm)
	}
	add(dx, p.dInput)
}

func (r *residual[T]) applyScale(y blas.Matrix[T]) {
	for i := 0; r.scale != nil && i < y.Rows; i++ {
		asm.Mul(y.Row(i), y.Row(i), r.scale)
	}
}
