package column

// This file recognizes a column that only numbers the rows, which would leak the labels of a
// sorted file.

import (
	"math"
)

// minCounted is the fewest rows in which a counter can be told from a measurement.
const minCounted = 10

// CountsRows reports whether a column of n values merely numbers the rows, which may since have
// been shuffled or sampled. Its values are then different whole numbers that lie too
// close together to differ by chance. n draws from m evenly spaced values all differ
// with a probability of about exp(−n²/2m), so m may be n²/20, but at most 10n.
func CountsRows(n int, value func(i int) float64) bool {
	if n < minCounted {
		return false
	}
	maxSteps := int64(float64(n) * min(10, max(1, float64(n)/20))) // the bound on m
	seen := map[int64]bool{}
	var lowest, highest, step int64 // relative to the first value
	for i := range n {
		v := value(i)
		if v != math.Trunc(v) || math.Abs(v) > 1<<53 {
			return false
		}
		d := int64(v) - int64(value(0))
		if seen[d] {
			return false
		}
		seen[d] = true
		lowest, highest, step = min(lowest, d), max(highest, d), gcd(step, max(d, -d))
		if i > 0 && (highest-lowest)/step >= maxSteps {
			return false
		}
	}
	return true
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
