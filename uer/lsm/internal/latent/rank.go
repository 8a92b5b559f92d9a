package latent

import (
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// TopFeatures is the number of features by which a component is known.
const TopFeatures = 10

// Rare says which features are rare, by the rule that parts head classes from
// the tail: those less frequent than the one at which the running total,
// commonest first, reaches half. A feature of frequency 0 is not counted.
func Rare(frequencies []float64) []bool {
	least := slice.SmallestHead(slices.Values(frequencies))
	rare := make([]bool, len(frequencies))
	for j, frequency := range frequencies {
		rare[j] = frequency > 0 && frequency < least
	}
	return rare
}

// Greatest returns the indices of the k greatest values above −Inf, greatest
// first. A tie goes to the lower index.
func Greatest[T mat.Float](values []T, k int) (best []int) {
	limit := T(math.Inf(-1))
	for j := 0; k > 0; j++ {
		j += asm.FirstAbove(values[j:], limit)
		if j == len(values) {
			break
		}
		at := len(best)
		for at > 0 && values[best[at-1]] < values[j] {
			at--
		}
		best = slices.Insert(best, at, j)
		if len(best) >= k {
			best, limit = best[:k], values[best[k-1]]
		}
	}
	return best
}
