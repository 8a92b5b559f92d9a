package collection

// This file takes a query, and returns its hits.

import (
	"cmp"
	"context"
	"image"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/internal/textsearch"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// A Query says what to search for.
type Query struct {
	// Text, Image, Vector and Meta are embedded as those of an [Item] are. Meta is needed
	// only by a model of categorical columns, and filters nothing.
	Text   string
	Image  image.Image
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

	// Filter keeps only the items that also meet all of these: ranges, and "one of".
	Filter []Condition

	// MeaningOnly ranks by distance alone, where a [dml.Model.Hybrid] would match exact words too.
	MeaningOnly bool

	// Exact measures every item, however large the collection is.
	Exact bool

	// Effort is a multiple of the usual work of an approximate search. More finds
	// more of the true neighbours. The default is 1.
	Effort float64
}

// A Hit is an item that a search found. [Collection.Get] also gives its vector and its whole text.
type Hit struct {
	ID       string
	Distance float32 // Euclidean, between the embeddings of the query and of Text
	Text     string  // the item's, or its best passage if it has several; of an image, the path
	Label    string
	Meta     map[string]string

	Passage retrieval.Span // where that passage is in the item's text; zero if Text is all of it
	Score   float32        // orders the hits of a hybrid search, as in [retrieval.Hit]; otherwise 0
}

// Search returns the items nearest to a query, nearest first. Of two at the same
// distance, the one that was put earlier comes first. It sees every write that had
// returned when it began, and of any other batch all or nothing.
//
// With a [dml.Model.Hybrid], the best come first by their Score, which also counts exact words.
//
// A blank query finds nothing, and a blank item is never found. Blank means that it
// has none of what the model reads, as with a text of only spaces.
func (c *Collection) Search(ctx context.Context, q Query) (hits []Hit, err error) {
	s, err := c.startSearch(ctx, &q)
	if err != nil {
		return nil, err
	}
	item := Item{Text: q.Text, Image: q.Image, Vector: q.Vector, Meta: q.Meta}
	err = s.forQueries.each(ctx, source{
		count: 1,
		read:  func(int, int) ([]Item, error) { return []Item{item}, nil },
		name:  func(int) string { return "query" },
		allow: leniency{emptyText: len(q.Vector) == 0},
	}, func(b *batch) (err error) {
		hits, err = s.hits(ctx, &item, b.z[0])
		return err
	})
	return hits, err
}

// SearchTable is [Collection.Search] for each row of a table, on all threads. The
// rows take the place of q's Text, Image, Vector and Meta.
func (c *Collection) SearchTable(ctx context.Context, t *data.Table, q Query, opts TableOptions) ([][]Hit, error) {
	s, err := c.startSearch(ctx, &q)
	if err != nil {
		return nil, err
	}
	src, err := s.forQueries.tableSource(t, s.columns().Vector, opts)
	if err != nil {
		return nil, err
	}
	hits := make([][]Hit, t.Len())
	src.progress = opts.Progress
	err = s.forQueries.each(ctx, src, func(b *batch) error {
		return parallel.Try(len(b.z), func(i int) (err error) {
			hits[b.first+i], err = s.hits(ctx, &b.items[i], b.z[i])
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return hits, nil
}

// A plan is what the searches of a snapshot under one query's options share.
type plan struct {
	*snapshot
	options    Query
	filter     store.Filter
	candidates []int32           // for a filter that is not empty
	scores     *textsearch.Words // nil unless the search is hybrid
}

// startSearch checks a query's options, and plans a search of the collection as it is now.
func (c *Collection) startSearch(ctx context.Context, q *Query) (p *plan, err error) {
	s := c.snapshot()
	switch {
	case c.closed.Load():
		return nil, ErrClosed
	case q.K < 0:
		return nil, invalidf("query: it asks for %d hits", q.K)
	case !(q.MaxDistance >= 0):
		return nil, invalidf("query: its greatest distance is %v", q.MaxDistance)
	case !(q.Effort >= 0):
		return nil, invalidf("query: its effort is %v", q.Effort)
	}
	p = &plan{snapshot: s, options: *q}
	if p.filter, err = s.filter(q); err != nil {
		return nil, err
	}
	if !p.filter.IsEmpty() {
		p.candidates = s.rows.Candidates(p.filter)
	}
	if s.isHybrid() && !q.MeaningOnly {
		p.scores, err = s.wordScores(ctx)
	}
	return p, err
}

func (e *embedder) isHybrid() bool { return e.model != nil && e.model.Hybrid() }

// wordScores returns the words of the snapshot's passages.
func (s *snapshot) wordScores(ctx context.Context) (*textsearch.Words, error) {
	return derive(s, "words", func() (*textsearch.Words, error) {
		return s.words.Words(ctx, s.rows.Len(), s.rows.Passage, s.rows.IsSearchable)
	})
}

// hits searches for an item that has the embedding z.
func (p *plan) hits(ctx context.Context, item *Item, z store.Embedding) ([]Hit, error) {
	if p.forQueries.isBlank(item) {
		return []Hit{}, nil
	}
	search := parallel.Get[searcher]()
	defer search.release()
	search.snapshot, search.query, search.filter, search.candidates = p.snapshot, z.Dense, p.filter, p.candidates
	if sparse := p.rows.SparseQuery(z); sparse != nil {
		search.sparse = slice.Resize(search.sparse, p.rows.Len())
		sparse.SquaredDistances(search.sparse)
	}
	found, err := p.rank(ctx, search, item.Text)
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(found))
	for i, hit := range found {
		own, first := p.rows.Row(hit.Row()), p.rows.Row(p.rows.First(hit.Row()))
		f, text := first.Fields(), strings.Clone(p.rows.Passage(hit.Row()))
		if p.schema.Images {
			text, _ = p.textOf(first)
		}
		hits[i] = Hit{f.ID, hit.Distance(), text, f.Label, f.Meta, own.Passage(), hit.Score}
	}
	return hits, nil
}

// rank returns the best row of each of the best items.
func (p *plan) rank(ctx context.Context, search *searcher, text string) ([]textsearch.Hit, error) {
	q := p.options
	ranking := textsearch.Search{
		K: cmp.Or(q.K, retrieval.DefaultK), Limit: nearest.Beyond(q.MaxDistance), Document: p.rows.First,
		Words: p.scores, Text: text,
		Passes:  func(row int) bool { return p.rows.Passes(row, p.filter) },
		Squared: func(row int) float32 { return asm.SquaredDistance(search.query, p.rows.Dense(row)) },
	}
	if p.scores != nil {
		q.MaxDistance = 0 // Farther rows set the scale of the scores, so that a limit changes no order.
	}
	ranking.Nearest = func(n int) ([]nearest.Key, error) {
		q.K = n
		return search.search(ctx, &q)
	}
	return ranking.Rank()
}
