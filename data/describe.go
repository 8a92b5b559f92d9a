package data

// This file describes a table's columns in words, for messages to the user.

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
	if s.Images {
		parts = append(parts, "the images "+abridge(s.Texts))
	} else if len(s.Texts) > 0 {
		parts = append(parts, "the text "+abridge(s.Texts))
	}
	return strings.Join(parts, "; ")
}

// DescribeColumns is [Schema.DescribeFeatures], and also says which numbers were dates, which
// have gaps, and which columns were left out.
func (t *Table) DescribeColumns() string {
	s := t.Schema()
	parts := []string{s.DescribeFeatures()}
	var dates, gaps []string
	hasGap := t.HasGaps()
	for j := range hasGap {
		name := strconv.Itoa(j + 1)
		if s.Columns != nil {
			name = s.Columns[j]
		}
		if s.Formats[name].Dates {
			dates = append(dates, name)
		}
		if hasGap[j] {
			gaps = append(gaps, name)
		}
	}
	if dates != nil {
		parts = append(parts, "dates, as days, in "+abridge(dates))
	}
	if gaps != nil {
		parts = append(parts, "gaps filled in "+abridge(gaps))
	}
	if t.LeftOut != nil {
		parts = append(parts, t.DescribeLeftOut())
	}
	return strings.Join(parts, "; ")
}

// DescribeLeftOut lists t.LeftOut by reason, as in
//
//	left out: "name", "ticket" (names or codes), "remarks" (empty)
func (t *Table) DescribeLeftOut() string {
	var reasons []string
	names := map[string][]string{}
	for _, column := range t.LeftOut {
		if names[column.Reason] == nil {
			reasons = append(reasons, column.Reason)
		}
		names[column.Reason] = append(names[column.Reason], column.Name)
	}
	for k, reason := range reasons {
		reasons[k] = abridge(names[reason]) + " (" + reason + ")"
	}
	return "left out: " + strings.Join(reasons, ", ")
}

// HasGaps reports, for each numeric column, whether it is a column of a table, not part of an array
// or a vector, and has a gap. It returns nil if no column is a table's.
func (t *Table) HasGaps() []bool {
	if t.Numbers == nil || t.Columns == nil && !t.Headerless {
		return nil
	}
	s := t.Schema()
	hasGap := make([]bool, s.Numbers)
	for i := range t.Len() {
		for j, v := range t.Numbers.Row(i) {
			if v != v && !hasGap[j] {
				hasGap[j] = t.Headerless || s.IsSingle(j)
			}
		}
	}
	return hasGap
}

// IsSingle reports whether numeric column j has a name of its own, and so is not an item of a vector.
func (s Schema) IsSingle(j int) bool {
	return s.Columns != nil && !(strings.HasSuffix(s.Columns[j], "]") && listIndex.MatchString(s.Columns[j]))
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
