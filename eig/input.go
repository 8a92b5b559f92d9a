package eig

import (
	"errors"
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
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
	run(order(a), pieces(order(a), loadRows), scaleBands{a, 1 / scale})
	return scale, nil
}

// loadRows is the height of the bands in which the input is read.
const loadRows = 64

type scaleBands struct {
	a      *mat.Dense[float64]
	factor float64
}

func (s scaleBands) Do(band int) {
	for i := band * loadRows; i < min((band+1)*loadRows, order(s.a)); i++ {
		asm.Scale(s.factor, s.a.Row(i)[:i+1])
	}
}

func scaleOf(largest float64) float64 {
	_, exponent := math.Frexp(largest)
	return math.Ldexp(1, min(max(exponent, -1022), 1022))
}

// average checks s, sets the lower triangle of a to that of (s + sᵀ)/2, and
// returns the greatest magnitude in s's.
func average(a, s *mat.Dense[float64]) (largest float64, err error) {
	job := parallel.Get[averageBands]()
	defer parallel.Put(job)
	bands := pieces(order(s), loadRows)
	resize(bands, &job.largest, &job.widest)
	job.a, job.s = *a, *s
	if s.Raw().ColStride != 1 {
		job.s = *s.T()
	}
	run(order(s), bands, job)
	job.a, job.s = mat.Dense[float64]{}, mat.Dense[float64]{}
	widest := 0.0
	for band := range bands {
		largest, widest = max(largest, job.largest[band]), max(widest, job.widest[band])
	}
	if !finite(largest) || !(widest <= asymmetry*largest) {
		return 0, explain(s)
	}
	return largest, nil
}

type averageBands struct {
	a, s            mat.Dense[float64]
	largest, widest []float64 // each band's greatest element, and greatest difference between mirrored ones
}

func (j *averageBands) Do(band int) {
	lo, hi := band*loadRows, min((band+1)*loadRows, order(&j.s))
	mat.Copy(j.a.Slice(lo, hi, 0, hi), j.s.Slice(0, hi, lo, hi).T())
	var largest, widest float64
	for i := lo; i < hi; i++ {
		row, below := j.a.Row(i)[:i+1], j.s.Row(i)[:i+1]
		asm.Axpy(-1, below, row)
		largest, widest = max(largest, asm.MaxAbs(below)), max(widest, asm.MaxAbs(row))
		asm.Scale(0.5, row)
		asm.Axpy(1, below, row)
	}
	j.largest[band], j.widest[band] = largest, widest
}

// explain names the first element of s that is not finite, or else the mirrored pair that differs most.
func explain(s *mat.Dense[float64]) error {
	widest, wideI, wideJ := 0.0, 0, 0
	for i := range order(s) {
		for j := range order(s) {
			if !finite(s.At(i, j)) {
				return fmt.Errorf("eig: %w: element (%d, %d) is %g", ErrNotFinite, i, j, s.At(i, j))
			}
			if gap := math.Abs(s.At(i, j) - s.At(j, i)); j < i && gap > widest {
				widest, wideI, wideJ = gap, i, j
			}
		}
	}
	return fmt.Errorf("%w: element (%d, %d) is %g and (%[3]d, %[2]d) is %[5]g",
		ErrNotSymmetric, wideI, wideJ, s.At(wideI, wideJ), s.At(wideJ, wideI))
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
