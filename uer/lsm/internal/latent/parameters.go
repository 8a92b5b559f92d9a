package latent

import (
	"math/rand/v2"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

// Parameters is a d×m matrix with a bias for each side, in one buffer.
type Parameters[T mat.Float] struct {
	All             []T
	W               *mat.Dense[T]
	Hidden, Visible []T // m and d
}

// NewParameters returns parameters that are all zero.
func NewParameters[T mat.Float](d, m int) *Parameters[T] {
	all := make([]T, d*m+m+d)
	return &Parameters[T]{all, mat.FromSlice(d, m, all[:d*m]), all[d*m:][:m], all[d*m+m:]}
}

// Randomize draws W from a Gaussian with the given standard deviation.
func (p *Parameters[T]) Randomize(deviation float64, seed uint64) {
	rng := rand.New(rand.NewPCG(seed, 0x15))
	for i := range p.W.Data() {
		p.All[i] = T(deviation * rng.NormFloat64())
	}
}

// Store adds p to a model file.
func (p *Parameters[T]) Store(f *modelfile.File) {
	d, m := p.W.Dims()
	modelfile.SetFloats(f, "encoder.weight", p.W.T().Clone().Data(), m, d)
	modelfile.SetFloats(f, "encoder.hidden_bias", p.Hidden)
	modelfile.SetFloats(f, "encoder.visible_bias", p.Visible)
}

// RestoreParameters reads what [Parameters.Store] saved for d features.
func RestoreParameters(f *modelfile.File, d int) (*Parameters[float32], error) {
	hidden, err := modelfile.Floats[float32](f, "encoder.hidden_bias", -1)
	if err != nil {
		return nil, err
	}
	visible, err := modelfile.Floats[float32](f, "encoder.visible_bias", d)
	if err != nil {
		return nil, err
	}
	w, err := modelfile.Floats[float32](f, "encoder.weight", len(hidden), d)
	if err != nil {
		return nil, err
	}
	p := NewParameters[float32](d, len(hidden))
	mat.Copy(p.W, mat.FromSlice(len(hidden), d, w).T())
	copy(p.Hidden, hidden)
	copy(p.Visible, visible)
	return p, nil
}
