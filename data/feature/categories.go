package feature

// This file encodes a categorical column one-hot. A level is one of the column's values, and
// each level is a feature.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/rare"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/internal/unitext"
)

// maxLevels is the most values of a categorical column that become features.
const maxLevels = 1000

// categories is the featurizer of a table's categorical columns, of which there may be none.
type categories struct {
	quick
	names    []string
	levels   [][]string       // of each column, ascending
	features []map[string]int // for each column, the feature of each level
	total    int
	weight   float32
}

// level returns the canonical spelling of a value: it is composed and in lower case, and 1.0 becomes 1.
func level(value string) string {
	return numeral.Whole(unitext.NFC(strings.ToLower(unitext.NFC(value))))
}

func newCategories(s data.Schema, levels [][]string) *categories {
	c := &categories{names: s.Categories, levels: levels, weight: float32(columnWeight(s))}
	for _, column := range levels {
		features := make(map[string]int, len(column))
		for _, name := range column {
			// A model of format 1 or 2 may have one level in two encodings. The composed one then serves.
			composed := unitext.NFC(name)
			if _, taken := features[composed]; !taken || name == composed {
				features[composed] = c.total
			}
			c.total++
		}
		c.features = append(c.features, features)
	}
	return c
}

// fitCategories keeps the commonest values of each column.
func fitCategories(t *data.Table, opts Options) *categories {
	var all [][]string
	for _, column := range t.Categories {
		counts, rows := map[string]int{}, map[string][]int{}
		for i, value := range column.Values {
			if value == "" || opts.marksGaps() && isMissing(value) {
				continue
			}
			name := level(value)
			if opts.Format2 { // Composing may change the order of the levels.
				name = numeral.Whole(strings.ToLower(value))
			}
			counts[name]++
			if counts[name] < rare.ManyCopies {
				rows[name] = append(rows[name], i)
			}
		}
		maps.DeleteFunc(counts, func(name string, count int) bool {
			return !opts.KeepRare && count < rare.ManyCopies && areCopies(t, rows[name])
		})
		levels := slice.CommonestFirst(maps.Keys(counts), counts)
		all = append(all, slices.Sorted(slices.Values(levels[:min(len(levels), maxLevels)])))
	}
	return newCategories(t.Schema(), all)
}

// areCopies reports whether the given rows of t all have the same features.
func areCopies(t *data.Table, rows []int) bool {
	var a, b []float32
	first, hasNumbers := rows[0], t.Numbers != nil || t.Sparse != nil
	sameNumber := func(x, y float32) bool { return x == y || !isFinite(x) && !isFinite(y) }
	return !slices.ContainsFunc(rows[1:], func(i int) bool {
		otherLevel := func(c data.TextColumn) bool { return level(c.Values[i]) != level(c.Values[first]) }
		return hasNumbers && !slices.EqualFunc(denseRow(t, i, &a), denseRow(t, first, &b), sameNumber) ||
			slices.ContainsFunc(t.Categories, otherLevel) || rare.OwnerOf(t.Text(i)) != rare.OwnerOf(t.Text(first))
	})
}

func (c *categories) width() int { return c.total }

func (c *categories) appendNames(names []string) []string {
	for k, levels := range c.levels {
		for _, level := range levels {
			names = append(names, c.names[k]+"="+level)
		}
	}
	return names
}

func (c *categories) appendRow(r *row, j *job, i int) error {
	for k, column := range j.table.Categories {
		if feature, ok := c.features[k][level(column.Values[i])]; ok {
			r.add(feature, c.weight)
		}
	}
	return nil
}

func (c *categories) store(_ *modelfile.File, s *settings) { s.Levels = c.levels }

func restoreCategories(s *settings) (*categories, error) {
	isUnsorted := func(levels []string) bool { return !slices.IsSorted(levels) }
	if len(s.Levels) != len(s.Categories) || slices.ContainsFunc(s.Levels, isUnsorted) {
		return nil, fmt.Errorf("%w: its categories do not fit their columns", modelfile.ErrDamaged)
	}
	return newCategories(s.Schema, s.Levels), nil
}

// Up to fewUnknown new values are to be expected, however short the table.
const fewUnknown = 4

// UnknownCategories returns the names of the categorical columns in which most
// of t's values, and at least five, were in no training row or in only one, and so have no feature.
func (p *Pipeline) UnknownCategories(t *data.Table) (names []string) {
	// A mismatch is for Transform to report.
	columns, _ := matchStrings(t.Categories, t.Schema().Categories, p.schema.Categories, "categories")
	for k, column := range columns {
		known, unknown := 0, 0
		for _, value := range column.Values {
			if _, ok := p.categories.features[k][level(value)]; ok {
				known++
			} else if !isMissing(value) {
				unknown++
			}
		}
		hasEveryLevel := len(p.categories.levels[k]) < maxLevels // otherwise training left values out too
		if unknown > max(known, fewUnknown) && hasEveryLevel {
			names = append(names, column.Name)
		}
	}
	return names
}
