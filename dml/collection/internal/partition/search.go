package partition

// This file searches the cells.
//
// Cells are read in order of their centroids' squared distances from the query,
// plus a part of their spreads, since of two cells equally far the tighter has
// more rows on the near side. Reading stops after a budget of rows. The budget is
// not a constant: Calibrate finds what this gallery needs.
//
// That suits a typical query. One that is unlike the rows, or whose filter passes
// only far ones, needs more. If a cell's rows lay evenly around its centroid, at the
// mean square v, their squared distances would have the mean ‖p‖² + v and the standard
// deviation 2·‖p‖·√(v/d). So after the budget, any other cell is read too if the kth
// best is within a few such deviations of its mean.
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
	cellMargin   = 1.0 // the extra margin for a cell, which has many rows
	pendingRows  = 64  // the number of candidates that are collected before reranking
	batchRows    = 16  // the number that are measured at once, so that their fetches overlap
	triedRows    = 4   // the number of a cell's rows that are tried against a filter
)

// A Search is a request for the rows nearest to a query.
type Search struct {
	Query  []float32
	Budget int     // rows to read, of those that pass
	Effort float64 // as given to [Index.Budget]; it also widens the margin

	// Passes reports whether a row may be found. If it is nil, all may.
	Passes func(row int) bool

	// Measure offers to Best those of the candidates that pass, with their true
	// distances. It returns false to end the search.
	Measure func(candidates []nearest.Key) bool
	Best    *nearest.Best
}

// Budget returns how many rows a search for k neighbours should read, when the
// given share of the rows may be found. The k nearest of those are as far as the
// k/share nearest of all, and the budget grows as about the cube root of that.
func (x *Index) Budget(k int, share, effort float64) float64 {
	return effort * float64(x.share) * float64(x.rows) * math.Cbrt(max(float64(k), 10)/10/share)
}

// Search offers r.Best the rows nearest to the query. It returns false if r.Measure ended it early.
func (x *Index) Search(r *Search) bool {
	s := parallel.Get[scratch]()
	defer parallel.Put(s)
	x.scoreCells(s, r.Query)
	s.pending = s.pending[:0]
	margin := float32(max(1, usualMargin+math.Log(r.Effort)/2))
	// expected is about how many cells will be read.
	expected := int(min(1.25*float64(r.Budget)/float64(x.rows+1), 1) * float64(len(s.order)))
	done, sorted := 0, 0
	for rows := 0; done < len(s.order) && (rows < r.Budget || r.Best.Limit() == nearest.Beyond(0)); done++ {
		if done == sorted { // most of the cells are never reached, so they are sorted a run at a time
			sorted = min(len(s.order), done+max(done, expected, 8))
			nearest.SelectSmallest(s.order[done:], sorted-done)
			slices.Sort(s.order[done:sorted])
		}
		cell := s.order[done].Row()
		if ok := x.read(r, s, cell, margin); !ok {
			return false
		}
		rows += x.lists[cell].passing(r.Passes)
	}
	if ok := r.rerank(s); !ok {
		return false
	}
	// This times ‖p‖²·v is the square of the margin for a cell.
	reach := math.Pow(2*float64(margin+cellMargin), 2) / float64(len(x.mean))
	for _, key := range s.order[done:] {
		spread := float64(x.spreads[key.Row()])
		square := float64(key.Squared()) - spreadWeight*spread
		excess := square + spread - float64(r.Best.Limit().Squared())
		mayBeNear := excess <= 0 || excess*excess < reach*square*spread
		if !mayBeNear {
			continue
		}
		if ok := x.read(r, s, key.Row(), margin); !ok {
			return false
		}
	}
	return r.rerank(s)
}

// read adds a cell's candidates to those that are pending, and reranks them if they are many.
// It returns false to end the search.
func (x *Index) read(r *Search, s *scratch, cell int, margin float32) bool {
	l, square := &x.lists[cell], x.subtract(s, s.points.Row(0), cell)
	gain, offset := roundQuery(s, square, margin)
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
func (x *Index) scoreCells(s *scratch, query []float32) {
	s.points.Resize(1, x.padded+1)
	point := s.points.Row(0)
	x.transform(s, point, query)
	x.score(s, s.points.Raw())
	square := asm.Dot(point[:x.padded], point[:x.padded])
	s.order = slice.Resize(s.order, len(x.lists))
	for cell, score := range s.scores.Row(0) {
		s.order[cell] = nearest.MakeKey(square-2*score+spreadWeight*x.spreads[cell], cell)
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
