package retrieval

// This file samples pairs for verification, and queries for a faster evaluation.

import (
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
)

// drawsPerPair is how many draws are allowed for each pair that is wanted.
const drawsPerPair = 50

// SamplePairs returns pairs of a query and a gallery row for [Verify], given the
// labels of each. They are similar if they share a label, and rows with no label
// are left out. If gallery is nil, the queries are paired with each other.
//
// If there are at most 2n pairs, it returns them all. Otherwise it draws n of each
// kind, uniformly and with replacement, or fewer of a kind that is very rare.
func SamplePairs(queries, gallery [][]string, n int, seed uint64) (pairs []data.Pair) {
	self := gallery == nil
	if self {
		gallery = queries
	}
	r := newRelevance(queries, gallery)
	isPair := func(a, b int) bool { return len(queries[a]) > 0 && len(gallery[b]) > 0 && !(self && a == b) }
	if all := int64(len(queries)) * int64(len(gallery)); all <= 2*int64(n) || self && all <= 4*int64(n) {
		for a := range queries {
			for b := range gallery {
				if isPair(a, b) && (!self || a < b) {
					pairs = append(pairs, data.Pair{A: a, B: b, Similar: r.isRelevant(a, b)})
				}
			}
		}
		return pairs
	}

	// Similar pairs may be too rare to meet by chance. So draw one of a query's
	// labels, in proportion to the rows that have it, and then one of those rows.
	var owners []int
	var labels []int32
	var ends []int64
	total := int64(0)
	for a, own := range r.queries {
		for _, class := range own {
			if size := len(r.members[class]); size > 1 || size == 1 && !self {
				total += int64(size)
				owners, labels, ends = append(owners, a), append(labels, class), append(ends, total)
			}
		}
	}
	rng := rand.New(rand.NewPCG(seed, 0x9a))
	for tries := 0; total > 0 && len(pairs) < n && tries/drawsPerPair < n; tries++ {
		k, _ := slices.BinarySearch(ends, 1+rng.Int64N(total))
		members := r.members[labels[k]]
		a, b := owners[k], int(members[rng.IntN(len(members))])
		// Rows with several labels in common could come up through each. Only the first counts.
		if isPair(a, b) && r.firstShared(a, b) == labels[k] {
			pairs = append(pairs, data.Pair{A: a, B: b, Similar: true})
		}
	}
	for tries, similar := 0, len(pairs); len(pairs)-similar < n && tries/drawsPerPair < n; tries++ {
		a, b := rng.IntN(len(queries)), rng.IntN(len(gallery))
		if isPair(a, b) && !r.isRelevant(a, b) {
			pairs = append(pairs, data.Pair{A: a, B: b})
		}
	}
	return pairs
}

// SampleDissimilar returns n random pairs that s calls dissimilar, or fewer if
// they are very rare. They give [Verify] its other kind of pair when a list has
// only similar ones.
func SampleDissimilar(s data.Similarity, n int, seed uint64) (pairs []data.Pair) {
	rng, relation := rand.New(rand.NewPCG(seed, 0x9b)), make([]data.Relation, 1)
	for tries := 0; s.Len() > 0 && len(pairs) < n && tries/drawsPerPair < n; tries++ {
		a, b := rng.IntN(s.Len()), rng.IntN(s.Len())
		s.Relate(relation, a, []int{b})
		if relation[0] == data.Dissimilar {
			pairs = append(pairs, data.Pair{A: a, B: b})
		}
	}
	return pairs
}

// sampleQueries returns about limit of the queries, ascending, and how many each of all
// the queries stands for. If limit is 0 or there are no more, it returns them all, and nil.
//
// The sample is stratified by each query's rarest class. Half of it is allocated in proportion
// to the classes' sizes, so that large ones are measured well. The other half is allocated
// equally, from the smallest class up, so that rare ones are kept whole if there is room.
// Queries that have nothing to find cost nothing, and are all returned.
func (r *relevance) sampleQueries(limit int) (chosen []int, weights []float64) {
	n := len(r.queries)
	if limit <= 0 || n <= limit {
		return slice.UpTo(n), nil
	}
	strata, weights, findable := make([][]int, len(r.names)), make([]float64, n), 0
	hasNothingToFind := func(class int32) bool {
		return len(r.members[class]) == 0 || r.self && len(r.members[class]) == 1
	}
	for query, own := range r.queries {
		own = slices.DeleteFunc(slices.Clone(own), hasNothingToFind)
		if len(own) == 0 {
			chosen, weights[query] = append(chosen, query), 1
			continue
		}
		class := slices.MinFunc(own, func(a, b int32) int { return len(r.members[a]) - len(r.members[b]) })
		strata[class], findable = append(strata[class], query), findable+1
	}
	slices.SortStableFunc(strata, func(a, b []int) int { return len(a) - len(b) })
	shares, left := make([]int, len(strata)), limit
	for k, queries := range strata {
		shares[k] = min(len(queries), int(float64(limit)/2*float64(len(queries))/float64(max(1, findable))))
		left -= shares[k]
	}
	rng := rand.New(rand.NewPCG(0, 0x9c))
	for k, queries := range strata {
		share := shares[k]
		extra := min(len(queries)-share, max(1, left/(len(strata)-k)))
		left -= extra
		for _, i := range rng.Perm(len(queries))[:share+extra] {
			chosen, weights[queries[i]] = append(chosen, queries[i]), float64(len(queries))/float64(share+extra)
		}
	}
	slices.Sort(chosen)
	return chosen, weights
}
