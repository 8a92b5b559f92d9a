package rival

import (
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

func init() { register(Dropout[float32]{}, Dropout[float64]{}) }

// Dropout asks the model to zero a random share λ of its inputs in training.
type Dropout[T mat.Float] struct{ uer.None[T] }

// Name returns "dropout".
func (Dropout[T]) Name() string { return "dropout" }

// DefaultLambda returns the default λ.
func (Dropout[T]) DefaultLambda() float64 { return 0.05 }

// Dropout returns λ, but at most 0.95, so that some inputs are always left.
func (Dropout[T]) Dropout(lambda float64) float64 { return min(lambda, 0.95) }
