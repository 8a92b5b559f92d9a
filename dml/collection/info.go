package collection

// This file describes a collection, and measures the recall of its approximate search.

import (
	"context"
	"slices"

	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/parallel"
)

// Info describes a collection.
type Info struct {
	Items     int   // the number of items
	Width     int   // the length of an embedding
	Cells     int   // the number of cells in the index, or 0 if every search is exact
	Bytes     int64 // the size of the rows, which are both in memory and on the disk
	DeadBytes int64 // the part of Bytes that deleted and replaced items take, until the next compaction

	// Err is why indexing or compaction last failed in the background, or nil. Such a
	// failure loses nothing, and the work is tried again after further writes.
	Err error
}

// Info describes the collection as it is now.
func (c *Collection) Info() Info {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s := c.state
	info := Info{
		Items: s.table.Live(), Width: s.dense + s.sparse,
		Bytes: s.table.Bytes, DeadBytes: s.table.DeadBytes, Err: c.maintenance.err,
	}
	if s.index != nil {
		info.Cells = s.index.Cells()
	}
	return info
}

// Recall measures the share of the true ten nearest neighbours that a search finds
// with the given [Query.Effort]. It is 1 if every search is exact. The queries are a
// sample of the items, each left out of its own list. Queries that are less like the
// items than those are to each other find fewer.
func (c *Collection) Recall(ctx context.Context, effort float64) (float64, error) {
	s := c.snapshot()
	switch {
	case c.closed.Load():
		return 0, ErrClosed
	case !(effort >= 0):
		return 0, invalidf("effort: it is %v", effort)
	case s.index == nil || s.rows.Live() < 2:
		return 1, nil
	}
	sample, err := s.sample(ctx, retrieval.DefaultK)
	if err != nil {
		return 0, err
	}
	found, wanted := 0, 0
	search := searcher{snapshot: s}
	for i, truth := range sample.neighbours {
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

// sample returns evenly spaced live rows, with k neighbours each.
func (s *snapshot) sample(ctx context.Context, k int) (*sample, error) {
	out := new(sample)
	step, seen := max(1, s.rows.Live()/sampleRows), 0
	for row := 0; row < s.rows.Len() && len(out.rows) < sampleRows; row++ {
		if !s.rows.IsAlive(row) {
			continue
		}
		if seen%step == step/2 {
			out.rows, out.queries = append(out.rows, row), append(out.queries, s.rows.Dense(row))
		}
		seen++
	}
	out.neighbours = make([][]nearest.Key, len(out.rows))

	// A group of queries is compared with a block of rows while that is in the cache.
	const group, blockValues = 32, 1 << 12
	block := 1 + blockValues/s.dense
	parallel.For((len(out.rows)+group-1)/group, parallel.Func(func(g int) {
		first := g * group
		searchers := make([]searcher, min(group, len(out.rows)-first))
		for i := range searchers {
			searchers[i] = searcher{snapshot: *s, query: out.queries[first+i]}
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
