package wordvec

// This file looks words up, and scores vectors against people's ratings of word similarity.

import (
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/asm"
)

// Index returns the row of each word, in lower case. Of two words that differ
// only in case, the earlier counts, which in most files is the commoner.
func (v *Vectors) Index() map[string]int {
	index := make(map[string]int, len(v.Words))
	for i, word := range slices.Backward(v.Words) {
		index[strings.ToLower(word)] = i
	}
	return index
}

// A Rating says how alike people found two words.
type Rating struct {
	A, B  string
	Score float64
}

// Correlate returns Spearman's rank correlation between the ratings and the
// vectors' cosines, and the number of ratings for which it has both words. The
// correlation is NaN if there are too few, or they are all the same.
func (v *Vectors) Correlate(ratings []Rating) (spearman float64, covered int) {
	var scores, cosines []float64
	index := v.Index()
	for _, r := range ratings {
		i, hasA := index[strings.ToLower(r.A)]
		j, hasB := index[strings.ToLower(r.B)]
		if hasA && hasB {
			scores, cosines = append(scores, r.Score), append(cosines, cosine(v.Values.Row(i), v.Values.Row(j)))
		}
	}
	return cosine(centredRanks(scores), centredRanks(cosines)), len(scores)
}

func cosine[T asm.Float](x, y []T) float64 {
	return float64(asm.Dot(x, y)) / math.Sqrt(float64(asm.Dot(x, x))*float64(asm.Dot(y, y)))
}

// centredRanks returns, for each value, how many are below it less how many are
// above. That is twice its distance from the middle rank, with ties averaged.
func centredRanks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, value := range values {
		below, _ := slices.BinarySearch(sorted, value)
		notAbove, _ := slices.BinarySearch(sorted, math.Nextafter(value, math.Inf(1)))
		ranks[i] = float64(below - (len(values) - notAbove))
	}
	return ranks
}
