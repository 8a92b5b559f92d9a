package eig

// Cuppen's divide and conquer. Only one element β couples the two halves of a
// tridiagonal matrix, and a term of rank one can take it away:
//
//	T = diag(T₁, T₂) + |β|·ccᵀ,   c = (0, …, 0, 1, ±1, 0, …, 0),
//
// if |β| is subtracted from the two diagonal elements beside the cut. Solve the
// halves in the same way, in parallel, down to small ones that go to QR. In the
// basis of their eigenvectors T is D + ρzzᵀ, where D holds their eigenvalues, z
// their entries at the cut, scaled to unit length, and ρ = 2|β|. secular.go solves
// that problem in O(n²), and a matrix product takes its eigenvectors back to T's
// basis. That product is nearly all the work, where QR has rotations.
//
// Two things shorten it. First, deflation: if z[i] is negligible, d[i] and its
// vector are already right. If two d are nearly equal, a rotation of their
// vectors makes one of their z zero. Either changes T by no more than rounding
// has, and what is left has the separate poles and nonzero weights that the
// secular equation needs. Second, a vector of one half is zero in the other. So
// the product is done as two, each with only the vectors that reach its half.

import (
	"math"
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/mat"
)

// leafSize is the largest problem that goes to QR iteration.
var leafSize = 16

// division is the workspace of divide and conquer. The problem of rows lo to
// hi-1 owns that range of each slice and that diagonal block of each matrix.
type division struct {
	d, e       []float64 // T's diagonal, later its eigenvalues; e[i] couples i and i+1
	negligible float64   // half an ulp of T's largest element
	rank       []int     // d[rank[k]] ascends with k
	bases      []basis   // the eigenvectors; for an SVD, the right and the left singular vectors

	z        []float64
	reach    []reach
	merged   []int // the halves' ranks, merged
	kept     []int // the rows that did not deflate, by ascending d
	deflated []int // the others, likewise
	secular  secular
	failed   atomic.Bool
}

// A basis is a vector for each d.
type basis struct {
	q     mat.Dense[float64] // the vectors, as rows
	old   mat.Dense[float64] // the kept vectors, grouped by reach
	mix   mat.Dense[float64] // the new vectors in terms of the old
	extra int                // how many more entries a problem's vectors have than it has rows
}

// start sets q to the identity.
func (b *basis) start(n, extra int) {
	b.extra = extra
	reshape(n+extra, n+extra, &b.q)
	for i := range n + extra {
		clear(b.q.Row(i))
		b.q.Set(i, i, 1)
	}
}

// A reach says in which halves a vector can be nonzero.
type reach uint8

const (
	left reach = iota
	both
	right
)

// divideAndConquer diagonalizes T.
func (w *Solver) divideAndConquer() error {
	w.prepare()
	w.divide(0, w.n)
	return w.err()
}

func (v *division) prepare() {
	n := len(v.d)
	resize(n, &v.z)
	resize(n, &v.reach)
	resize(n, &v.merged, &v.kept, &v.deflated)
	v.secular.resize(n)
	for i := range v.bases {
		reshape(n, n+v.bases[i].extra, &v.bases[i].old, &v.bases[i].mix)
	}
	v.failed.Store(false)
}

func (v *division) err() error {
	if v.failed.Load() {
		return ErrNoConvergence
	}
	return nil
}

// divide finds d, q and rank for rows lo to hi-1.
func (v *division) divide(lo, hi int) {
	if hi-lo <= leafSize {
		r := rotations{q: v.bases[0].q.Raw().Slice(lo, hi, lo, hi)}
		if !iterate(v.d[lo:hi], v.e[lo:hi], v.negligible, &r) {
			v.failed.Store(true)
		}
		sortRanks(v.rank[lo:hi], v.d, lo)
		return
	}
	half := (hi - lo) / 2
	if half > 4 {
		half = (half + 2) &^ 3 // whole vector registers
	}
	s := split{v, lo, lo + half, hi}
	beta := v.e[s.mid-1]
	v.d[s.mid-1] -= math.Abs(beta)
	v.d[s.mid] -= math.Abs(beta)
	run(hi-lo, 2, s)
	if !v.failed.Load() {
		s.join(beta)
	}
}

// A split is a problem cut in two before row mid.
type split struct {
	*division
	lo, mid, hi int
}

// Do solves one half.
func (s split) Do(half int) {
	if half == 0 {
		s.divide(s.lo, s.mid)
	} else {
		s.divide(s.mid, s.hi)
	}
}

// join solves the problem, given its halves' solutions and their coupling.
func (s split) join(beta float64) {
	v, q := s.division, &s.bases[0].q
	// z has length 1, which makes ρ = 2|β|.
	for i := s.lo; i < s.mid; i++ {
		v.z[i], v.reach[i] = q.At(i, s.mid-1)*(1/math.Sqrt2), left
	}
	for i := s.mid; i < s.hi; i++ {
		v.z[i], v.reach[i] = q.At(i, s.mid)*math.Copysign(1/math.Sqrt2, beta), right
	}
	rho := 2 * math.Abs(beta)
	mergeRanks(v.merged[s.lo:s.hi], s.rank[s.lo:s.mid], s.rank[s.mid:s.hi], s.d)
	kept, deflated := s.deflate(rho)
	if len(kept) > 0 {
		s.update(kept, deflated, rho)
	}
	mergeRanks(s.rank[s.lo:s.hi], kept, deflated, s.d)
}

