package retrieval

// This file searches documents by their passages, and by their words too.

import (
	"context"
	"errors"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/internal/textsearch"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

type (
	// A Span is the bytes of a text from Start up to End. The zero value stands for all of them.
	Span = textsearch.Span

	// A Passage is a Span of the text of a table's row, which is its Document.
	Passage = textsearch.Passage
)

// Documents are a table's rows, ready for [Filter.Rank].
type Documents struct {
	Embeddings data.Rows // of the passages
	Passages   []Passage // in the order of the table; nil if each row is its own only passage

	// Hybrid joins the distance between embeddings with exact words, so that names and part numbers match.
	// The embeddings must then be dense.
	Hybrid bool
}

// A Hit is a document that was found, by its best passage.
type Hit struct {
	Neighbour      // the document's row, and that passage's distance
	Passage   Span // zero unless the document has several

	// Score orders the hits of a hybrid search, and is otherwise 0. It is from 0 to 1, where 1 is the best by
	// both meaning and words, so it says nothing of how good the best is. The distance does.
	Score float32
}

// Rank returns each query's K best documents, best first. It does not use opts.Self.
func (f *Filter) Rank(ctx context.Context, queries data.Rows, d Documents, opts SearchOptions) ([][]Hit, error) {
	hits := make([][]Hit, f.queries.Len())
	if d.Passages == nil && !d.Hybrid {
		lists, err := f.Scan(ctx, queries, d.Embeddings, opts)
		for query, list := range lists {
			for _, n := range list {
				hits[query] = append(hits[query], Hit{Neighbour: n})
			}
		}
		return hits, err
	}
	r, err := f.newRanker(ctx, queries, d, opts)
	if err != nil || len(r.passages) == 0 {
		return hits, err
	}
	const batchSize = 256 // queries whose nearest passages are found together
	for batch := range slices.Chunk(slice.UpTo(len(hits)), batchSize) {
		lists, err := r.nearest(ctx, batch, max(r.k, textsearch.Depth)+f.spare)
		if err != nil {
			return nil, err
		}
		err = parallel.Try(len(batch), func(i int) (err error) {
			hits[batch[i]], err = r.rank(ctx, batch[i], lists[i])
			return err
		})
		if err != nil {
			return nil, err
		}
		if opts.Progress != nil {
			opts.Progress(batch[0]+len(batch), len(hits))
		}
	}
	return hits, nil
}

// A ranker holds the passages of the documents that a filter lets be found.
type ranker struct {
	*Filter
	k          int
	limit      key
	queryRows  data.Rows
	passages   []Passage
	embeddings data.Batch[float32]
	index      *Index
	words      *textsearch.Words // nil unless the search is hybrid
}

func (f *Filter) newRanker(ctx context.Context, queries data.Rows, d Documents, opts SearchOptions) (*ranker, error) {
	r := &ranker{
		Filter: f, queryRows: queries, k: min(depth(opts.K), len(f.rows)), limit: nearest.Beyond(opts.MaxDistance),
	}
	var rows []int
	n, _ := d.Embeddings.Dims()
	for row := range n {
		p := Passage{Document: row}
		if d.Passages != nil {
			p = d.Passages[row]
		}
		if _, ok := slices.BinarySearch(f.rows, p.Document); ok {
			rows, r.passages = append(rows, row), append(r.passages, p)
		}
	}
	if rows == nil {
		return r, nil
	}
	err := d.Embeddings.Read(&r.embeddings, rows)
	if err == nil {
		r.index, err = newIndex(&r.embeddings)
	}
	if bad := new(RowError); errors.As(err, &bad) {
		bad.Row = r.passages[bad.Row].Document
	}
	if err != nil || !d.Hybrid {
		return r, err
	}
	texts := make([]string, f.gallery.Len())
	for _, row := range f.rows {
		texts[row] = f.gallery.Text(row)
	}
	text := func(row int) string { return r.passages[row].Of(texts[r.passages[row].Document]) }
	r.words, err = new(textsearch.Index).Words(ctx, len(rows), text, func(int) bool { return true })
	return r, err
}

// nearest returns the n nearest passages to each of some queries.
func (r *ranker) nearest(ctx context.Context, queries []int, n int) ([][]key, error) {
	lists := make([][]key, len(queries))
	err := r.index.rank(ctx, &ranking{
		queries: data.Subset(r.queryRows, queries),
		depth:   func(int) int { return min(n, len(r.passages)) },
		visit:   func(i int, found []key) { lists[i] = slices.Clone(found) },
	})
	if bad := new(RowError); errors.As(err, &bad) {
		bad.Row = queries[bad.Row]
	}
	return lists, err
}

// rank returns a query's hits, given its nearest passages.
func (r *ranker) rank(ctx context.Context, query int, near []key) ([]Hit, error) {
	if r.queries.IsBlank(query) {
		return nil, nil
	}
	s := textsearch.Search{K: r.k, Limit: r.limit, Words: r.words, Text: r.queries.Text(query)}
	s.Document = func(row int) int { return r.passages[row].Document }
	s.Passes = func(row int) bool { return !r.rejects(query, s.Document(row)) }
	s.Nearest = func(n int) ([]key, error) {
		for {
			passing := slices.DeleteFunc(slices.Clone(near), func(k key) bool { return !s.Passes(k.Row()) })
			if len(passing) >= n || len(near) == len(r.passages) {
				return passing[:min(n, len(passing))], nil
			}
			lists, err := r.nearest(ctx, []int{query}, 2*max(n, len(near)))
			if err != nil {
				return nil, err
			}
			near = lists[0]
		}
	}
	if r.words != nil {
		var z data.Batch[float32]
		if err := r.queryRows.Read(&z, []int{query}); err != nil {
			return nil, err
		}
		s.Squared = func(row int) float32 { return asm.SquaredDistance(z.Dense.Row(0), r.embeddings.Dense.Row(row)) }
	}
	found, err := s.Rank()
	hits := make([]Hit, len(found))
	for i, hit := range found {
		p := r.passages[hit.Row()]
		hits[i] = Hit{Neighbour{p.Document, hit.Distance()}, p.Span, hit.Score}
	}
	return hits, err
}
