// Package slice holds two helpers that package slices lacks.
package slice

import (
	"cmp"
	"iter"
	"slices"
)

// Resize returns s with length n, keeping the elements that it has ever had. It
// suits scratch space, which then stops allocating.
func Resize[E any](s []E, n int) []E {
	if n > cap(s) {
		s = append(s[:cap(s)], make([]E, n-cap(s))...)
	}
	return s[:n]
}

// CommonestFirst returns the names in descending order of their counts, and
// alphabetically where those are equal.
func CommonestFirst(names iter.Seq[string], counts map[string]int) []string {
	return slices.SortedFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
}
