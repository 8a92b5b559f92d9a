package retrieval

// This file leaves out of a search's results the rows that are no answer to a query.

import (
	"context"
	"errors"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
)

// A Filter searches one table for the rows of another. It leaves out of a query's results the
// rows of its group, if both tables have groups, and its own row, if they are the same table.
// A blank row is never a result, and a blank query has none.
type Filter struct {
	queries, gallery *data.Table
	rows             []int // the rows of the gallery that may be results, ascending
	selves           map[int]int
	groups           relevance
	spare            int // the most of those rows that any query loses
}

// NewFilter returns the filter of two tables, which may be the same one.
func NewFilter(queries, gallery *data.Table) *Filter {
	f := &Filter{queries: queries, gallery: gallery}
	f.rows = slices.DeleteFunc(slice.UpTo(gallery.Len()), gallery.IsBlank)
	f.groups.exclude(queries.Groups, gallery.Groups, queries == gallery)
	if queries == gallery || f.groups.groups != nil {
		f.spare = f.groups.mostExcluded(queries.Len())
	}
	return f
}

// LeaveOutSelves keeps each query that is also in the gallery out of its own results, as BEIR
// does, and returns how many there are. [data.Table.Selves] finds them.
func (f *Filter) LeaveOutSelves() int {
	if f.queries != f.gallery {
		f.selves, f.spare = f.gallery.Selves(f.queries), f.spare+1
	}
	return len(f.selves)
}

// LeaveOut keeps more rows of the gallery out of all results. They must be in ascending order.
func (f *Filter) LeaveOut(rows []int) {
	f.rows = slices.DeleteFunc(f.rows, func(row int) bool {
		_, found := slices.BinarySearch(rows, row)
		return found
	})
}

// Scan is [Scan] for the vectors of the two tables' rows. It does not use opts.Self.
func (f *Filter) Scan(ctx context.Context, queries, gallery data.Rows, opts SearchOptions) ([][]Neighbour, error) {
	if n, _ := gallery.Dims(); len(f.rows) < n {
		gallery = data.Subset(gallery, f.rows)
	}
	k := min(depth(opts.K), len(f.rows))
	opts.Self, opts.K = false, k+f.spare
	lists, err := Scan(ctx, queries, gallery, opts)
	if bad := new(RowError); errors.As(err, &bad) && !bad.IsQuery {
		bad.Row = f.rows[bad.Row]
	}
	for query, list := range lists {
		for i := range list {
			list[i].Row = f.rows[list[i].Row]
		}
		list = slices.DeleteFunc(list, func(n Neighbour) bool { return f.rejects(query, n.Row) })
		lists[query] = list[:min(k, len(list))]
	}
	return lists, err
}

// Search is [BM25.Search] for an index of the gallery. It does not use opts.Self.
func (f *Filter) Search(ctx context.Context, index *BM25, opts SearchOptions) ([][]Match, error) {
	k := min(depth(opts.K), len(f.rows))
	opts.Self, opts.K = false, k+f.spare
	lists, err := index.Search(ctx, f.queries, opts)
	for query, list := range lists {
		list = slices.DeleteFunc(list, func(m Match) bool { return f.rejects(query, m.Row) })
		lists[query] = list[:min(k, len(list))]
	}
	return lists, err
}

func (f *Filter) rejects(query, row int) bool {
	self, ok := f.selves[query]
	return ok && self == row || f.groups.isExcluded(query, row) || f.queries.IsBlank(query)
}

// exclusions returns what is left out of each query's list, and the most rows that any query loses.
func exclusions(queries, gallery Set, self bool) (own *relevance, most int) {
	own = new(relevance)
	own.exclude(queries.Groups, gallery.Groups, self)
	n, _ := queries.Rows.Dims()
	return own, own.mostExcluded(n)
}

// mostExcluded bounds the rows that are left out for any of the queries. A search that goes that
// much deeper has enough left.
func (r *relevance) mostExcluded(queries int) (most int) {
	for query := range queries {
		most = max(most, r.excludedCount(query))
	}
	return most
}
