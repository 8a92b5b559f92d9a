package transformer

// A linear layer has a row of W for each output, as in PyTorch:
//
//	y = x·Wᵀ + b,     dx = dy·W,   dW = dyᵀ·x,   db = the sum of dy's rows
//
// Nearly all of a transformer's time goes here. So W is packed once, into the order in which the product
// reads it, in bands of outputs that each fit the cache. The bands are also what threads share. One short
// text takes as long to read the weights from memory as to multiply by them, and so each thread reads
// only its own.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

const bandWidth = 192

type linear[T asm.Float] struct {
	inputs, outputs int
	weight, bias    parameter[T] // The weight is held only in bands, unless it is being trained.
	bands           []blas.Packed[T]
}

// pack fills the bands. rows returns some rows of W, and may use the buffer for them.
func (l *linear[T]) pack(rows func(buffer *[]T, from, to int) []T) {
	if l.bands == nil {
		l.bands = make([]blas.Packed[T], (l.outputs+bandWidth-1)/bandWidth)
	}
	parallel.For(len(l.bands), parallel.Func(func(band int) {
		from, to := band*bandWidth, min((band+1)*bandWidth, l.outputs)
		buffer := parallel.Get[[]T]()
		defer parallel.Put(buffer)
		l.bands[band].Pack(blas.RowMajor(to-from, l.inputs, rows(buffer, from, to)).T())
	}))
}

// repack fills the bands again, after a step of training.
func (l *linear[T]) repack() {
	l.pack(func(_ *[]T, from, to int) []T { return l.weight.value[from*l.inputs : to*l.inputs] })
}

func (l *linear[T]) forward(y, x blas.Matrix[T]) { l.forwardThen(y, x, nil) }

// forwardThen sets y. It calls then, unless that is nil, on each band of columns while it is in cache.
func (l *linear[T]) forwardThen(y, x blas.Matrix[T], then func(from, to int)) {
	parallel.For(len(l.bands), parallel.Func(func(band int) {
		from, to := band*bandWidth, min((band+1)*bandWidth, l.outputs)
		part := y.Slice(0, y.Rows, from, to)
		blas.GemmPacked(1, x, &l.bands[band], 0, part)
		for i := range part.Rows {
			asm.Axpy(1, l.bias.value[from:to], part.Row(i))
		}
		if then != nil {
			then(from, to)
		}
	}))
}

// backward sets dx.
func (l *linear[T]) backward(dx, dy, x blas.Matrix[T]) {
	blas.Gemm(1, dy, blas.RowMajor(l.outputs, l.inputs, l.weight.value), 0, dx)
	blas.Gemm(1, dy.T(), x, 1, blas.RowMajor(l.outputs, l.inputs, l.weight.grad))
	for i := range dy.Rows {
		asm.Axpy(1, dy.Row(i), l.bias.grad)
	}
}
