package dml

import (
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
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
