package tridiagonal

// The logarithm of a positive definite T needs no eigenvectors. For a number x,
//
//	log x = ∫ (1/(1 + s) − 1/(x + s)) ds,   from 0 to ∞,
//
// so log T is the same integral of the inverses (T + sI)⁻¹. With s = eᵘ the integrand
// is smooth and dies away at both ends, and for such a function the trapezoid rule
// is extremely accurate: with a step h, its error is about 4π·exp(−2π²/h). Some
// thirty values of s are enough for float32.
//
// The inverse M of a tridiagonal matrix is full, but has a simple form. Let f and b
// be the pivots of Gaussian elimination going forwards and backwards, and e the
// subdiagonal. Then
//
//	M[i][i] = 1 / (f[i] − e[i]²/b[i+1]),
//	M[i][j] = M[i−1][j] · (−e[i−1]/b[i]),   for j < i.
//
// Elimination without pivoting is stable, since T + sI is positive definite. Left of
// the diagonal, each row of M is a multiple of the row above. So one vector and one
// factor hold the current row of each inverse, and a row of the logarithm is their
// weighted sum. All of it takes O(n²) operations for each s.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	// A row's factor is multiplied into its vector when it falls below leastFactor. Elements
	// below leastElement then become zeros, before they reach the slow subnormal numbers.
	leastFactor, leastElement = 1e-9, 1e-19

	// shortestRow is the least length for which asm.Combine has assembly.
	shortestRow = 32
)

// An inverse is one term of the sum, as far as the current row.
type inverse struct {
	shift, weight float64
	forward       float64 // the reciprocal of the latest forward pivot
	factor        float64 // the term's row is this times its vector
	first         int     // the vector is zero before this column
}

type logScratch[T mat.Float] struct {
	terms    []inverse
	backward mat.Dense[float64] // the reciprocals of the backward pivots, with a column for each term
	vectors  mat.Dense[T]       // a row for each term
	factors  []T
	all      []int32 // 0, 1, 2, …
}

// Log sets the lower triangle of dst to log(T + shift·I), for a T that is positive
// semidefinite but for rounding, and whose eigenvalues have a mean of about 1. If
// rounding has taken an eigenvalue below −shift/2, a larger shift is used. The
// result is accurate to about 10⁻⁶, whatever the precision.
func (f *Form[T]) Log(dst *mat.Dense[T], shift float64) {
	s := parallel.Get[logScratch[T]]()
	defer parallel.Put(s)
	n := len(f.D)
	shift = max(shift, leastElement)
	for !f.isPositiveDefinite(shift / 2) {
		shift *= 2
	}
	constant := s.chooseTerms(shift, float64(asm.Sum(f.D)))
	s.eliminateBackwards(f.D, f.E)
	s.vectors.Resize(len(s.terms), n)
	clear(s.vectors.Data())

	above := 0.0 // e[i−1]
	for i := range n {
		d, e, diagonal := float64(f.D[i]), float64(f.E[i]), constant
		backward, next := s.backward.Row(i), s.backward.Row(i+1)
		for k := range s.terms {
			t := &s.terms[k]
			t.factor *= -above * backward[k]
			if math.Abs(t.factor) < leastFactor {
				absorbFactor(t, s.vectors.Row(k)[:i])
			}
			pivot := d + t.shift - above*above*t.forward
			element := -t.weight / (pivot - e*e*next[k])
			diagonal += element
			t.forward, s.factors[k] = 1/pivot, T(t.factor)
			s.vectors.Data()[k*n+i] = T(element / t.factor)
		}
		row := dst.Row(i)
		asm.Combine(row[:min(n, max(i, shortestRow))], s.factors, s.all, s.vectors.Data(), n)
		row[i], above = T(diagonal), e
	}
}

// isPositiveDefinite reports whether all the pivots of T + shift·I are positive.
func (f *Form[T]) isPositiveDefinite(shift float64) bool {
	eliminated := 0.0
	for i, d := range f.D {
		pivot := float64(d) + shift - eliminated
		if pivot <= 0 {
			return false
		}
		eliminated = float64(f.E[i]) * float64(f.E[i]) / pivot
	}
	return true
}

// chooseTerms lays the trapezoid rule's points over the eigenvalues, from shift to
// shift + trace, and a margin beyond. Past the margin the terms fall geometrically, so
// the first and the last can stand for all the rest. It returns the sum for 1/(1 + s).
func (s *logScratch[T]) chooseTerms(shift, trace float64) (constant float64) {
	const step, margin = 1.2, 1e3
	growth := math.Exp(step)
	first, last := min(shift, 1)/margin, (1+shift+trace)*margin
	s.terms, s.all = s.terms[:0], s.all[:0]
	for point := first; point < last; point *= growth {
		weight := step * point
		if point == first || point*growth >= last {
			weight *= growth / (growth - 1)
		}
		s.all = append(s.all, int32(len(s.terms)))
		s.terms = append(s.terms, inverse{shift: shift + point, weight: weight})
		constant += weight / (1 + point)
	}
	s.factors = slice.Resize(s.factors, len(s.terms))
	return constant
}

// eliminateBackwards fills in backward, whose extra last row is zero.
func (s *logScratch[T]) eliminateBackwards(d, e []T) {
	s.backward.Resize(len(d)+1, len(s.terms))
	clear(s.backward.Row(len(d)))
	for i := len(d) - 1; i >= 0; i-- {
		row, next := s.backward.Row(i), s.backward.Row(i+1)
		diagonal, square := float64(d[i]), float64(e[i])*float64(e[i])
		for k := range row {
			row[k] = 1 / (diagonal + s.terms[k].shift - square*next[k])
		}
	}
}

// absorbFactor multiplies a term's vector by its factor, which becomes 1.
func absorbFactor[T mat.Float](t *inverse, vector []T) {
	for j := t.first; j < len(vector); j++ {
		element := t.factor * float64(vector[j])
		if math.Abs(element) < leastElement {
			element = 0
			if j == t.first {
				t.first++
			}
		}
		vector[j] = T(element)
	}
	t.factor = 1
}
