package mat

// With PA = LU, the system AX = B is two triangular ones: LY = PB, and UX = Y. The inverse is the solution for B = I.
// Each column of Y is then zero above the 1 in its column of P, which saves two thirds of the first solve.
//
// A tall system has no solution in general, and least squares asks for the X that leaves the shortest residual. With
// A = QR, the part of B that A can reach is QQᵀB, so RX = QᵀB. The normal equations AᵀAX = AᵀB say the same, but
// their condition number is the square of A's. A wide system has many solutions. The shortest lies in the span of A's
// rows, so with Aᵀ = QR it is X = Q·R⁻ᵀB.
//
// Each computed solution is exact for a problem within rounding of the given one. That is worth nothing if a singular
// matrix is just as near, so the condition number is always checked first (condition.go).

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

// Solve returns the x with a·x = b, where each column of b is one right-hand side. If a has more rows than columns,
// x is the least-squares solution. If it has fewer, x is the shortest solution.
//
// The error wraps [ErrSingular] if a does not have full rank to working precision, and [ErrNotFinite] if a, b or x
// holds a NaN or an infinity. Package eig's PseudoInverse serves a matrix of any rank.
func Solve[T Float](a, b *Dense[T]) (x *Dense[T], err error) {
	checkSides(a, b)
	if a.m.Rows != a.m.Cols {
		return solveByQR(a, b)
	}
	f := parallel.Get[LU[T]]()
	defer parallel.Put(f)
	x, err = f.prepare(a, b.m.Cols)
	if err != nil {
		return nil, err
	}
	return f.solveInto(x, b)
}

// Inverse returns the inverse of the square matrix a, with the errors of [Solve]. To multiply by an inverse, Solve
// is quicker and more accurate.
func Inverse[T Float](a *Dense[T]) (*Dense[T], error) {
	f := parallel.Get[LU[T]]()
	defer parallel.Put(f)
	x, err := f.prepare(a, order(a))
	if err != nil {
		return nil, err
	}
	return f.invertInto(x)
}

// prepare factors a, while another thread may clear the memory for a solution of so many columns.
func (f *LU[T]) prepare(a *Dense[T], cols int) (x *Dense[T], err error) {
	tasks := min(1+cols/32, 2)
	parallel.Sized(0, tasks, parallel.Func(func(task int) {
		if task == tasks-1 {
			x = New[T](a.m.Rows, cols)
		}
		if task == 0 {
			err = f.set(a)
		}
	}))
	if err == nil {
		f.screenCondition(a)
	}
	return x, err
}

func checkSides[T Float](a, b *Dense[T]) {
	if a.m.Rows != b.m.Rows {
		panic(fmt.Sprintf("mat: a %d×%d system with a %d×%d right-hand side", a.m.Rows, a.m.Cols, b.m.Rows, b.m.Cols))
	}
}

// checkCondition fails if errors of so many ulps could make the matrix singular.
func (f *LU[T]) checkCondition(ulps float64) error {
	if f.cond*ulps*limitsOf[T]().ulp >= 1 {
		return fmt.Errorf("mat: %w: its condition number is about %.1g", ErrSingular, f.cond)
	}
	return nil
}

// Solve is the function [Solve].
func (f *LU[T]) Solve(b *Dense[T]) (x *Dense[T], err error) {
	checkSides(&f.factors, b)
	return f.solveInto(New[T](b.Dims()), b)
}

func (f *LU[T]) solveInto(x, b *Dense[T]) (*Dense[T], error) {
	if f.unstable != nil {
		return solveByQR(f.unstable, b)
	}
	if err := f.checkCondition(1); err != nil {
		return nil, err
	}
	sides, scale := b, powerOfTwo[T](-f.exponent)
	if b.transposed() {
		sides = b.Clone()
	}
	ok := f.solveStrips(x, func(y blas.Matrix[T], left int) []int {
		for i, row := range f.rows {
			asm.Affine(y.Row(i), scale, sides.Row(row)[left:][:y.Cols], 0)
		}
		f.lower().substitute(y)
		return nil
	})
	if !ok {
		return nil, whyNotFinite(b)
	}
	return x, nil
}

