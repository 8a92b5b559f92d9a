package dml

// This file groups relevance judgements by query, and draws training batches from them.

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
)

// A topic, as test collections use the word, is a query with its relevance judgements. Only a
// query that has a match is one.
type topic struct {
	query      int
	judgements []data.Judgement // by descending grade
	matches    int              // how many of them are matches
	misses     int              // how many, after those, are known to be irrelevant
}

// topicsOf returns the topics of some judgements, by ascending query.
func topicsOf(judgements []data.Judgement) (topics []topic) {
	sorted := slices.Clone(judgements)
	slices.SortStableFunc(sorted, func(a, b data.Judgement) int {
		return cmp.Or(a.Query-b.Query, cmp.Compare(b.Grade, a.Grade))
	})
	for first, end := 0, 0; first < len(sorted); first = end {
		t := topic{query: sorted[first].Query}
		for ; end < len(sorted) && sorted[end].Query == t.query; end++ {
			if sorted[end].Grade > 0 {
				t.matches++
			} else if sorted[end].Grade == 0 {
				t.misses++
			}
		}
		t.judgements = sorted[first:end]
		if t.matches > 0 {
			topics = append(topics, t)
		}
	}
	return topics
}

// appendGraded appends the topic's matches and excluded documents, if they are in places.
func (t topic) appendGraded(list []gradedDocument, places map[int]int) []gradedDocument {
	for _, j := range t.judgements {
		if place, ok := places[j.Document]; ok && j.Grade != 0 {
			list = append(list, gradedDocument{place, j.Grade})
		}
	}
	return list
}

// A contrastBatch is the queries and documents of one step.
type contrastBatch struct {
	queries, documents []int
	judged             [][]gradedDocument // of each query

	topics []topic
	places map[int]int // of the documents
}

// A query adds to its batch up to batchMatches matches and batchMisses irrelevant documents.
const batchMatches, batchMisses = 3, 2

// draw fills the batch with up to size topics. Each adds some of its hard negatives, or if it
// has none a random one of the n documents. The batch depends only on the seed.
func (b *contrastBatch) draw(topics []topic, hard [][]int, size, negatives, n int, seed uint64) {
	if b.places == nil {
		b.places = map[int]int{}
	}
	clear(b.places)
	b.queries, b.documents, b.topics = b.queries[:0], b.documents[:0], b.topics[:0]
	add := func(document int) {
		if _, ok := b.places[document]; !ok {
			b.places[document] = len(b.documents)
			b.documents = append(b.documents, document)
		}
	}
	rng := rand.New(rand.NewPCG(seed, 0xba7c4))
	size = min(size, len(topics))
	for k := range size {
		// One topic comes from each of size equal runs, so that none is drawn twice.
		from, to := int(int64(k)*int64(len(topics))/int64(size)), int(int64(k+1)*int64(len(topics))/int64(size))
		t := topics[from+rng.IntN(to-from)]
		b.queries, b.topics = append(b.queries, t.query), append(b.topics, t)
		for range min(batchMatches, t.matches) {
			add(t.judgements[rng.IntN(t.matches)].Document)
		}
		for range min(batchMisses, t.misses) {
			add(t.judgements[t.matches+rng.IntN(t.misses)].Document)
		}
		near := hard[t.query]
		for range min(negatives, len(near)) {
			add(near[rng.IntN(len(near))])
		}
		if min(negatives, len(near)) == 0 {
			add(rng.IntN(n))
		}
	}
	b.judged = slice.Resize(b.judged, size)
	for i, t := range b.topics {
		b.judged[i] = t.appendGraded(b.judged[i][:0], b.places)
	}
}
