package data

// This file holds out a stratified sample: the same fraction of every class.

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// Split divides the rows that have the given labels into a training part and a
// held-out part, and returns the ascending indices of each. About fraction of
// every class is held out, chosen by seed, but never a class's last row. What
// rounding takes from one class is carried to the next, so the total is close
// to fraction even when every class is tiny.
func Split(labels []string, fraction float64, seed uint64) (train, held []int, err error) {
	if !(fraction > 0 && fraction < 1) {
		return nil, nil, fmt.Errorf("the share to hold out must lie between 0 and 1, such as 0.2, not %v", fraction)
	}
	var classes [][]int
	index := map[string]int{}
	for i, label := range labels {
		c, ok := index[label]
		if !ok {
			c = len(classes)
			index[label] = c
			classes = append(classes, nil)
		}
		classes[c] = append(classes[c], i)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	carry := 0.0
	for _, rows := range classes {
		random.Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })
		carry += float64(fraction * float64(len(rows))) // the conversion forbids a fused multiply-add
		n := max(0, min(int(carry+0.5), len(rows)-1))
		carry = min(carry-float64(n), 0.5) // the cap keeps many one-row classes from draining the next
		held, train = append(held, rows[:n]...), append(train, rows[n:]...)
	}
	if len(held) == 0 {
		return nil, nil, fmt.Errorf("holding out %v of %d rows in %d classes leaves nothing to test on",
			fraction, len(labels), len(classes))
	}
	slices.Sort(train)
	slices.Sort(held)
	return train, held, nil
}

// Strata returns the labels by which to [Split] t. A row that has several gets the
// commonest, since few rows would share a whole combination, and one with none gets "".
func (t *Table) Strata() []string {
	sets := t.LabelSets()
	strata, counts := make([]string, len(sets)), NewTags(sets).Counts()
	for i, own := range sets {
		if len(own) > 0 {
			strata[i] = slices.MaxFunc(own, func(a, b string) int { return counts[a] - counts[b] })
		}
	}
	return strata
}
