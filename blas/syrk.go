package blas

import (
	"github.com/evenness/evenness/asm"
)

// Syrk sets c = alpha·a·aᵀ + beta·c for a symmetric c, in about half the time
// of [Gemm]. It computes the tiles that touch one triangle and mirrors them, so
// the result is exactly symmetric. When beta is 0, c is not read.
func Syrk[T asm.Float](alpha T, a Matrix[T], beta T, c Matrix[T]) {
	checkProduct(a, a.T(), c)
	if !c.byRows() {
		c = c.T()
	}
	multiply(alpha, a, a.T(), beta, c, true)

	const side = 8 // rows that are mirrored at a time
	for top := 0; top < c.Rows; top += side {
		bottom := min(top+side, c.Rows)
		asm.Transpose(c.Data[top*c.RowStride:], c.RowStride, c.Data[top:], c.RowStride, top, bottom-top)
		for i := top; i < bottom; i++ {
			for j := top; j < i; j++ {
				c.Data[i*c.RowStride+j] = c.Data[j*c.RowStride+i]
			}
		}
	}
}
