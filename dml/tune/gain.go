package tune

// Two settings are compared by their paired differences on the same held-out items. Most of an
// item's score is its own difficulty, which cancels in the difference, so the mean difference has a
// far smaller standard error than either score.

import "math"

// A Gain is the mean by which one list of scores is above another, and its standard error.
type Gain struct{ Mean, Noise float64 }

// Exceeds reports whether the gain is above both a margin and so many standard errors.
func (g Gain) Exceeds(margin, standardErrors float64) bool {
	return g.Mean > max(margin, standardErrors*g.Noise)
}

// GainOver returns the gain of s over another score of the same items.
func (s Score) GainOver(other Score) Gain { return difference([]Score{s}, []Score{other}) }

// difference returns the gain of a over b on the folds that both have. All folds have the same weight.
func difference(a, b []Score) (gain Gain) {
	folds := min(len(a), len(b))
	var meanSquare, squaredWeights, n float64
	for f, score := range a[:folds] {
		weight := 1 / float64(folds*len(score.Values))
		for i, value := range score.Values {
			d := value - b[f].Values[i]
			gain.Mean += weight * d
			meanSquare += weight * d * d
			squaredWeights += weight * weight
			n++
		}
	}
	if n > 1 {
		gain.Noise = math.Sqrt(max(0, meanSquare-gain.Mean*gain.Mean) * squaredWeights * n / (n - 1))
	}
	return gain
}
