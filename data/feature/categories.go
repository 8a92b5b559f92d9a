package feature

import (
	"maps"
	"slices"
	"strings"

	"github.com/evenness/evenness/internal/slice"
)

// maxLevels is the most values of a categorical column that become features.
const maxLevels = 1000

// fitLevels returns a column's commonest values, in lower case and ascending.
func fitLevels(values []string) []string {
	counts := map[string]int{}
	for _, value := range values {
		if value != "" {
			counts[strings.ToLower(value)]++
		}
	}
	levels := slice.CommonestFirst(maps.Keys(counts), counts)
	levels = levels[:min(len(levels), maxLevels)]
	slices.Sort(levels)
	return levels
}

// findLevel returns value's place among levels, if it has one.
func findLevel(levels []string, value string) (int, bool) {
	return slices.BinarySearch(levels, strings.ToLower(value))
}
