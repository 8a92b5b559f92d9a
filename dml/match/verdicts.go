package match

// This file deals with verdicts that cannot all be true.

import (
	"slices"

	"github.com/evenness/evenness/data"
)

// withoutContradictions returns the pairs that are not given both verdicts.
func (j *job) withoutContradictions(pairs []data.Pair) []data.Pair {
	type verdict struct {
		rowPair
		isMatch bool
	}
	given := map[verdict]bool{}
	for _, p := range pairs {
		given[verdict{j.pairOf(p.A, p.B), p.Similar}] = true
	}
	return slices.DeleteFunc(slices.Clone(pairs), func(p data.Pair) bool {
		return given[verdict{j.pairOf(p.A, p.B), !p.Similar}]
	})
}

// findOverruled sets r.Overruled. A match that is not among the listed candidates is not overruled, but only left out.
func (r *Result) findOverruled(pairs []data.Pair) {
	if len(pairs) == 0 {
		return
	}
	isAccepted, listed, seen := r.accepts(), r.job.listed(), map[rowPair]bool{}
	for _, pair := range pairs {
		p := r.job.pairOf(pair.A, pair.B)
		if isAccepted(p) != pair.Similar && !seen[p] && (r.job.Candidates == nil || listed[p]) {
			r.Overruled, seen[p] = append(r.Overruled, pair), true
		}
	}
}

// accepts returns a function that reports whether a pair is a match, or is within one cluster.
func (r *Result) accepts() func(rowPair) bool {
	if r.Clusters != nil {
		return func(p rowPair) bool { return r.Clusters[p.a] == r.Clusters[p.b] }
	}
	matched := map[rowPair]bool{}
	for _, m := range r.Matches {
		matched[r.job.pairOf(m.Left, m.Right)] = true
	}
	return func(p rowPair) bool { return matched[p] }
}

// listed returns the set of the pairs in [Options.Candidates].
func (j *job) listed() map[rowPair]bool {
	pairs := map[rowPair]bool{}
	for _, p := range j.Candidates {
		pairs[j.pairOf(p.A, p.B)] = true
	}
	return pairs
}
