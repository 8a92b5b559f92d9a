package rival

import (
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(L2[float32]{}, L2[float64]{}) }

// L2 is the sum of the squared weights, also known as weight decay.
type L2[T mat.Float] struct{ uer.None[T] }

// Name returns "l2".
func (L2[T]) Name() string { return "l2" }

// DefaultLambda returns the default λ.
func (L2[T]) DefaultLambda() float64 { return 1e-4 }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (L2[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	mat.AddScaled(c.Grad, T(2*lambda), c.Weights)
	value := lambda * mat.SumSquares(c.Weights)
	return value, gram.Finite(value)
}
