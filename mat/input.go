package mat

import (
	"errors"
	"fmt"
	"math"
)

// The errors of this package, for [errors.Is].
var (
	// ErrSingular reports a matrix that is singular to working precision: changes as small as its rounding errors
	// could lower its rank.
	ErrSingular = errors.New("the matrix is singular to working precision")
	// ErrNotPositiveDefinite reports a matrix that has no Cholesky factor.
	ErrNotPositiveDefinite = errors.New("the matrix is not positive definite")
	// ErrNotFinite reports a NaN, an infinity or an overflow. Every ErrNotFinite in
	// this module is this value.
	ErrNotFinite = errors.New("not a finite number")
)

type limits struct {
	ulp         float64 // the distance from 1 to the next number
	maxExponent int     // the greatest e for which 2^e and 2^−e are both normal
}

func limitsOf[T Float]() limits {
	if _, single := any(T(0)).(float32); single {
		return limits{0x1p-23, 126}
	}
	return limits{0x1p-52, 1022}
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// checkFinite returns the greatest magnitude in a, or an error that names an element which is not finite.
func checkFinite[T Float](a *Dense[T], name string) (largest float64, err error) {
	largest = MaxAbs(a)
	if finite(largest) {
		return largest, nil
	}
	i, j := 0, 0
	for finite(float64(a.At(i, j))) {
		j++
		if j == a.m.Cols {
			i, j = i+1, 0
		}
	}
	return 0, fmt.Errorf("mat: %w: element (%d, %d) of %s is %g", ErrNotFinite, i, j, name, a.At(i, j))
}

// exponentOf returns the e for which 2^−e brings a magnitude near 1. Scaling by a power of two rounds nothing, and
// keeps the products that matter away from overflow and underflow.
func exponentOf[T Float](magnitude float64) int {
	_, exponent := math.Frexp(magnitude)
	most := limitsOf[T]().maxExponent
	return min(max(exponent, -most), most)
}

func powerOfTwo[T Float](exponent int) T { return T(math.Ldexp(1, exponent)) }

// order returns the size of a, which must be square.
func order[T Float](a *Dense[T]) int {
	if a.m.Rows != a.m.Cols {
		panic(fmt.Sprintf("mat: a %d×%d matrix is not square", a.m.Rows, a.m.Cols))
	}
	return a.m.Rows
}
