package tridiagonal

// The reduction's reflections carry a result about T back to A. A row vector x
// becomes x·Pᵀ = x·H₀H₁…Hₙ₋₁. In blocks (see internal/householder) that is
//
//	x ← x − (x·Vᵀ)·Z
//
// for each block in turn, where V's rows are the block's reflections, and Z is V
// multiplied by the block's triangle. Both factors are packed once.
//
// A symmetric M becomes P·M·Pᵀ. With X = M·Vᵀ and W = X − ½·Zᵀ·(V·X), a block's
// work on both sides of it is
//
//	M ← M − W·Z − Zᵀ·Wᵀ.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A block holds the two factors of the reflections lo to hi-1, which change only the first hi columns.
type block[T mat.Float] struct {
	lo, hi int
	vt, z  blas.Packed[T]
}

// scratch is a task's own memory.
type scratch[T mat.Float] struct{ square, narrow, wide mat.Dense[T] }

// factors returns V and Z for the reflections lo to hi-1. Z lies in s.wide.
func (f *Form[T]) factors(s *scratch[T], lo, hi int) (v, z blas.Matrix[T]) {
	s.square.Resize(hi-lo, hi-lo)
	s.wide.Resize(hi-lo, hi)
	v, z = f.a.Raw().Slice(lo, hi, 0, hi), s.wide.Raw()
	householder.Combine(s.square.Raw(), v, f.tau[lo:hi])
	blas.Gemm(1, s.square.Raw(), v, 0, z)
	return v, z
}

// Pack prepares [Form.TransformRows], with the reflections in blocks of the given size.
func (f *Form[T]) Pack(size int) {
	f.blocks = slice.Resize(f.blocks, pieces(len(f.D), size))
	parallel.For(len(f.blocks), packJob[T]{f, size})
}

type packJob[T mat.Float] struct {
	form *Form[T]
	size int
}

// Do prepares block i.
func (j packJob[T]) Do(i int) {
	s := parallel.Get[scratch[T]]()
	defer parallel.Put(s)
	b := &j.form.blocks[i]
	b.lo, b.hi = i*j.size, min((i+1)*j.size, len(j.form.D))
	v, z := j.form.factors(s, b.lo, b.hi)
	b.vt.Pack(v.T())
	b.z.Pack(z)
}

// TransformRows sets x = x·Pᵀ. It runs on one thread, and is safe for concurrent use.
func (f *Form[T]) TransformRows(x blas.Matrix[T]) {
	s := parallel.Get[scratch[T]]()
	defer parallel.Put(s)
	for i := range f.blocks {
		b := &f.blocks[i]
		s.narrow.Resize(x.Rows, b.hi-b.lo)
		changed := x.Slice(0, x.Rows, 0, b.hi)
		blas.GemmPacked(1, changed, &b.vt, 0, s.narrow.Raw())
		blas.GemmPacked(-1, s.narrow.Raw(), &b.z, 1, changed)
	}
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
		v, z := f.factors(s, lo, hi)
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
