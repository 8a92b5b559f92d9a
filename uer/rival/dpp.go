package rival

import (
	"cmp"
	"math"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/internal/gram"
)

func init() { register(Determinantal[float32]{}, Determinantal[float64]{}) }

// Determinantal is R = −log det(L + ridge·I), where L holds the kernel of
// [Kernel] for every pair of components. The determinant is the squared volume
// that they span in the kernel's feature space, to which a determinantal point
// process makes their probability proportional.
type Determinantal[T mat.Float] struct {
	uer.None[T]
	Width float64 // σ; zero means 1
	Ridge float64 // positive; zero means 1e-3
}

// Name returns "dpp".
func (Determinantal[T]) Name() string { return "dpp" }

// DefaultLambda returns the default λ.
func (Determinantal[T]) DefaultLambda() float64 { return 1 }

// determinantalScratch holds the Cholesky factorization L + ridge·I = C Cᵀ.
type determinantalScratch struct{ kernel, factor, inverse mat.Dense[float64] }

// OnWeights adds λ∇R to c.Grad and returns λR.
func (p Determinantal[T]) OnWeights(c uer.Components[T], lambda float64) (float64, error) {
	s := parallel.Get[determinantalScratch]()
	defer parallel.Put(s)
	_, m := c.Weights.Dims()
	s.kernel.Resize(m, m)
	var failure error
	value, err := gram.OfCosines(c.Weights, c.Grad, lambda, func(cosines, slope []float64) (r float64) {
		pair := 0
		for i := range m {
			row := s.kernel.Row(i)
			for j := range i {
				row[j], slope[pair] = gaussian(cosines[pair], p.Width)
				s.kernel.Set(j, i, row[j])
				pair++
			}
			row[i] = 1 + cmp.Or(p.Ridge, 1e-3)
		}
		var logDet float64
		logDet, failure = s.invert()
		if failure != nil {
			return math.NaN()
		}
		// ∂R/∂L = −L⁻¹, and each pair appears in L twice.
		pair = 0
		for i := range m {
			for _, inverse := range s.kernel.Row(i)[:i] {
				slope[pair] *= -2 * inverse
				pair++
			}
		}
		return -logDet
	})
	if failure != nil {
		return value, failure
	}
	return value, err
}

// invert replaces kernel by its inverse C⁻ᵀC⁻¹, and returns its log determinant.
func (s *determinantalScratch) invert() (logDet float64, err error) {
	m, _ := s.kernel.Dims()
	s.factor.Resize(m, m)
	s.inverse.Resize(m, m)
	if err := mat.Cholesky(&s.factor, &s.kernel); err != nil {
		return 0, err
	}
	mat.Fill(&s.inverse, 0)
	for i := range m {
		s.inverse.Set(i, i, 1)
		logDet += 2 * math.Log(s.factor.At(i, i))
	}
	mat.SolveLower(&s.factor, &s.inverse)
	mat.Gram(&s.kernel, &s.inverse)
	return logDet, nil
}
