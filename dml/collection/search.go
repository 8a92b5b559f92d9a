package collection

// This file searches a collection.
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
	"errors"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/collection/internal/partition"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// A Query says what to search for.
type Query struct {
	// Text, Vector and Meta are embedded as those of an [Item] are. Meta is needed
	// only by a model of categorical columns, and filters nothing.
	Text   string
	Vector []float32
	Meta   map[string]string

	// K is the most hits to return. The default is [retrieval.DefaultK].
	K int

	// MaxDistance, unless it is 0, leaves out the items that are farther than this.
	MaxDistance float64

	// Label, unless it is "", and Where keep only the items that have that label, and
	// each of those keys with that value. K items are found if K pass.
	Label string
	Where map[string]string

	// Exact measures every item, however large the collection is.
	Exact bool

	// Effort is a multiple of the usual work of an approximate search. More finds
	// more of the true neighbours. The default is 1.
	Effort float64
}

// A Hit is an item that a search found. [Collection.Get] also gives its vector.
type Hit struct {
	ID       string
	Distance float32 // Euclidean, between the embeddings
	Text     string
	Label    string
	Meta     map[string]string
}

// Search returns the items nearest to a query, nearest first. Of two at the same
// distance, the one that was put earlier comes first. It sees every write that had
// returned when it began, and of any other batch all or nothing.
func (c *Collection) Search(ctx context.Context, q Query) ([]Hit, error) {
	for {
		e := c.snapshot().embedder
		var hits []Hit
		item := Item{Text: q.Text, Vector: q.Vector, Meta: q.Meta}
		err := e.forQueries.each(ctx, source{
			count: 1,
			read:  func(int, int) ([]Item, error) { return []Item{item}, nil },
			name:  func(int) string { return "query" },
		}, func(_ int, _ []Item, z []store.Embedding) (err error) {
			hits, err = c.searchEmbedding(ctx, e, z[0], &q)
			return err
		})
		if err != errNewModel {
			return hits, err
		}
	}
}

// errNewModel says that a query must be embedded again.
var errNewModel = errors.New("the model has changed")

func (c *Collection) searchEmbedding(ctx context.Context, e *embedder, z store.Embedding, q *Query) ([]Hit, error) {
	switch {
	case q.K < 0:
		return nil, invalidf("query: it asks for %d hits", q.K)
	case !(q.MaxDistance >= 0):
		return nil, invalidf("query: its greatest distance is %v", q.MaxDistance)
	case !(q.Effort >= 0):
		return nil, invalidf("query: its effort is %v", q.Effort)
	}
	s := parallel.Get[searcher]()
	defer s.release()
	s.query, s.filter = z.Dense, store.Filter{Label: q.Label, Meta: q.Where}
	c.mu.RLock()
	s.snapshot = c.state.snapshot()
	var sparse *store.SparseQuery
	if s.embedder == e {
		sparse = c.state.table.SparseQuery(z)
	}
	if !s.filter.IsEmpty() {
		s.candidates = c.state.table.Candidates(s.filter)
	}
	c.mu.RUnlock()
	switch {
	case c.closed.Load():
		return nil, ErrClosed
	case s.embedder != e:
		return nil, errNewModel
	case sparse != nil:
		s.sparse = slice.Resize(s.sparse, s.rows.Len())
		sparse.SquaredDistances(s.sparse)
	}
	found, err := s.search(ctx, q)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(found))
	for i, key := range found {
		row := s.rows.Row(key.Row())
		f := row.Fields()
		hits[i] = Hit{f.ID, key.Distance(), f.Text, f.Label, f.Meta}
	}
	return hits, nil
}

// A searcher is one search of a snapshot.
type searcher struct {
	snapshot
	query      []float32
	sparse     []float64 // each row's squared distance in the sparse part; empty if there is none
	filter     store.Filter
	candidates []int32 // for a filter that is not empty
	best       nearest.Best
	touched    byte // keeps the compiler from dropping the loads that fetch rows
}

// release returns s to its pool, and drops its references to the collection's memory.
func (s *searcher) release() {
	*s = searcher{sparse: s.sparse[:0], best: s.best}
	parallel.Put(s)
}

// measureCost is how many codes can be read in the time that it takes to measure a row.
const measureCost = 20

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
			s.best.Reset(k, limit)
			if err := s.scan(ctx, s.index.Len(), s.rows.Len()); err != nil {
				return nil, err
			}
			rows := int(math.Ceil(min(budget*share, float64(count))))
			finished := s.searchIndex(rows, effort, count)
			if finished {
				return s.best.Sorted(), nil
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
	if !s.filter.IsEmpty() || s.rows.Live() < s.rows.Len() {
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
