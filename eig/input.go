package eig

import (
	"errors"
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

// The errors of this package, for [errors.Is].
var (
	// ErrNotFinite reports a NaN or an infinity in a matrix, or a result too
	// large for a float64.
	ErrNotFinite = mat.ErrNotFinite
	// ErrNotSymmetric reports more asymmetry than rounding explains.
	ErrNotSymmetric = errors.New("eig: the matrix is not symmetric")
	// ErrNoConvergence reports that an iteration reached its cap.
	ErrNoConvergence = errors.New("eig: the iteration did not converge")
	// ErrDomain reports an eigenvalue at which a matrix function is undefined.
	ErrDomain = errors.New("eig: an eigenvalue is outside the function's domain")
)

const (
	ulp       = 0x1p-52 // the distance from 1 to the next float64
	asymmetry = 1e-4    // what is put down to rounding, even in float32
)

// order returns the size of s, which must be square.
func order(s *mat.Dense[float64]) int {
	n, cols := s.Dims()
	if n != cols {
		panic(fmt.Sprintf("eig: a %d×%d matrix is not square", n, cols))
	}
	return n
}

// load checks s, and sets the lower triangle of a to its symmetric part divided
// by scale. That is the power of two which brings the largest element near 1, so
// it rounds nothing, and no square of an element that matters can overflow or
// underflow afterwards.
func load(a, s *mat.Dense[float64]) (scale float64, err error) {
	largest, err := average(a, s)
	if err != nil {
		return 0, err
	}
	scale = scaleOf(largest)
	for i := range order(a) {
		asm.Scale(1/scale, a.Row(i)[:i+1])
	}
	return scale, nil
}

func scaleOf(largest float64) float64 {
	_, exponent := math.Frexp(largest)
	return math.Ldexp(1, min(max(exponent, -1022), 1022))
}

// average checks s, sets the lower triangle of a to that of (s + sᵀ)/2, and
// returns the greatest magnitude in s's.
func average(a, s *mat.Dense[float64]) (largest float64, err error) {
	from := s.Raw()
	var widest float64 // the greatest difference between mirrored elements
	var wideI, wideJ int
	for i := range from.Rows {
		row, across, down := a.Row(i)[:i+1], i*from.RowStride, i*from.ColStride
		for j := range row {
			below, above := from.Data[across], from.Data[down]
			across, down = across+from.ColStride, down+from.RowStride
			gap := above - below // not finite unless both are
			if !(math.Abs(gap) <= widest && math.Abs(below) <= largest) {
				if !finite(below) {
					return 0, fmt.Errorf("eig: %w: element (%d, %d) is %g", ErrNotFinite, i, j, below)
				}
				if !finite(above) {
					return 0, fmt.Errorf("eig: %w: element (%d, %d) is %g", ErrNotFinite, j, i, above)
				}
				if math.Abs(gap) > widest {
					widest, wideI, wideJ = math.Abs(gap), i, j
				}
				largest = max(largest, math.Abs(below))
			}
			row[j] = below + gap/2
		}
	}
	if widest > asymmetry*largest {
		return 0, fmt.Errorf("%w: element (%d, %d) is %g and (%[3]d, %[2]d) is %[5]g",
			ErrNotSymmetric, wideI, wideJ, s.At(wideI, wideJ), s.At(wideJ, wideI))
	}
	return largest, nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// unload undoes load's scaling: values[k] = scale·d[rank[k]].
func unload(values, d []float64, rank []int, scale float64) error {
	for k, i := range rank {
		values[k] = d[i]
	}
	return unscale(values, scale)
}

func unscale(values []float64, scale float64) error {
	asm.Scale(scale, values)
	if !finite(asm.MaxAbs(values)) {
		return fmt.Errorf("eig: %w: the largest value overflows", ErrNotFinite)
	}
	return nil
}

// sortRanks sets rank to the indexes of d from first on, ordered by ascending
// value. An insertion sort will do for solvers that take n³ steps.
func sortRanks(rank []int, d []float64, first int) {
	for k := range rank {
		insertRank(rank[:k+1], d, first+k)
	}
}

// insertRank puts i into rank, whose last place is free and whose others are in order.
func insertRank(rank []int, d []float64, i int) {
	at := len(rank) - 1
	for ; at > 0 && d[rank[at-1]] > d[i]; at-- {
		rank[at] = rank[at-1]
	}
	rank[at] = i
}
