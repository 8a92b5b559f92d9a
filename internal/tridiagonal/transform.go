package tridiagonal

// The reduction's reflections carry a result about T back to A: a symmetric M becomes
// P·M·Pᵀ. A block of them is I − Vᵀ·Z (see internal/householder). With X = M·Vᵀ and
// W = X − ½·Zᵀ·(V·X), its work on both sides of M is
//
//	M ← M − W·Z − Zᵀ·Wᵀ.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// scratch is a call's own memory.
type scratch[T mat.Float] struct {
	block          householder.Block[T]
	square, narrow mat.Dense[T]
}

// symmetricBlock is the number of reflections that TransformSymmetric applies at once.
const symmetricBlock = 32

// TransformSymmetric sets m = P·M·Pᵀ, given the lower triangle of the symmetric M.
func (f *Form[T]) TransformSymmetric(m *mat.Dense[T]) {
	s := parallel.Get[scratch[T]]()
	defer parallel.Put(s)
	n, all := len(f.D), m.Raw()
	for b := pieces(n, symmetricBlock) - 1; b >= 0; b-- { // the short block comes first, where it is cheap
		lo, hi := max(0, n-(b+1)*symmetricBlock), n-b*symmetricBlock
		// Only the corner is kept whole. Below it, the reflections act from the right alone.
		mirror(all, lo, hi)
		corner, columns := all.Slice(0, hi, 0, hi), all.Slice(0, n, 0, hi)
		v := f.P.V.Slice(lo, hi, 0, hi)
		z := s.block.Z(v, f.P.Tau[lo:hi])
		s.square.Resize(hi-lo, hi-lo)
		s.narrow.Resize(n, hi-lo)
		x, vx := s.narrow.Raw(), s.square.Raw()
		w := x.Slice(0, hi, 0, hi-lo)
		blas.Gemm(1, columns, v.T(), 0, x)
		blas.Gemm(1, v, w, 0, vx)
		blas.Gemm(-0.5, z.T(), vx, 1, w)
		blas.Gemm(-1, x, z, 1, columns)
		blas.Gemm(-1, z.T(), w.T(), 1, corner)
	}
}

// mirror copies rows lo to hi-1 of m's lower triangle into the upper one.
func mirror[T mat.Float](m blas.Matrix[T], lo, hi int) {
	asm.Transpose(m.Data[lo:], m.RowStride, m.Data[lo*m.RowStride:], m.RowStride, hi-lo, lo)
	for i := lo; i < hi; i++ {
		for j := lo; j < i; j++ {
			m.Data[j*m.RowStride+i] = m.Data[i*m.RowStride+j]
		}
	}
}
