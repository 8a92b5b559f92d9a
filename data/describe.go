package data

// This file describes a table's columns in words, for messages to the user.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// DescribeFeatures says in one line which columns are features, as in
//
//	2 numbers ("age", "dose"); the text "note"
func (s Schema) DescribeFeatures() string {
	var parts []string
	if s.Numbers > 0 {
		numbers := fmt.Sprintf("%d numbers", s.Numbers)
		if s.Numbers == 1 {
			numbers = "1 number"
		}
		var sources []string
		for _, name := range s.Columns {
			sources = append(sources, listIndex.ReplaceAllString(name, ""))
		}
		if s.Array != "" {
			sources = []string{s.Array}
		}
		if sources != nil {
			numbers += " (" + abridge(slices.Compact(sources)) + ")"
		}
		parts = append(parts, numbers)
	}
	if len(s.Categories) > 0 {
		parts = append(parts, "the categories "+abridge(s.Categories))
	}
	if len(s.Texts) > 0 {
		parts = append(parts, "the text "+abridge(s.Texts))
	}
	return strings.Join(parts, "; ")
}

// listIndex matches the end of the name of a list's item, such as v[2].
var listIndex = regexp.MustCompile(`\[\d+\]$`)

// abridge quotes the names, or the first and last few of many.
func abridge(names []string) string {
	const shown = 5 // at each end
	var quoted []string
	for k, name := range names {
		if k < shown || k >= len(names)-shown {
			quoted = append(quoted, fmt.Sprintf("%.60q", name))
		} else if k == shown {
			quoted = append(quoted, "…")
		}
	}
	return strings.Join(quoted, ", ")
}
