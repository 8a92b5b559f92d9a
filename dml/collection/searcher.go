package collection

// This file finds the rows nearest to an embedding.
//
// There are two ways to search. One measures every row that may pass the filter:
// all of them, or those in the list of the filter's rarest tag. The other asks the
// index, and measures the rows that have come since it was last extended. The
// cheaper is chosen, so a narrow filter is always exact.
//
// A filter can also mislead the index, by passing only rows that lie far from the
// query. If the index has had as many rows measured as the first way would, the
// search starts again in that way, and so never costs more than twice as much.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/collection/internal/partition"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
)

// A searcher is one search of a snapshot.
type searcher struct {
	*snapshot
	query      []float32
	sparse     []float64 // each row's squared distance in the sparse part; empty if there is none
	filter     store.Filter
	candidates []int32 // for a filter that is not empty
	best       nearest.Best
	depth      int           // how many rows best holds in a search of the index,
	limit      nearest.Key   // and how far they may be
	found      []nearest.Key // the result of soFar
	touched    byte          // keeps the compiler from dropping the loads that fetch rows
}

// release returns s to its pool, and drops its references to the collection's memory.
func (s *searcher) release() {
	*s = searcher{sparse: s.sparse[:0], best: s.best, found: s.found}
	parallel.Put(s)
}

// measureCost is how many codes can be read in the time that it takes to measure a row.
const measureCost = 20

// leastDepth is the fewest neighbours that the index is asked for, since it judges by them when to stop.
const leastDepth = 10

// search returns the nearest rows in order. They are valid until s is used again.
func (s *searcher) search(ctx context.Context, q *Query) ([]nearest.Key, error) {
	k, effort, limit := q.K, q.Effort, nearest.Beyond(q.MaxDistance)
	if k == 0 {
		k = retrieval.DefaultK
	}
	if effort == 0 {
		effort = 1
	}
	count := s.rows.Live() // the rows that may pass the filter
	if !s.filter.IsEmpty() {
		count = min(count, len(s.candidates))
	}
	if s.index != nil && !q.Exact && k < count/measureCost {
		share := float64(count) / float64(s.rows.Len())
		if budget := s.index.Budget(k, share, effort); budget < measureCost*float64(count) {
			s.depth, s.limit = max(k, leastDepth), limit
			s.best.Reset(s.depth, s.limit)
			if err := s.scan(ctx, s.index.Len(), s.rows.Len()); err != nil {
				return nil, err
			}
			rows := int(math.Ceil(min(budget*share, float64(count))))
			finished := s.searchIndex(rows, effort, count)
			if finished {
				found := s.best.Sorted()
				return found[:min(k, len(found))], nil
			}
		}
	}
	s.best.Reset(k, limit)
	err := s.scan(ctx, 0, s.rows.Len())
	return s.best.Sorted(), err
}

// searchIndex searches the index. It gives up, and returns false, once it has measured more
// than most rows.
func (s *searcher) searchIndex(budget int, effort float64, most int) bool {
	request := partition.Search{Query: s.query, Budget: budget, Effort: effort, Best: &s.best}
	request.Found, request.Vectors = s.soFar, s.rows.Dense
	if !s.filter.IsEmpty() || !s.rows.AllAreSearchable() {
		request.Passes = func(row int) bool { return s.rows.Passes(row, s.filter) }
	}
	request.Measure = func(candidates []nearest.Key) bool {
		for _, c := range candidates {
			s.touched += s.rows.Touch(c.Row())
		}
		for _, c := range candidates {
			s.measure(c.Row())
		}
		most -= len(candidates)
		return most >= 0
	}
	return s.index.Search(&request)
}

// soFar returns the best rows in order, in the middle of a search of the index.
func (s *searcher) soFar() []nearest.Key {
	s.found = append(s.found[:0], s.best.Sorted()...)
	s.best.Reset(s.depth, s.limit) // Sorting has undone its heap.
	for _, key := range s.found {
		s.best.Offer(key)
	}
	return s.found
}

// scan measures those of rows from to to-1 that may pass.
func (s *searcher) scan(ctx context.Context, from, to int) error {
	const run = 1 << 14 // rows between checks for cancellation
	isFiltered := !s.filter.IsEmpty()
	if isFiltered {
		from, _ = slices.BinarySearch(s.candidates, int32(from))
		to, _ = slices.BinarySearch(s.candidates, int32(to))
	}
	for ; from < to; from += run {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := from; i < min(from+run, to); i++ {
			if isFiltered {
				s.measure(int(s.candidates[i]))
			} else {
				s.measure(i)
			}
		}
	}
	return nil
}

// measure offers a row to the best, if it passes.
func (s *searcher) measure(row int) {
	squared := asm.SquaredDistance(s.query, s.rows.Dense(row))
	if len(s.sparse) > 0 {
		squared = float32(float64(squared) + s.sparse[row])
	}
	if key := nearest.MakeKey(squared, row); key < s.best.Limit() && s.rows.Passes(row, s.filter) {
		s.best.Offer(key)
	}
}
