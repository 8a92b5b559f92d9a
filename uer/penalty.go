// Package uer provides the uniform eigenvalue regularizer, which keeps the
// components of a model uncorrelated and equally important.
//
// A model's m components are the columns of a d×m matrix A: the directions of
// a learned metric, the hidden units of a network, the topics of a corpus. To
// regularize them, add [Uniform]'s gradient to that of the loss before each
// step. [Diagnose] measures how even they are.
//
// Every penalty in this module is a [Penalty]. Package rival holds the others,
// and package pgd holds optimizers that apply any of them.
package uer

import (
	"github.com/evenness/evenness/mat"
)

// ErrNotFinite reports a matrix that holds a NaN or an infinity, or is so
// large that a penalty overflows. It usually means that training diverged.
var ErrNotFinite = mat.ErrNotFinite

// Components is a set of vectors that a penalty keeps diverse.
type Components[T mat.Float] struct {
	// Weights is d×m, with a component in each column, and Grad is the gradient
	// for it. A model whose components are rows passes transposed views.
	Weights, Grad *mat.Dense[T]

	// CentreSquare asks for centring even when m ≥ d, as suits the recurrent
	// matrices of an LSTM.
	CentreSquare bool
}

// Centred reports whether the components are to have their means removed, by
// a penalty or by projection. Centring caps the rank at d − 1, which would
// leave m ≥ d components a direction short, so those are left as they are
// unless CentreSquare is set.
func (c Components[T]) Centred() bool {
	d, m := c.Weights.Dims()
	return m < d || c.CentreSquare
}

// Penalty is a regularizer R, applied at a strength λ. It can act at four
// points of a training step, and most act at one: embed [None] for the rest.
// A Penalty holds no state and is safe for concurrent use.
type Penalty[T mat.Float] interface {
	// Name returns the name that the command line uses.
	Name() string

	// DefaultLambda returns the default λ.
	DefaultLambda() float64

	// OnWeights adds λ∇R to c.Grad and returns λR. A penalty that acts by a
	// proximal step returns λR and adds nothing.
	OnWeights(c Components[T], lambda float64) (float64, error)

	// OnOutputs is OnWeights for a penalty on activations. z has a row for each
	// example of a batch, and grad is the gradient for z.
	OnOutputs(z, grad *mat.Dense[T], lambda float64) (float64, error)

	// AfterStep changes c.Weights by a proximal step or to meet a constraint.
	// rate is how far the optimizer moves a weight for each unit of gradient.
	AfterStep(c Components[T], lambda, rate float64) error

	// Dropout returns the share of its inputs that the model should drop.
	Dropout(lambda float64) float64
}

// None is the [Penalty] that does nothing.
type None[T mat.Float] struct{}

// Name returns "none".
func (None[T]) Name() string { return "none" }

// DefaultLambda returns 0.
func (None[T]) DefaultLambda() float64 { return 0 }

// OnWeights does nothing.
func (None[T]) OnWeights(Components[T], float64) (float64, error) { return 0, nil }

// OnOutputs does nothing.
func (None[T]) OnOutputs(_, _ *mat.Dense[T], _ float64) (float64, error) { return 0, nil }

// AfterStep does nothing.
func (None[T]) AfterStep(_ Components[T], _, _ float64) error { return nil }

// Dropout returns 0.
func (None[T]) Dropout(float64) float64 { return 0 }
