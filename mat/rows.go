package mat

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

// ColumnSums sets dst[j] to the sum of a's column j.
func ColumnSums[T Float](dst []T, a *Dense[T]) {
	b := a.bands(dst)
	partial := parallel.Get[partialSums[T]]()
	defer parallel.Put(partial)
	partial.Resize(b.count, len(dst))
	clear(partial.Data())
	parallel.Sized(b.work(), b.count, sumBands[T]{b, &partial.Dense})
	clear(dst)
	for band := range b.count {
		asm.Axpy(1, partial.Row(band), dst)
	}
}

type partialSums[T Float] struct{ Dense[T] }

type sumBands[T Float] struct {
	bands[T]
	partial *Dense[T]
}

func (s sumBands[T]) Do(band int) {
	sums := s.partial.Row(band)
	for i, end := s.edge(band), s.edge(band+1); i < end; i++ {
		if s.transposed {
			sums[i] = asm.Sum(s.row(i))
		} else {
			asm.Axpy(1, s.row(i), sums)
		}
	}
}

// AddToRows adds alpha·v to every row of a. v may be one of those rows, and is then copied first.
func AddToRows[T Float](a *Dense[T], alpha T, v []T) {
	b := a.bands(v)
	if blas.Overlap(a.m, blas.Matrix[T]{Data: v, Rows: 1, Cols: len(v), RowStride: len(v), ColStride: 1}) {
		v = slices.Clone(v)
	}
	parallel.Sized(b.work(), b.count, addBands[T]{b, alpha, v})
}

type addBands[T Float] struct {
	bands[T]
	alpha T
	v     []T
}

func (a addBands[T]) Do(band int) {
	for i, end := a.edge(band), a.edge(band+1); i < end; i++ {
		if row := a.row(i); a.transposed {
			asm.Affine(row, 1, row, a.alpha*a.v[i])
		} else {
			asm.Axpy(a.alpha, a.v, row)
		}
	}
}

// bands cuts a matrix, as it is stored, into a task for each run of rows. Their
// number depends only on the size, so sums over them do not depend on threads.
type bands[T Float] struct {
	m          blas.Matrix[T]
	transposed bool
	count      int
}

// bands panics unless v is as long as a row of a.
func (a *Dense[T]) bands(v []T) bands[T] {
	if len(v) != a.m.Cols {
		panic(fmt.Sprintf("mat: a vector of %d beside the rows of a %d×%d matrix", len(v), a.m.Rows, a.m.Cols))
	}
	return a.rowBands()
}

func (a *Dense[T]) rowBands() bands[T] {
	const elements, most = 1 << 15, 16
	return bands[T]{a.stored(), a.transposed(), min((a.m.Rows*a.m.Cols+elements-1)/elements, most)}
}

// eachRow calls f for each row as it is stored, on several threads if that pays.
func (b bands[T]) eachRow(f func(band, i int)) {
	parallel.Sized(b.work(), b.count, parallel.Func(func(band int) {
		for i, end := b.edge(band), b.edge(band+1); i < end; i++ {
			f(band, i)
		}
	}))
}

// work counts an element that comes from memory as so many multiplications of a matrix product.
func (b *bands[T]) work() float64 { return 32 * float64(b.m.Rows) * float64(b.m.Cols) }

func (b *bands[T]) edge(band int) int { return min(band*((b.m.Rows+b.count-1)/b.count), b.m.Rows) }

func (b *bands[T]) row(i int) []T { return b.m.Data[i*b.m.RowStride:][:b.m.Cols] }
