package store

// This file finds rows by their label and metadata.
//
// A row's label, each of its parts if it has several, and each of the row's keys with its
// value, is a tag. Tags are compared in Unicode's composed form, NFC. They are hashed
// into a fixed number of buckets, and each bucket lists the rows that have one of
// its tags. So a key whose every value is different, such as a time, costs four
// bytes a row and no more. The rows that pass a filter are all in the shortest of
// its tags' lists, along with some that do not, and each is checked before it is found.
// A range has no list, and looks at the value of every row that the tags leave.

import (
	"cmp"
	"math"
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

// A Filter passes the rows that meet all its conditions. The zero Filter has none.
type Filter struct {
	choices []choice
	ranges  []interval
}

// A choice asks for one of some tags.
type choice struct {
	isLabel bool
	key     string
	values  []string
}

// An interval asks that a row's value, which may be NaN, lie from least to most.
type interval struct {
	values      []float64 // by row
	least, most float64
}

// AddLabel asks for one of some labels, alone or among a row's tags.
func (f *Filter) AddLabel(labels ...string) {
	f.AddChoice("", labels...)
	f.choices[len(f.choices)-1].isLabel = true
}

// AddChoice asks that a key of the metadata have one of some values.
func (f *Filter) AddChoice(key string, values ...string) {
	c := choice{key: unitext.NFC(key)}
	for _, value := range values {
		c.values = append(c.values, unitext.NFC(value))
	}
	f.choices = append(f.choices, c)
}

// AddRange asks that values[row] lie from least to most, for the first row of each item.
func (f *Filter) AddRange(values []float64, least, most float64) {
	f.ranges = append(f.ranges, interval{values, least, most})
}

// IsEmpty reports whether f passes every row.
func (f Filter) IsEmpty() bool { return len(f.choices)+len(f.ranges) == 0 }

// Candidates returns ascending rows, among which are all that pass a filter that is not empty.
func (v *View) Candidates(f Filter) (rows []int32) {
	if f.choices == nil {
		for row := range v.Len() {
			if v.isInRanges(row, f) {
				rows = append(rows, int32(row))
			}
		}
		return rows
	}
	lists := v.shortestLists(f.choices)
	if len(lists) == 1 && f.ranges == nil {
		return lists[0]
	}
	rows = slices.DeleteFunc(slices.Concat(lists...), func(row int32) bool { return !v.isInRanges(int(row), f) })
	slices.Sort(rows)
	return slices.Compact(rows)
}

// shortestLists returns the lists of the tags of that choice which has the fewest rows in them.
func (v *View) shortestLists(choices []choice) (shortest [][]int32) {
	t := v.table
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.tagged == nil {
		return nil
	}
	fewest := math.MaxInt
	for _, c := range choices {
		var lists [][]int32
		count := 0
		for _, value := range c.values {
			list := t.tagged[bucketOf(c.key, value)]
			end, _ := slices.BinarySearch(list, int32(v.Len()))
			lists, count = append(lists, list[:end]), count+end
		}
		if count < fewest {
			shortest, fewest = lists, count
		}
	}
	return shortest
}

func (v *View) isInRanges(row int, f Filter) bool {
	for _, r := range f.ranges {
		if value := r.values[v.First(row)]; !(r.least <= value && value <= r.most) {
			return false
		}
	}
	return true
}

// Passes reports whether a row is searchable and passes a filter.
func (v *View) Passes(row int, f Filter) bool {
	if ok := v.IsSearchable(row) && v.isInRanges(row, f); !ok || f.choices == nil {
		return ok
	}
	r := v.Row(v.First(row))
	for _, c := range f.choices {
		if c.isLabel && !v.hasLabel(&r, c.values) || !c.isLabel && !r.hasValue(c.key, c.values) {
			return false
		}
	}
	return true
}

func (v *View) hasLabel(r *Row, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(want string) bool {
		if want == string(r.label) {
			return true
		}
		label := unitext.NFC(string(r.label))
		return label == want || strings.Contains(label, want) && slices.Contains(v.table.labelParts(r, label), want)
	})
}

func (r *Row) hasValue(name string, wanted []string) bool {
	for key, value := range r.pairs {
		if composesTo(key, name) && slices.ContainsFunc(wanted, func(s string) bool { return composesTo(value, s) }) {
			return true
		}
	}
	return false
}

// Column returns, for the first row of each live item, its value for a key of the metadata. Others have "".
func (v *View) Column(name string) []string {
	name = unitext.NFC(name)
	values := make([]string, v.Len())
	for row := range values {
		if !v.IsItem(row) {
			continue
		}
		r := v.Row(row)
		for key, value := range r.pairs {
			if composesTo(key, name) {
				values[row] = string(value)
			}
		}
	}
	return values
}

// composesTo reports whether NFC turns b into s.
func composesTo(b []byte, s string) bool {
	isBeyondASCII := func(c byte) bool { return c >= utf8.RuneSelf }
	return string(b) == s || slices.ContainsFunc(b, isBeyondASCII) && unitext.NFC(string(b)) == s
}
