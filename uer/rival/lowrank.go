package rival

import (
	"math"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(LowRank[float32]{}, LowRank[float64]{}) }

// LowRank is the nuclear norm, the sum of A's singular values. It is the
// opposite of a diversity penalty: it switches weak directions off. It acts by
// a proximal step.
type LowRank[T mat.Float] struct{ uer.None[T] }

// Name returns "lowrank".
func (LowRank[T]) Name() string { return "lowrank" }

// DefaultLambda returns the default λ.
func (LowRank[T]) DefaultLambda() float64 { return 1e-4 }

// OnWeights returns λR, and leaves c.Grad alone.
func (LowRank[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	return gram.OfEigenvalues(c.Weights, nil, gram.View{}, lambda, func(values, _ []float64) (sum float64) {
		for _, value := range values {
			sum += math.Sqrt(value)
		}
		return sum
	})
}

// lowRankScratch holds the part of A that a step removes.
type lowRankScratch[T mat.Float] struct{ removed mat.Dense[T] }

// AfterStep lowers each singular value σ by τ = λ·rate, and stops it at zero.
//
// That needs no singular value decomposition. With AᵀA = V diag(σ²) Vᵀ, the part
// to remove is A V diag(min(1, τ/σ)) Vᵀ, which has the form of a gradient of the
// eigenvalues. Squaring blurs only the tiniest σ, whose factor is capped at 1.
func (LowRank[T]) AfterStep(c uer.Components[T], lambda, rate float64) error {
	threshold := lambda * rate
	if threshold == 0 {
		return nil
	}
	s := parallel.Get[lowRankScratch[T]]()
	defer parallel.Put(s)
	s.removed.Resize(c.Weights.Dims())
	mat.Fill(&s.removed, 0)
	_, err := gram.OfEigenvalues(c.Weights, &s.removed, gram.View{}, 1, func(values, slope []float64) float64 {
		for k, value := range values {
			slope[k] = min(1, threshold/math.Sqrt(value)) / 2 // a gradient is 2 A V diag(slope) Vᵀ
		}
		return 0
	})
	if err == nil {
		mat.AddScaled(c.Weights, -1, &s.removed)
	}
	return err
}
