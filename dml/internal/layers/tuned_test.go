package layers

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// The encoder's own gradient is checked in float64 by its package. This checks what is put after it, along
// the gradient's own direction, where float32 has digits enough.
func TestTunedGradient(t *testing.T) {
	e, err := transformer.Open("../../transformer/testdata/bert")
	if err != nil {
		t.Fatal(err)
	}
	rng, mean, upstream := rand.New(rand.NewPCG(1, 2)), make([]float32, 16), mat.New[float32](2, 16)
	for j := range upstream.Data() {
		upstream.Data()[j], mean[j%16] = float32(rng.NormFloat64()), float32(rng.NormFloat64()/8)
	}
	net, err := NewTuned(t.Context(), e, []string{"my card", "red sofa"}, nil, mean, 0)
	if err != nil {
		t.Fatal(err)
	}
	loss := func() float64 {
		var z mat.Dense[float32]
		if err := net.Forward(&z, []int{1, 0}, train.Step[float32]{}); err != nil {
			t.Fatal(err)
		}
		return float64(asm.Dot(z.Data(), upstream.Data()))
	}
	loss()
	net.Backward(upstream.Clone())
	split := len(net.Weights) - 16*16
	for _, part := range [][2]int{{0, split}, {split, len(net.Weights)}} {
		weights, grad := net.Weights[part[0]:part[1]], net.Grad[part[0]:part[1]]
		h := 0.01 / asm.Dot(grad, grad)
		asm.Axpy(h, grad, weights)
		above := loss()
		asm.Axpy(-2*h, grad, weights)
		if rise := above - loss(); !(math.Abs(rise/0.02-1) < 1e-3) {
			t.Errorf("weights %v: the loss rose by %g, want 0.02", part, rise)
		}
		asm.Axpy(h, grad, weights)
	}
}
