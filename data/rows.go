package data

// This file defines how learners read feature vectors in batches, and implements it for
// matrices in memory.

import (
	"context"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Rows is a collection of feature vectors that is read a batch at a time, so
// that its reader need not know whether they are dense, sparse or on disk.
// Read must be safe to call from several goroutines.
type Rows interface {
	// Dims returns the number of rows and the number of features.
	Dims() (rows, cols int)

	// Read replaces b's contents with a copy of the given rows. It gives
	// sparse batches always or never.
	Read(b *Batch[float32], rows []int) error
}

// Batch holds a few rows, in one of its two matrices. The zero value is ready
// for [Rows.Read], which reuses its memory from call to call.
type Batch[T mat.Float] struct {
	IsSparse bool
	Dense    mat.Dense[T] // the rows, unless IsSparse
	Sparse   mat.CSR[T]   // the rows, if IsSparse
}

// Dims returns the number of rows and the number of features.
func (b *Batch[T]) Dims() (rows, cols int) {
	if b.IsSparse {
		return b.Sparse.Dims()
	}
	return b.Dense.Dims()
}

// Mul sets c = X·a, for the batch's rows X.
func (b *Batch[T]) Mul(c, a *mat.Dense[T]) {
	if b.IsSparse {
		mat.MulSparse(c, &b.Sparse, a)
	} else {
		mat.Mul(c, &b.Dense, a)
	}
}

// MulT sets c = Xᵀ·a, for the batch's rows X.
func (b *Batch[T]) MulT(c, a *mat.Dense[T]) {
	if b.IsSparse {
		mat.MulSparseT(c, &b.Sparse, a)
	} else {
		mat.Mul(c, b.Dense.T(), a)
	}
}

// Nonzeros returns the rows in sparse form, which for a dense batch it makes in
// b.Sparse.
func (b *Batch[T]) Nonzeros() *mat.CSR[T] {
	if b.IsSparse {
		return &b.Sparse
	}
	n, d := b.Dims()
	b.Sparse.Reset(d)
	columns, values := make([]int32, 0, d), make([]T, 0, d)
	for i := range n {
		columns, values = columns[:0], values[:0]
		for j, v := range b.Dense.Row(i) {
			if v != 0 {
				columns, values = append(columns, int32(j)), append(values, v)
			}
		}
		b.Sparse.AppendRow(columns, values)
	}
	return &b.Sparse
}

// Dense returns the rows of x, which it does not copy. x must be stored by rows.
func Dense(x *mat.Dense[float32]) Rows { return denseRows{x} }

type denseRows struct{ x *mat.Dense[float32] }

func (r denseRows) Dims() (rows, cols int) { return r.x.Dims() }

func (r denseRows) Read(b *Batch[float32], rows []int) error {
	_, cols := r.x.Dims()
	b.IsSparse = false
	b.Dense.Resize(len(rows), cols)
	perTask := 1 + 1<<16/max(cols, 1)
	parallel.For((len(rows)+perTask-1)/perTask, gather{&b.Dense, r.x, rows, perTask})
	return nil
}

// StoredRow returns row i where it lies. Training asks for this method, to save a copy.
func (r denseRows) StoredRow(i int) []float32 { return r.x.Row(i) }

// gather copies the given rows of src to dst. Each task copies perTask of them.
type gather struct {
	dst, src *mat.Dense[float32]
	rows     []int
	perTask  int
}

func (g gather) Do(task int) {
	for k := task * g.perTask; k < min((task+1)*g.perTask, len(g.rows)); k++ {
		copy(g.dst.Row(k), g.src.Row(g.rows[k]))
	}
}

// Sparse returns the rows of x, which it does not copy.
func Sparse(x *mat.CSR[float32]) Rows { return sparseRows{x} }

type sparseRows struct{ x *mat.CSR[float32] }

func (r sparseRows) Dims() (rows, cols int) { return r.x.Dims() }

func (r sparseRows) Read(b *Batch[float32], rows []int) error {
	_, cols := r.x.Dims()
	b.IsSparse = true
	b.Sparse.Reset(cols)
	for _, i := range rows {
		b.Sparse.AppendRow(r.x.Row(i))
	}
	return nil
}

// Subset returns the given rows of a collection, in that order, without copying them.
func Subset(all Rows, rows []int) Rows { return subsetRows{all, rows} }

// subsetRows is some of the rows of a collection, which it does not copy.
type subsetRows struct {
	all  Rows
	rows []int
}

func (s subsetRows) Dims() (rows, cols int) {
	_, cols = s.all.Dims()
	return len(s.rows), cols
}

func (s subsetRows) Read(b *Batch[float32], rows []int) error {
	return s.all.Read(b, slice.Pick(s.rows, rows))
}

// StoredRow returns nil unless the whole collection has that method.
func (s subsetRows) StoredRow(i int) []float32 {
	if all, ok := s.all.(interface{ StoredRow(int) []float32 }); ok {
		return all.StoredRow(s.rows[i])
	}
	return nil
}

// EachBatch reads all of rows in order, a few megabytes at a time. It calls use
// with each batch and the index of its first row, and stops at the first error.
func EachBatch(ctx context.Context, rows Rows, use func(first int, b *Batch[float32]) error) (err error) {
	n, cols := rows.Dims()
	size := 1 + 1<<20/max(cols, 128)
	var b Batch[float32]
	var indices []int
	for first := 0; first < n; first += size {
		if err := ctx.Err(); err != nil {
			return err
		}
		indices = indices[:0]
		for i := first; i < min(first+size, n); i++ {
			indices = append(indices, i)
		}
		if err := rows.Read(&b, indices); err != nil {
			return err
		}
		if err := use(first, &b); err != nil {
			return err
		}
	}
	return nil
}
