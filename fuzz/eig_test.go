package fuzz

import (
	"errors"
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

// FuzzGeneralMatrices holds the factorizations and Solve to LAPACK's ratios, and refusals to the singular values.
func FuzzGeneralMatrices(f *testing.F) {
	f.Add(uint8(3), uint8(3), uint8(3), int16(0), []byte{1, 0})
	f.Add(uint8(30), uint8(30), uint8(1), int16(990), []byte{3, 0, 1, 0, 0, 0, 1, 0, 3, 0, 1, 45})
	f.Add(uint8(33), uint8(9), uint8(9), int16(-990), []byte{7, 0, 200, 26, 1, 52, 0, 0, 90, 3})
	f.Add(uint8(20), uint8(39), uint8(50), int16(5), []byte{1, 200, 250, 1, 17, 255, 3, 130, 99, 2, 5})
	f.Fuzz(func(t *testing.T, rows, cols, band uint8, exponent int16, pairs []byte) {
		m, n := int(rows%40), int(cols%40)
		a := bandMatrix(max(m, n)+1, int(band), int(exponent%990), pairs).Slice(1, m+1, 0, n) // no longer symmetric
		u, sigma, v, err := eig.SVD(a)
		alone, errAlone := eig.SingularValues(a)
		q, r := mat.New[float64](m, min(m, n)), mat.New[float64](min(m, n), n)
		if err := errors.Join(err, errAlone, mat.QR(q, r, a)); err != nil {
			t.Fatal(err)
		}
		eigcheck.CheckSVD(t, "SVD", a, u, sigma, v)
		eigcheck.Orthonormal(t, "QR", q)
		eigcheck.Near(t, "QR", eigcheck.Product(q, r), a, eigcheck.Norm(a), max(m, n))
		if len(sigma) == 0 || sigma[0] < 1e-305 {
			return
		}
		eigcheck.Near(t, "the values alone", mat.Diagonal(alone), mat.Diagonal(sigma), sigma[0], max(m, n))

		// U·Σ·Uᵀ is positive definite once it has a ridge.
		definite := eigcheck.Product(eigcheck.Product(u, mat.Diagonal(sigma)), u.T())
		mat.AddScaled(definite, 1e-12*sigma[0], mat.Identity[float64](m))
		l := mat.New[float64](m, m)
		if err := mat.Cholesky(l, definite); err != nil {
			t.Fatal(err)
		}
		eigcheck.Near(t, "Cholesky", eigcheck.Product(l, l.T()), definite, eigcheck.Norm(definite), m)

		b := eigcheck.Tabulate(m, 2, func(i, j int) float64 { return sigma[0] * math.Sin(float64(i+j)) })
		x, err := mat.Solve(a, b)
		if err == nil {
			eigcheck.CheckSolution(t, "Solve", a, x, b)
		} else if !errors.Is(err, mat.ErrSingular) || sigma[len(sigma)-1]/sigma[0] > 1e-12 {
			t.Errorf("%v, with the singular values %v", err, sigma)
		}
	})
}
