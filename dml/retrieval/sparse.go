package retrieval

// This file searches sparse rows.
//
// The scores are those of dense.go, q·g − ½‖g‖², but q·g has a term only where
// both vectors are nonzero. An inverted index, which is the gallery's transpose,
// lists for each column the rows that use it. A query walks the lists of its
// own few columns, adding to a score for every row that it meets.
//
// A column that a share p of the rows use then costs p² scattered additions for
// each pair of rows, so the few commonest columns take nearly all the time: the
// frequent words of a text, or the learned part of a blend. Those columns are
// kept as a dense matrix instead, and a matrix product starts the scores.
//
// Centring would fill in the zeros, so cancellation is countered by precision
// instead. A product of two float32s is exact in float64, and the sums keep 29
// bits more than the data has. Lengths and products are summed in the same
// order, so a duplicate is at distance exactly zero.

import (
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

const (
	// A column is common if at least one row in commonShare uses it.
	// BenchmarkSparseSearch measures this threshold.
	commonShare = 6

	// sparseBlockRows keeps one query's scores in the first-level cache.
	sparseBlockRows = 2048
)

type sparseGallery struct {
	place   []int32                // each column's position among the common ones, or -1
	ones    []float64              // one for each common column
	blocks  []blas.Packed[float64] // each has a column for each row, with its values in the common columns
	rare    mat.CSR[float32]       // the inverted index of the other columns
	lengths []float64              // squared
}

func newSparseGallery(rows *mat.CSR[float32]) *sparseGallery {
	n, d := rows.Dims()
	g := &sparseGallery{place: make([]int32, d), lengths: make([]float64, 0, n)}
	users := make([]int32, d)
	for i := range n {
		columns, _ := rows.Row(i)
		for _, j := range columns {
			users[j]++
		}
	}
	for j, count := range users {
		g.place[j] = -1
		if int(count) > n/commonShare {
			g.place[j] = int32(len(g.ones))
			g.ones = append(g.ones, 1)
		}
	}
	var block splitRows
	block.rare.Reset(d)
	g.blocks = make([]blas.Packed[float64], (n+sparseBlockRows-1)/sparseBlockRows)
	for b := range g.blocks {
		g.split(&block, rows, b*sparseBlockRows, min(n, (b+1)*sparseBlockRows))
		g.blocks[b].Pack(block.common.Raw().T())
		g.lengths = append(g.lengths, block.lengths...)
	}
	block.rare.Transpose(&g.rare)
	return g
}

// splitRows holds some rows, divided between the common columns and the rare ones.
type splitRows struct {
	common  mat.Dense[float64]
	rare    mat.CSR[float32]
	lengths []float64 // squared

	squares mat.Dense[float64]
	columns []int32
	values  []float32
}

// split sets s.common and s.lengths to those of rows from to to-1, and appends
// the rest of each row to s.rare.
func (g *sparseGallery) split(s *splitRows, rows *mat.CSR[float32], from, to int) {
	n, width := to-from, len(g.ones)
	s.common.Resize(n, width)
	clear(s.common.Data())
	before, _ := s.rare.Dims()
	for i := range n {
		columns, values := rows.Row(from + i)
		common := s.common.Row(i)
		s.columns, s.values = s.columns[:0], s.values[:0]
		for k, j := range columns {
			if place := g.place[j]; place >= 0 {
				common[place] = float64(values[k])
			} else {
				s.columns, s.values = append(s.columns, j), append(s.values, values[k])
			}
		}
		s.rare.AppendRow(s.columns, s.values)
	}

	// A product with ones sums the squares in the order in which scan sums products.
	s.squares.Resize(n, width)
	asm.Mul(s.squares.Data(), s.common.Data(), s.common.Data())
	s.lengths = slices.Grow(s.lengths[:0], n)[:n]
	blas.Gemm(1, s.squares.Raw(), blas.RowMajor(width, 1, g.ones), 0, blas.RowMajor(n, 1, s.lengths))
	for i := range n {
		_, values := s.rare.Row(before + i)
		for _, v := range values {
			s.lengths[i] += float64(v) * float64(v)
		}
	}
}

type sparseScratch struct {
	queries splitRows
	scores  mat.Dense[float64]
	walked  []int32 // for each rare nonzero of the queries, how much of its column's list is done
}

// scan offers every row to each query's shortlist.
func (g *sparseGallery) scan(queries *mat.CSR[float32], lists []shortlist) {
	s := parallel.Get[sparseScratch]()
	defer parallel.Put(s)
	q := &s.queries
	q.rare.Reset(len(g.place))
	g.split(q, queries, 0, len(lists))
	s.walked = s.walked[:0]
	for i := range lists {
		columns, _ := q.rare.Row(i)
		s.walked = append(s.walked, make([]int32, len(columns))...)
	}
	for b := range g.blocks {
		first, walked := b*sparseBlockRows, s.walked
		lengths := g.lengths[first:min(first+sparseBlockRows, len(g.lengths))]
		for i0 := 0; i0 < len(lists); i0 += stripRows {
			i1 := min(i0+stripRows, len(lists))
			s.scores.Resize(i1-i0, len(lengths))
			blas.GemmPacked(1, q.common.Raw().Slice(i0, i1, 0, len(g.ones)), &g.blocks[b], 0, s.scores.Raw())
			for i := i0; i < i1; i++ {
				scores := s.scores.Row(i - i0)
				columns, values := q.rare.Row(i)
				for k, column := range columns {
					rows, weights := g.rare.Row(int(column))
					walked[k] += scatter(scores, first, float64(values[k]), rows[walked[k]:], weights[walked[k]:])
				}
				walked = walked[len(columns):]
				asm.Axpy(-0.5, lengths, scores)
				offer(&lists[i], first, q.lengths[i], scores)
			}
		}
	}
}

// scatter adds v times each weight to its row's score, where scores starts at row
// first. It stops at the first row beyond them, and returns how many it has done.
func scatter(scores []float64, first int, v float64, rows []int32, weights []float32) int32 {
	weights = weights[:len(rows)]
	for p, row := range rows {
		j := uint(int(row) - first)
		if j >= uint(len(scores)) {
			return int32(p)
		}
		scores[j] += v * float64(weights[p])
	}
	return int32(len(rows))
}
