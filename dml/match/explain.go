package match

// This file says why two records match, or do not.

import "github.com/evenness/evenness/internal/parallel"

// A Reason is how two records compare in one column.
type Reason struct {
	Column  string `json:"column"`
	Verdict string `json:"verdict"` // "same", "similar", "different", or "missing" if either has a gap

	// Agreement runs from 0 to 1. Weight is the column's share of the information in the two records, which is
	// greater the rarer their words are.
	Agreement float32 `json:"agreement"`
	Weight    float32 `json:"weight"`
}

// Explain compares a left row with a right one, column by column. It panics if either is out of range.
func (r *Result) Explain(left, right int) []Reason {
	c := parallel.Get[comparer]()
	defer c.release()
	r.job.compareRows(c, r.job.pairOf(left, right))
	return c.reasons()
}

// reasons describes the latest comparison.
func (c *comparer) reasons() []Reason {
	reasons, total := make([]Reason, len(c.cells)), float32(1e-9)
	for k, d := range c.cells {
		r := Reason{c.matcher.saved.Columns[k].Name(), "different", min(d.agreement(), 1), d.cappedWeight(c.rarity[0])}
		switch {
		case !d.both:
			r.Verdict = "missing"
		case d.equal:
			r.Verdict = "same"
		case r.Agreement >= 0.45:
			r.Verdict = "similar"
		}
		reasons[k], total = r, total+r.Weight
	}
	for k := range reasons {
		reasons[k].Weight /= total
	}
	return reasons
}
