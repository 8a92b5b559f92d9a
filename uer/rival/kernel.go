package rival

import (
	"cmp"
	"math"

	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(Kernel[float32]{}, Kernel[float64]{}) }

// Kernel is the mean, over pairs of components, of a Gaussian (RBF) kernel of
// their directions: exp(−‖u − v‖²/2σ²) for unit vectors u and v. Directions let
// one σ suit weights of any size.
type Kernel[T mat.Float] struct {
	uer.None[T]
	Width float64 // σ; zero means 1
}

// Name returns "kernel".
func (Kernel[T]) Name() string { return "kernel" }

// DefaultLambda returns the default λ.
func (Kernel[T]) DefaultLambda() float64 { return 100 }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (p Kernel[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	return gram.MeanOverPairs(c.Weights, c.Grad, lambda, func(cosine float64) (r, slope float64) {
		return gaussian(cosine, p.Width)
	})
}

// gaussian returns the kernel of two unit vectors, and its derivative by their
// cosine. Their squared distance is 2 − 2c.
func gaussian(cosine, width float64) (kernel, slope float64) {
	variance := cmp.Or(width*width, 1)
	kernel = math.Exp((cosine - 1) / variance)
	return kernel, kernel / variance
}
