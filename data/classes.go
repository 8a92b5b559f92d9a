package data

// This file defines how a learner is told which rows belong together, and implements it for
// rows that have one label each.

import (
	"slices"

	"github.com/evenness/evenness/internal/unitext"
)

// A Relation is what is known of two rows.
type Relation uint8

// The relations. A row's relation to itself is Unknown: there is nothing to learn from it.
const (
	Unknown Relation = iota
	Similar
	Dissimilar
)

// Similarity tells a learner which rows belong together. Its methods must be
// safe to call from several goroutines.
type Similarity interface {
	// Len returns the number of rows.
	Len() int

	// Groups returns sets of rows that are similar to each other, such as
	// classes. They may overlap. The caller must not change them.
	Groups() [][]int

	// Relate sets dst[k] to the relation of row to others[k].
	Relate(dst []Relation, row int, others []int)
}

// labelGroups holds the rows that have each label.
type labelGroups struct {
	names  []string // sorted
	groups [][]int
}

// initGroups makes an empty group for each distinct label, and returns each label's index.
// Labels that differ only in how an accent is encoded are the same, and are named in NFC.
func (g *labelGroups) initGroups(labels []string) map[string]int32 {
	index := map[string]int32{}
	for _, label := range labels {
		index[label] = 0
	}
	for label := range index {
		g.names = append(g.names, unitext.NFC(label))
	}
	slices.Sort(g.names)
	g.names = slices.Compact(g.names)
	g.groups = make([][]int, len(g.names))
	for label := range index {
		k, _ := slices.BinarySearch(g.names, unitext.NFC(label))
		index[label] = int32(k)
	}
	return index
}

// Names returns the distinct labels, sorted.
func (g *labelGroups) Names() []string { return slices.Clone(g.names) }

// Groups returns the rows that have each label, in the order of the sorted labels.
func (g *labelGroups) Groups() [][]int { return g.groups }

// Counts returns the number of rows that have each label.
func (g *labelGroups) Counts() map[string]int {
	counts := make(map[string]int, len(g.names))
	for k, name := range g.names {
		counts[name] = len(g.groups[k])
	}
	return counts
}

// Classes is the [Similarity] of rows that have one label each: two rows are
// similar if their labels are equal, and otherwise dissimilar.
type Classes struct {
	labelGroups
	class []int32 // the index of each row's label
}

// NewClasses returns the classes of rows that have the given labels.
func NewClasses(labels []string) *Classes {
	c := &Classes{class: make([]int32, len(labels))}
	index := c.initGroups(labels)
	for i, label := range labels {
		k := index[label]
		c.class[i] = k
		c.groups[k] = append(c.groups[k], i)
	}
	return c
}

// Len returns the number of rows.
func (c *Classes) Len() int { return len(c.class) }

// Relate sets dst[k] to the relation of row to others[k].
func (c *Classes) Relate(dst []Relation, row int, others []int) {
	class := c.class[row]
	for k, other := range others {
		relation := Dissimilar
		if c.class[other] == class {
			relation = Similar
		}
		if other == row {
			relation = Unknown
		}
		dst[k] = relation
	}
}
