package layers

// This file holds a network's first layer, in one form for dense gradients and one for sparse ones.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// An input is the first layer of a network, y = x·W, for centred rows x.
type input[T mat.Float] interface {
	// Weights returns W.
	Weights() *mat.Dense[T]

	// Offset returns what the layer adds to x·W, for centred x.
	Offset() []T

	// Join adds the layer to a task. The penalty is to act on W's first m columns.
	Join(task *train.Task[T], m int)

	// Forward resizes y and sets it, and Backward takes the gradient for it.
	Forward(y *mat.Dense[T], x *scaled.Batch[T])
	Backward(dy *mat.Dense[T], x *scaled.Batch[T])
}

// newInput returns a layer that starts from w, and parameter buffers that have room for others
// more weights after the layer's own. If centre is not nil, the layer is for wide sparse rows,
// and centre is their mean.
func newInput[T mat.Float](w *mat.Dense[T], centre []T, others int) (input[T], *nn.Params[T]) {
	d, width := w.Dims()
	if centre == nil {
		p := nn.NewParams[T](d*width + others)
		layer := denseInput[T]{p.Add("input", d, width, 0)}
		mat.Copy(layer.Value, w)
		return layer, p
	}
	p := nn.NewParams[T](width + others)
	shift := p.Add("shift", 1, width, 0)
	layer := &tableInput[T]{table: pgd.Table[T]{Weights: w, Rate: tableRate}, shift: shift, centre: centre}
	layer.table.Gradient = layer.rowGradient
	mat.MulVec(layer.shift.Value.Row(0), w.T(), centre)
	mat.Scale(-1, layer.shift.Value)
	return layer, p
}

// denseInput is the plain layer, which has a gradient for every weight at every step.
type denseInput[T mat.Float] struct{ nn.Param[T] }

func (l denseInput[T]) Weights() *mat.Dense[T] { return l.Value }

func (l denseInput[T]) Offset() []T {
	_, width := l.Value.Dims()
	return make([]T, width)
}

func (l denseInput[T]) Join(task *train.Task[T], m int) {
	a, _ := splitColumns(l.Value, m)
	dA, _ := splitColumns(l.Grad, m)
	task.Components = append(task.Components, uer.Components[T]{Weights: a, Grad: dA})
}

func (l denseInput[T]) Forward(y *mat.Dense[T], x *scaled.Batch[T]) { x.Mul(y, l.Value) }

func (l denseInput[T]) Backward(dy *mat.Dense[T], x *scaled.Batch[T]) { x.MulT(l.Grad, dy) }

// tableRate is the factor by which a table's steps are larger than Adam's. Adam's momentum
// keeps moving a rare feature's weights for many steps, whereas a table moves them only once.
const tableRate = 24

// tableInput is the layer for wide sparse rows. Like an embedding table, it updates only the
// weights of the features in its batch. Centring a row would touch every feature, so the rows
// are left as they are, and the layer learns a shift, which starts as what centring would
// subtract.
type tableInput[T mat.Float] struct {
	table  pgd.Table[T]
	shift  nn.Param[T]
	centre []T

	byFeature mat.CSR[T] // the batch, transposed
	dy        *mat.Dense[T]
}

func (l *tableInput[T]) Weights() *mat.Dense[T] { return l.table.Weights }

func (l *tableInput[T]) Offset() []T {
	offset := make([]T, len(l.shift.Value.Data()))
	mat.MulVec(offset, l.table.Weights.T(), l.centre)
	asm.Axpy(1, l.shift.Value.Data(), offset)
	return offset
}

func (l *tableInput[T]) Join(task *train.Task[T], m int) {
	l.table.Components, task.Table = m, &l.table
}

func (l *tableInput[T]) Forward(y *mat.Dense[T], x *scaled.Batch[T]) {
	n, _ := x.Dims()
	_, width := l.table.Weights.Dims()
	y.Resize(n, width)
	parallel.For(2, parallel.Func(func(task int) {
		if task == 0 {
			x.Batch.Mul(y, l.table.Weights)
			return
		}
		x.Sparse.Transpose(&l.byFeature)
		l.table.Touched = l.table.Touched[:0]
		for j := range len(l.centre) {
			if rows, _ := l.byFeature.Row(j); len(rows) > 0 {
				l.table.Touched = append(l.table.Touched, int32(j))
			}
		}
	}))
	mat.AddToRows(y, 1, l.shift.Value.Row(0))
}

func (l *tableInput[T]) Backward(dy *mat.Dense[T], _ *scaled.Batch[T]) {
	l.dy = dy
	mat.ColumnSums(l.shift.Grad.Row(0), dy)
}

// rowGradient sets dst to the gradient for one feature's weights.
func (l *tableInput[T]) rowGradient(dst []T, feature int32) {
	rows, values := l.byFeature.Row(int(feature))
	asm.Combine(dst, values, rows, l.dy.Data(), len(dst))
}
