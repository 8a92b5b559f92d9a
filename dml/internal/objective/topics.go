package objective

// This file groups relevance judgements by query.

import (
	"cmp"
	"slices"

	"github.com/evenness/evenness/data"
)

// A Topic, as test collections use the word, is a query with its relevance judgements. Only a
// query that has a match is one.
type Topic struct {
	Query      int
	Judgements []data.Judgement // by descending grade
	matches    int              // how many of them are matches
	misses     int              // how many, after those, are known to be irrelevant
}

// TopicsOf returns the topics of some judgements, by ascending query.
func TopicsOf(judgements []data.Judgement) (topics []Topic) {
	sorted := slices.Clone(judgements)
	slices.SortStableFunc(sorted, func(a, b data.Judgement) int {
		return cmp.Or(a.Query-b.Query, cmp.Compare(b.Grade, a.Grade))
	})
	for first, end := 0, 0; first < len(sorted); first = end {
		t := Topic{Query: sorted[first].Query}
		for ; end < len(sorted) && sorted[end].Query == t.Query; end++ {
			if sorted[end].Grade > 0 {
				t.matches++
			} else if sorted[end].Grade == 0 {
				t.misses++
			}
		}
		t.Judgements = sorted[first:end]
		if t.matches > 0 {
			topics = append(topics, t)
		}
	}
	return topics
}

// AppendGraded appends the topic's matches and excluded documents, if they are in places.
func (t Topic) AppendGraded(list []Graded, places map[int]int) []Graded {
	for _, j := range t.Judgements {
		if place, ok := places[j.Document]; ok && j.Grade != 0 {
			list = append(list, Graded{place, j.Grade})
		}
	}
	return list
}

// Renumbered returns the topics' queries, and their judgements with each query numbered by its place.
func Renumbered(topics []Topic) (queries []int, judgements []data.Judgement) {
	for place, t := range topics {
		queries = append(queries, t.Query)
		for _, j := range t.Judgements {
			judgements = append(judgements, data.Judgement{Query: place, Document: j.Document, Grade: j.Grade})
		}
	}
	return queries, judgements
}

// SearchDepth returns how many documents to find, for k to be left when the excluded ones are dropped.
func SearchDepth(judgements []data.Judgement, k int) int {
	excluded, most := map[int]int{}, 0
	for _, j := range judgements {
		if j.Grade == data.Excluded {
			excluded[j.Query]++
			most = max(most, excluded[j.Query])
		}
	}
	return k + most
}

// TopicsIn returns the topics of a table that has queries or pairs.
func TopicsIn(t *data.Table) []Topic {
	if t.Queries == nil {
		_, t = t.SplitPairs(0, 1, 0)
	}
	return TopicsOf(t.Judgements)
}
