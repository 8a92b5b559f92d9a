package match

// This file describes a pair of records to the logistic regression of learn.go. No feature depends on which record
// comes first. A saved matcher's weights are in this order.

import (
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
)

const (
	columnFeatures, rowFeatures = 16, 11

	// A word has a weight of its own only if this many records have it. So no name or number of one person is saved.
	commonWord = 10
)

func featureCount(columns int) int { return rowFeatures + columnFeatures*columns }

// The first feature is the constant. The second and third are those of the encoder.
const firstMeaning, endMeaning = 1, 3

// describe sets c.features for the latest comparison.
func (c *comparer) describe(result comparison) []float32 {
	behind, ahead := max(result.around.best-result.similarity, 0), max(result.similarity-result.around.second, 0)
	f := append(c.features[:0], 1, result.meaning, indicator(c.meanings != nil), result.agreement, result.cosine,
		result.code, behind, ahead, indicator(behind < 1e-6), result.around.second, result.around.background)
	enough := c.rarity[0]
	for _, d := range c.cells {
		agreement, weight := d.agreement(), d.cappedWeight(enough)
		both, low, high := indicator(d.both), min(d.coverage[0], d.coverage[1]), max(d.coverage[0], d.coverage[1])
		f = append(f, both, indicator(d.equal), both*low, both*high, (1-both)*high, both*d.exact,
			min(d.missed[0], d.missed[1])/enough, max(d.missed[0], d.missed[1])/enough,
			min(d.digits[0], d.digits[1])/enough, max(d.digits[0], d.digits[1])/enough, d.found/enough,
			d.spelling, d.nearness/enough, d.ratio,
			float32(math.Log1p(float64(weight*agreement))), float32(math.Log1p(float64(weight*(1-agreement)))))
	}
	c.features = f
	return f
}

func indicator(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}

// unsharedWords calls use once for each word of text that only one of the latest two records has. Some of those
// make another thing of it, such as "upgrade", and others do not, such as "new".
func (c *comparer) unsharedWords(use func(w word)) {
	for _, pair := range [2][2]*record{{c.words.record, c.other}, {c.other, c.words.record}} {
		for column, about := range c.matcher.saved.Columns {
			words, _ := pair[0].column(column)
			for k, w := range words {
				_, isShared := slices.BinarySearch(pair[1].terms, w.term)
				isRepeat := slices.ContainsFunc(words[:k], func(o word) bool { return o.term == w.term })
				if about.Kind == Text && !isShared && !isRepeat {
					use(w)
				}
			}
		}
	}
}

// correction returns what the judged pairs add to the log-odds of the latest comparison.
func (c *comparer) correction(result comparison) float32 {
	sum := asm.Dot(c.describe(result), c.matcher.saved.Weights)
	c.unsharedWords(func(w word) { sum += c.matcher.saved.Words[w.term] })
	return sum
}
