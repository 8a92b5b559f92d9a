package scaled

// This file multiplies by batches of standardized rows, dense or sparse.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// A Batch is a matrix X of centred rows.
//
// Subtracting the mean would fill a sparse matrix in. So a sparse batch stays
// uncentred, with the mean as one extra row at the end, and the products
// subtract that row's result from the others'.
type Batch[T mat.Float] struct {
	data.Batch[T]
	extended mat.Dense[T] // a sparse product, with an extra row for the mean
	bands    []keptBand   // scratch space for ReadKept
}

// Mul sets z = X·a, and resizes it to fit.
func (b *Batch[T]) Mul(z, a *mat.Dense[T]) {
	n, _ := b.Dims()
	_, m := a.Dims()
	if !b.IsSparse {
		z.Resize(n, m)
		mat.Mul(z, &b.Dense, a)
		return
	}
	b.extended.Resize(n, m)
	mat.MulSparse(&b.extended, &b.Sparse, a)
	z.Resize(n-1, m)
	mat.Copy(z, b.extended.Slice(0, n-1, 0, m))
	mat.AddToRows(z, -1, b.extended.Row(n-1))
}

// MulT sets c = Xᵀ·z.
func (b *Batch[T]) MulT(c, z *mat.Dense[T]) {
	if !b.IsSparse {
		mat.Mul(c, b.Dense.T(), z)
		return
	}
	n, m := z.Dims()
	b.extended.Resize(n+1, m)
	mat.Copy(b.extended.Slice(0, n, 0, m), z)
	mat.ColumnSums(b.extended.Row(n), z)
	asm.Scale(-1, b.extended.Row(n))
	mat.MulSparseT(c, &b.Sparse, &b.extended)
}
