package tridiagonal

// Half of reduce.go's work is products with a vector, which read the whole matrix for each row that they clear. Once it
// has outgrown the cache, they wait for memory. The two-stage reduction (Bischof, Lang and Sun, 2000) first aims only
// at a band of b diagonals on each side. The reflections for b rows then touch nothing that the others among them
// depend on, so all are found before the matrix is read. They form a block I − ZᵀV (see internal/householder), and with
// X = A·Zᵀ and W = X − ½·Vᵀ·(Z·X), its work on both sides is
//
//	A ← A − W·V − Vᵀ·Wᵀ.
//
// These are matrix products, which read A once for b rows. chase.go then narrows the band, in only 6bn² operations.
//
// Eigenvectors would have to be carried back through both stages, at 2n³ operations each. That costs more than the
// reduction saves, so this is for eigenvalues alone.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/householder"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// Package eig's BenchmarkValues measures these. Tests lower them.
var (
	TwoStageSize = 2200 // the number of rows from which two stages are quicker than one
	BandWidth    = 32
	TaskRows     = 96
)

// ReduceForValues is [Form.Reduce] for a caller that needs only D and E. P is left unspecified.
func (f *Form[T]) ReduceForValues() {
	if len(f.D) < TwoStageSize {
		f.Reduce()
		return
	}
	f.ReduceToBand()
	f.ChaseBand()
}

// ReduceToBand is the first stage. It leaves the band in the lower triangle, and rubbish beyond it.
func (f *Form[T]) ReduceToBand() {
	s := &bandStep[T]{a: f.a.Raw()}
	for end := len(f.D); end-BandWidth > 1; end -= BandWidth {
		s.clearRows(end-BandWidth, end)
		s.reflectRest()
	}
}

// A bandStep clears some rows beyond the band.
type bandStep[T mat.Float] struct {
	a        blas.Matrix[T]
	vwv      mat.Dense[T] // V, Wᵀ and V again, one below another
	tau      []T
	block    householder.Block[T]
	zt, x    mat.Dense[T]
	products mat.Dense[T] // scratch
}

// clearRows finds the reflections for rows first to end-1, the last of them first, and applies each to those above.
func (s *bandStep[T]) clearRows(first, end int) {
	count := min(end-first, first-1)
	Reshape(&s.vwv, 3*count, first)
	s.tau = make([]T, count)
	s.products.Resize(1, end-first)
	for k := count - 1; k >= 0; k-- {
		i, length := end-count+k, first-count+k+1
		row, v := s.a.Row(i), s.vwv.Row(k)[:length]
		clear(s.vwv.Row(k)[copy(v, row):])
		s.tau[k], row[length-1] = householder.Make(v, length-1)
		products := s.products.Data()[:i-first]
		asm.DotRows(products, s.a.Data[first*s.a.RowStride:], s.a.RowStride, v)
		for r, product := range products {
			asm.Axpy(-s.tau[k]*product, v, s.a.Row(first + r)[:length])
		}
	}
}

// reflectRest applies the reflections to both sides of what is above the cleared rows.
func (s *bandStep[T]) reflectRest() {
	_, m := s.vwv.Dims()
	k := len(s.tau)
	v, wt := s.vwv.Slice(0, k, 0, m), s.vwv.Slice(k, 2*k, 0, m)
	z := s.block.Z(v.Raw(), s.tau)
	s.zt.Resize(m, k)
	mat.Copy(&s.zt, mat.FromSlice(k, m, z.Data).T())
	s.x.Resize(m, k)
	parallel.For(pieces(m, TaskRows), parallel.Func(s.multiply))

	s.products.Resize(k, k)
	blas.Gemm(1, z, s.x.Raw(), 0, s.products.Raw())
	mat.Copy(wt, s.x.T())
	mat.MulAdd(wt, -0.5, s.products.T(), v)
	mat.Copy(s.vwv.Slice(2*k, 3*k, 0, m), v)
	parallel.For(pieces(m, TaskRows), parallel.Func(s.update))
}

// multiply finds some rows of X. What A has right of their diagonal block is read from below it.
func (s *bandStep[T]) multiply(task int) {
	m, k := s.x.Dims()
	lo, hi := task*TaskRows, min((task+1)*TaskRows, m)
	mirror(s.a.Slice(lo, hi, lo, hi), 0, hi-lo)
	x, zt := s.x.Raw().Slice(lo, hi, 0, k), s.zt.Raw()
	blas.Gemm(1, s.a.Slice(lo, hi, 0, hi), zt.Slice(0, hi, 0, k), 0, x)
	blas.Gemm(1, s.a.Slice(hi, m, lo, hi).T(), zt.Slice(hi, m, 0, k), 1, x)
}

// update changes some rows of A, as far as the end of their diagonal block.
func (s *bandStep[T]) update(task int) {
	m, k := s.x.Dims()
	lo, hi := task*TaskRows, min((task+1)*TaskRows, m)
	vwv := s.vwv.Raw()
	blas.Gemm(-1, vwv.Slice(0, 2*k, lo, hi).T(), vwv.Slice(k, 3*k, 0, hi), 1, s.a.Slice(lo, hi, 0, hi))
}
