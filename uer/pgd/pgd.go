// Package pgd trains a model by projected gradient descent under a penalty.
//
// The model keeps all its parameters in one buffer and their gradient in
// another. It fills the gradient and calls [Optimizer.Step], which adds the
// penalty, moves the parameters by SGD, Adam or AdaDelta, and projects.
package pgd

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// ErrDiverged reports that the weights or their gradient have overflowed or
// hold a NaN. The weights are then of no further use.
var ErrDiverged = errors.New("training diverged; try a smaller step size")

// Options configures an [Optimizer]. The zero value is plain SGD.
type Options[T mat.Float] struct {
	Method   Method
	Momentum float64 // SGD's momentum coefficient, at least 0 and below 1
	Clip     float64 // the greatest norm of the whole gradient, penalty included; 0 for no limit

	// WeightDecay shrinks every weight by this share of the rate at each step, apart from the gradient.
	// With Adam, that is AdamW.
	WeightDecay float64

	// Penalty regularizes the components, and nil means none. The optimizer calls
	// OnWeights and AfterStep; OnOutputs and Dropout are for the model to call.
	Penalty uer.Penalty[T]

	// Lambda is the penalty's strength. The default is the penalty's DefaultLambda.
	Lambda float64

	// Every applies the penalty's gradient only on every Every-th step, starting
	// with the first, and at Every times the strength. The default is 1.
	Every int

	// Project centres the components after each step, wherever
	// [uer.Components.Centred] allows it.
	Project bool
}

// Optimizer moves a buffer of weights against its gradient. Its results are
// the same bits for any number of threads. It is not safe for concurrent use.
type Optimizer[T mat.Float] struct {
	opts                  Options[T]
	weights, grad         []T
	state                 [][]T // the method's running means, each as long as weights
	components            []uer.Components[T]
	constrained           []uer.Components[T] // the components, and the table's
	table                 *Table[T]           // nil unless UseTable was called
	steps                 int
	penalty, tablePenalty float64

	// What each piece of parallel work found, to be combined in order.
	chunks   []sums
	outcomes []outcome
}

// outcome is what a penalty returned for one set of components.
type outcome struct {
	value float64
	err   error
}

// New returns an optimizer for weights, whose gradient the caller will leave in
// grad. The components are views into those two buffers, and must not overlap
// each other.
func New[T mat.Float](weights, grad []T, components []uer.Components[T], opts Options[T]) *Optimizer[T] {
	if len(weights) != len(grad) {
		panic(fmt.Sprintf("pgd: a gradient of %d elements for %d weights", len(grad), len(weights)))
	}
	if opts.Method < SGD || opts.Method > AdaDelta {
		panic(fmt.Sprintf("pgd: unknown method %d", opts.Method))
	}
	if opts.Penalty == nil {
		opts.Penalty = uer.None[T]{}
	}
	opts.Lambda = cmp.Or(opts.Lambda, opts.Penalty.DefaultLambda())
	opts.Every = max(opts.Every, 1)
	o := &Optimizer[T]{
		opts: opts, weights: weights, grad: grad,
		components:  slices.Clone(components),
		constrained: slices.Clone(components),
		chunks:      make([]sums, (len(weights)+chunkSize-1)/chunkSize),
		outcomes:    make([]outcome, len(components)),
	}
	for range opts.runningMeans() {
		o.state = append(o.state, make([]T, len(weights)))
	}
	return o
}

// Step takes one step at the given rate. It adds the penalty's gradient, clips,
// updates the weights, calls the penalty's AfterStep and projects, all without
// allocating. It may change the gradient, and does not clear it.
func (o *Optimizer[T]) Step(rate float64) error { return o.step(rate, false) }

// StepAndClear is [Optimizer.Step], but leaves the gradient zero unless it fails. That is
// quicker than clearing it afterwards, as each part is cleared while it is in cache.
func (o *Optimizer[T]) StepAndClear(rate float64) error { return o.step(rate, true) }

func (o *Optimizer[T]) step(rate float64, clearGrad bool) error {
	if o.steps%o.opts.Every == 0 {
		parallel.For(len(o.components), penalize[T]{o})
		total, err := o.gather()
		if err != nil {
			return err
		}
		o.penalty = total / float64(o.opts.Every)
	}
	effectiveRate, ok := o.update(rate, clearGrad)
	if !ok {
		return o.diverged()
	}
	if o.table != nil {
		if err := o.stepTable(rate); err != nil {
			return err
		}
	}
	parallel.For(len(o.constrained), constrain[T]{o, effectiveRate})
	if _, err := o.gather(); err != nil {
		return err
	}
	o.steps++
	return nil
}

// Penalty returns λR, summed over the components, as of the latest step that
// applied the penalty.
func (o *Optimizer[T]) Penalty() float64 { return o.penalty + o.tablePenalty }

// penalize is the job of adding the penalty's gradient for each set of components.
type penalize[T mat.Float] struct{ *Optimizer[T] }

func (p penalize[T]) Do(i int) {
	value, err := p.opts.Penalty.OnWeights(p.components[i], p.opts.Lambda*float64(p.opts.Every))
	p.outcomes[i] = outcome{value, err}
}

// constrain is the job of finishing the step for each set of components.
type constrain[T mat.Float] struct {
	*Optimizer[T]
	effectiveRate float64
}

func (c constrain[T]) Do(i int) {
	set := c.constrained[i]
	c.outcomes[i] = outcome{err: c.opts.Penalty.AfterStep(set, c.opts.Lambda, c.effectiveRate)}
	if c.opts.Project && set.Centred() {
		uer.Project(set.Weights)
	}
}

// gather returns the sum of the outcomes' values, or the first of their errors.
func (o *Optimizer[T]) gather() (total float64, err error) {
	for _, out := range o.outcomes {
		if out.err != nil {
			return 0, o.explain(out.err)
		}
		total += out.value
	}
	return total, nil
}

// explain adds the step and the penalty's name to a penalty's error, or reports divergence.
func (o *Optimizer[T]) explain(err error) error {
	if errors.Is(err, uer.ErrNotFinite) {
		return o.diverged()
	}
	return fmt.Errorf("step %d: penalty %s: %w", o.steps+1, o.opts.Penalty.Name(), err)
}

func (o *Optimizer[T]) diverged() error {
	return fmt.Errorf("step %d: %w", o.steps+1, ErrDiverged)
}

// CosineDecay returns the factor for the rate at a step, counted from 0, of a
// schedule that falls from 1 to 0 along half a cosine in the given steps.
func CosineDecay(step, steps int) float64 {
	if step >= steps {
		return 0
	}
	return (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
}
