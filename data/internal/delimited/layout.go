package delimited

// This file chooses the separator, by reading a sample of lines with each candidate and
// comparing the results.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/numeral"
)

// layout is how a file is laid out, judged from its first lines.
type layout struct {
	dialect
	width   int      // cells in a row
	titles  []record // the records above the table
	header  []string // nil if there is none
	rows    []record // the sampled records below the header
	tooWide bool     // a sampled line has too many cells
	isTight bool     // no space follows a separator on the first full line, as one would in a sentence

	headerNote    string // tells the user if the presence or absence of a header is a guess
	separatorNote string // tells the user if dividing the lines, or not dividing them, is a guess
}

// findLayout chooses among the dialects. Tabs are rare in text, so a file whose
// lines mostly have one is tab-separated. Otherwise the separator is the one
// that gives the most rows of equal width.
func findLayout(sample []string, opts data.ReadOptions) *layout {
	try := func(d dialect) *layout { return newLayout(sample, d, opts) }

	tabs := try(dialect{separator: '\t'})
	if tabs.tooWide {
		return tabs // reading it gives the error
	}
	if tabs.share(func(r record) bool { return len(r.cells) > 1 }) >= 0.5 {
		allText := !slices.ContainsFunc(tabs.kinds()[1:], isNumeric)
		switch {
		case tabs.header != nil && tabs.width == 2:
			return try(dialect{separator: '\t', twoCells: true})
		case tabs.header == nil && allText && !picksColumns(opts) && tabs.imageColumn() < 0:
			// Only a writer that quotes everything would quote the labels.
			pairs := try(dialect{separator: '\t', twoCells: true, literal: true})
			pairs.literal = pairs.share(func(r record) bool { return strings.HasPrefix(r.cells[0], `"`) }) < 1
			if pairs.startsWithText(opts) {
				return try(dialect{literal: true})
			}
			return pairs
		}
		return tabs
	}

	var best *layout
	for _, separator := range []byte(";,| ") {
		l := try(dialect{separator: separator})
		if l.tooWide && separator != ' ' {
			return l
		}
		isList := l.width == 2 && l.imageColumn() == 0 && l.regularity() == 1 // of paths, each with a label
		hasRival := best != nil && best.regularity() > 0.5
		if l.width < 2 || separator == ' ' && (hasRival || !l.mostlyNumbers() && !isList) {
			continue
		}
		if best == nil || l.score() > best.score() {
			best = l
		}
	}

	single := try(dialect{})
	if single.header == nil {
		single = try(dialect{literal: true})
	}
	if best != nil && isTable(best, opts) {
		return best
	}
	if best != nil && best.regularity() == 1 && single.header == nil {
		single.separatorNote = fmt.Sprintf("each line is taken for one text; "+
			"if %q divides it into columns, give the text's number with Options.Text", best.separator)
	}
	return single
}

// startsWithText reports whether lines that need no labels have, where the model's training file
// had them, phrases that are longer than what follows. The tab is then part of the text.
func (l *layout) startsWithText(opts data.ReadOptions) bool {
	length := func(j int) int { return len(strings.Join(cellsOf(l.rows, j), "")) }
	return opts.Labels != data.LabelsRequired && opts.Schema != nil && opts.Schema.Label == "1" &&
		l.header == nil && l.kinds()[0] == column.Prose && length(0) > length(1)
}

// isTable reports whether lines that can be divided are meant to be. Sentences have commas too,
// so where one text a row is all that is needed, it takes a header or an option to divide them.
func isTable(l *layout, opts data.ReadOptions) bool {
	s := opts.Schema
	// A sentence may have "id" or "text" between two commas, but then it has phrases and spaces too.
	onlyWords := !slices.ContainsFunc(l.header, func(cell string) bool { return strings.Contains(cell, " ") })
	switch {
	case opts.Verbatim, opts.Labels == data.LabelsRequired, opts.ID != "", opts.Text != nil, numeral.Is(opts.Label):
		return true
	case l.imageColumn() >= 0 && l.regularity() > 0.9 && (l.isTight || opts.ImageUse() == data.ImagesRequired):
		return true
	case mentions(l.header, knownNames(opts)) && (l.isTight || onlyWords):
		return true
	case l.header != nil && l.regularity() == 1 && (opts.Header == data.WithHeader || l.isTight && onlyWords):
		return true
	case s == nil:
		return check.Picks(opts) || l.regularity() > 0.9 && slices.ContainsFunc(l.kinds(), isNumeric)
	case s.Numbers+len(s.Categories) > 0 || len(s.Texts) != 1:
		return true
	}
	// A model that was trained on three or more columns without a header knows its text by number.
	place, _ := strconv.Atoi(s.Texts[0])
	return place > 0 && l.isTight && l.width >= max(place, 3) && l.regularity() == 1
}

// picksColumns reports whether the options look for more than a label and a
// text, in that order, so that further tabs cannot be part of the text.
func picksColumns(opts data.ReadOptions) bool {
	s := opts.Schema
	if check.Picks(opts) {
		return true
	}
	if s == nil {
		return false
	}
	hasSeveralFeatures := s.Numbers+len(s.Categories)+len(s.Texts) > 1
	hasNumberedText := len(s.Texts) == 1 && numeral.Is(s.Texts[0])
	return hasSeveralFeatures || hasNumberedText
}

// share returns the fraction of the rows that pass a test.
func (l *layout) share(test func(record) bool) float64 {
	passed := 0
	for _, r := range l.rows {
		if test(r) {
			passed++
		}
	}
	if len(l.rows) == 0 && l.width > 1 {
		return 1
	}
	return float64(passed) / float64(max(1, len(l.rows)))
}

// regularity returns the fraction of the rows that have the table's width.
func (l *layout) regularity() float64 {
	return l.share(func(r record) bool { return len(r.cells) == l.width })
}

// score ranks separators: by regularity, and then by whether they find a header.
func (l *layout) score() float64 {
	if l.header != nil {
		return l.regularity() + 0.25
	}
	return l.regularity()
}

// mostlyNumbers reports whether every column but perhaps a label is numeric.
func (l *layout) mostlyNumbers() bool {
	others := slices.DeleteFunc(l.kinds(), func(k column.Kind) bool { return k == column.Number })
	return len(others) <= 1 && l.width-len(others) > 1
}
