// Package gram differentiates penalties that depend on a matrix only through
// the inner products of its columns.
//
// If R is a function of G = AᵀA, with the symmetric derivative S = ∂R/∂G, then
// ∇R = 2 A S. So any such penalty costs one product to form G, some work on
// small m×m matrices, and one product to carry S back. The two products run in
// the precision of A, and everything between them in float64 (but see log.go).
//
// Centring needs no copy of A. With μ the column means and B = A − 1μᵀ,
//
//	BᵀB = AᵀA − d μμᵀ   and   B S = A S − 1 (Sμ)ᵀ.
//
// The subtraction cancels digits when the means are large beside the spread
// about them. While they account for at most half of tr AᵀA, which is nearly
// always, it costs at most one bit of the trace. Otherwise the work is done on a
// centred copy. A copy is also made, and rescaled, when the squares of A would
// come near underflow or overflow and the penalty does not depend on scale.
//
// Centring is a projection, so the chain rule would centre the gradient too.
// But the columns of B S already sum to zero.
package gram

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/internal/tridiagonal"
	"github.com/evenness/evenness/mat"
)

// Finite returns a [mat.ErrNotFinite] if x is a NaN or an infinity.
func Finite(x float64) error {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Errorf("uer: a value is %w", mat.ErrNotFinite)
	}
	return nil
}

// Between these traces, both G and a derivative of order 1/G fit in a float32
// with room to spare.
const leastTrace, greatestTrace = 1e-12, 1e12

// View says how a penalty sees A. The matrix that it sees is called B.
type View struct {
	Centred   bool // B's columns have their means removed
	ScaleFree bool // the penalty ignores scale, so B may be any multiple of A
	smaller   bool // only eigenvalues matter, so BBᵀ will do when it is smaller
}

// Matrix is the Gram matrix of some weights, with what it takes to carry a
// derivative back to them.
type Matrix[T mat.Float] struct {
	G mat.Dense[float64] // BᵀB, or BBᵀ if wide; the caller may overwrite it

	b    *mat.Dense[T] // the weights or their copy; B = b − 1·meanᵀ
	mean []T           // empty when there is nothing to subtract
	unit float64       // the weights were divided by this
	wide bool

	copied, small      mat.Dense[T]
	shift              []T
	tridiagonal        tridiagonal.Form[T]
	solver             eig.Solver
	x, slope, inverses []float64
}

// Of returns the Gram matrix of a's columns. The caller must Release it.
func Of[T mat.Float](a *mat.Dense[T], view View) (*Matrix[T], error) {
	g, err := ofPrecision(a, view)
	if err != nil {
		return nil, err
	}
	g.G.Resize(g.small.Dims())
	mat.Convert(&g.G, &g.small)
	return g, nil
}

// ofPrecision is Of, but leaves the matrix in small, in the precision of a.
func ofPrecision[T mat.Float](a *mat.Dense[T], view View) (*Matrix[T], error) {
	d, m := a.Dims()
	g := parallel.Get[Matrix[T]]()
	g.b, g.unit, g.wide = a, 1, view.smaller && m > d

	mustCopy := g.wide && view.Centred // μ is not a rank-one correction to AAᵀ
	if !mustCopy {
		whole, left := g.form(view.Centred)
		inRange := leastTrace < whole && whole < greatestTrace
		mustCopy = left < whole/2 || view.ScaleFree && !inRange
	}
	if mustCopy {
		g.copyWeights(view)
		g.form(false)
	}
	if err := Finite(mat.Trace(&g.small)); err != nil {
		g.Release()
		return nil, err
	}
	return g, nil
}

// Release returns g's memory for reuse.
func (g *Matrix[T]) Release() {
	g.b = nil
	parallel.Put(g)
}

// form sets small and mean from b. It returns the trace before and after centring.
func (g *Matrix[T]) form(centred bool) (whole, left float64) {
	tall := *g.b
	if g.wide {
		tall = *g.b.T()
	}
	d, m := tall.Dims()
	g.small.Resize(m, m)
	mat.Gram(&g.small, &tall)
	whole = mat.Trace(&g.small)

	g.mean = g.mean[:0]
	if centred {
		g.findMean(g.b)
		g.shift = slice.Resize(g.shift, m)
		asm.Affine(g.shift, T(math.Sqrt(float64(d))), g.mean, 0) // √d on each side keeps the result symmetric
		for i, factor := range g.shift {
			asm.Axpy(-factor, g.shift, g.small.Row(i))
		}
	}
	return whole, mat.Trace(&g.small)
}

// copyWeights replaces b by a copy of B itself, which is safe to square.
func (g *Matrix[T]) copyWeights(view View) {
	g.copied.Resize(g.b.Dims())
	mat.Copy(&g.copied, g.b)
	g.b = &g.copied
	if d, _ := g.b.Dims(); view.Centred && d > 0 {
		// A large mean has a large rounding error. Subtracting the first row is exact
		// between close numbers, and leaves a mean no larger than the spread.
		g.mean = append(g.mean[:0], g.b.Row(0)...)
		mat.AddToRows(g.b, -1, g.mean)
		g.centre(g.b)
	}
	if view.ScaleFree {
		g.rescale()
	}
}

// rescale brings the copy's largest element near 1. It divides by a power of
// two, which rounds nothing.
func (g *Matrix[T]) rescale() {
	largest, elements := 0.0, g.copied.Data()
	for _, v := range elements {
		largest = max(largest, math.Abs(float64(v)))
	}
	_, exponent := math.Frexp(largest)
	g.unit = math.Ldexp(0.5, exponent)
	for i, v := range elements {
		elements[i] = T(float64(v) / g.unit)
	}
}

// Backward adds alpha·B·s to grad, for a symmetric s of G's shape. For a
// penalty λR, s is ∂R/∂G and alpha is 2λ.
func (g *Matrix[T]) Backward(grad *mat.Dense[T], alpha float64, s *mat.Dense[float64]) {
	mat.Convert(&g.small, s)
	g.backward(grad, alpha)
}

// backward is Backward for an s that is in small.
func (g *Matrix[T]) backward(grad *mat.Dense[T], alpha float64) {
	d, m := g.b.Dims()
	if rows, cols := grad.Dims(); rows != d || cols != m {
		panic(fmt.Sprintf("uer: a %d×%d gradient for a %d×%d matrix", rows, cols, d, m))
	}
	factor := T(alpha / g.unit) // R(A) = R(A/unit), so the gradient shrinks by unit
	if g.wide {
		mat.MulAdd(grad, factor, &g.small, g.b) // B f(BᵀB) = f(BBᵀ) B
		return
	}
	s := g.small
	if grad.Raw().ColStride != 1 { // the product is quickest if s is stored as grad is
		s = *s.T()
	}
	mat.MulAdd(grad, factor, g.b, &s)
	if len(g.mean) > 0 {
		g.shift = slice.Resize(g.shift, m)
		mat.MulVec(g.shift, &g.small, g.mean)
		mat.AddToRows(grad, -factor, g.shift)
	}
}

// Centre subtracts from each column of a its mean.
func Centre[T mat.Float](a *mat.Dense[T]) {
	g := parallel.Get[Matrix[T]]()
	defer g.Release()
	g.centre(a)
}

func (g *Matrix[T]) centre(a *mat.Dense[T]) {
	g.findMean(a)
	mat.AddToRows(a, -1, g.mean)
}

func (g *Matrix[T]) findMean(a *mat.Dense[T]) {
	d, m := a.Dims()
	g.mean = slice.Resize(g.mean, m)
	mat.ColumnSums(g.mean, a)
	asm.Scale(1/T(max(d, 1)), g.mean)
}
