package match

// This file learns from the tables alone: which columns matches disagree on, and the score that makes a match.
//
// The threshold starts from how many records have a candidate that stands out from their background. Where few do,
// a similar pair is more likely to be chance. It then moves to the nearest valley in the histogram of scores, between
// the slope of chance likenesses and the hill of matches. A table without duplicates has no hill, so the threshold
// rises to the foot of the slope.

import (
	"context"
	"math"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

const (
	minThreshold, maxThreshold = 0.25, 0.8

	standsOut = 0.4 // the least lead in similarity over the background

	// The histogram is smoothed this widely, and the threshold's prior has this standard deviation.
	smoothing, leeway = 0.035, 0.12

	// Above minClear, a stretch of scores of this width that next to no pair has is the end of the slope.
	clearWidth, minClear = 0.1, 0.4
)

// weighColumns lowers the strictness of a column on which even the clearest matches disagree, such as the time
// at which a row was entered.
func (j *job) weighColumns(ctx context.Context) error {
	sample := slice.Sample(len(j.queries), 1000, 0)
	found, err := j.survey(ctx, sample)
	if err != nil {
		return err
	}
	c, m := parallel.Get[comparer](), j.matcher
	defer c.release()
	agreed, counts := make([]float32, len(m.saved.Columns)), make([]float32, len(m.saved.Columns))
	for k, n := range found {
		if n.best-n.background < standsOut {
			continue
		}
		c.of(j.Index, &j.queries[sample[k]]).with(n.candidates[0].record)
		for column, d := range c.cells {
			if d.both {
				agreed[column] += d.agreement()
				counts[column]++
			}
		}
	}

	// A few stray likenesses must not excuse the very column that tells them apart.
	prior := 3 + float32(len(sample))/20
	for column := range m.saved.Strictness {
		m.saved.Strictness[column] = min((agreed[column]+prior*0.6)/(counts[column]+prior)/0.6, 1)
	}
	return nil
}

func (j *job) chooseThreshold() float32 {
	const bins = 100
	var histogram [bins + 1]float64
	outstanding := 0.0
	for query, n := range j.found {
		if n.best-n.background > standsOut {
			outstanding++
		}
		for _, c := range n.candidates {
			result, count := comparison{similarity: c.similarity, code: c.code, around: n.surroundings}, 1.0
			result.hasRivals = !j.isOneTable
			if j.isOneTable { // Most pairs are then met from both sides.
				result.around, count = j.found[query].with(j.found[c.record].surroundings), 0.5
			}
			histogram[min(max(int(result.score()*bins+0.5), 0), bins)] += count
		}
	}
	expected := 0.49 - 0.085*math.Log(outstanding/float64(len(j.found))+0.02)

	highest := min(expected+leeway, maxThreshold)
	if !j.isOneTable { // Those who link two tables know that they overlap.
		highest = min(expected, maxThreshold)
	}
	threshold, least, peak, valley := highest, math.Inf(1), 0.0, math.Inf(1)
	for t := minThreshold; t <= highest; t += 0.005 {
		density := 2.0
		for bin, count := range histogram {
			density += count * math.Exp(-square((float64(bin)/bins-t)/smoothing)/2)
		}
		peak = max(peak, density)
		if density < peak/2 {
			valley = min(valley, density)
		}
		if density > valley+4*math.Sqrt(valley) { // This is the hill, and the ground beyond it is no valley.
			break
		}
		if cost := math.Log(density) + square((t-expected)/leeway)/2; cost < least {
			threshold, least = t, cost
		}
	}

	// Even a lone duplicate is plain to see if the slope ends well below it.
	for from := int(minClear * bins); float64(from)/bins+clearWidth < threshold; from++ {
		pairs := 0.0
		for _, count := range histogram[from:][:int(clearWidth*bins)] {
			pairs += count
		}
		if pairs <= float64(len(j.found))/2000 {
			return float32(float64(from)/bins + clearWidth)
		}
	}
	return float32(threshold)
}

func square(x float64) float64 { return x * x }
