package mat

// With PA = LU, the determinant is the product of U's diagonal, with the sign of the permutation. Such a product
// soon leaves the range of a float64: 0.1·I of order 400 has the determinant 10⁻⁴⁰⁰. So it is kept as a fraction and
// a power of two until the end. For the same reason it says nothing about how near to singular a matrix is, as
// condition.go does.

import (
	"math"

	"github.com/evenness/evenness/asm"
)

// Det returns the determinant of the square matrix a. Beyond the range of a float64 that is 0 or an infinity, and
// [LogDet] is needed. The error wraps [ErrNotFinite].
func Det[T Float](a *Dense[T]) (float64, error) {
	d, err := determinantOf(a)
	return d.value(), err
}

// LogDet returns the logarithm of the determinant's magnitude, and its sign: −1, 1, or 0 with a logarithm of −∞.
func LogDet[T Float](a *Dense[T]) (log, sign float64, err error) {
	d, err := determinantOf(a)
	log, sign = d.log()
	return log, sign, err
}

// Det is the function [Det].
func (f *LU[T]) Det() float64 { return f.determinant().value() }

// LogDet is the function [LogDet].
func (f *LU[T]) LogDet() (log, sign float64) { return f.determinant().log() }

// A product is fraction·2^exponent.
type product struct {
	fraction float64
	exponent int
}

func (p product) value() float64 { return math.Ldexp(p.fraction, p.exponent) }

func (p product) log() (log, sign float64) {
	if p.fraction == 0 {
		return math.Inf(-1), 0
	}
	return math.Log(2*math.Abs(p.fraction)) + float64(p.exponent-1)*math.Ln2, math.Copysign(1, p.fraction)
}

func (f *LU[T]) determinant() product {
	p := product{f.sign, len(f.rows) * f.exponent}
	for i := range f.rows {
		fraction, exponent := math.Frexp(p.fraction * float64(f.factors.At(i, i)))
		if fraction == 0 {
			return product{}
		}
		p = product{fraction, p.exponent + exponent}
	}
	return p
}

// determinantOf first brings each row near 1, so that tiny rows do not underflow beside huge ones.
func determinantOf[T Float](a *Dense[T]) (product, error) {
	scaled, removed := a.Clone(), 0
	for i := range order(a) {
		exponent := exponentOf[T](float64(asm.MaxAbs(scaled.Row(i))))
		asm.Scale(powerOfTwo[T](-exponent), scaled.Row(i))
		removed += exponent
	}
	f, err := NewLU(scaled)
	if err != nil {
		return product{fraction: math.NaN()}, err
	}
	p := f.determinant()
	p.exponent += removed
	return p, nil
}
