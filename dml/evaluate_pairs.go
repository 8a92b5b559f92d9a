package dml

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/slice"
)

// SamplePairs draws pairs for t.Pairs from the labels of the queries and the gallery, as
// [retrieval.SamplePairs] does. It then leaves out those whose two rows are of one group,
// just as a query's own group is left out of its ranking.
func (t *Test) SamplePairs(n int, seed uint64) []data.Pair {
	var galleryLabels [][]string
	queryGroups, galleryGroups := t.Queries.Groups, t.Queries.Groups
	if t.Gallery != nil {
		galleryLabels, galleryGroups = t.Gallery.Labels, t.Gallery.Groups
	}
	pairs := retrieval.SamplePairs(t.Queries.Labels, galleryLabels, n, seed)
	if queryGroups == nil || galleryGroups == nil {
		return pairs
	}
	return slices.DeleteFunc(pairs, func(p data.Pair) bool {
		return queryGroups[p.A] != "" && queryGroups[p.A] == galleryGroups[p.B]
	})
}

// meetings returns the neighbours of a sample of the queries, and whether each is similar. Without labels, a pair
// that is not listed counts as dissimilar. It returns nil if the list is plainly too incomplete for that.
func (t *Test) meetings(ctx context.Context) (met []retrieval.Meeting, err error) {
	const sampled = 1000
	gallery := cmp.Or(t.Gallery, &t.Queries)
	queries, isSimilar := t.relation()
	queries = slice.Pick(queries, slice.Sample(len(queries), sampled, 0))
	lists, err := retrieval.Scan(ctx, data.Subset(t.Queries.Rows, queries), gallery.Rows,
		retrieval.SearchOptions{K: retrieval.DefaultK + 1})
	answered := 0
	for k, list := range lists {
		query, first := queries[k], len(met)
		for _, n := range list {
			isOwnGroup := t.Queries.Groups != nil && gallery.Groups != nil && gallery.Groups[n.Row] != "" &&
				gallery.Groups[n.Row] == t.Queries.Groups[query]
			if !isOwnGroup && (t.Gallery != nil || n.Row != query) {
				met = append(met, retrieval.Meeting{Distance: n.Distance, Similar: isSimilar(query, n.Row)})
			}
		}
		if slices.ContainsFunc(met[first:], func(m retrieval.Meeting) bool { return m.Similar }) {
			answered++
		}
	}
	if t.Queries.Labels == nil && 3*answered < len(queries) {
		return nil, err
	}
	return met, err
}

// relation returns the queries of which something is known, and a test of whether one is similar to a row.
func (t *Test) relation() (queries []int, isSimilar func(query, row int) bool) {
	n, _ := t.Queries.Rows.Dims()
	if own := t.Queries.Labels; own != nil {
		theirs := cmp.Or(t.Gallery, &t.Queries).Labels
		labelled := slices.DeleteFunc(slice.UpTo(n), func(i int) bool { return len(own[i]) == 0 })
		return labelled, func(query, row int) bool {
			isShared := func(label string) bool { return slices.Contains(theirs[row], label) }
			return slices.ContainsFunc(own[query], isShared)
		}
	}
	first, rows := 0, 0 // The gallery's rows are numbered after the queries.
	if t.Gallery != nil {
		first = n
		rows, _ = t.Gallery.Rows.Dims()
	}
	var similar []data.Pair
	for _, p := range t.Pairs {
		if p.Similar {
			queries, similar = append(queries, p.A), append(similar, data.Pair{A: p.A, B: first + p.B, Similar: true})
		}
	}
	slices.Sort(queries)
	chains, relation := data.NewPairs(n+rows, similar), make([]data.Relation, 1)
	return slices.Compact(queries), func(query, row int) bool {
		chains.Relate(relation, query, []int{first + row})
		return relation[0] != data.Dissimilar
	}
}
