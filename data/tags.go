package data

// This file reads the labels of a table whose rows may have several, which are called tags,
// and implements Similarity for them.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/internal/unitext"
)

// NoSeparator, as a separator, says that each row has one label, whatever
// characters are in it.
const NoSeparator = "none"

// HasTags reports whether a row of t may have several labels.
func (t *Table) HasTags() bool { return cmp.Or(t.LabelSeparator, NoSeparator) != NoSeparator }

// LabelSets returns the labels of each row, which are its entry of t.Labels cut
// at each t.LabelSeparator. A blank is no label. They are in Unicode's form NFC.
func (t *Table) LabelSets() [][]string {
	sets := make([][]string, len(t.Labels))
	for i, label := range t.Labels {
		if composed := unitext.NFC(label); t.HasTags() {
			sets[i] = splitTags(composed, t.LabelSeparator)
		} else if composed != label {
			sets[i] = []string{composed}
		} else if label != "" {
			sets[i] = t.Labels[i : i+1 : i+1]
		}
	}
	return sets
}

// MatchLabels gives a label that is a whole number, such as 1.0, the spelling
// that it has among known, such as 1. It reports whether any label is known.
func (t *Table) MatchLabels(known []string) bool {
	exact, byValue := map[string]bool{}, map[string]string{}
	for _, label := range slices.Backward(known) {
		label = unitext.NFC(label)
		exact[label], byValue[numeral.Whole(label)] = true, label
	}
	for i, label := range t.Labels {
		several := t.HasTags() && strings.Contains(label, t.LabelSeparator)
		if spelled, ok := byValue[numeral.Whole(label)]; ok && !exact[label] && !several {
			t.Labels[i] = spelled
		}
	}
	return slices.ContainsFunc(slices.Concat(t.LabelSets()...), func(label string) bool { return exact[label] })
}

// splitTags cuts a label at each separator. It also reads a list as pandas saves it: ['a', 'b'].
func splitTags(label, separator string) (tags []string) {
	padding := " \t"
	if len(label) >= 2 && label[0] == '[' && label[len(label)-1] == ']' && separator == "," {
		label, padding = label[1:len(label)-1], ` '"`
	}
	for tag := range strings.SplitSeq(label, separator) {
		tag = strings.Trim(tag, padding)
		if tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Similarity returns what t says of which rows belong together: its [Pairs] if
// it has any, or else its [Tags] or [Classes]. It is nil if t has no labels either.
func (t *Table) Similarity() Similarity {
	switch {
	case t.Pairs != nil:
		return NewPairs(t.Len(), t.Pairs)
	case t.Labels == nil:
		return nil
	case t.HasTags():
		return NewTags(t.LabelSets())
	}
	return NewClasses(t.Labels)
}

// Tags is the [Similarity] of rows that have several labels each: two rows are
// similar if they share any, and otherwise dissimilar. Nothing is known of a
// row that has none.
type Tags struct {
	labelGroups
	tags [][]int32 // the indices of each row's labels, ascending

	// Each row has bit t mod 64 set for each of its tags t. Rows with no bit in
	// common have no tag in common, and up to 64 tags the converse holds too.
	bits []uint64
}

// NewTags returns the similarity of rows that have the given sets of labels.
func NewTags(labels [][]string) *Tags {
	t := &Tags{tags: make([][]int32, len(labels)), bits: make([]uint64, len(labels))}
	index := t.initGroups(slices.Concat(labels...))
	for i, set := range labels {
		for _, label := range set {
			k := index[label]
			if group := t.groups[k]; len(group) == 0 || group[len(group)-1] != i {
				t.tags[i] = append(t.tags[i], k)
				t.groups[k] = append(group, i)
				t.bits[i] |= 1 << (k % 64)
			}
		}
		slices.Sort(t.tags[i])
	}
	return t
}

// Len returns the number of rows.
func (t *Tags) Len() int { return len(t.tags) }

// Relate sets dst[k] to the relation of row to others[k].
func (t *Tags) Relate(dst []Relation, row int, others []int) {
	own := t.bits[row]
	for k, other := range others {
		switch {
		case other == row || own == 0 || t.bits[other] == 0:
			dst[k] = Unknown
		case own&t.bits[other] != 0 && (len(t.names) <= 64 || intersect(t.tags[row], t.tags[other])):
			dst[k] = Similar
		default:
			dst[k] = Dissimilar
		}
	}
}

// intersect reports whether two ascending lists have an element in common.
func intersect(a, b []int32) bool {
	for len(a) > 0 && len(b) > 0 && a[0] != b[0] {
		if a[0] < b[0] {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return len(a) > 0 && len(b) > 0
}
