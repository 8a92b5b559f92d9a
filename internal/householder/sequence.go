package householder

// A reduction leaves a sequence of reflections, which carry its results back to the original matrix. A row vector x
// becomes x·H₀H₁…Hₙ₋₁. In blocks that is
//
//	x ← x − (x·Vᵀ)·Z,   where Z = T·V,
//
// for each block in turn. Both factors are packed once, for all the vectors.
//
// The first reflections change only the first entries. A reduction moves the large part of a matrix towards the end
// where it starts, and the vectors of large values die away towards the other. Their first blocks can be skipped.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// A Block is the memory for combining some reflections.
type Block[T asm.Float] struct{ t, z []T }

// Z returns the matrix for which the product of the reflections in v's rows is I − Vᵀ·Z. The next call overwrites it.
func (b *Block[T]) Z(v blas.Matrix[T], tau []T) blas.Matrix[T] {
	b.t, b.z = slice.Resize(b.t, v.Rows*v.Rows), slice.Resize(b.z, v.Rows*v.Cols)
	t, z := blas.RowMajor(v.Rows, v.Rows, b.t), blas.RowMajor(v.Rows, v.Cols, b.z)
	Combine(t, v, tau)
	blas.Gemm(1, t, v, 0, z)
	return z
}

// A Sequence is n reflections of vectors of n. Reflection i is row i of V, which is zero after column i.
type Sequence[T asm.Float] struct {
	V   blas.Matrix[T]
	Tau []T

	blocks []packed[T]
}

// packed holds the two factors of the reflections lo to hi-1, which change only the first hi columns.
type packed[T asm.Float] struct {
	lo, hi int
	vt, z  blas.Packed[T]
}

// Pack prepares [Sequence.TransformRows], with the reflections in blocks of the given size.
func (s *Sequence[T]) Pack(size int) {
	n := len(s.Tau)
	s.blocks = slice.Resize(s.blocks, (n+size-1)/size)
	parallel.Sized(4*float64(size*n)*float64(n), len(s.blocks), packJob[T]{s, size})
}

type packJob[T asm.Float] struct {
	*Sequence[T]
	size int
}

// Do prepares block i.
func (j packJob[T]) Do(i int) {
	scratch := parallel.Get[Block[T]]()
	defer parallel.Put(scratch)
	b := &j.blocks[i]
	b.lo, b.hi = i*j.size, min((i+1)*j.size, len(j.Tau))
	v := j.V.Slice(b.lo, b.hi, 0, b.hi)
	b.vt.Pack(v.T())
	b.z.Pack(scratch.Z(v, j.Tau[b.lo:b.hi]))
}

// isNegligible reports whether all of x is far below the rounding error of a unit vector.
func isNegligible[T asm.Float](x blas.Matrix[T]) bool {
	for i := range x.Rows {
		if asm.MaxAbs(x.Row(i)) > 0x1p-62 {
			return false
		}
	}
	return true
}

// TransformRows sets x = x·H₀H₁…Hₙ₋₁, for rows of length 1. It runs on one thread, and is safe for concurrent use.
func (s *Sequence[T]) TransformRows(x blas.Matrix[T]) {
	scratch := parallel.Get[Block[T]]()
	defer parallel.Put(scratch)
	isUnchanged := true
	for i := range s.blocks {
		b := &s.blocks[i]
		isUnchanged = isUnchanged && isNegligible(x.Slice(0, x.Rows, b.lo, b.hi))
		if isUnchanged {
			continue
		}
		scratch.z = slice.Resize(scratch.z, x.Rows*(b.hi-b.lo))
		changed, products := x.Slice(0, x.Rows, 0, b.hi), blas.RowMajor(x.Rows, b.hi-b.lo, scratch.z)
		blas.GemmPacked(1, changed, &b.vt, 0, products)
		blas.GemmPacked(-1, products, &b.z, 1, changed)
	}
}