// mergeRanks merges two lists of indexes, each in the order of ascending d.
func mergeRanks(dst, a, b []int, d []float64) {
	i, j := 0, 0
	for k := range dst {
		if j == len(b) || i < len(a) && d[a[i]] <= d[b[j]] {
			dst[k] = a[i]
			i++
		} else {
			dst[k] = b[j]
			j++
		}
	}
}

// deflate sorts the rows into those that the rank-one term will change, and
// those that are finished.
func (s split) deflate(rho float64) (kept, deflated []int) {
	v := s.division
	d, z, tolerance := s.d, v.z, 2*s.negligible
	kept, deflated = v.kept[s.lo:s.lo], v.deflated[s.lo:s.lo]
	for _, i := range v.merged[s.lo:s.hi] {
		if rho*math.Abs(z[i]) <= tolerance {
			deflated = append(deflated, i)
			insertRank(deflated, d, i)
			continue
		}
		if len(kept) > 0 {
			// The rotation that moves all of z[j] into z[i] leaves gap·sin·cos
			// off the diagonal of D.
			j := kept[len(kept)-1]
			gap, squares := d[i]-d[j], z[i]*z[i]+z[j]*z[j]
			if math.Abs(gap*z[i]*z[j]) <= tolerance*squares {
				length := math.Sqrt(squares)
				cos, sin := z[i]/length, z[j]/length
				s.rotate(s.bases, i, j, cos, sin)
				z[i], d[i], d[j] = length, d[i]-gap*sin*sin, d[j]+gap*sin*sin
				kept, deflated = kept[:len(kept)-1], append(deflated, j)
				insertRank(deflated, d, j)
			}
		}
		kept = append(kept, i)
	}
	return kept, deflated
}

func (s split) vector(b *basis, i int) []float64 { return b.q.Row(i)[s.lo : s.hi+b.extra] }

// rotate turns vectors i and j, of which only the first will be kept.
func (s split) rotate(bases []basis, i, j int, cos, sin float64) {
	for b := range bases {
		asm.Rotate(s.vector(&bases[b], i), s.vector(&bases[b], j), cos, sin)
	}
	if s.reach[i] != s.reach[j] {
		s.reach[i] = both
	}
}

// update replaces the kept rows by eigenpairs of the whole. They take the first
// places in the block, and both lists are changed to say where things now are.
func (s split) update(kept, deflated []int, rho float64) {
	v, k := s.division, len(kept)

	// Group the old vectors by reach, with a counting sort.
	var next [right + 2]int
	for _, i := range kept {
		next[v.reach[i]+1]++
	}
	next[right] += next[both]
	bothStart, rightStart := next[both], next[right]
	p := v.secular.slice(s.lo, s.lo+k, rho)
	for j, i := range kept {
		p.d[j], p.z[j], p.column[j] = s.d[i], v.z[i], next[v.reach[i]]
		next[v.reach[i]]++
	}
	run(k, pieces(k, rowsPerCopy), copyOld{s, kept, p.column})
	s.makeRoom(kept, deflated)

	var mixes [2]blas.Matrix[float64]
	for b := range v.bases {
		mixes[b] = v.bases[b].mix.Raw().Slice(s.lo, s.lo+k, s.lo, s.lo+k)
	}
	if !p.solve(s.d[s.lo:s.lo+k], mixes[0], mixes[1]) {
		v.failed.Store(true)
		return
	}
	for b := range v.bases {
		basis, half, mix := &v.bases[b], s.mid-s.lo, mixes[b]
		width := s.hi + basis.extra - s.lo
		q := basis.q.Raw().Slice(s.lo, s.lo+k, s.lo, s.lo+width)
		old := basis.old.Raw().Slice(s.lo, s.lo+k, s.lo, s.lo+width)
		blas.Gemm(1, mix.Slice(0, k, 0, rightStart), old.Slice(0, rightStart, 0, half), 0, q.Slice(0, k, 0, half))
		blas.Gemm(1, mix.Slice(0, k, bothStart, k), old.Slice(bothStart, k, half, width), 0, q.Slice(0, k, half, width))
	}
}

// rowsPerCopy is the number of vectors that one task copies.
const rowsPerCopy = 128

// copyOld copies the kept vectors to their places in old.
type copyOld struct {
	split
	kept, places []int
}

// Do copies a run of them.
func (c copyOld) Do(task int) {
	for j := task * rowsPerCopy; j < min((task+1)*rowsPerCopy, len(c.kept)); j++ {
		for b := range c.bases {
			copy(c.bases[b].old.Row(c.lo + c.places[j])[c.lo:], c.vector(&c.bases[b], c.kept[j]))
		}
	}
}

// makeRoom trades places until the kept rows come first. Their contents have
// been copied out, so only deflated rows need to move.
func (s split) makeRoom(kept, deflated []int) {
	end, vacant := s.lo+len(kept), kept
	for at, i := range deflated {
		if i >= end {
			continue
		}
		for vacant[0] < end {
			vacant = vacant[1:]
		}
		deflated[at], s.d[vacant[0]] = vacant[0], s.d[i]
		for b := range s.bases {
			copy(s.vector(&s.bases[b], vacant[0]), s.vector(&s.bases[b], i))
		}
		vacant = vacant[1:]
	}
	for j := range kept {
		kept[j] = s.lo + j
	}
}
