package collection

// This file measures the recall of approximate search.

import (
	"context"
	"slices"

	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
)

// Recall measures the share of the true ten nearest neighbours that a search finds
// with the given [Query.Effort]. It is 1 if every search is exact. The queries are
// samples of the items, each left out of its own list: one of them all, and others of the
// newest tenth and hundredth, which may be of another kind. The result is the lowest of the
// three. Queries that are less like the items than those are to each other find fewer.
func (c *Collection) Recall(ctx context.Context, effort float64) (float64, error) {
	s := c.snapshot()
	switch {
	case c.closed.Load():
		return 0, ErrClosed
	case !(effort >= 0):
		return 0, invalidf("effort: it is %v", effort)
	case s.index == nil:
		return 1, nil
	}
	lowest := 1.0
	for _, part := range []int{1, 10, 100} {
		recall, err := s.recall(ctx, part, effort)
		if err != nil {
			return 0, err
		}
		lowest = min(lowest, recall)
	}
	return lowest, nil
}

// recall measures the recall for a sample of the newest of so many equal parts of the rows.
func (s *snapshot) recall(ctx context.Context, parts int, effort float64) (float64, error) {
	sample, err := s.sample(ctx, parts, retrieval.DefaultK)
	if err != nil {
		return 0, err
	}
	found, wanted := 0, 0
	search := searcher{snapshot: s}
	for i, truth := range sample.neighbours {
		if len(truth) == 0 { // All the other items are blank.
			continue
		}
		search.query = sample.queries[i]
		keys, err := search.search(ctx, &Query{K: len(truth) + 1, Effort: effort})
		if err != nil {
			return 0, err
		}
		keys = withoutRow(keys, sample.rows[i], len(truth))
		for _, key := range keys {
			if key.Squared() <= truth[len(truth)-1].Squared() { // so that ties count
				found++
			}
		}
		wanted += len(truth)
	}
	if wanted == 0 {
		return 1, nil
	}
	return float64(found) / float64(wanted), nil
}

// sampleRows is the size of a sample. It measures a recall to about 0.01.
const sampleRows = 128

// A sample is some rows of a snapshot, each with its true neighbours among the others.
type sample struct {
	rows       []int
	queries    [][]float32
	neighbours [][]nearest.Key
}

// sample returns evenly spaced searchable rows, with k neighbours each. They come from the
// newest of so many equal parts of those rows, or from enough to fill the sample.
func (s *snapshot) sample(ctx context.Context, parts, k int) (*sample, error) {
	var rows []int32
	for row := range s.rows.Len() {
		if s.rows.IsSearchable(row) {
			rows = append(rows, int32(row))
		}
	}
	size := min(len(rows), sampleRows)
	rows = rows[len(rows)-max(size, len(rows)/parts):]
	out := new(sample)
	for i := range int64(size) {
		row := int(rows[(2*i+1)*int64(len(rows))/int64(2*size)])
		out.rows, out.queries = append(out.rows, row), append(out.queries, s.rows.Dense(row))
	}
	out.neighbours = make([][]nearest.Key, len(out.rows))

	// A group of queries is compared with a block of rows while that is in the cache.
	const group, blockValues = 32, 1 << 12
	block := 1 + blockValues/s.dense
	parallel.For((len(out.rows)+group-1)/group, parallel.Func(func(g int) {
		first := g * group
		searchers := make([]searcher, min(group, len(out.rows)-first))
		for i := range searchers {
			searchers[i] = searcher{snapshot: s, query: out.queries[first+i]}
			searchers[i].best.Reset(k+1, nearest.Beyond(0))
		}
		for from := 0; from < s.rows.Len() && ctx.Err() == nil; from += block {
			for i := range searchers {
				for row := from; row < min(from+block, s.rows.Len()); row++ {
					searchers[i].measure(row)
				}
			}
		}
		for i := range searchers {
			out.neighbours[first+i] = withoutRow(searchers[i].best.Sorted(), out.rows[first+i], k)
		}
	}))
	return out, ctx.Err()
}

// withoutRow returns the first k keys that are not the row's.
func withoutRow(keys []nearest.Key, row, k int) []nearest.Key {
	keys = slices.DeleteFunc(keys, func(key nearest.Key) bool { return key.Row() == row })
	return keys[:min(k, len(keys))]
}
