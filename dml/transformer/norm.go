package transformer

// Layer normalization gives each row a mean of 0 and a variance of 1, and then a learned gain and bias:
//
//	x̂ = (x − mean x) / σ,   σ = √(variance x + ε),   y = x̂∘gain + bias
//
// The variance is taken after centring, since mean(x²) − (mean x)² would cancel.
//
// x̂ stays the same if x gains a constant, or is stretched along x̂. So the gradient has no part in either
// direction. With g = dy∘gain:
//
//	dx = (g − mean g − x̂·mean(g∘x̂)) / σ,   dgain = Σ dy∘x̂,   dbias = Σ dy

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/slice"
)

type norm[T asm.Float] struct {
	gain, bias parameter[T]
	epsilon    float64
}

type normState[T asm.Float] struct {
	standard blas.Matrix[T] // x̂
	inverse  []T            // each row's 1/σ
}

func loadNorm[T asm.Float](c *config, w *loader[T], name string) *norm[T] {
	return &norm[T]{w.trained([]int{c.Width}, name+".weight"), w.trained([]int{c.Width}, name+".bias"), c.Epsilon}
}

// forward sets y, which may be x.
func (n *norm[T]) forward(y, x blas.Matrix[T], s *normState[T]) {
	resize(&s.standard, x.Rows, x.Cols)
	s.inverse = slice.Resize(s.inverse, x.Rows)
	for i := range x.Rows {
		row, standard, d := x.Row(i), s.standard.Row(i), T(x.Cols)
		asm.Affine(standard, 1, row, -asm.Sum(row)/d)
		s.inverse[i] = T(1 / math.Sqrt(float64(asm.Dot(standard, standard)/d)+n.epsilon))
		asm.Scale(s.inverse[i], standard)
		asm.ScaleShift(y.Row(i), standard, n.gain.value, n.bias.value)
	}
}

// backward replaces dy by dx.
func (n *norm[T]) backward(dy blas.Matrix[T], s *normState[T]) {
	for i := range dy.Rows {
		g, standard, d := dy.Row(i), s.standard.Row(i), T(dy.Cols)
		asm.MulAdd(n.gain.grad, g, standard)
		asm.Axpy(1, g, n.bias.grad)
		asm.Mul(g, g, n.gain.value)
		mean, along := asm.Sum(g)/d, asm.Dot(g, standard)/d
		asm.Axpy(-along, standard, g)
		asm.Affine(g, s.inverse[i], g, -mean*s.inverse[i])
	}
}
