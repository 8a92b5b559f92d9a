package classify

// This file measures how like the training rows a row is, for rejecting those of no known class.
//
// One sign is the distance from the row's embedding to the nearest prototype. With few classes it says
// little, since training has squeezed every direction but those between them. For a text, another sign
// is its coverage: the share of it that the vocabulary knows. The two are added, in proportion to their
// spread among the held-out rows:
//
//	novelty = distance + weight·(1 − coverage)
//
// A row's familiarity is the share of the held-out rows that had a greater novelty.

import (
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
)

// Familiarity holds the quantiles of the held-out rows, evenly spaced from the least to the greatest.
type Familiarity struct {
	// Quantiles are those of the distance alone. They are nil if no rows were held out.
	Quantiles []float32 `json:"distance_quantiles"`

	// TextQuantiles are those of the novelty. They are nil unless the rows had text.
	TextQuantiles  []float32 `json:"text_quantiles,omitempty"`
	CoverageWeight float32   `json:"coverage_weight,omitempty"`
}

// NoCoverage is the coverage of a row that has no text, or whose text is not known.
const NoCoverage = -1

// newFamiliarity returns the quantiles of some held-out rows. coverages may be nil.
func newFamiliarity(distances, coverages []float32) Familiarity {
	f := Familiarity{Quantiles: quantiles(distances)}
	if coverages == nil {
		return f
	}
	// If the distances barely vary, they must not set the scale, and nor may the coverages.
	f.CoverageWeight = 0.7 * max(spread(distances), 0.1) / max(spread(coverages), 0.02)
	novelties := make([]float32, len(distances))
	for i, distance := range distances {
		novelties[i] = distance + f.CoverageWeight*(1-coverages[i])
	}
	f.TextQuantiles = quantiles(novelties)
	return f
}

// spread returns the standard deviation of some values.
func spread(values []float32) float32 {
	n := float32(len(values))
	mean := asm.Sum(values) / n
	return float32(math.Sqrt(float64(max(0, asm.Dot(values, values)/n-mean*mean))))
}

// quantiles returns 200 to 1,000 quantiles of some values. They are interpolated, since otherwise too few rows
// would be rejected where few were held out.
func quantiles(values []float32) (found []float32) {
	// A new row may be any one of n + 1, and so the greatest.
	sorted := slices.Sorted(slices.Values(values))
	sorted = append(sorted, sorted[len(sorted)-1]+spread(sorted))
	count := min(max(len(sorted), 200), 1000)
	for q := range count {
		at := max(0, float64(q+1)*float64(len(sorted))/float64(count)-1)
		below, above := sorted[int(at)], sorted[int(math.Ceil(at))]
		found = append(found, below+float32(at-math.Floor(at))*(above-below))
	}
	return found
}

// of returns a row's familiarity, or NaN if no rows were held out.
func (f *Familiarity) of(distance, coverage float32) float64 {
	quantiles, novelty := f.Quantiles, distance
	if quantiles == nil {
		return math.NaN()
	}
	if f.TextQuantiles != nil && coverage != NoCoverage {
		quantiles, novelty = f.TextQuantiles, distance+f.CoverageWeight*(1-coverage)
	}
	below, _ := slices.BinarySearch(quantiles, novelty)
	return 1 - float64(below)/float64(len(quantiles))
}

// scaled returns f for distances that are factor times as large.
func (f Familiarity) scaled(factor float32) Familiarity {
	f = Familiarity{slices.Clone(f.Quantiles), slices.Clone(f.TextQuantiles), f.CoverageWeight * factor}
	asm.Scale(factor, f.Quantiles)
	asm.Scale(factor, f.TextQuantiles)
	return f
}
