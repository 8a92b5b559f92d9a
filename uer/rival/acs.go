package rival

import (
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(SquaredCosine[float32]{}, SquaredCosine[float64]{}) }

// SquaredCosine is the mean of c² over pairs of components, which is 0 when
// they are orthogonal, whatever their lengths.
type SquaredCosine[T mat.Float] struct{ uer.None[T] }

// Name returns "acs".
func (SquaredCosine[T]) Name() string { return "acs" }

// DefaultLambda returns the default λ.
func (SquaredCosine[T]) DefaultLambda() float64 { return 100 }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (SquaredCosine[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	return gram.MeanOverPairs(c.Weights, c.Grad, lambda, func(cosine float64) (r, slope float64) {
		return cosine * cosine, 2 * cosine
	})
}
