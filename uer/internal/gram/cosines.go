package gram

// The cosine between columns i and j is c = aᵢ·aⱼ / (nᵢ nⱼ), where n is length, so
//
//	∂c/∂aᵢ = aⱼ / (nᵢ nⱼ) − c aᵢ / nᵢ².
//
// With s = ∂R/∂c for each pair, the gradient is therefore A M, where
//
//	Mᵢⱼ = sᵢⱼ / (nᵢ nⱼ)   and   Mᵢᵢ = −Σⱼ sᵢⱼ cᵢⱼ / nᵢ².

import (
	"math"

	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// negligible is the share of tr G below which a column counts as zero.
const negligible = 1e-20

// OfCosines adds λ∇R to grad and returns λR, for an R that is a function f of
// the cosines between a's columns. f gets them in the order (1,0), (2,0), (2,1),
// (3,0) and so on, and must set slope to ∂R/∂cosines.
//
// A zero column has no direction: its cosines are 0 and it gets no gradient.
// With fewer than two columns there is no pair, and R is 0.
func OfCosines[T mat.Float](
	a, grad *mat.Dense[T], lambda float64, f func(cosines, slope []float64) float64,
) (float64, error) {
	g, err := Of(a, View{ScaleFree: true})
	if err != nil {
		return 0, err
	}
	defer g.Release()
	_, m := a.Dims()
	if m < 2 {
		return 0, nil
	}
	pairs := m * (m - 1) / 2
	g.x, g.slope, g.inverses = slice.Resize(g.x, pairs), slice.Resize(g.slope, pairs), slice.Resize(g.inverses, m)
	cosines, inverse := g.x[:0], g.inverses // inverse[i] = 1/nᵢ

	floor := negligible * mat.Trace(&g.G)
	for i := range m {
		row := g.G.Row(i)
		inverse[i] = 0
		if row[i] > floor {
			inverse[i] = 1 / math.Sqrt(row[i])
		}
		for j, product := range row[:i] {
			cosines = append(cosines, max(-1, min(product*inverse[i]*inverse[j], 1)))
		}
	}
	r := f(cosines, g.slope)
	if err := Finite(r); err != nil {
		return 0, err
	}

	M, pair := g.G.Data(), 0
	clear(M)
	for i := range m {
		for j := range i {
			s, c := g.slope[pair], cosines[pair]
			M[i*m+j] = s * inverse[i] * inverse[j]
			M[j*m+i] = M[i*m+j]
			M[i*m+i] -= s * c * inverse[i] * inverse[i]
			M[j*m+j] -= s * c * inverse[j] * inverse[j]
			pair++
		}
	}
	g.Backward(grad, lambda, &g.G)
	return lambda * r, nil
}

// MeanOverPairs is OfCosines for the mean of f over the pairs. Given one
// cosine, f returns its term and that term's derivative.
func MeanOverPairs[T mat.Float](
	a, grad *mat.Dense[T], lambda float64, f func(cosine float64) (r, slope float64),
) (float64, error) {
	return OfCosines(a, grad, lambda, func(cosines, slope []float64) (mean float64) {
		weight := 1 / float64(len(cosines))
		for k, c := range cosines {
			r, derivative := f(c)
			mean += weight * r
			slope[k] = weight * derivative
		}
		return mean
	})
}
