package data

// This file holds relevance judgements, which say how well documents answer queries, and
// splits judgements or pairs into a training part and a held-out part.

import (
	"math/rand/v2"
	"slices"
)

// A Judgement says how well a document answers a query. Both are rows, counted from 0.
type Judgement struct {
	Query, Document int

	// Grade is 1 or more for a relevant document, and higher for a better one. It is
	// 0 for one that is known to be irrelevant, or else [Excluded].
	Grade int
}

// Excluded is the grade of a document that is left out of a query's ranking, as
// the query's own row is.
const Excluded = -1

// AllJudgements returns what a ranking is scored against: t.Judgements and t.Absent.
func (t *Table) AllJudgements() []Judgement { return slices.Concat(t.Judgements, t.Absent) }

// HasPairs reports whether t has pairs of its own rows, or judgements of them for queries.
func (t *Table) HasPairs() bool { return t.Pairs != nil || t.Queries != nil }

// SplitPairs divides a table that [Table.HasPairs] into a part to learn from and a
// part to rank. Both share all of t's rows. The judged queries are shuffled by seed,
// and those between the fractions from and to are held out whole. So the range from
// 0 to 0.2 holds out a fifth, and ranges that do not overlap are folds.
//
// If t has pairs of its own rows, the similar ones are divided instead. Each row
// of a held-out pair is then a query, for which the row itself and its partners in
// the kept part are [Excluded].
func (t *Table) SplitPairs(from, to float64, seed uint64) (kept, held *Table) {
	kept, held = t.withoutPairs(), t.withoutPairs()
	if t.Queries != nil {
		kept.Queries, held.Queries = t.Queries, t.Queries
		var answered []int
		for _, j := range t.Judgements {
			if j.Grade > 0 {
				answered = append(answered, j.Query)
			}
		}
		slices.Sort(answered)
		isHeld := drawBetween(slices.Compact(answered), from, to, seed)
		divide := func(all []Judgement) (kept, held []Judgement) {
			for _, j := range all {
				if isHeld[j.Query] {
					held = append(held, j)
				} else {
					kept = append(kept, j)
				}
			}
			return kept, held
		}
		kept.Judgements, held.Judgements = divide(t.Judgements)
		kept.Absent, held.Absent = divide(t.Absent)
		return kept, held
	}

	var similar []int
	for k, pair := range t.Pairs {
		if pair.Similar {
			similar = append(similar, k)
		}
	}
	isHeld := drawBetween(similar, from, to, seed)
	isQuery := map[int]bool{}
	kept.Pairs, held.Queries = []Pair{}, t.withoutPairs()
	for k, pair := range t.Pairs {
		if !isHeld[k] {
			kept.Pairs = append(kept.Pairs, pair)
			continue
		}
		for _, row := range []int{pair.A, pair.B} {
			if !isQuery[row] {
				isQuery[row] = true
				held.Judgements = append(held.Judgements, Judgement{row, row, Excluded})
			}
		}
	}
	for k, pair := range t.Pairs {
		grade := 0
		if isHeld[k] {
			grade = 1
		} else if pair.Similar {
			grade = Excluded
		}
		for _, j := range []Judgement{{pair.A, pair.B, grade}, {pair.B, pair.A, grade}} {
			if isQuery[j.Query] && j.Query != j.Document {
				held.Judgements = append(held.Judgements, j)
			}
		}
	}
	return kept, held
}

func (t *Table) withoutPairs() *Table {
	plain := *t
	plain.Pairs, plain.Queries, plain.Judgements, plain.Absent = nil, nil, nil, nil
	return &plain
}

// drawBetween shuffles the items, and returns those that then lie between two fractions of the list.
func drawBetween(items []int, from, to float64, seed uint64) map[int]bool {
	random := rand.New(rand.NewPCG(seed, 0x9a125))
	random.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
	place := func(fraction float64) int { return int(float64(min(max(fraction, 0), 1)*float64(len(items))) + 0.5) }
	drawn := map[int]bool{}
	for k := place(from); k < place(to); k++ {
		drawn[items[k]] = true
	}
	return drawn
}

// pickJudgements returns the judgements of the given documents. Each document is
// renumbered by its position in that list.
func pickJudgements(judgements []Judgement, documents []int) (picked []Judgement) {
	if judgements == nil {
		return nil
	}
	place := make(map[int]int, len(documents))
	for k, i := range documents {
		place[i] = k
	}
	for _, j := range judgements {
		if k, ok := place[j.Document]; ok {
			picked = append(picked, Judgement{j.Query, k, j.Grade})
		}
	}
	return picked
}
