package rival

import (
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

func init() { register(UniformOutputs[float32]{}, UniformOutputs[float64]{}) }

// UniformOutputs is [uer.Uniform] applied to a batch's centred activations
// instead of to the weights, since even weights need not make even outputs.
type UniformOutputs[T mat.Float] struct{ uer.None[T] }

// Name returns "uer-outputs".
func (UniformOutputs[T]) Name() string { return "uer-outputs" }

// DefaultLambda returns the default λ.
func (UniformOutputs[T]) DefaultLambda() float64 { return 0.1 }

// OnOutputs adds λ∇R to grad and returns λR.
func (UniformOutputs[T]) OnOutputs(z, grad *mat.Dense[T], lambda float64) (float64, error) {
	return uer.Uniform[T]{}.OnWeights(uer.Components[T]{Weights: z, Grad: grad, CentreSquare: true}, lambda)
}
