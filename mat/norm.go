package mat

import (
	"math"

	"github.com/evenness/evenness/asm"
)

// Norm returns a's Frobenius norm, the root of the sum of its squares, even where those would overflow or underflow.
// Like the other norms, it is 0 for an empty matrix and NaN for one that holds a NaN.
func Norm[T Float](a *Dense[T]) float64 {
	largest := MaxAbs(a)
	if !finite(largest) {
		return largest
	}
	exponent := exponentOf[T](largest)
	m, scale, squares := a.stored(), math.Ldexp(1, -exponent), 0.0
	for i := range m.Rows {
		for _, v := range m.Row(i) {
			squares += (scale * float64(v)) * (scale * float64(v))
		}
	}
	return math.Ldexp(math.Sqrt(squares), exponent)
}

// Norm1 returns the greatest sum of magnitudes in a column.
func Norm1[T Float](a *Dense[T]) float64 { return NormInf(a.T()) }

// NormInf returns the greatest sum of magnitudes in a row.
func NormInf[T Float](a *Dense[T]) (norm float64) {
	m := a.stored()
	if !a.transposed() {
		for i := range m.Rows {
			norm = max(norm, float64(asm.SumAbs(m.Row(i))))
		}
		return norm
	}
	sums := make([]T, m.Cols)
	for i := range m.Rows {
		asm.AddAbs(sums, m.Row(i))
	}
	return MaxAbs(FromSlice(1, len(sums), sums))
}

// MaxAbs returns the greatest magnitude in a.
func MaxAbs[T Float](a *Dense[T]) (largest float64) {
	m := a.stored()
	for i := range m.Rows {
		largest = max(largest, float64(asm.MaxAbs(m.Row(i))))
	}
	return largest
}

// Sum returns the sum of a's elements.
func Sum[T Float](a *Dense[T]) (sum float64) {
	m := a.stored()
	for i := range m.Rows {
		sum += float64(asm.Sum(m.Row(i)))
	}
	return sum
}

// SumSquares returns the sum of the squares of a's elements, which is its
// squared Frobenius norm.
func SumSquares[T Float](a *Dense[T]) (sum float64) {
	m := a.stored()
	for i := range m.Rows {
		row := m.Row(i)
		sum += float64(asm.Dot(row, row))
	}
	return sum
}

// Trace returns the sum of a's diagonal.
func Trace[T Float](a *Dense[T]) (sum float64) {
	rows, cols := a.Dims()
	for i := range min(rows, cols) {
		sum += float64(a.At(i, i))
	}
	return sum
}
