package scaled

// This file computes scatter matrices and their leading eigenvectors.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

// Leading returns the k greatest eigenvalues, and their vectors, of the scatter
// Σ weights[i]·xᵢxᵢᵀ of the given rows. Nil weights are all 1/len(rows). The
// scatter is never formed, only applied: Xᵀ(XV).
func (s *Rows) Leading(
	ctx context.Context, rows []int, weights []float32, k int, seed uint64,
) ([]float64, *mat.Dense[float32], error) {
	if weights == nil {
		weights = slices.Repeat([]float32{1 / float32(len(rows))}, len(rows))
	}
	var b Batch[float32]
	var z, part mat.Dense[float32]
	apply := func(dst, v *mat.Dense[float32]) error {
		return s.Each(ctx, &b, rows, func(first int) {
			b.Mul(&z, v)
			n, _ := z.Dims()
			for i := range n {
				asm.Scale(weights[first+i], z.Row(i))
			}
			if first == 0 {
				b.MulT(dst, &z)
				return
			}
			part.Resize(dst.Dims())
			b.MulT(&part, &z)
			mat.AddScaled(dst, 1, &part)
		})
	}
	return eig.Leading(ctx, len(s.Mean), k, apply, eig.LeadingOptions{Iterations: 1, Seed: seed})
}

// Project returns the given rows times a.
func (s *Rows) Project(ctx context.Context, rows []int, a *mat.Dense[float32]) (*mat.Dense[float32], error) {
	_, m := a.Dims()
	all := mat.New[float32](len(rows), m)
	var b Batch[float32]
	var z mat.Dense[float32]
	return all, s.Each(ctx, &b, rows, func(first int) {
		b.Mul(&z, a)
		copy(all.Data()[first*m:], z.Data())
	})
}

// Scatter returns the covariance of z's rows under weights that sum to 1.
func Scatter(z *mat.Dense[float32], weights []float32) *mat.Dense[float64] {
	_, m := z.Dims()
	mean, centred := make([]float32, m), z.Clone()
	mat.MulVec(mean, z.T(), weights)
	mat.AddToRows(centred, -1, mean)
	for i, weight := range weights {
		asm.Scale(float32(math.Sqrt(float64(weight))), centred.Row(i))
	}
	return Gram(centred)
}

// Gram returns zᵀz. It sums in float64, so that no eigenvalue comes out
// negative by as much as the smallest ridge that is added to it.
func Gram(z *mat.Dense[float32]) *mat.Dense[float64] {
	n, m := z.Dims()
	wide, g := mat.New[float64](n, m), mat.New[float64](m, m)
	mat.Convert(wide, z)
	mat.Gram(g, wide)
	return g
}
