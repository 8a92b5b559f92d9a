package delimited

// This file decides whether a file has a header, and which lines above the table are titles.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/numeral"
)

// knownNames returns the column names whose presence shows that a line is a header.
func knownNames(opts data.ReadOptions) []string {
	names := slices.Concat([]string{"label", "text", "id", "_id", opts.Label, opts.ID, opts.Group, opts.Time},
		opts.Text, opts.Categorical, opts.Columns, opts.Ignore)
	if s := opts.Schema; s != nil {
		names = slices.Concat(names, s.Columns, s.Categories, s.Texts, []string{s.Label, s.Group, s.Time})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !isWord(name) })
}

// mentions reports whether any of the names is among the cells.
func mentions(cells, names []string) bool {
	return slices.ContainsFunc(data.MatchColumns(cells, names), func(j int) bool { return j >= 0 })
}

// newLayout reads the sample in one dialect, and finds its titles and header.
func newLayout(sample []string, d dialect, opts data.ReadOptions) *layout {
	l := &layout{dialect: d, width: 1}
	widths := map[int]int{}
	in := &lines.Reader{Ahead: sample}
	for r := (record{}); d.read(in, &r); r = (record{}) {
		l.rows = append(l.rows, r)
		n := len(r.cells)
		widths[n]++
		// The table's width is the commonest one, and the greater of two that tie.
		if widths[n] > widths[l.width] || widths[n] == widths[l.width] && n > l.width {
			l.width = n
		}
	}
	l.tooWide = errors.Is(in.Err, data.ErrLimit)
	first := slices.IndexFunc(l.rows, l.isFull)
	if first < 0 {
		return l
	}
	above, top, below := l.rows[:first], l.rows[first].cells, l.rows[first+1:]
	l.isTight = !strings.Contains(sample[l.rows[first].line-1], string(d.separator)+" ")
	// R writes no name above its row names.
	fromR := opts.Header != data.WithoutHeader && first > 0 && l.width > 2 &&
		len(above[first-1].cells) == l.width-1 && !slices.ContainsFunc(above[first-1].cells, numeral.Is)
	isHeader, sure := judgeHeader(top, &layout{rows: below}, opts)
	switch line := l.rows[first].line; {
	case opts.Header != "":
		isHeader = opts.Header == data.WithHeader && (isHeader || !fromR)
	case sure:
	case isHeader:
		l.headerNote = fmt.Sprintf(`line %d is taken for the names of the columns; `+
			`if it is a row, use Options.Header = "no"`, line)
	case !fromR && !l.rows[first].comment:
		l.headerNote = fmt.Sprintf(`line %d is taken for a row; `+
			`if it names the columns, use Options.Header = "yes"`, line)
	}
	switch {
	case isHeader:
		l.titles, l.header, l.rows = above, top, below
	case fromR:
		l.titles, l.header, l.rows = above[:first-1], append([]string{""}, above[first-1].cells...), l.rows[first:]
	case !slices.ContainsFunc(above, mayBeData(l.rows[first:])):
		l.titles, l.rows = above, l.rows[first:]
	}
	if l.header != nil {
		l.header[0] = strings.TrimPrefix(l.header[0], "# ") // numpy.savetxt
	}
	l.rows = slices.DeleteFunc(l.rows, func(r record) bool { return r.comment })
	return l
}

// isFull reports whether r is a whole row of the table. A title is not, even though a
// spreadsheet pads it to the table's width with empty cells.
func (l *layout) isFull(r record) bool {
	isFilled := func(cell string) bool { return cell != "" }
	return len(r.cells) == l.width && (l.width == 1 || slices.ContainsFunc(r.cells[1:], isFilled))
}

// mayBeData returns a test that tells a row with gaps from a title: the row has
// a number, or begins as one of the full rows does.
func mayBeData(full []record) func(record) bool {
	starts := cellsOf(full, 0)
	return func(r record) bool {
		return slices.ContainsFunc(r.cells, numeral.Is) || slices.Contains(starts, r.cells[0])
	}
}

