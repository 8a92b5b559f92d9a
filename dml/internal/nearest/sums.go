package nearest

// This file holds the score accumulator for searching an inverted index.

import (
	"cmp"
	"slices"
)

// Sums adds up the lists of an inverted index, at a cost that depends only on their lengths.
type Sums struct {
	sums []float32
	seen []bool
	rows []int32 // the rows that were seen
	top  []int
}

// Reset empties s, and makes room for n rows.
func (s *Sums) Reset(n int) {
	for _, row := range s.rows {
		s.sums[row], s.seen[row] = 0, false
	}
	s.rows = s.rows[:0]
	if len(s.sums) < n {
		s.sums, s.seen = make([]float32, n), make([]bool, n)
	}
}

// Add adds factor times each weight to its row's sum.
func (s *Sums) Add(factor float32, rows []int32, weights []float32) {
	for k, row := range rows {
		if !s.seen[row] {
			s.seen[row], s.rows = true, append(s.rows, row)
		}
		s.sums[row] += float32(factor * weights[k]) // the conversion forbids a fused multiply-add
	}
}

// At returns a row's sum.
func (s *Sums) At(row int) float32 { return s.sums[row] }

// Greatest returns the k rows with the greatest sums among those that were seen, greatest
// first, and of two equal ones the lower row. The result is valid until the next call.
func (s *Sums) Greatest(k int) []int {
	trim := func() {
		slices.SortFunc(s.top, func(a, b int) int { return cmp.Or(cmp.Compare(s.sums[b], s.sums[a]), a-b) })
		s.top = s.top[:min(k, len(s.top))]
	}
	s.top = s.top[:0]
	trimmed := false
	for _, row := range s.rows {
		if trimmed && s.sums[row] < s.sums[s.top[k-1]] {
			continue
		}
		s.top = append(s.top, int(row))
		if len(s.top) == 2*k {
			trim()
			trimmed = true
		}
	}
	trim()
	return s.top
}
