package fuzz

import (
	"math"
	"testing"

	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/eigcheck"
	"github.com/evenness/evenness/mat"
)

// bandMatrix fills a symmetric band from pairs of bytes, a small integer and a
// power of two, and starts again when they run out. Ties, zeros, repeated blocks
// and wild grading are then all a short mutation away.
func bandMatrix(n, band, exponent int, pairs []byte) *mat.Dense[float64] {
	a, at := mat.New[float64](n, n), 0
	for i := range n {
		for j := max(i-band, 0); j <= i && len(pairs) > 0; j++ {
			digits, shift := int8(pairs[at%len(pairs)]), int(pairs[(at+1)%len(pairs)])
			if shift > 128 { // the upper half reaches down to the subnormal numbers
				shift = 128 + 7*(shift-128)
			}
			a.Set(i, j, math.Ldexp(float64(digits), exponent-shift))
			a.Set(j, i, a.At(i, j))
			at += 2
		}
	}
	return a
}

// FuzzEigensolvers holds each solver to LAPACK's ratios, and to the eigenvalues
// of the others.
func FuzzEigensolvers(f *testing.F) {
	f.Add(uint8(3), uint8(3), int16(0), []byte{1, 0})
	f.Add(uint8(40), uint8(1), int16(0), []byte{2, 0, 255, 0})
	f.Add(uint8(37), uint8(1), int16(990), []byte{3, 0, 1, 0, 0, 0, 1, 0, 3, 0, 1, 45})
	f.Add(uint8(33), uint8(4), int16(-990), []byte{7, 0, 200, 26, 1, 52, 0, 0, 90, 3})
	f.Add(uint8(50), uint8(50), int16(5), []byte{1, 200, 250, 1, 17, 255, 3, 130, 99, 2, 5})
	f.Fuzz(func(t *testing.T, size, band uint8, exponent int16, pairs []byte) {
		a := bandMatrix(int(size%72), int(band), int(exponent%1000), pairs)
		var first []float64
		solvers := []func(*mat.Dense[float64]) ([]float64, *mat.Dense[float64], error){eig.Sym, eig.QR, eig.Jacobi}
		for i, solve := range solvers {
			name := []string{"Sym", "QR", "Jacobi"}[i]
			values, vectors, err := solve(a)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			eigcheck.Check(t, name, a, values, vectors)
			eigcheck.Agree(t, name+" against Sym", a, values, first)
			if i == 0 {
				first = values
			}
		}
	})
}
