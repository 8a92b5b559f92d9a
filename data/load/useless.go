package load

// This file leaves out the columns that would only hinder learning. Names and codes have thousands of
// n-grams, which drown the other features, and a row counter reveals the label in a file that is sorted by it.

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/mat"
)

// dropIdentifiers leaves out those of t.Identifiers that do not help, unless no feature would be left.
func (opts Options) dropIdentifiers(t *data.Table) {
	if t.Identifiers == nil {
		return
	}
	kept := *t
	isCertain := func(c data.TextColumn) bool { return !slices.Contains(t.Identifiers, c.Name) }
	hasProse := slices.ContainsFunc(t.Texts, isCertain)
	drop := func(columns []data.TextColumn, helps func(values []string) bool) (left []data.TextColumn) {
		for _, c := range columns {
			if !isCertain(c) && !helps(c.Values) {
				kept.LeftOut = append(kept.LeftOut, data.LeftOut{Name: c.Name, Reason: column.IsIdentifier})
			} else {
				left = append(left, c)
			}
		}
		return left
	}
	kept.Texts = drop(t.Texts, func(values []string) bool {
		switch {
		case opts.PairsFile != "" || t.Labels == nil && hasProse: // a search matches names and codes
			return true
		case len(t.Labels) < minJudged:
			return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, " ") })
		}
		return wordsTellClass(values, t.Labels)
	})
	// An id with few values is a category, such as a store's, unless it is the id of the label.
	s := sampleLabels(t.Labels)
	kept.Categories = drop(t.Categories, func(values []string) bool {
		return s != nil && kept.Texts == nil && !determines(s, func(i int) string { return values[i] })
	})
	if kept.Numbers != nil || len(kept.Categories)+len(kept.Texts) > 0 {
		*t = kept
	}
}

// The words of a column are judged on at least minJudged labelled rows, and at most about maxJudged.
const minJudged, maxJudged = 20, 20_000

// wordsTellClass reports whether short texts say much about the labels, as the titles of products do.
// Each row is given the class that one of its words points to most surely in the other rows.
// That must be right twice as often as guessing the commonest class, or make a third of the errors.
func wordsTellClass(texts, labels []string) bool {
	const maxClasses = 200 // a word that more classes have is ignored, which bounds the time
	wordsOf := func(i int) []string {
		isMark := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }
		return slices.Compact(slices.Sorted(slices.Values(strings.FieldsFunc(strings.ToLower(texts[i]), isMark))))
	}
	var rows []int
	for i := 0; i < len(labels); i += len(labels)/maxJudged | 1 { // an odd stride, in case two classes alternate
		rows = append(rows, i)
	}
	sizes, classes := map[string]int{}, map[string]map[string]int{} // classes counts each word's rows by label
	for _, i := range rows {
		sizes[labels[i]]++
		for _, word := range wordsOf(i) {
			if classes[word] == nil {
				classes[word] = map[string]int{}
			}
			classes[word][labels[i]]++
		}
	}
	largest, right := slices.Max(slices.Collect(maps.Values(sizes))), 0
	for _, i := range rows {
		var own, rival float64 // the greatest smoothed share of the row's class in any word, and of another class
		for _, word := range wordsOf(i) {
			if len(classes[word]) > maxClasses {
				continue
			}
			others, most := -1, 0
			for label, count := range classes[word] {
				others += count
				if label != labels[i] {
					most = max(most, count)
				}
			}
			own = max(own, float64(classes[word][labels[i]]-1)/float64(others+2))
			rival = max(rival, float64(most)/float64(others+2))
		}
		if own > rival {
			right++
		}
	}
	n := len(rows)
	return right > 2*largest+n/20 || 3*(n-right) < n-largest
}

// dropNumbers leaves out the numeric columns that only count the rows, and the constant
// ones of a table that has more than numbers. It only warns of a counter if no feature would be left, or if
// the column is part of an array or a sparse matrix, since later files must have the same width.
func (opts Options) dropNumbers(t *data.Table) {
	if len(opts.Columns) > 0 {
		return
	}
	isArray, isMixed := t.Columns == nil && !t.Headerless || t.Numbers == nil, len(t.Categories)+len(t.Texts) > 0
	dropsConstants := !isArray && isMixed && t.Len() >= column.MinConstant && column.ForLearning(opts.ReadOptions) &&
		!opts.Format2
	var dropped, kept []int
	var leftOut []data.LeftOut
	for j, value := range numericColumns(t) {
		same := 1
		for dropsConstants && same < t.Len() && value(same) == value(0) {
			same++
		}
		reason := column.IsConstant
		if column.CountsRows(t.Len(), func(i int) float64 { return float64(value(i)) }) {
			reason = column.IsCounter
		} else if !dropsConstants || same < t.Len() {
			kept = append(kept, j)
			continue
		}
		dropped, leftOut = append(dropped, j), append(leftOut, data.LeftOut{Name: nameOf(t, j), Reason: reason})
	}
	if dropped == nil {
		return
	}
	if isArray || kept == nil && !isMixed {
		name := check.NumericColumn(t, dropped[0])
		t.Warnings = append(t.Warnings, name+" only counts the rows; remove it, or scores may flatter")
		return
	}
	all, names, rows := t.Numbers, t.Columns, t.Len()
	t.LeftOut, t.Counters, t.Numbers, t.Columns = append(t.LeftOut, leftOut...), dropped, nil, nil
	if kept == nil {
		return
	}
	// The kept values are compacted in place. Writing never gets ahead of reading.
	values := all.Data()[:0]
	for i := range rows {
		row := all.Row(i)
		for _, j := range kept {
			values = append(values, row[j])
		}
	}
	t.Numbers = mat.FromSlice(rows, len(kept), values)
	if names != nil {
		for _, j := range kept {
			t.Columns = append(t.Columns, names[j])
		}
	}
}

// nameOf returns the name of t's numeric column j.
func nameOf(t *data.Table, j int) string {
	if t.Columns == nil {
		return check.NumericColumn(t, j)
	}
	return t.Columns[j]
}
