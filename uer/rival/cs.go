package rival

import (
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(Cosine[float32]{}, Cosine[float64]{}) }

// Cosine is cosine similarity, R = −mean(1 − c) over pairs of components. It
// rewards opposite components, although they are as redundant as equal ones.
type Cosine[T mat.Float] struct{ uer.None[T] }

// Name returns "cs".
func (Cosine[T]) Name() string { return "cs" }

// DefaultLambda returns the default λ.
func (Cosine[T]) DefaultLambda() float64 { return 100 }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (Cosine[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	return gram.MeanOverPairs(c.Weights, c.Grad, lambda, func(cosine float64) (r, slope float64) {
		return cosine - 1, 1
	})
}
