package eig

// A QR step factors the tridiagonal T − μI = QR and replaces T by QᵀTQ. It is
// inverse iteration in disguise, since Q's last column lies along (T − μI)⁻¹eₙ: if
// the shift μ is near an eigenvalue, the last off-diagonal element shrinks sharply.
// With Wilkinson's shift, the eigenvalue of the last 2×2 block that is nearer its
// corner, that element always converges, and nearly always cubically. After two
// steps or so it is negligible, the corner is an eigenvalue, and the matrix is one
// smaller.
//
// The step is taken implicitly, without ever subtracting μ from the diagonal. The
// first rotation of Q, which turns (d₁ − μ, e₁) onto the first axis, is applied to
// T itself, and makes a bulge just outside the band. Further rotations chase the
// bulge down and off the end. A tridiagonal result is fixed by Q's first column,
// so this is the same step. Only rotations touch T, and only elements below its
// rounding error are dropped, so the result is exact for a matrix within a few
// 2⁻⁵²·‖T‖ of T. Tiny eigenvalues get only that absolute accuracy; see jacobi.go.
//
// Eigenvalues cost O(n²) in all. Rotating the eigenvectors costs 6n³, and would
// drag all of them through the cache in every step. So rotations are saved up,
// and then a strip of columns takes many steps' worth while it stays in cache
// (Van Zee, van de Geijn and Quintana-Ortí). Strips go to different threads.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
)

// See BenchmarkQR.
var (
	stepsPerValue = 30      // the cap on the average number of steps
	savedSteps    = 64      // how many steps' rotations are applied together
	stripElements = 1 << 16 // a strip's size: half a megabyte
)

// implicitQR diagonalizes T.
func (w *Solver) implicitQR() error {
	r := &w.rotations
	resize(savedSteps*w.n, &r.saved)
	r.q, r.saved = w.bases[0].q.Raw(), r.saved[:0]
	if !iterate(w.d, w.e, w.negligible, r) {
		return ErrNoConvergence
	}
	r.flush()
	sortRanks(w.rank, w.d, 0)
	return nil
}

// iterate overwrites d with the eigenvalues of the tridiagonal matrix (d, e),
// passes each rotation to r unless that is nil, and reports whether it converged.
func iterate(d, e []float64, negligible float64, r *rotations) bool {
	steps := stepsPerValue * len(d)
	for last := len(d) - 1; last > 0; {
		// An element too small to change its neighbours on the diagonal must go
		// too: it would not change the shift either, and the steps would stall.
		first := last
		for first > 0 && math.Abs(e[first-1]) > negligible &&
			math.Abs(e[first-1]) > ulp/2*(math.Abs(d[first-1])+math.Abs(d[first])) {
			first--
		}
		if first > 0 {
			e[first-1] = 0
		}
		if first == last {
			last--
			continue
		}
		steps--
		if steps < 0 {
			return false
		}
		chase(d, e, first, last, r)
	}
	return true
}

// chase takes one step on rows first to last, which no negligible element splits.
func chase(d, e []float64, first, last int, r *rotations) {
	half, corner := (d[last-1]-d[last])/2, e[last-1]*e[last-1]
	shift := d[last] - corner/(half+math.Copysign(math.Sqrt(half*half+corner), half))

	// Each rotation turns (x, bulge) into (length, 0). The matrix is scaled and
	// no e is negligible, so the squares need none of math.Hypot's care.
	x, bulge := d[first]-shift, e[first]
	for i := first; i < last; i++ {
		length := math.Sqrt(x*x + bulge*bulge)
		c, s := x/length, bulge/length
		if length < 0x1p-500 { // only if rounding made x vanish
			c, s = 1, 0
		}
		if i > first {
			e[i-1] = length
		}
		// The 2×2 block keeps its trace: what one end gains, the other loses.
		t := s*(d[i+1]-d[i]) + 2*c*e[i]
		d[i] += s * t
		d[i+1] -= s * t
		x = c*t - e[i]
		if i+1 < last {
			bulge = s * e[i+1]
			e[i+1] *= c
		}
		if r != nil {
			r.add(i, c, s)
		}
	}
	e[last-1] = x
}

// A rotation acts on rows i and i+1.
type rotation struct {
	i    int
	c, s float64
}

// rotations applies rotations to the rows of q: in batches if saved has any
// capacity, and otherwise at once.
type rotations struct {
	q     blas.Matrix[float64]
	saved []rotation
}

func (r *rotations) add(i int, c, s float64) {
	if cap(r.saved) == 0 {
		rotateRows(&r.q, i, c, s)
		return
	}
	r.saved = append(r.saved, rotation{i, c, s})
	if len(r.saved) == cap(r.saved) {
		r.flush()
	}
}

func rotateRows(q *blas.Matrix[float64], i int, c, s float64) {
	rows := q.Data[i*q.RowStride:]
	asm.Rotate(rows[:q.Cols], rows[q.RowStride:][:q.Cols], c, s)
}

func (r *rotations) flush() {
	n := r.q.Rows
	strips := 2 * pieces(n, 2*max(stripElements/n, 64))
	if n < 2*threadedSize {
		strips = 1
	}
	width := 8 * pieces(n, 8*strips)
	run(n, pieces(n, width), rotateStrips{*r, width})
	r.saved = r.saved[:0]
}

type rotateStrips struct {
	rotations
	width int
}

// Do applies every saved rotation to one strip of columns.
func (r rotateStrips) Do(task int) {
	strip := r.q.Slice(0, r.q.Rows, task*r.width, min((task+1)*r.width, r.q.Cols))
	for _, g := range r.saved {
		rotateRows(&strip, g.i, g.c, g.s)
	}
}
