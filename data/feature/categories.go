package feature

// This file encodes a categorical column one-hot. A level is one of the column's values, and
// each level is a feature.

import (
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/internal/slice"
)

// maxLevels is the most values of a categorical column that become features.
const maxLevels = 1000

// level returns the canonical spelling of a value: it is in lower case, and 1.0 becomes 1.
func level(value string) string { return numeral.Whole(strings.ToLower(value)) }

// fitLevels returns the levels of a column's commonest values, in ascending order.
func fitLevels(values []string) []string {
	counts := map[string]int{}
	for _, value := range values {
		if value != "" {
			counts[level(value)]++
		}
	}
	levels := slice.CommonestFirst(maps.Keys(counts), counts)
	levels = levels[:min(len(levels), maxLevels)]
	slices.Sort(levels)
	return levels
}

// findLevel returns value's place among levels, if it has one.
func findLevel(levels []string, value string) (int, bool) {
	return slices.BinarySearch(levels, level(value))
}

// UnknownCategories returns the names of the categorical columns in which most
// of t's values were not seen in training, and so have no feature.
func (p *Pipeline) UnknownCategories(t *data.Table) (names []string) {
	// A mismatch is for Transform to report.
	columns, _ := matchStrings(t.Categories, t.Schema().Categories, p.schema.Categories, "categories")
	for k, column := range columns {
		known, unknown := 0, 0
		for _, value := range column.Values {
			if _, ok := findLevel(p.levels[k], value); ok {
				known++
			} else if value != "" {
				unknown++
			}
		}
		hasEveryLevel := len(p.levels[k]) < maxLevels // otherwise training left values out too
		if unknown > known && hasEveryLevel {
			names = append(names, column.Name)
		}
	}
	return names
}
