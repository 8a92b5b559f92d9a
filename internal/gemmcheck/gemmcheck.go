// Package gemmcheck judges matrix products against a naive loop, for the tests
// of package blas and for the fuzzer.
package gemmcheck

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

// Operand is a matrix with NaN all round it and between its rows, so that a
// stray read spoils the result and a stray write shows.
type Operand[T asm.Float] struct {
	blas.Matrix[T]
	memory []T
}

// Random returns an operand with entries of both signs and several sizes.
func Random[T asm.Float](rng *rand.Rand, rows, cols int, transposed bool) Operand[T] {
	if transposed {
		o := Random[T](rng, cols, rows, false)
		return Operand[T]{o.T(), o.memory}
	}
	guard, stride := 64+rng.IntN(16), cols+rng.IntN(4)
	o := Operand[T]{memory: slices.Repeat([]T{T(math.NaN())}, 2*guard+rows*stride)}
	o.Matrix = blas.Matrix[T]{Rows: rows, Cols: cols, RowStride: stride, ColStride: 1, Data: o.memory[guard:]}
	for i := range rows {
		for j := range cols {
			*o.At(i, j) = T(math.Ldexp(rng.Float64()-0.5, rng.IntN(8)))
		}
	}
	return o
}

// At points to element (i, j).
func (o Operand[T]) At(i, j int) *T { return &o.Data[i*o.RowStride+j*o.ColStride] }

// Check calls multiply, which should set c = alpha·a·b + beta·c, and applies
// the element-wise test of the reference BLAS: every error must be under
// 16·eps·(|alpha|·Σ|a||b| + |beta||c|). If beta is 0, c starts full of NaN.
func Check[T asm.Float](alpha T, a, b Operand[T], beta T, c Operand[T], multiply func()) error {
	eps := 0x1p-52
	if _, single := any(alpha).(float32); single {
		eps = 0x1p-23
	}
	var wants, bounds []float64
	for i := range c.Rows {
		for j := range c.Cols {
			var sum, size float64
			for k := range a.Cols {
				term := float64(*a.At(i, k)) * float64(*b.At(k, j))
				sum, size = sum+term, size+math.Abs(term)
			}
			old := float64(beta) * float64(*c.At(i, j))
			wants = append(wants, float64(alpha)*sum+old)
			bounds = append(bounds, 16*eps*(math.Abs(float64(alpha))*size+math.Abs(old)))
			if beta == 0 {
				*c.At(i, j) = T(math.NaN())
			}
		}
	}
	multiply()
	shape := fmt.Sprintf("%T %d×%d×%d, alpha %v, beta %v", alpha, c.Rows, c.Cols, a.Cols, alpha, beta)
	for at, want := range wants {
		if got := float64(*c.At(at/c.Cols, at%c.Cols)); !(math.Abs(got-want) <= bounds[at]) {
			return fmt.Errorf("%s: element (%d, %d) is %v, want %v", shape, at/c.Cols, at%c.Cols, got, want)
		}
	}
	for _, o := range []Operand[T]{a, b, c} {
		numbers := 0
		for _, v := range o.memory {
			if !math.IsNaN(float64(v)) {
				numbers++
			}
		}
		if numbers != o.Rows*o.Cols {
			return fmt.Errorf("%s: the guard band of a %d×%d operand was written to", shape, o.Rows, o.Cols)
		}
	}
	return nil
}

// Gemm checks [blas.Gemm] on random operands. The low three bits of transposes
// say which of a, b and c are stored by columns.
func Gemm[T asm.Float](rng *rand.Rand, m, n, k, transposes int, alpha, beta T) error {
	a := Random[T](rng, m, k, transposes&1 != 0)
	b := Random[T](rng, k, n, transposes&2 != 0)
	c := Random[T](rng, m, n, transposes&4 != 0)
	return Check(alpha, a, b, beta, c, func() { blas.Gemm(alpha, a.Matrix, b.Matrix, beta, c.Matrix) })
}
