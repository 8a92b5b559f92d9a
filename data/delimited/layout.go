package delimited

import (
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/lines"
)

// layout is how a file is laid out, judged from its first lines.
type layout struct {
	dialect
	width   int      // cells in a row
	titles  []record // the records above the table
	header  []string // nil if there is none
	rows    []record // the sampled records below the header
	tooWide bool     // a sampled line has too many cells
}

// findLayout chooses among the dialects. Tabs are rare in text, so a file whose
// lines mostly have one is tab-separated. Otherwise the separator is the one
// that gives the most rows of equal width.
func findLayout(sample []string, source string, opts data.ReadOptions) *layout {
	names := knownNames(opts)
	try := func(d dialect) *layout { return newLayout(sample, d, names) }

	tabs := try(dialect{separator: '\t'})
	if tabs.tooWide {
		return tabs // reading it gives the error
	}
	if tabs.share(func(r record) bool { return len(r.cells) > 1 }) >= 0.5 {
		allText := !slices.ContainsFunc(tabs.kinds()[1:], func(k kind) bool { return k == numeric })
		switch {
		case tabs.header != nil && tabs.width == 2:
			return try(dialect{separator: '\t', pair: true})
		case tabs.header == nil && allText && !picksColumns(opts):
			// Only a writer that quotes everything would quote the labels.
			pairs := try(dialect{separator: '\t', pair: true, literal: true})
			pairs.literal = pairs.share(func(r record) bool { return strings.HasPrefix(r.cells[0], `"`) }) < 1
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
		if l.width < 2 || separator == ' ' && (best != nil && best.regularity() > 0.5 || !l.mostlyNumbers()) {
			continue
		}
		if best == nil || l.score() > best.score() {
			best = l
		}
	}

	// One text a line is a table too, though its commas may suggest otherwise.
	single := try(dialect{})
	if single.header == nil {
		single = try(dialect{literal: true})
	}
	switch s := opts.Schema; {
	case best == nil:
		return single
	case opts.Labels == data.LabelsRequired || mentions(best.header, names):
		return best
	case s != nil && s.Numbers == 0 && !picksColumns(data.ReadOptions{Schema: s}):
		if best.regularity() == 1 && best.width == 2 && strings.EqualFold(filepath.Ext(source), ".csv") {
			return best
		}
		return single
	case s == nil && !slices.Contains(best.kinds(), numeric):
		return single
	}
	return best
}

// picksColumns reports whether the options look for more than a label and a
// text, in that order, so that further tabs cannot be part of the text.
func picksColumns(opts data.ReadOptions) bool {
	if s := opts.Schema; s != nil && (s.Numbers+len(s.Categories)+len(s.Texts) > 1 || len(s.Texts) == 1 && isNumber(s.Texts[0])) {
		return true
	}
	return opts.Label+opts.ID != "" || len(opts.Text)+len(opts.Categorical)+len(opts.Columns)+len(opts.Ignore) > 0
}

// knownNames returns the names that give a header away.
func knownNames(opts data.ReadOptions) []string {
	names := slices.Concat([]string{"label", "text", opts.Label, opts.ID}, opts.Text, opts.Categorical, opts.Columns, opts.Ignore)
	if s := opts.Schema; s != nil {
		names = slices.Concat(names, s.Columns, s.Categories, s.Texts, []string{s.Label})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isWord(name) })
}

func mentions(cells, names []string) bool {
	return slices.ContainsFunc(data.MatchColumns(cells, names), func(j int) bool { return j >= 0 })
}