// solveStrips sets x = U⁻¹·Y, and reports whether it is finite. forward sets a strip of Y. If it takes the strip's
// columns in another order, it returns the place of each.
func (f *LU[T]) solveStrips(x *Dense[T], forward func(y blas.Matrix[T], left int) (places []int)) bool {
	var failed atomic.Bool
	s := stripsOf(x.m)
	parallel.Sized(s.work, s.count, parallel.Func(func(task int) {
		strip, left := s.strip(task)
		y := parallel.Get[Dense[T]]() // apart from the other strips, so that threads share no cache lines
		defer parallel.Put(y)
		y.Resize(strip.Rows, strip.Cols)
		places := forward(y.m, left)
		f.upper().substitute(y.m)
		if !finite(float64(asm.MaxAbs(y.Data()))) {
			failed.Store(true)
		}
		for i := range strip.Rows {
			to, from := strip.Data[i*strip.RowStride:][:strip.Cols], y.Row(i)
			if places == nil {
				copy(to, from)
			}
			for k, j := range places {
				to[j] = from[k]
			}
		}
	}))
	return !failed.Load()
}

// whyNotFinite explains a solution that is not finite.
func whyNotFinite[T Float](b *Dense[T]) error {
	if _, err := checkFinite(b, "the right-hand side"); err != nil {
		return err
	}
	return errOverflow
}

var errOverflow = fmt.Errorf("mat: %w: the solution overflows", ErrNotFinite)

// Inverse is the function [Inverse].
func (f *LU[T]) Inverse() (*Dense[T], error) { return f.invertInto(New[T](f.factors.Dims())) }

func (f *LU[T]) invertInto(x *Dense[T]) (*Dense[T], error) {
	n := len(f.rows)
	if f.unstable != nil {
		return solveByQR(f.unstable, Identity[T](n))
	}
	if err := f.checkCondition(1); err != nil {
		return nil, err
	}
	scale := powerOfTwo[T](-f.exponent)
	ok := f.solveStrips(x, func(y blas.Matrix[T], left int) []int {
		// The strip's columns of P, in the order of the rows that hold their 1.
		clear(y.Data)
		starts, places := make([]int, 0, y.Cols), make([]int, 0, y.Cols)
		for i, j := range f.rows {
			if left <= j && j < left+y.Cols {
				y.Row(i)[len(starts)] = scale
				starts, places = append(starts, i), append(places, j-left)
			}
		}
		f.lower().substituteStairs(y, 0, n, starts)
		return places
	})
	if !ok {
		return nil, errOverflow
	}
	return x, nil
}

// solveByQR is [Solve] for any shape.
func solveByQR[T Float](a, b *Dense[T]) (*Dense[T], error) {
	largest, err := checkFinite(a, "the matrix")
	if err != nil {
		return nil, err
	}
	x, isWide := New[T](a.m.Cols, b.m.Cols), a.m.Rows < a.m.Cols
	if isWide {
		a = a.T()
	}
	m, n := a.Dims()
	q, r, y, scale := a.Clone(), New[T](n, n), b.Clone(), powerOfTwo[T](-exponentOf[T](largest))
	Scale(scale, q)
	Scale(scale, y)
	if err := factorQR(q, r, q); err != nil {
		return nil, err
	}

	// A triangle is its own LU factorization. R carries the rounding errors of sums of m terms.
	f := LU[T]{factors: *r, rows: make([]int, n), norm: Norm1(r)}
	f.estimateCondition()
	if err := f.checkCondition(4 * math.Sqrt(float64(m))); err != nil {
		return nil, err
	}
	if isWide {
		f.upper().transpose().solve(y.m)
		Mul(x, q, y)
	} else {
		Mul(x, q.T(), y)
		f.upper().solve(x.m)
	}
	if !finite(MaxAbs(x)) {
		return nil, whyNotFinite(b)
	}
	return x, nil
}
