package mat

// With PA = LU, the determinant is the product of U's diagonal, with the sign of the permutation. Such a product
// soon leaves the range of a float64: 0.1·I of order 400 has the determinant 10⁻⁴⁰⁰. So it is kept as a fraction and
// a power of two until the end. For the same reason it says nothing about how near to singular a matrix is: that is
// the condition number's job (condition.go).
//
// If the elements grew too much in elimination, U's diagonal may be all rounding error. The determinant is then the
// product of R's diagonal in A = QR, with a change of sign for each reflection in Q.

import (
	"math"
	"slices"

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

// Det is the function [Det], except that it cannot scale each row and column first. So it may be 0 for a matrix whose
// elements differ by more than T's range.
func (f *LU[T]) Det() float64 { return f.determinant().value() }

// LogDet is the function [LogDet], with the same exception as [LU.Det].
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

func (p product) times(x float64) product {
	factor, shift := math.Frexp(x)
	fraction, exponent := math.Frexp(p.fraction * factor)
	if fraction == 0 {
		return product{}
	}
	return product{fraction, p.exponent + shift + exponent}
}

func (f *LU[T]) determinant() product {
	p, triangular := product{f.sign, len(f.rows) * f.exponent}, &f.factors
	if f.unstable != nil {
		scaled, qr := f.unstable.Clone(), new(qrFactors[T])
		Scale(powerOfTwo[T](-f.exponent), scaled)
		qr.set(scaled)
		p.fraction, triangular = 1, &qr.r
		for _, tau := range qr.tau.Data() {
			if tau != 0 {
				p.fraction = -p.fraction
			}
		}
	}
	for i := range f.rows {
		p = p.times(float64(triangular.At(i, i)))
	}
	return p
}

func determinantOf[T Float](a *Dense[T]) (product, error) {
	scaled, removed := equilibrate(a)
	var f LU[T]
	if err := f.set(scaled); err != nil {
		return product{fraction: math.NaN()}, err
	}
	p := f.determinant()
	p.exponent += removed
	return p, nil
}

// equilibrate brings each row of the square matrix a near 1, and then each column, so that tiny ones do not underflow
// beside huge ones. It divides by powers of two, both in one step, and returns the sum of their exponents.
func equilibrate[T Float](a *Dense[T]) (scaled *Dense[T], removed int) {
	const least = -1 << 12 // below the exponent of any ratio of two numbers
	n := order(a)
	scaled = a.Clone()
	rows, cols := make([]int, n), slices.Repeat([]int{least}, n)
	for i := range n {
		_, rows[i] = math.Frexp(float64(asm.MaxAbs(scaled.Row(i))))
		for j, v := range scaled.Row(i) {
			if v != 0 && cols[j] < 0 { // 0 is the most that it can be
				_, exponent := math.Frexp(float64(v))
				cols[j] = max(cols[j], exponent-rows[i])
			}
		}
	}
	for i := range n {
		row := scaled.Row(i)
		for j, v := range row {
			row[j] = T(math.Ldexp(float64(v), -rows[i]-cols[j]))
		}
		removed += rows[i] + cols[i]
	}
	return scaled, removed
}
