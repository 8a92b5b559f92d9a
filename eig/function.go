package eig

// A function of a symmetric matrix acts on its eigenvalues and leaves the
// eigenvectors alone: f(S) = V·f(Λ)·Vᵀ. When eigenvalues nearly coincide their
// vectors are ill determined, but f(S) is not, since f is nearly the same on all
// of them and only the space that they span matters.

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// Apply sets dst = V·diag(f)·Vᵀ, exactly symmetric, where the columns of V are
// vectors. There may be fewer of them than they have entries.
func Apply(dst, vectors *mat.Dense[float64], f []float64) {
	n, k := vectors.Dims()
	if rows, cols := dst.Dims(); rows != n || cols != n || len(f) != k {
		panic(fmt.Sprintf("eig: %d×%d vectors and %d values into a %d×%d matrix", n, k, len(f), rows, cols))
	}
	s := parallel.Get[scratch]()
	defer parallel.Put(s)
	s.wide.Resize(n, k)
	mat.Copy(&s.wide, vectors)
	for i := range n {
		asm.Mul(s.wide.Row(i), s.wide.Row(i), f)
	}
	mat.Mul(dst, &s.wide, vectors.T())
	symmetrize(dst)
}

// symmetrize replaces a by its symmetric part.
func symmetrize(a *mat.Dense[float64]) {
	m := a.Raw()
	for i := range m.Rows {
		for j := range i {
			below, above := &m.Data[i*m.RowStride+j*m.ColStride], &m.Data[j*m.RowStride+i*m.ColStride]
			*below = *below/2 + *above/2
			*above = *below
		}
	}
}

// Log returns the logarithm of s. Unless every computed eigenvalue is positive,
// the error wraps [ErrDomain].
func Log(s *mat.Dense[float64]) (*mat.Dense[float64], error) {
	return function(s, func(x, _ float64) (float64, bool) { return math.Log(x), x > 0 })
}

// Sqrt returns the positive semidefinite square root of s. It is [Pow] with p = ½.
func Sqrt(s *mat.Dense[float64]) (*mat.Dense[float64], error) { return Pow(s, 0.5) }

// Pow returns s to the power p.
//
// A fractional power needs s to be positive semidefinite, but eigenvalues that
// only rounding has made negative count as zero. A negative power needs every
// computed eigenvalue to be nonzero. Otherwise the error wraps [ErrDomain].
func Pow(s *mat.Dense[float64], p float64) (*mat.Dense[float64], error) {
	return function(s, func(x, rounding float64) (float64, bool) {
		if x < 0 && p != math.Trunc(p) {
			return 0, p > 0 && -x <= rounding
		}
		return math.Pow(x, p), x != 0 || p >= 0
	})
}

// function returns f(s). f is given an eigenvalue and a bound on its error.
func function(
	s *mat.Dense[float64], f func(x, rounding float64) (y float64, defined bool),
) (*mat.Dense[float64], error) {
	values, vectors, err := Sym(s)
	n := len(values)
	if err != nil || n == 0 {
		return vectors, err
	}
	rounding := 10 * float64(n) * ulp * max(-values[0], values[n-1])
	for k, x := range values {
		y, defined := f(x, rounding)
		if !defined {
			return nil, fmt.Errorf("%w: %g", ErrDomain, x)
		}
		if !finite(y) {
			return nil, fmt.Errorf("eig: %w: the eigenvalue %g gives %g", ErrNotFinite, x, y)
		}
		values[k] = y
	}
	result := mat.New[float64](n, n)
	Apply(result, vectors, values)
	return result, nil
}
