package mat

import (
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

// Mul sets c = a·b. Any of the three may be a view, transposed or not.
func Mul[T Float](c, a, b *Dense[T]) { blas.Gemm(1, a.m, b.m, 0, c.m) }

// MulAdd adds alpha·a·b to c.
func MulAdd[T Float](c *Dense[T], alpha T, a, b *Dense[T]) { blas.Gemm(alpha, a.m, b.m, 1, c.m) }

// Gram sets c = aᵀ·a, exactly symmetric and in half the time of [Mul].
func Gram[T Float](c, a *Dense[T]) { blas.Syrk(1, a.m.T(), 0, c.m) }

// MulVec sets y = a·x.
func MulVec[T Float](y []T, a *Dense[T], x []T) { blas.Gemv(1, a.m, x, 0, y) }

// MulSparse sets c = s·b. Neither c nor b may be a transposed view.
func MulSparse[T Float](c *Dense[T], s *CSR[T], b *Dense[T]) {
	rows, cols := s.Dims()
	shapesAgree := cols == b.m.Rows && c.m.Rows == rows && c.m.Cols == b.m.Cols
	if !shapesAgree || c.transposed() || b.transposed() || blas.Overlap(c.m, b.m) {
		panic(fmt.Sprintf("mat: the product of sparse %d×%d and %d×%d into %d×%d, "+
			"which must be separate and stored by rows",
			rows, cols, b.m.Rows, b.m.Cols, c.m.Rows, c.m.Cols))
	}
	const taskWork = 1 << 16 // multiplications
	tasks := int(min(int64(rows), 1+int64(len(s.values)+rows)*int64(c.m.Cols)/taskWork))
	parallel.For(tasks, sparseProduct[T]{c.m, b.m, s, tasks})
}

// MulSparseT sets c = sᵀ·b. Neither c nor b may be a transposed view. It
// transposes s first, so that each row of c is written once, by one thread.
func MulSparseT[T Float](c *Dense[T], s *CSR[T], b *Dense[T]) {
	transpose := parallel.Get[CSR[T]]()
	defer parallel.Put(transpose)
	s.Transpose(transpose)
	MulSparse(c, transpose, b)
}

type sparseProduct[T Float] struct {
	c, b  blas.Matrix[T]
	s     *CSR[T]
	tasks int
}

// Do computes one band of c's rows, each a combination of a few rows of b.
func (p sparseProduct[T]) Do(task int) {
	band := (p.c.Rows + p.tasks - 1) / p.tasks
	for i := task * band; i < min((task+1)*band, p.c.Rows); i++ {
		columns, values := p.s.Row(i)
		asm.Combine(p.c.Row(i), values, columns, p.b.Data, p.b.RowStride)
	}
}
