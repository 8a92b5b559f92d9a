package data

// This file says what a row is to a search: its name, whether it is blank, and whether it is
// a query's own copy.

import (
	"slices"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data/internal/numeral"
)

// RowNames returns the names by which a file of pairs or a TREC run refers to t's rows: its
// ids, or else its keys. It returns nil if the rows go by number.
func (t *Table) RowNames() []string {
	if t.IDs != nil {
		return t.IDs
	}
	return t.Keys
}

// IsBlank reports whether row i has nothing to match: no text, no category and no number.
func (t *Table) IsBlank(i int) bool {
	hasValue := func(column TextColumn) bool { return strings.TrimSpace(column.Values[i]) != "" }
	switch {
	case t.Sparse != nil, t.OnDisk != nil, t.IsDecoded(i):
		return false
	case slices.ContainsFunc(t.Texts, hasValue), slices.ContainsFunc(t.Categories, hasValue):
		return false
	case t.Numbers != nil:
		return !slices.ContainsFunc(t.Numbers.Row(i), func(v float32) bool { return v == v })
	}
	return len(t.Texts)+len(t.Categories) > 0
}

// Selves maps each query that is also one of t's rows to that row. Such a query is left out
// of its own ranking, as in BEIR.
//
// It must have the row's name and its content, since two files may use one name for different
// things. If that is so of most of the names that they share, as when both count from 1, then
// a number that they share is a coincidence even where the contents agree.
func (t *Table) Selves(queries *Table) map[int]int {
	if t.RowNames() == nil || queries.RowNames() == nil {
		return nil
	}
	named := map[string][]int{}
	for query, name := range queries.RowNames() {
		named[name] = append(named[name], query)
	}
	delete(named, "")
	selves, shared := map[int]int{}, 0
	for row, name := range t.RowNames() {
		for _, query := range named[name] {
			shared++
			if t.hasContent(row, queries, query) {
				selves[query] = row
			}
		}
	}
	if 2*len(selves) < shared {
		for query, row := range selves {
			if numeral.Is(t.RowNames()[row]) {
				delete(selves, query)
			}
		}
	}
	return selves
}

// hasContent reports whether a row holds what a query does. The query's text may be all of the row's
// or one column of it, without a title. Letter case, spaces and punctuation do not count.
func (t *Table) hasContent(row int, queries *Table, query int) bool {
	if t.Texts == nil || queries.Texts == nil {
		return t.Numbers != nil && queries.Numbers != nil &&
			slices.Equal(t.Numbers.Row(row), queries.Numbers.Row(query))
	}
	isMark := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }
	letters := func(text string) string { return strings.Join(strings.FieldsFunc(text, isMark), "") }
	want := letters(queries.Text(query))
	matches := func(text string) bool { return strings.EqualFold(letters(text), want) }
	return matches(t.Text(row)) ||
		slices.ContainsFunc(t.Texts, func(c TextColumn) bool { return matches(c.Values[row]) })
}
