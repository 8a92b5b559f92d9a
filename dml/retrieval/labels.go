package retrieval

// This file finds which gallery rows are relevant to each query, from their labels and groups.

import (
	"math/bits"
	"slices"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/internal/unitext"
)

// OneEach returns labels in the form that allows several a row. The result
// shares labels' memory.
func OneEach(labels []string) [][]string {
	rows := make([][]string, len(labels))
	for i := range labels {
		rows[i] = labels[i : i+1 : i+1]
	}
	return rows
}

// classes numbers labels in the order that it meets them.
type classes struct {
	names   []string
	numbers map[string]int32
}

// number returns each row's classes, ascending and without repeats.
func (c *classes) number(labels [][]string) [][]int32 {
	rows, all := make([][]int32, len(labels)), make([]int32, 0, len(labels))
	for i, row := range labels {
		start := len(all)
		for _, name := range row {
			name = unitext.NFC(name)
			class, ok := c.numbers[name]
			if !ok {
				class = int32(len(c.names))
				c.numbers[name], c.names = class, append(c.names, name)
			}
			all = append(all, class)
		}
		slices.Sort(all[start:])
		rows[i] = slices.Compact(all[start:])
	}
	return rows
}

// relevance knows which gallery rows share a label with which queries.
type relevance struct {
	names            []string  // of the classes
	queries, gallery [][]int32 // each row's classes
	members          [][]int32 // each class's gallery rows

	// A large class's rows are also kept as bits, so that a union takes 64 at a time.
	bits []rowSet

	// A query's results leave out the query itself, if self is set, and its group's rows.
	self                       bool
	queryGroups, galleryGroups []string
	groups                     map[string][]int32 // the gallery rows of each that is not blank
}

func newRelevance(queries, gallery [][]string) *relevance {
	c := classes{numbers: map[string]int32{}}
	r := &relevance{queries: c.number(queries), gallery: c.number(gallery)}
	r.names, r.members, r.bits = c.names, make([][]int32, len(c.names)), make([]rowSet, len(c.names))
	for row, own := range r.gallery {
		for _, class := range own {
			r.members[class] = append(r.members[class], int32(row))
		}
	}
	for class, rows := range r.members {
		if len(rows) > len(gallery)/64 {
			r.bits[class].reset(len(gallery))
			r.bits[class].add(rows)
		}
	}
	return r
}

// exclude says which rows are left out of a query's results.
func (r *relevance) exclude(queryGroups, galleryGroups []string, self bool) {
	r.self = self
	if queryGroups == nil || galleryGroups == nil {
		return
	}
	r.queryGroups, r.galleryGroups, r.groups = queryGroups, galleryGroups, map[string][]int32{}
	for row, group := range galleryGroups {
		if group != "" {
			r.groups[group] = append(r.groups[group], int32(row))
		}
	}
}

// ownGroup returns the gallery rows of a query's group.
func (r *relevance) ownGroup(query int) []int32 {
	if r.groups == nil {
		return nil
	}
	return r.groups[r.queryGroups[query]]
}

// excludedCount returns an upper bound on the number of rows left out of a query's results.
func (r *relevance) excludedCount(query int) int { return len(r.ownGroup(query)) + 1 }

func (r *relevance) isExcluded(query, row int) bool {
	if r.self && query == row {
		return true
	}
	return r.groups != nil && r.queryGroups[query] != "" && r.queryGroups[query] == r.galleryGroups[row]
}

// relevantRows returns the rows that a query should find. The caller gives the set to parallel.Put.
func (r *relevance) relevantRows(query int) *rowSet {
	set := parallel.Get[rowSet]()
	set.reset(len(r.gallery))
	for _, class := range r.queries[query] {
		if r.bits[class] == nil {
			set.add(r.members[class])
		}
		for i, word := range r.bits[class] {
			(*set)[i] |= word
		}
	}
	for _, row := range r.ownGroup(query) {
		set.remove(int(row))
	}
	if r.self {
		set.remove(query)
	}
	return set
}

// A rowSet has a bit for each row of the gallery.
type rowSet []uint64

func (s *rowSet) reset(rows int) {
	*s = slice.Resize(*s, (rows+63)/64)
	clear(*s)
}

func (s rowSet) add(rows []int32) {
	for _, row := range rows {
		s[row/64] |= 1 << (row % 64)
	}
}

func (s rowSet) remove(row int) { s[row/64] &^= 1 << (row % 64) }

// bit returns 1 if s has the row, and otherwise 0.
func (s rowSet) bit(row int) int { return int(s[uint(row)/64] >> (uint(row) % 64) & 1) }

func (s rowSet) count() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

func (r *relevance) isRelevant(query, row int) bool { return r.firstShared(query, row) >= 0 }

// firstShared returns the first class that a query and a gallery row both have, or -1.
func (r *relevance) firstShared(query, row int) int32 {
	for _, class := range r.queries[query] {
		if slices.Contains(r.gallery[row], class) {
			return class
		}
	}
	return -1
}

// galleryCounts returns the number of gallery rows that have each label.
func (r *relevance) galleryCounts() map[string]int {
	counts := make(map[string]int, len(r.names))
	for class, name := range r.names {
		counts[name] = len(r.members[class])
	}
	return counts
}
