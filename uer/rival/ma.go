package rival

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(MutualAngle[float32]{}, MutualAngle[float64]{}) }

// MutualAngle is R = variance(θ) − mean(θ), where θ = arccos|c| is the angle
// between a pair of components. It asks for angles that are large and alike.
type MutualAngle[T mat.Float] struct{ uer.None[T] }

// Name returns "ma".
func (MutualAngle[T]) Name() string { return "ma" }

// DefaultLambda returns the default λ.
func (MutualAngle[T]) DefaultLambda() float64 { return 3 }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (MutualAngle[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	const limit = 1 - 1e-6 // arccos has an infinite slope at 1
	return gram.OfCosines(c.Weights, c.Grad, lambda, func(cosines, slope []float64) float64 {
		angles, n := slope, float64(len(cosines))
		for k, cosine := range cosines {
			angles[k] = math.Acos(min(math.Abs(cosine), limit))
		}
		mean, variance := asm.Sum(angles)/n, 0.0
		for k, cosine := range cosines {
			deviation := angles[k] - mean
			variance += deviation * deviation / n
			slope[k] = 0
			if math.Abs(cosine) < limit {
				slope[k] = (1 - 2*deviation) / n * sign(cosine) / math.Sqrt(1-cosine*cosine)
			}
		}
		return variance - mean
	})
}
