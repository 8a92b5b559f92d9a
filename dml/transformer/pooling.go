package transformer

// Pooling makes one vector of a sequence's n rows:
//
//	z = (x₁ + … + xₙ)/n,  so dxᵢ = dz/n,     or     z = x₁,  so dx₁ = dz and the rest are 0
//
// The first row is the class token, which the tokenizer or the image model puts there for this.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

type pooling int

const (
	meanPooling pooling = iota
	classTokenPooling
)

// rows returns how many of the first rows are averaged.
func (p pooling) rows(n int) int {
	if p == classTokenPooling {
		return min(n, 1)
	}
	return n
}

func pool[T asm.Float](p pooling, z []T, x blas.Matrix[T]) {
	clear(z)
	n := p.rows(x.Rows)
	for i := range n {
		asm.Axpy(1/T(n), x.Row(i), z)
	}
}

func poolBackward[T asm.Float](p pooling, dx blas.Matrix[T], dz []T) {
	n := p.rows(dx.Rows)
	for i := range dx.Rows {
		clear(dx.Row(i))
		if i < n {
			asm.Axpy(1/T(n), dz, dx.Row(i))
		}
	}
}
