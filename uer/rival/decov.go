package rival

import (
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(DeCov[float32]{}, DeCov[float64]{}) }

// DeCov is half the sum of the squared covariances between different
// activations, over a batch. It acts on a model's outputs, not on its weights.
type DeCov[T mat.Float] struct{ uer.None[T] }

// Name returns "decov".
func (DeCov[T]) Name() string { return "decov" }

// DefaultLambda returns the default λ.
func (DeCov[T]) DefaultLambda() float64 { return 0.3 }

// OnOutputs adds λ∇R to grad and returns λR.
func (DeCov[T]) OnOutputs(z, grad *mat.Dense[T], lambda float64) (float64, error) {
	g, err := gram.Of(z, gram.View{Centred: true})
	if err != nil {
		return 0, err
	}
	defer g.Release()
	// The covariance is G/n. So with G's diagonal cleared, R = ‖G‖²/2n² and ∂R/∂G = G/n².
	rows, m := z.Dims()
	for i := range m {
		g.G.Set(i, i, 0)
	}
	n := float64(max(rows, 1))
	weight := lambda / (n * n)
	g.Backward(grad, 2*weight, &g.G)
	value := weight * mat.SumSquares(&g.G) / 2
	return value, gram.Finite(value)
}
