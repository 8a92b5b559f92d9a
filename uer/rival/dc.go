package rival

import (
	"cmp"
	"math"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(Decorrelation[float32]{}, Decorrelation[float64]{}) }

// Decorrelation is R = −log det(AᵀA/d + ridge·I): it widens the volume that the
// components span, and so also lengthens them. They are centred when
// [uer.Components.Centred] says so.
type Decorrelation[T mat.Float] struct {
	uer.None[T]
	Ridge float64 // positive; zero means 1e-6
}

// Name returns "dc".
func (Decorrelation[T]) Name() string { return "dc" }

// DefaultLambda returns the default λ.
func (Decorrelation[T]) DefaultLambda() float64 { return 0.003 }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (p Decorrelation[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	ridge := cmp.Or(p.Ridge, 1e-6)
	return gram.OfCovariance(c.Weights, c.Grad, c.Centred(), lambda, func(variance float64) (r, slope float64) {
		return -math.Log(variance + ridge), -1 / (variance + ridge)
	})
}
