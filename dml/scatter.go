package dml

// This file computes scatter matrices and their leading eigenvectors.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

// leading returns the k greatest eigenvalues, and their vectors, of the scatter
// Σ weights[i]·xᵢxᵢᵀ of the given rows. Nil weights are all 1/len(rows). The
// scatter is never formed, only applied: Xᵀ(XV).
func (s *source) leading(
	ctx context.Context, rows []int, weights []float32, k int, seed uint64,
) ([]float64, *mat.Dense[float32], error) {
	if weights == nil {
		weights = slices.Repeat([]float32{1 / float32(len(rows))}, len(rows))
	}
	var b batch[float32]
	var z, part mat.Dense[float32]
	apply := func(dst, v *mat.Dense[float32]) error {
		return s.each(ctx, &b, rows, func(first int) {
			b.mul(&z, v)
			n, _ := z.Dims()
			for i := range n {
				asm.Scale(weights[first+i], z.Row(i))
			}
			if first == 0 {
				b.mulT(dst, &z)
				return
			}
			part.Resize(dst.Dims())
			b.mulT(&part, &z)
			mat.AddScaled(dst, 1, &part)
		})
	}
	return eig.Leading(ctx, len(s.mean), k, apply, eig.LeadingOptions{Iterations: 1, Seed: seed})
}

// project returns the given rows times a.
func (s *source) project(ctx context.Context, rows []int, a *mat.Dense[float32]) (*mat.Dense[float32], error) {
	_, m := a.Dims()
	all := mat.New[float32](len(rows), m)
	var b batch[float32]
	var z mat.Dense[float32]
	return all, s.each(ctx, &b, rows, func(first int) {
		b.mul(&z, a)
		copy(all.Data()[first*m:], z.Data())
	})
}

// scatter returns the covariance of z's rows under weights that sum to 1.
func scatter(z *mat.Dense[float32], weights []float32) *mat.Dense[float64] {
	_, m := z.Dims()
	mean, centred := make([]float32, m), z.Clone()
	mat.MulVec(mean, z.T(), weights)
	mat.AddToRows(centred, -1, mean)
	for i, weight := range weights {
		asm.Scale(float32(math.Sqrt(float64(weight))), centred.Row(i))
	}
	return gram(centred)
}

// gram returns zᵀz. It sums in float64, so that no eigenvalue comes out
// negative by as much as the smallest ridge (minRidge).
func gram(z *mat.Dense[float32]) *mat.Dense[float64] {
	n, m := z.Dims()
	wide, g := mat.New[float64](n, m), mat.New[float64](m, m)
	mat.Convert(wide, z)
	mat.Gram(g, wide)
	return g
}

// sample returns at most size of the numbers below n, chosen by seed, ascending.
func sample(n, size int, seed uint64) []int {
	rows := rand.New(rand.NewPCG(seed, 0x5e)).Perm(n)[:min(n, size)]
	slices.Sort(rows)
	return rows
}