// judgeHeader reports whether top names the columns of the rows below it, and whether
// that is sure. The first rule that applies decides.
func judgeHeader(top []string, below *layout, opts data.ReadOptions) (isHeader, sure bool) {
	e, model := compare(top, below), opts.Schema
	numbers := slices.DeleteFunc(slices.Clone(top), func(cell string) bool { return !numeral.Is(cell) })
	// pandas names unnamed columns 0, 1, 2 and so on.
	counted := 0
	for counted < len(numbers) && numbers[counted] == strconv.Itoa(counted) {
		counted++
	}
	countsUp := counted == len(numbers) && counted >= 2
	images := (&layout{rows: below.rows, width: len(top)}).imageColumn()
	switch {
	case images >= 0 && top[images] != "" && !strings.ContainsAny(top[images], `./\`):
		return true, true // a word stands above the names of images
	case images >= 0 && check.AreImageNames(top[images:images+1]):
		return false, true // it names an image too
	case model != nil && len(model.Columns) > 1 && !slices.Contains(data.MatchColumns(top, model.Columns), -1):
		return true, true // it has all of the model's columns
	case 2*e.wordsOverNumbers > e.numeric:
		return true, true // words stand above most columns of numbers
	case e.recurs:
		return false, true // one of its words comes again in the same column
	case countsUp && (top[0] == "" || e.wordsOverNumbers > 0 || e.fractions && counted > 2):
		return true, true // it counts from 0, and is unlike the rows in another way
	case top[0] == "" && len(numbers) == 0 && len(below.rows) > 0 && below.rows[0].cells[0] == "0":
		return true, true // it has no name above pandas' row counter
	case len(below.rows) == 0 && len(top) > 2 && !strings.Contains(strings.Join(top, ""), " "):
		return len(numbers) == 0, true // it is the only line
	case mentions(top, knownNames(opts)):
		return true, true // it has a name that the options or the model use
	case opts.Verbatim && e.numeric == 0:
		// A table of records nearly always has one, and its names have no digits, except as in address1.
		all := ""
		for j, name := range top {
			word := strings.TrimRight(name, "0123456789")
			isSeries := slices.ContainsFunc(below.rows, func(r record) bool { // as of item1, item2 and so on
				return j < len(r.cells) && strings.HasPrefix(r.cells[j], word)
			})
			if len(word) > 2 && len(word) == len(name)-1 && !isSeries {
				name = word
			}
			all += name
		}
		return !strings.ContainsAny(all, "0123456789@") && (len(top) > 1 || !strings.Contains(all, " ")), false
	case countsUp && counted > 2:
		return counted > 4, false // it counts from 0, as a short row of whole numbers may
	case e.wordOverProse && len(top) > 1 && len(below.rows) >= 5 && len(numbers) == 0:
		return model == nil || check.Named(model), false // a single word stands above long texts
	}
	return false, !e.overLabels || e.numeric == 0 // numbers beside a label that no other row has are doubtful
}

// evidence is how the first row compares with the columns below it.
type evidence struct {
	numeric          int  // how many columns hold numbers
	wordsOverNumbers int  // how many of those have a word in the first row
	fractions        bool // some of those numbers are not whole
	wordOverProse    bool // a column of long texts has a single word in the first row
	overLabels       bool // a column of words has few distinct values, as labels do
	recurs           bool // a word of the first row occurs again in its column
}

// compare gathers the evidence on whether top is a header.
func compare(top []string, below *layout) (e evidence) {
	hasDecimalMark := func(cell string) bool { return strings.ContainsAny(cell, ".,") }
	for j, cell := range top {
		switch cells := cellsOf(below.rows, j); kindOf(cells, isAnyNumber) {
		case column.Number, column.Vector:
			e.numeric++
			if isWord(cell) {
				e.wordsOverNumbers++
			}
			e.fractions = e.fractions || slices.ContainsFunc(cells, hasDecimalMark)
		case column.Prose:
			e.wordOverProse = e.wordOverProse || isWord(cell) && !strings.Contains(cell, " ")
		case column.Words:
			e.recurs = e.recurs || slices.Contains(cells, cell)
			e.overLabels = e.overLabels || below.repeats(j)
		}
	}
	return e
}
