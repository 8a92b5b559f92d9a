package eig

// Jacobi's method picks an element a[p][q] off the diagonal, and rotates rows and
// columns p and q so that it becomes zero. Later rotations fill it in again, but
// each moves 2·a[p][q]² of the sum of squares onto the diagonal for good. Sweeping
// over all pairs in turn converges, at the end quadratically, in about ten sweeps.
// The diagonal then holds the eigenvalues, and the rotations' product the vectors.
//
// That is far more work than Sym does. What it buys is relative accuracy. Let a
// positive definite matrix be D·C·D, with D diagonal and C well conditioned. Its
// eigenvalues may span hundreds of orders of magnitude, yet small relative
// changes in its elements change each of them only slightly. A reflection mixes
// large rows into small ones and destroys that information. A Jacobi rotation
// between a large row and a small one has a tiny angle, and each row suffers
// errors only on its own scale (Demmel and Veselić). The stopping test has to
// respect that too: a[p][q] is compared with √(a[p][p]·a[q][q]), not with ‖A‖.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

// maxSweeps caps the sweeps over all pairs.
var maxSweeps = 100

// Jacobi is [Sym] by the cyclic Jacobi method, which is slow beyond a hundred
// rows or so. If s is positive definite, the relative error of each eigenvalue is
// about 2⁻⁵² times the condition number of s scaled to a unit diagonal, however
// large that of s itself. This holds down to about 10⁻²⁹⁰ of the largest eigenvalue.
func Jacobi(s *mat.Dense[float64]) (values []float64, vectors *mat.Dense[float64], err error) {
	n := order(s)
	a, q := new(mat.Dense[float64]), mat.Identity[float64](n)
	reshape(n, n, a)
	scale, err := load(a, s)
	if err != nil {
		return nil, nil, err
	}
	for i := range n {
		mirror(a, i, i)
	}
	for sweeps := 0; sweep(a, q); sweeps++ {
		if sweeps == maxSweeps {
			return nil, nil, ErrNoConvergence
		}
	}

	d, rank := make([]float64, n), make([]int, n)
	for i := range d {
		d[i] = a.At(i, i)
	}
	sortRanks(rank, d, 0)
	values, vectors = make([]float64, n), mat.New[float64](n, n)
	if err := unload(values, d, rank, scale); err != nil {
		return nil, nil, err
	}
	for k, i := range rank {
		// The cosine of a tiny angle rounds to 1, which lets lengths creep up.
		row := q.Row(i)
		length := math.Sqrt(asm.Dot(row, row))
		for j, v := range row {
			vectors.Set(j, k, v/length)
		}
	}
	return values, vectors, nil
}

// sweep annihilates each element in turn, and reports whether any needed it.
func sweep(a, vectors *mat.Dense[float64]) (rotated bool) {
	n := order(a)
	for p := range n {
		rowP := a.Row(p)
		for q := p + 1; q < n; q++ {
			rowQ := a.Row(q)
			app, aqq, apq := rowP[p], rowQ[q], rowP[q]
			if math.Abs(apq) <= ulp/2*math.Sqrt(math.Abs(app))*math.Sqrt(math.Abs(aqq))+0x1p-1022 {
				continue
			}
			// The tangent solves t² + 2t·half/apq = 1. The smaller root turns by
			// at most 45°, which disturbs the other elements least.
			half := (app - aqq) / 2
			t := apq / (half + math.Copysign(math.Hypot(half, apq), half))
			// 1/secant would round upwards more often than not at small angles,
			// and over millions of rotations that costs orthogonality.
			secant := math.Sqrt(1 + t*t)
			c := 1 - t*t/(secant*(1+secant))
			asm.Rotate(rowP, rowQ, c, t*c)
			asm.Rotate(vectors.Row(p), vectors.Row(q), c, t*c)
			rowP[p], rowQ[q], rowP[q], rowQ[p] = app+t*apq, aqq-t*apq, 0, 0
			mirror(a, q, n)
			rotated = true
		}
		// Column p can wait until now, because only row p was read for it.
		mirror(a, p, n)
	}
	return rotated
}

// mirror copies the first count elements of row i into column i.
func mirror(a *mat.Dense[float64], i, count int) {
	raw := a.Raw()
	for j, v := range raw.Row(i)[:count] {
		raw.Data[j*raw.RowStride+i] = v
	}
}
