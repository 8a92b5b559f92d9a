package slice

import (
	"iter"
	"slices"
)

// SmallestHead returns the size that parts the head of a long-tailed distribution from its tail:
// that of the class at which the running total, largest class first, reaches half. Classes at
// least as large are the head. It returns 1 if every class is empty.
func SmallestHead[N int | float64](classes iter.Seq[N]) N {
	sizes := slices.Sorted(classes)
	var total, running N
	for _, size := range sizes {
		total += size
	}
	for _, size := range slices.Backward(sizes) {
		running += size
		if running >= total-running && size > 0 {
			return size
		}
	}
	return 1
}
