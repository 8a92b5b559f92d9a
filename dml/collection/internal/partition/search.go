package partition

// This file searches the cells.
//
// Cells are read in order of their centroids' squared distances from the query,
// plus a part of their spreads, since of two cells equally far the tighter has
// more rows on the near side. Calibrate finds the budget of rows that a typical query
// needs. Every query reads a part of that, and then as many of the other cells as
// may still hold its neighbours (border.go).
//
// But the cell with the nearest centroid, which is the query's home, comes first whatever
// its spread. That is where the query would be as a row, so every row finds itself.
//
// A row's code gives an estimate of its distance, whose standard deviation is known. A row is
// a candidate if it would be among the best k when a margin of a few deviations is taken off
// its estimate. Candidates are collected, and then reranked by their exact distances, most
// promising first. That tightens the threshold, so that most of the rest can be skipped. So
// tight clusters and narrow vectors, whose codes say less, simply have more rows measured.
//
// Under a filter, only the rows that pass count toward the budget. A few rows of
// each cell are tried to estimate how many those are.

import (
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// The benchmark suite "collection" measures these.
const (
	spreadWeight = 0.4 // the weight of a cell's spread in the order of the cells
	usualMargin  = 2.0 // the margin for a row, in standard deviations
	firstPart    = 3   // one part in this many of the budget is read before any border is tested
	pendingRows  = 64  // the number of candidates that are collected before reranking
	batchRows    = 16  // the number that are measured at once, so that their fetches overlap
	triedRows    = 4   // the number of a cell's rows that are tried against a filter
)

// scoreRounding, times the squared length of a centred query, bounds the rounding error in
// a difference of two scores, and in the like difference that gave a near row its cell.
const scoreRounding = 0x1p-20

// A Search is a request for the rows nearest to a query.
type Search struct {
	Query  []float32
	Budget int     // the rows that a typical query reads, of those that pass
	Effort float64 // as given to [Index.Budget]; it also widens the margin

	// Passes reports whether a row may be found. If it is nil, all may.
	Passes func(row int) bool

	// Measure offers to Best those of the candidates that pass, with their true
	// distances. It returns false to end the search.
	Measure func(candidates []nearest.Key) bool
	Best    *nearest.Best

	// Found returns the rows that Best holds, nearest first, and Vectors gives their vectors.
	Found   func() []nearest.Key
	Vectors Vectors
}

// Budget returns how many rows a typical search for k neighbours reads, when the
// given share of the rows may be found. The k nearest of those are as far as the
// k/share nearest of all, and the budget grows as about the cube root of that.
func (x *Index) Budget(k int, share, effort float64) float64 {
	return effort * float64(x.share) * float64(x.rows) * math.Cbrt(max(float64(k), 10)/10/share)
}

// Search offers r.Best the rows nearest to the query. It returns false if r.Measure ended it early.
// r.Best should have room for ten or more, since the search judges by them when to stop.
func (x *Index) Search(r *Search) bool {
	s := parallel.Get[scratch]()
	defer parallel.Put(s)
	x.scoreCells(s, r.Query)
	s.pending, s.margin = s.pending[:0], float32(max(1, usualMargin+math.Log(r.Effort)/2))
	expected := int(min(float64(r.Budget)/float64(x.rows+1), 1) * float64(len(s.order))) // the cells that will be read
	cells, rows := &queue{keys: s.order, run: max(expected, farCells+cosineCells)}, 0
	for passing := 0; len(cells.keys) > 0; {
		isHome := cells.first().Squared() == 0
		if !isHome && passing > r.Budget/firstPart && r.Best.Limit() != nearest.Beyond(0) {
			break
		}
		cell := cells.pop()
		if ok := x.read(r, s, cell); !ok {
			return false
		}
		rows, passing = rows+len(x.lists[cell].rows), passing+x.lists[cell].passing(r.Passes)
	}
	return r.rerank(s) && x.readBorderCells(r, s, cells, rows)
}

// read adds a cell's candidates to those that are pending, and reranks them if they are many.
// It returns false to end the search.
func (x *Index) read(r *Search, s *scratch, cell int) bool {
	l, square := &x.lists[cell], x.subtract(s, s.points.Row(0), cell)
	gain, offset := roundQuery(s, square, s.margin)
	whole := len(l.rows) / asm.CodeRows * asm.CodeRows
	s.estimates = slice.Resize(s.estimates, whole+asm.CodeRows)
	asm.ScoreCodes(s.estimates[:whole], l.blocks, s.digits, gain, offset)
	if l.last != nil {
		asm.ScoreCodes(s.estimates[whole:], l.last, s.digits, gain, offset)
	}
	scores, least := s.estimates[:len(l.rows)], square-r.Best.Limit().Squared()
	least -= square*0x1p-22 + tiny // for rounding, and so that ties are measured
	for j := asm.FirstAbove(scores, least); j < len(scores); j += 1 + asm.FirstAbove(scores[j+1:], least) {
		s.pending = append(s.pending, nearest.MakeKey(square-scores[j], int(l.rows[j])))
	}
	if len(s.pending) < pendingRows {
		return true
	}
	return r.rerank(s)
}

// scoreCells sets s.points to the transformed query, and s.order to each cell's key, unsorted.
// The home cell gets the key 0, as does any other that rounding may have put in its place.
func (x *Index) scoreCells(s *scratch, query []float32) {
	s.points.Resize(1, x.padded+1)
	point := s.points.Row(0)
	x.transform(s, point, query)
	x.score(s, s.points.Raw())
	square := asm.Dot(point[:x.padded], point[:x.padded])
	s.order = slice.Resize(s.order, len(x.lists))
	scores := s.scores.Row(0)
	for cell, score := range scores {
		s.order[cell] = nearest.MakeKey(square-2*score+spreadWeight*x.spreads[cell], cell)
	}
	s.homeScore = math.Nextafter32(asm.Max(scores)-scoreRounding*square, float32(math.Inf(-1)))
	s.home = asm.FirstAbove(scores, s.homeScore) % len(scores)
	for cell := s.home; cell < len(scores); cell += 1 + asm.FirstAbove(scores[cell+1:], s.homeScore) {
		s.order[cell] = nearest.MakeKey(0, cell)
	}
}

// passing estimates how many of a list's rows pass.
func (l *list) passing(passes func(row int) bool) int {
	if passes == nil || len(l.rows) == 0 {
		return len(l.rows)
	}
	passed := 0
	for i := range triedRows {
		if passes(int(l.rows[len(l.rows)*(2*i+1)/(2*triedRows)])) {
			passed++
		}
	}
	return len(l.rows) * passed / triedRows
}

// rerank measures the pending candidates, until none is left that may be among the best. It
// returns false to end the search.
func (r *Search) rerank(s *scratch) bool {
	pending := s.pending
	s.pending = s.pending[:0]
	for size := batchRows; len(pending) > 0; size += size / 2 {
		size = min(size, len(pending))
		nearest.SelectSmallest(pending, size)
		if ok := r.Measure(pending[:size]); !ok {
			return false
		}
		limit := r.Best.Limit()
		pending = slices.DeleteFunc(pending[size:], func(candidate nearest.Key) bool { return candidate >= limit })
	}
	return true
}
