package baseline

// This file reduces the rank of a learned metric.
//
// GMML and ITML learn a k×k metric M of full rank, and a model has only m
// components. M's own leading eigenvectors are the wrong ones to keep: M is
// largest where similar rows hardly differ, which includes every direction in
// which no rows differ at all.
//
// The right ones are the m features Vᵀx that separate dissimilar pairs most in proportion to
// similar ones: the leading solutions of Dv = λ(S + ridge)v, for the pairs' scatters D and S.
// Factor M = LLᵀ and transform the data by L, after which the metric is Euclidean. There those
// features span the columns of L⁻¹V, and with an orthonormal basis Q of them, A = LQ is an
// orthogonal projection. It shortens distances and never stretches one, and with m = k it is M
// itself.

import (
	"math"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

const reductionRidge = 0.01 // as a share of the dissimilar pairs' mean variance

// reduceRank returns the k×m matrix A for which AAᵀ is the most useful part of the
// metric, scaled so that dissimilar pairs have a mean squared distance of 1.
func reduceRank(metric, s, d *mat.Dense[float64], m int) (*mat.Dense[float32], error) {
	k, _ := metric.Dims()
	l := mat.New[float64](k, k)
	if err := mat.Cholesky(l, metric); err != nil {
		return nil, err
	}
	_, vectors, err := eig.Generalized(d, withRidge(s, reductionRidge*mat.Trace(d)/float64(k)))
	if err != nil {
		return nil, err
	}
	leading := mat.New[float64](k, m)
	for c := range m {
		mat.Copy(leading.Slice(0, k, c, c+1), vectors.Slice(0, k, k-1-c, k-c))
	}
	mat.SolveLower(l, leading)
	q := mat.New[float64](k, m)
	mat.QR(q, nil, leading)
	a, narrow := product(l, q), mat.New[float32](k, m)
	if spread := mat.Trace(congruent(d, a)); spread > 0 {
		mat.Scale(1/math.Sqrt(spread), a)
	}
	mat.Convert(narrow, a)
	return narrow, nil
}

func product(a, b *mat.Dense[float64]) *mat.Dense[float64] {
	rows, _ := a.Dims()
	_, cols := b.Dims()
	c := mat.New[float64](rows, cols)
	mat.Mul(c, a, b)
	return c
}

// congruent returns bᵀ·s·b for a symmetric s, with its two triangles equal to the bit.
func congruent(s, b *mat.Dense[float64]) *mat.Dense[float64] {
	c := product(b.T(), product(s, b))
	mat.AddScaled(c, 1, c.T().Clone())
	mat.Scale(0.5, c)
	return c
}
