package match

// This file compares two records, column by column.
//
// Each word weighs its information: minus the logarithm of the share of rows that have it. So a rare surname
// outweighs a state. The word earns credit for its best counterpart in the other record, which may be misspelled,
// joined to another, shortened, or in another column. A cell's coverage is the share of its weight that earns
// credit. Two numbers share the information that they are so near: few other rows lie between them.

import (
	"bytes"
	"math"
	"math/bits"
	"slices"
)

// A cellComparison is that of two cells of one column.
type cellComparison struct {
	both     bool       // neither is a gap
	equal    bool       // they have the same letters
	weight   [2]float32 // each cell's information
	coverage [2]float32
	exact    float32    // the share of both cells' weight whose words are found as they are
	missed   [2]float32 // in each cell, the greatest weight that earns no credit
	digits   [2]float32 // likewise, among words with digits that are not found as they are
	found    float32    // the greatest weight of such a word that is
	spelling float32    // 1 less the share of letters to edit, for short cells
	nearness float32    // the information in two numbers' nearness
	ratio    float32    // the lesser number over the greater
}

// Credit for a word that is in another column, for one that is part of a longer text, and for an abbreviation.
const strayCredit, partCredit, shortCredit = 0.9, 0.85, 0.6

// compare sets dst[c] to the comparison of two records' column c.
func (x *invertedIndex) compare(dst []cellComparison, a, b *record) {
	for c := range dst {
		d := cellComparison{}
		_, first := a.column(c)
		_, second := b.column(c)
		d.both = first != nil && second != nil
		d.equal = d.both && bytes.Equal(first, second)
		for side, r := range [2][2]*record{{a, b}, {b, a}} {
			d.cover(side, c, r[0], r[1])
		}
		if total := d.weight[0] + d.weight[1]; total > 0 {
			d.exact /= total
		}
		if d.equal {
			d.spelling = 1
		} else if longer := max(len(first), len(second)); d.both && longer <= maxLetters {
			d.spelling = 1 - float32(editDistance(first, second))/float32(longer)
		}
		if sorted := x.sorted[c]; d.both && sorted != nil && !math.IsNaN(a.values[c]+b.values[c]) {
			low, high := min(a.values[c], b.values[c]), max(a.values[c], b.values[c])
			between := max(a.ranks[c][1], b.ranks[c][1]) - min(a.ranks[c][0], b.ranks[c][0])
			d.nearness = x.rarity[between] - x.rarity[len(sorted)]
			d.ratio = 1
			if low != high {
				d.ratio = float32(1 - (high/2-low/2)/max(math.Abs(low), math.Abs(high))*2)
			}
			d.ratio = max(d.ratio, 0)
		}
		dst[c] = d
	}
}

// cover looks for the words of one record's column in another record.
func (d *cellComparison) cover(side, c int, r, other *record) {
	words, _ := r.column(c)
	for _, w := range words {
		weight, credit := w.weight, float32(1)
		if !d.equal {
			credit = r.credit(w, c, other)
		}
		d.weight[side] += weight
		d.coverage[side] += weight * credit
		switch isFound := credit >= partCredit; {
		case isFound && w.hasDigits:
			d.found = max(d.found, weight)
			fallthrough
		case isFound:
			d.exact += weight
		case w.hasDigits:
			d.digits[side] = max(d.digits[side], weight)
		}
		if credit == 0 {
			d.missed[side] = max(d.missed[side], weight)
		}
	}
	if len(words) > 0 {
		d.coverage[side] /= d.weight[side]
	}
}

// credit returns how well another record has a word of r's column c, from 0 to 1.
func (r *record) credit(w word, c int, other *record) (best float32) {
	own, cell := other.column(c)
	isSame := func(o word) bool { return o.term == w.term }
	spelling := r.spelling(w)
	switch {
	case slices.ContainsFunc(own, isSame):
		return 1
	case slices.ContainsFunc(other.words, isSame):
		return strayCredit
	case len(spelling) >= 4 && bytes.Contains(other.letters, spelling),
		len(spelling) == 3 && !w.hasDigits && (bytes.HasPrefix(cell, spelling) || bytes.HasSuffix(cell, spelling)):
		return partCredit
	}
	first := other.start(c)
	for k, o := range other.words {
		inColumn := first <= k && k < first+len(own)
		shorter, longer := int(min(w.length, o.length)), int(max(w.length, o.length))
		if !inColumn && shorter < 5 {
			continue
		}
		theirs := other.spelling(o)
		allowed := min((longer+1)/4, 3)
		if longer-shorter <= allowed && bits.OnesCount32(w.alphabet^o.alphabet) <= 2*allowed {
			if edits := editDistance(spelling, theirs); edits <= allowed {
				best = max(best, min(0.8, 1-1.5*float32(edits)/float32(longer)))
			}
		}
		if inColumn && w.hasDigits == o.hasDigits && (!w.hasDigits || shorter >= 3) &&
			bytes.Equal(spelling[:shorter], theirs[:shorter]) {
			best = max(best, shortCredit)
		}
	}
	return best
}

// editDistance returns how many letters must be added, dropped, changed or swapped with the next to turn a into b,
// which has at most 64.
//
// In the usual table of distances between prefixes, neighbours differ by −1, 0 or 1. So a whole column of differences
// fits in two words of bits, and the next follows by a few operations (Myers 1999, with Hyyrö's term for swaps).
func editDistance(a, b []byte) int {
	if len(b) == 0 {
		return len(a)
	}
	var places [256]uint64 // of each letter in b
	for j, letter := range b {
		places[letter] |= 1 << j
	}
	var falls, level, before uint64 // level marks the cells that equal their diagonal neighbour
	rises, distance, last := ^uint64(0), len(b), len(b)-1
	for _, letter := range a {
		here := places[letter]
		level = ((here & rises) + rises) ^ rises | here | falls | (here&^level)<<1&before
		gains, losses := falls|^(level|rises), level&rises // across, from the last column to this one
		distance += int(gains>>last&1) - int(losses>>last&1)
		gains = gains<<1 | 1
		rises, falls, before = losses<<1|^(level|gains), level&gains, here
	}
	return distance
}
