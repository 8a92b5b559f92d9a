// Package slice holds the small helpers that package slices lacks.
package slice

import (
	"cmp"
	"iter"
	"slices"

	"github.com/evenness/evenness/asm"
)

// Resize returns s with length n, keeping every element within its capacity. It suits
// scratch space, which stops allocating once it has reached its greatest size.
func Resize[E any](s []E, n int) []E {
	if n > cap(s) {
		s = append(s[:cap(s)], make([]E, n-cap(s))...)
	}
	return s[:n]
}

// Pick returns the values at the given indices, in that order. It returns nil if values is nil.
func Pick[E any](values []E, indices []int) []E {
	if values == nil {
		return nil
	}
	picked := make([]E, len(indices))
	for k, i := range indices {
		picked[k] = values[i]
	}
	return picked
}

// UpTo returns 0, 1, …, n-1.
func UpTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// Mean returns the arithmetic mean of x, which is NaN if x is empty.
func Mean(x []float64) float64 { return asm.Sum(x) / float64(len(x)) }

// CommonestFirst returns the names in descending order of their counts, and
// alphabetically where those are equal.
func CommonestFirst(names iter.Seq[string], counts map[string]int) []string {
	return slices.SortedFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
}
