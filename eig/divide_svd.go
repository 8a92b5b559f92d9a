package eig

// Divide and conquer for a bidiagonal matrix (Gu and Eisenstat, 1995). Give it one more column than rows, of zeros if
// need be, and take out its middle row, whose elements are α and β. What is above and what is below are two matrices
// of that same shape, with no column in common. Solve both. Each has one right vector too many, which it sends to zero.
//
// In the basis of their singular vectors the whole matrix is diagonal, but for the middle row z, which holds α and β
// times the right vectors' entries at the cut. A rotation of the two spare vectors leaves one of them spare, and gives
// the other to the middle row, with a diagonal element of 0. The matrix is then M = D + e·zᵀ, where e marks that row,
// and
//
//	MᵀM = D² + zzᵀ.
//
// This is the problem of secular.go, whose roots are the σ² and whose eigenvectors are the right vectors. Squaring does
// no harm here, since nothing is summed: each pole keeps its full relative precision however small it is, and so does
// each root, which is held as an offset from a pole. The left vector for v is Mv/σ. Before normalizing, its entries are
// D's times v's, except that the middle one is zᵀv, which the secular equation says is −1. No sum is formed that could
// cancel, so the left vectors are as orthogonal as the right ones.
//
// Deflation and the products with the halves' vectors are as in divide.go, on both sets of vectors. All along, d holds
// the squares of the singular values.

import (
	"math"

	"github.com/evenness/evenness/asm"
)

// A bidiagonalSplit is a problem cut after its middle row, which is mid-1.
type bidiagonalSplit struct{ split }

// divideBidiagonal finds d, rank and both bases for rows lo to hi-1, and columns lo to hi. The spare vector is row hi.
func (v *division) divideBidiagonal(lo, hi int) {
	if lo == hi {
		return
	}
	s := bidiagonalSplit{split{v, lo, (lo+hi)/2 + 1, hi}}
	run(hi-lo, 2, s)
	if !v.failed.Load() {
		s.join()
	}
}

// Do solves one half.
func (s bidiagonalSplit) Do(half int) {
	if half == 0 {
		s.divideBidiagonal(s.lo, s.mid-1)
	} else {
		s.divideBidiagonal(s.mid, s.hi)
	}
}

// join solves the problem, given its halves' solutions.
func (s bidiagonalSplit) join() {
	middle, z, vectors := s.mid-1, s.z, &s.bases[0]
	alpha, beta := s.d[middle], s.e[middle]
	for i := s.lo; i < s.mid; i++ {
		z[i], s.reach[i] = alpha*vectors.q.At(i, middle), left
	}
	for i := s.mid; i < s.hi; i++ {
		z[i], s.reach[i] = beta*vectors.q.At(i, s.mid), right
	}
	// The middle row cannot deflate, so its weight is kept from being zero, by a change far below rounding.
	least := ulp * s.negligible
	if spare := beta * vectors.q.At(s.hi, s.mid); math.Abs(spare) > least {
		length := math.Hypot(z[middle], spare)
		asm.Rotate(s.vector(vectors, middle), s.vector(vectors, s.hi), z[middle]/length, spare/length)
		z[middle], s.reach[middle] = length, both
	}
	s.d[middle] = 0
	if math.Abs(z[middle]) < least {
		z[middle] = least
	}

	others := s.merged[s.lo : s.hi-1]
	mergeRanks(others, s.rank[s.lo:middle], s.rank[s.mid:s.hi], s.d)
	kept, deflated := s.deflate(others)
	rho := 0.0
	for _, i := range kept {
		rho += z[i] * z[i]
	}
	asm.Scale(1/math.Sqrt(rho), z[s.lo:s.hi])
	s.update(kept, deflated, rho)
	mergeRanks(s.rank[s.lo:s.hi], kept, deflated, s.d)
}

// deflate sorts the rows into those that the middle row will change, after itself, and those that are finished.
func (s bidiagonalSplit) deflate(others []int) (kept, deflated []int) {
	middle, d, z, tolerance := s.mid-1, s.d, s.z, 2*s.negligible
	kept, deflated = append(s.kept[s.lo:s.lo], middle), s.deflated[s.lo:s.lo]
	for _, i := range others {
		j, finished := kept[len(kept)-1], i
		switch {
		case math.Abs(z[i]) <= tolerance:
		case math.Sqrt(d[i])-math.Sqrt(d[j]) > tolerance:
			kept = append(kept, i)
			continue
		case j == middle: // Row i is nearly zero. With its weight moved to the middle, so is its column.
			length := math.Hypot(z[i], z[j])
			s.rotate(s.bases[:1], j, i, z[j]/length, z[i]/length)
			z[j], d[i] = length, 0
		default:
			length := math.Hypot(z[i], z[j])
			s.rotate(s.bases, i, j, z[i]/length, z[j]/length)
			z[i], kept[len(kept)-1], finished = length, i, j
		}
		deflated = append(deflated, finished)
		insertRank(deflated, d, finished)
	}
	return kept, deflated
}
