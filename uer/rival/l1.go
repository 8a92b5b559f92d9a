package rival

import (
	"math"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(L1[float32]{}, L1[float64]{}) }

// L1 is the sum of the absolute weights. It acts by a proximal step, which,
// unlike a gradient, leaves small weights at exactly zero.
type L1[T mat.Float] struct{ uer.None[T] }

// Name returns "l1".
func (L1[T]) Name() string { return "l1" }

// DefaultLambda returns the default λ.
func (L1[T]) DefaultLambda() float64 { return 3e-4 }

// OnWeights returns λR, and leaves c.Grad alone.
func (L1[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	sum := 0.0
	eachRun(c.Weights, func(weights []T) {
		for _, w := range weights {
			sum += math.Abs(float64(w))
		}
	})
	return lambda * sum, gram.Finite(sum)
}

// AfterStep moves each weight towards zero by λ·rate, and stops it there.
func (L1[T]) AfterStep(c uer.Components[T], lambda, rate float64) error {
	threshold := T(lambda * rate)
	eachRun(c.Weights, func(weights []T) {
		for i, w := range weights {
			weights[i] = w - max(-threshold, min(w, threshold))
		}
	})
	return nil
}

// eachRun calls f on each row of a or on each column, whichever are contiguous.
func eachRun[T mat.Float](a *mat.Dense[T], f func([]T)) {
	stored := a.Raw()
	if stored.ColStride != 1 {
		stored = stored.T()
	}
	for i := range stored.Rows {
		f(stored.Row(i))
	}
}
