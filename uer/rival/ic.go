package rival

import (
	"cmp"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(Incoherence[float32]{}, Incoherence[float64]{}) }

// Incoherence is R = (1/β) log mean exp(β|c|) over pairs of components: a soft
// maximum of |c|, which runs from the mean to the maximum as β grows.
type Incoherence[T mat.Float] struct {
	uer.None[T]
	Beta float64 // positive; zero means 10
}

// Name returns "ic".
func (Incoherence[T]) Name() string { return "ic" }

// DefaultLambda returns the default λ.
func (Incoherence[T]) DefaultLambda() float64 { return 3 }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (p Incoherence[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	beta := cmp.Or(p.Beta, 10)
	return gram.OfCosines(c.Weights, c.Grad, lambda, func(cosines, slope []float64) float64 {
		for k, cosine := range cosines {
			slope[k] = beta * math.Abs(cosine)
		}
		logSum := asm.Softmax(slope, slope) // the derivative of a log-sum-exp
		for k, cosine := range cosines {
			slope[k] *= sign(cosine)
		}
		return (logSum - math.Log(float64(len(cosines)))) / beta
	})
}

// sign is the derivative of |x|, taken as 0 at 0.
func sign(x float64) float64 {
	if x == 0 {
		return 0
	}
	return math.Copysign(1, x)
}
