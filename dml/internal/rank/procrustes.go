package rank

// A map for the queries alone starts as the identity, or else as the rotation that takes the
// queries nearest to their matches, which descent from the identity is slow to find. That is
// the orthogonal Procrustes problem. With Q and D the centred rows of the pairs, its solution
// is the orthogonal polar factor of M = QᵀD:
//
//	R = M (MᵀM)^−½
//
// A small multiple of the identity is added to M, so that directions which no pair has stay as
// they are.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

const identityShare = 0.01 // of M's root-mean-square singular value

// Rotation returns the rotation that takes the rows of q nearest to those of matches, times scale.
func Rotation(q, matches *mat.Dense[float32], scale float64) (*mat.Dense[float32], error) {
	_, d := q.Dims()
	product := mat.New[float32](d, d)
	mat.Mul(product, q.T(), matches)
	m, square := mat.New[float64](d, d), mat.New[float64](d, d)
	mat.Convert(m, product)
	mat.AddScaled(m, identityShare*math.Sqrt(mat.SumSquares(m)/float64(d)), mat.Identity[float64](d))
	mat.Gram(square, m)
	values, vectors, err := eig.Sym(square)
	if err != nil {
		return nil, err
	}
	mat.Mul(square, m, vectors)
	for k, value := range values {
		values[k] = scale / math.Sqrt(max(value, 1e-12*values[d-1], math.SmallestNonzeroFloat32))
	}
	for i := range d {
		asm.Mul(square.Row(i), square.Row(i), values)
	}
	mat.Mul(m, square, vectors.T())
	mat.Convert(product, m)
	return product, nil
}
