package bidaf

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

// linear is the map y = x·Wᵀ + b, for the layers that are built on one.
type linear[T mat.Float] struct {
	weight param[T] // out × in
	bias   param[T] // 1 × out
}

func newLinear[T mat.Float](p *params[T], name string, in, out int) linear[T] {
	return linear[T]{p.add(name+".weight", out, in, math.Sqrt(3/float64(in))), p.add(name+".bias", 1, out, 0)}
}

// forward resizes y and sets it.
func (l linear[T]) forward(y, x *mat.Dense[T]) {
	rows, _ := x.Dims()
	out, _ := l.weight.value.Dims()
	y.Resize(rows, out)
	mat.Mul(y, x, l.weight.value.T())
	mat.AddToRows(y, 1, l.bias.value.Row(0))
}

// backward adds to dx and to the parameters' gradients.
func (l linear[T]) backward(dx, dy, x *mat.Dense[T]) {
	mat.MulAdd(dx, 1, dy, l.weight.value)
	mat.MulAdd(l.weight.grad, 1, dy.T(), x)
	rows, _ := dy.Dims()
	for i := range rows {
		asm.Axpy(1, dy.Row(i), l.bias.grad.Row(0))
	}
}

// zeroLike makes a a matrix of zeros in the shape of b.
func zeroLike[T mat.Float](a, b *mat.Dense[T]) {
	a.Resize(b.Dims())
	clear(a.Data())
}
