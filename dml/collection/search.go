package collection

// This file takes a query, and returns its hits.

import (
	"context"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection/internal/store"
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

	// Label, unless it is "", and Where keep only the items that have that label, alone
	// or among their tags, and each of those keys with that value. How an accent is
	// encoded does not matter. K items are found if K pass.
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
//
// A blank query finds nothing, and a blank item is never found. Blank means that it
// has none of what the model reads, as with a text of only spaces.
func (c *Collection) Search(ctx context.Context, q Query) (hits []Hit, err error) {
	s, err := c.startSearch(&q)
	if err != nil {
		return nil, err
	}
	item := Item{Text: q.Text, Vector: q.Vector, Meta: q.Meta}
	err = s.forQueries.each(ctx, source{
		count: 1,
		read:  func(int, int) ([]Item, error) { return []Item{item}, nil },
		name:  func(int) string { return "query" },
		allow: leniency{emptyText: len(q.Vector) == 0},
	}, func(_ int, _ []Item, z []store.Embedding) (err error) {
		hits, err = s.hits(ctx, &item, z[0], &q)
		return err
	})
	return hits, err
}

// SearchTable is [Collection.Search] for each row of a table, on all threads. The
// rows take the place of q's Text, Vector and Meta.
func (c *Collection) SearchTable(ctx context.Context, t *data.Table, q Query, opts TableOptions) ([][]Hit, error) {
	s, err := c.startSearch(&q)
	if err != nil {
		return nil, err
	}
	src, err := s.forQueries.tableSource(t, s.columns().Vector, opts)
	if err != nil {
		return nil, err
	}
	hits := make([][]Hit, t.Len())
	err = s.forQueries.each(ctx, src, func(first int, items []Item, z []store.Embedding) error {
		err := parallel.Try(len(z), func(i int) (err error) {
			hits[first+i], err = s.hits(ctx, &items[i], z[i], &q)
			return err
		})
		if err == nil && opts.Progress != nil {
			opts.Progress(first+len(z), len(hits))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// startSearch checks a query's options, and returns the snapshot to search.
func (c *Collection) startSearch(q *Query) (*snapshot, error) {
	switch s := c.snapshot(); {
	case c.closed.Load():
		return nil, ErrClosed
	case q.K < 0:
		return nil, invalidf("query: it asks for %d hits", q.K)
	case !(q.MaxDistance >= 0):
		return nil, invalidf("query: its greatest distance is %v", q.MaxDistance)
	case !(q.Effort >= 0):
		return nil, invalidf("query: its effort is %v", q.Effort)
	default:
		return s, nil
	}
}

// hits searches for an item that has the embedding z, under q's options.
func (s *snapshot) hits(ctx context.Context, item *Item, z store.Embedding, q *Query) ([]Hit, error) {
	if s.forQueries.isBlank(item) {
		return []Hit{}, nil
	}
	search := parallel.Get[searcher]()
	defer search.release()
	search.snapshot, search.query, search.filter = s, z.Dense, store.NewFilter(q.Label, q.Where)
	if !search.filter.IsEmpty() {
		search.candidates = s.rows.Candidates(search.filter)
	}
	if sparse := s.rows.SparseQuery(z); sparse != nil {
		search.sparse = slice.Resize(search.sparse, s.rows.Len())
		sparse.SquaredDistances(search.sparse)
	}
	found, err := search.search(ctx, q)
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
