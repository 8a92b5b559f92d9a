package store

// This file finds rows by their label and metadata.
//
// A row's label, each of its parts if it has several, and each of the row's keys with its
// value, is a tag. Tags are compared in Unicode's composed form, NFC. They are hashed
// into a fixed number of buckets, and each bucket lists the rows that have one of
// its tags. So a key whose every value is different, such as a time, costs four
// bytes a row and no more. The rows that pass a filter are all in the shortest of
// its tags' lists, along with some that do not, and each is checked before it is found.

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/unitext"
)

const buckets = 1 << 12

// bucketOf hashes a tag, by FNV-1a. A label has the key "".
func bucketOf(key, value string) int {
	hash := uint32(2166136261)
	for _, part := range [...]string{key, value} {
		for i := range len(part) {
			hash = (hash ^ uint32(part[i])) * 16777619
		}
		hash *= 16777619
	}
	return int((hash ^ hash>>16) % buckets)
}

func (t *Table) addTags(row int, r *Row) {
	if len(r.label) > 0 {
		label := unitext.NFC(string(r.label))
		t.addTag(row, bucketOf("", label))
		for _, part := range t.labelParts(r, label) {
			t.addTag(row, bucketOf("", part))
		}
	}
	for key, value := range r.pairs {
		t.addTag(row, bucketOf(unitext.NFC(string(key)), unitext.NFC(string(value))))
	}
}

// labelParts cuts a row's label at its separator. It returns nil if there is nothing to cut.
func (t *Table) labelParts(r *Row, label string) []string {
	separator := cmp.Or(r.labelSeparator(), t.options.LabelSeparator)
	isList := strings.HasPrefix(label, "[") // as pandas saves one, even of one tag
	if !isList && !strings.Contains(label, separator) {
		return nil
	}
	return (&data.Table{Labels: []string{label}, LabelSeparator: separator}).LabelSets()[0]
}

func (t *Table) addTag(row, bucket int) {
	if t.tagged == nil {
		t.tagged = make([][]int32, buckets)
	}
	if rows := t.tagged[bucket]; len(rows) == 0 || rows[len(rows)-1] != int32(row) {
		t.tagged[bucket] = append(rows, int32(row))
	}
}

// A Filter passes the rows that have all its tags. The zero Filter has none.
type Filter struct {
	label string
	meta  []pair
}

type pair struct{ key, value string }

// NewFilter returns the filter for a label, unless that is "", and some metadata.
func NewFilter(label string, meta map[string]string) Filter {
	f := Filter{label: unitext.NFC(label)}
	for key, value := range meta {
		f.meta = append(f.meta, pair{unitext.NFC(key), unitext.NFC(value)})
	}
	return f
}

// IsEmpty reports whether f passes every row.
func (f Filter) IsEmpty() bool { return f.label == "" && len(f.meta) == 0 }

// Candidates returns ascending rows, among which are all that pass a filter that is not empty.
func (v *View) Candidates(f Filter) []int32 {
	var tags []int
	if f.label != "" {
		tags = append(tags, bucketOf("", f.label))
	}
	for _, p := range f.meta {
		tags = append(tags, bucketOf(p.key, p.value))
	}
	slices.Sort(tags) // so that the order of a map decides nothing
	t := v.table
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.tagged == nil {
		return nil
	}
	shortest := t.tagged[slices.MinFunc(tags, func(a, b int) int { return len(t.tagged[a]) - len(t.tagged[b]) })]
	end, _ := slices.BinarySearch(shortest, int32(v.Len()))
	return shortest[:end]
}

// Passes reports whether a row is searchable and passes a filter.
func (v *View) Passes(row int, f Filter) bool {
	if ok := v.IsSearchable(row); !ok || f.IsEmpty() {
		return ok
	}
	r := v.Row(row)
	if f.label != "" && f.label != string(r.label) {
		label := unitext.NFC(string(r.label))
		isPart := strings.Contains(label, f.label) && slices.Contains(v.table.labelParts(&r, label), f.label)
		if label != f.label && !isPart {
			return false
		}
	}
	return !slices.ContainsFunc(f.meta, r.lacks)
}

func (r *Row) lacks(p pair) bool {
	for key, value := range r.pairs {
		if composesTo(key, p.key) && composesTo(value, p.value) {
			return false
		}
	}
	return true
}

// composesTo reports whether NFC turns b into s.
func composesTo(b []byte, s string) bool {
	isBeyondASCII := func(c byte) bool { return c >= utf8.RuneSelf }
	return string(b) == s || slices.ContainsFunc(b, isBeyondASCII) && unitext.NFC(string(b)) == s
}