// newLayout reads the sample in one dialect, and finds its titles and header.
func newLayout(sample []string, d dialect, names []string) *layout {
	l := &layout{dialect: d, width: 1}
	widths := map[int]int{}
	in := &lines.Reader{Ahead: sample}
	for r := (record{}); d.read(in, &r); r = (record{}) {
		l.rows = append(l.rows, r)
		n := len(r.cells)
		if widths[n]++; widths[n] > widths[l.width] || widths[n] == widths[l.width] && n > l.width {
			l.width = n
		}
	}
	l.tooWide = errors.Is(in.Err, data.ErrLimit)
	first := slices.IndexFunc(l.rows, l.isFull)
	if first < 0 {
		return l
	}
	above, top, below := l.rows[:first], l.rows[first].cells, l.rows[first+1:]
	switch {
	case isHeader(top, below, names):
		l.titles, l.header, l.rows = above, top, below
	case first > 0 && l.width > 2 && len(above[first-1].cells) == l.width-1 && !slices.ContainsFunc(above[first-1].cells, isNumber):
		// R writes no name above its row names.
		l.titles, l.header, l.rows = above[:first-1], append([]string{""}, above[first-1].cells...), l.rows[first:]
	case !slices.ContainsFunc(above, mayBeData(l.rows[first:])):
		l.titles, l.rows = above, l.rows[first:]
	}
	if l.header != nil {
		l.header[0] = strings.TrimPrefix(l.header[0], "# ") // numpy.savetxt
	}
	return l
}

// isFull tells a row of the table from a title, which a spreadsheet pads with empty cells.
func (l *layout) isFull(r record) bool {
	return len(r.cells) == l.width && (l.width == 1 || slices.ContainsFunc(r.cells[1:], func(c string) bool { return c != "" }))
}

// mayBeData returns a test that tells a row with gaps from a title: the row has
// a number, or begins as one of the full rows does.
func mayBeData(full []record) func(record) bool {
	starts := column(full, 0)
	return func(r record) bool {
		return slices.ContainsFunc(r.cells, isNumber) || slices.Contains(starts, r.cells[0])
	}
}

// isHeader reports whether top names the columns of the rows below it.
func isHeader(top []string, below []record, names []string) bool {
	var numbers, wordsOverNumbers int
	counting, fractions := len(top) > 2, false // pandas names unnamed columns 0, 1, 2…
	wordOverProse, recurs := false, false
	offset := 0
	if top[0] == "" {
		offset = 1
	}
	for j, cell := range top {
		cells := column(below, j)
		switch kindOf(cells) {
		case numeric:
			numbers++
			if isWord(cell) {
				wordsOverNumbers++
			}
			fractions = fractions || slices.ContainsFunc(cells, func(c string) bool { return strings.ContainsAny(c, ".,") })
		case prose:
			wordOverProse = wordOverProse || isWord(cell) && !strings.Contains(cell, " ")
		case words:
			recurs = recurs || slices.Contains(cells, cell)
		}
		counting = counting && (j < offset || cell == strconv.Itoa(j-offset))
	}
	switch {
	case 2*wordsOverNumbers > numbers, counting && (fractions || offset == 1):
		return true
	case recurs:
		return false
	case len(below) == 0 && len(top) > 2 && !strings.Contains(strings.Join(top, ""), " "):
		return !slices.ContainsFunc(top, isNumber)
	}
	return mentions(top, names) || wordOverProse && len(top) > 1 && len(below) >= 5 && !slices.ContainsFunc(top, isNumber)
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
	others := slices.DeleteFunc(l.kinds(), func(k kind) bool { return k == numeric })
	return len(others) <= 1 && l.width-len(others) > 1
}

// kind is what most cells of a column hold.
type kind int

const (
	empty   kind = iota
	numeric      // so that a stray word is an error, and does not make the column text
	words        // such as labels
	prose        // several words a cell, and seldom the same ones
)

func (l *layout) kinds() []kind {
	kinds := make([]kind, l.width)
	for j := range kinds {
		kinds[j] = kindOf(column(l.rows, j))
	}
	return kinds
}

func column(rows []record, j int) (cells []string) {
	for _, r := range rows {
		if j < len(r.cells) && !isGap(r.cells[j]) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

func kindOf(cells []string) kind {
	numbers, phrases := 0, map[string]bool{}
	for _, cell := range cells {
		if isNumber(cell) {
			numbers++
		} else if strings.Contains(cell, " ") {
			phrases[cell] = true
		}
	}
	switch {
	case len(cells) == 0:
		return empty
	case 2*numbers >= len(cells):
		return numeric
	case 4*len(phrases) > 3*len(cells):
		return prose
	}
	return words
}
