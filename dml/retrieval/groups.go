package retrieval

// This file searches a gallery without the rows of each query's own group.

import (
	"context"
	"slices"
)

// ScanSets searches as [Scan] does, but leaves the rows of a query's own group out of its
// list, if both sets have groups. They need no labels.
func ScanSets(ctx context.Context, queries, gallery Set, opts SearchOptions) ([][]Neighbour, error) {
	if queries.Groups == nil || gallery.Groups == nil {
		return Scan(ctx, queries.Rows, gallery.Rows, opts)
	}
	k := depth(opts.K)
	own, spare := exclusions(queries, gallery, opts.Self)
	opts.Self, opts.K = false, min(k, len(gallery.Groups))+spare
	lists, err := Scan(ctx, queries.Rows, gallery.Rows, opts)
	for query, list := range lists {
		list = slices.DeleteFunc(list, func(n Neighbour) bool { return own.isExcluded(query, n.Row) })
		lists[query] = list[:min(k, len(list))]
	}
	return lists, err
}

// exclusions returns what is left out of each query's list, and the most rows that any
// query loses. A search that goes that much deeper has enough left.
func exclusions(queries, gallery Set, self bool) (own *relevance, most int) {
	own = new(relevance)
	own.exclude(queries.Groups, gallery.Groups, self)
	n, _ := queries.Rows.Dims()
	for query := range n {
		most = max(most, own.excludedCount(query))
	}
	return own, most
}
