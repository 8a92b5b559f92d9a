package pgd

import (
	"math"
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// A model of text has a row of weights for each of tens of thousands of terms, and
// a batch has few of them. To sweep every weight at every step would cost far more
// than the gradient does. A Table's step costs only what its batch touches.
//
// Adam would not allow that, since its running means go on moving a weight after
// its gradient has ended. A table's rows therefore step by AdaGrad, whose sum of
// squared gradients simply stays as it is while a row is not in use:
//
//	sum += mean(g²)      row −= rate · g / √sum
//
// One sum serves a whole row, so a step reads and writes little but the weights.

// A Table is a matrix of weights, of which each batch touches only some rows. It
// lies outside the optimizer's buffers, takes no part in clipping, and steps by
// AdaGrad whatever the [Method].
type Table[T mat.Float] struct {
	Weights *mat.Dense[T]

	// Components is how many of the first columns the penalty acts on. Its gradient
	// is that for a sample of the touched rows, and is added only to them.
	Components int

	// Rate multiplies the optimizer's rate.
	Rate float64

	// Touched lists the rows that the latest batch has a gradient for, each once, and
	// Gradient sets dst to that of one of them. It is called from several goroutines.
	Touched  []int32
	Gradient func(dst []T, row int32)

	sums         []T          // AdaGrad's sum of squared gradients for each row
	sample, grad mat.Dense[T] // the rows that the penalty sees, and its gradient for them
	stride       int          // the sample is every stride-th row of Touched, or empty if this is 0
	first        int          // the index in Touched of the sample's first row
	overflowed   atomic.Bool
}

const (
	// A penalty sees about penaltyRows of the touched rows, at every tableEvery-th
	// step and with that many times the strength. It then costs a few percent of a fit.
	penaltyRows = 1024
	tableEvery  = 16

	tableChunk = 256 // rows in a task
)

// penalizeTable finds the penalty's gradient for a sample of the touched rows.
func (o *Optimizer[T]) penalizeTable(t *Table[T]) (float64, error) {
	t.stride = max(1, len(t.Touched)/penaltyRows)
	t.first = o.steps / tableEvery % t.stride
	rows := (len(t.Touched) - t.first + t.stride - 1) / t.stride
	t.sample.Resize(rows, t.Components)
	t.grad.Resize(rows, t.Components)
	clear(t.grad.Data())
	for k := range rows {
		copy(t.sample.Row(k), t.Weights.Row(int(t.Touched[t.first+k*t.stride])))
	}
	sample := uer.Components[T]{Weights: &t.sample, Grad: &t.grad}
	value, err := o.opts.Penalty.OnWeights(sample, o.opts.Lambda*tableEvery)
	return value / tableEvery, err
}

// moveRows is the job of updating each chunk of a table's touched rows.
type moveRows[T mat.Float] struct {
	*Table[T]
	rate float64
}

type rowScratch[T mat.Float] struct{ grad []T }

func (m moveRows[T]) Do(chunk int) {
	s := parallel.Get[rowScratch[T]]()
	defer parallel.Put(s)
	_, width := m.Weights.Dims()
	s.grad = slice.Resize(s.grad, width)
	for k := chunk * tableChunk; k < min((chunk+1)*tableChunk, len(m.Touched)); k++ {
		row := m.Touched[k]
		m.Gradient(s.grad, row)
		if m.stride > 0 && k%m.stride == m.first {
			asm.Axpy(1, m.grad.Row(k/m.stride), s.grad[:m.Components])
		}
		m.sums[row] += asm.Dot(s.grad, s.grad)
		if sum := float64(m.sums[row]); !(sum <= math.MaxFloat32) {
			m.overflowed.Store(true)
		} else if sum > 0 {
			asm.Axpy(T(-m.rate*math.Sqrt(float64(width)/sum)), s.grad, m.Weights.Row(int(row)))
		}
	}
}

// stepTable moves the table's touched rows.
func (o *Optimizer[T]) stepTable(rate float64) error {
	t := o.table
	t.stride = 0
	if o.steps%tableEvery == 0 && o.opts.Lambda > 0 && len(t.Touched) > 0 {
		value, err := o.penalizeTable(t)
		if err != nil {
			return o.explain(err)
		}
		o.tablePenalty = value
	}
	parallel.For((len(t.Touched)+tableChunk-1)/tableChunk, moveRows[T]{t, rate * t.Rate})
	if t.overflowed.Load() {
		return o.diverged()
	}
	return nil
}

// UseTable adds a table to what the optimizer moves. Call it before the first step.
func (o *Optimizer[T]) UseTable(t *Table[T]) {
	rows, _ := t.Weights.Dims()
	o.table, t.sums = t, make([]T, rows)
	o.constrained = append(o.constrained, uer.Components[T]{Weights: t.Weights.Slice(0, rows, 0, t.Components)})
	o.outcomes = append(o.outcomes, outcome{})
}
