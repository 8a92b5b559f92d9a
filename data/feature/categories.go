package feature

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

// level spells a value one way: in lower case, and 1.0 as 1.
func level(value string) string { return numeral.Whole(strings.ToLower(value)) }

// fitLevels returns a column's commonest values, as levels and ascending.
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
	columns, _ := matchStrings(t.Categories, t.Schema().Categories, p.schema.Categories, "categories") // Transform reports a mismatch
	for k, column := range columns {
		lead := 0 // of the unknown values over the known
		for _, value := range column.Values {
			if _, known := findLevel(p.levels[k], value); known {
				lead--
			} else if value != "" {
				lead++
			}
		}
		if lead > 0 && len(p.levels[k]) < maxLevels { // or else training left values out too
			names = append(names, column.Name)
		}
	}
	return names
}
