package delimited

// This file infers what each column holds from the sampled rows.

import (
	"strings"

	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/internal/unitext"
)

// cellsOf returns the cells of column j that are not gaps.
func cellsOf(rows []record, j int) (cells []string) {
	for _, r := range rows {
		if j < len(r.cells) && !numeral.IsGap(r.cells[j]) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

// kindOf returns what most of the cells hold, so that a stray word among numbers is an
// error and does not make them text. Lists of whole numbers count as words, not vectors,
// if they differ in length or often repeat, since they are then likely to be labels.
func kindOf(cells []string, isNumber func(cell string) bool) column.Kind {
	numbers, vectors, phrases := 0, 0, map[string]bool{}
	for _, cell := range cells {
		if isNumber(cell) {
			numbers++
			continue
		}
		width := column.VectorWidth(cell)
		if width > 0 && (strings.Contains(cell, ".") || width == column.VectorWidth(cells[0])) {
			vectors++
		}
		if strings.Contains(cell, " ") {
			phrases[cell] = true
		}
	}
	switch {
	case len(cells) == 0:
		return column.Empty
	case 2*numbers >= len(cells):
		return column.Number
	case 10*vectors >= 9*len(cells) && (strings.Contains(cells[0], ".") || 2*countDistinct(cells) > len(cells)):
		return column.Vector
	case 4*len(phrases) > 3*len(cells):
		return column.Prose
	}
	return column.Words
}

func (l *layout) kinds() (kinds []column.Kind) {
	for j := range l.width {
		kinds = append(kinds, kindOf(cellsOf(l.rows, j), isAnyNumber))
	}
	return kinds
}

// isAnyNumber reports whether cell is one number, plain or formatted.
func isAnyNumber(cell string) bool {
	return numeral.Is(cell) || numeral.IsFormatted(cell) && column.VectorWidth(cell) == 0
}

func isNumeric(k column.Kind) bool { return k == column.Number || k == column.Vector }

// isWord reports whether cell is neither a gap, a number nor a list of them.
func isWord(cell string) bool {
	return !numeral.IsGap(cell) && !numeral.Is(cell) && column.VectorWidth(cell) == 0
}

func countDistinct(cells []string) int {
	seen := map[string]bool{}
	for _, cell := range cells {
		seen[unitext.NFC(cell)] = true
	}
	return len(seen)
}

// distinct counts the values of column j in the sample.
func (l *layout) distinct(j int) int { return countDistinct(cellsOf(l.rows, j)) }

// repeats reports whether column j has few values, as labels and categories do.
func (l *layout) repeats(j int) bool {
	n := len(cellsOf(l.rows, j))
	return l.distinct(j) <= max(n/2, min(n-1, 10))
}

// imageColumn returns the first column that holds the names of images, or -1.
func (l *layout) imageColumn() int {
	for j := range l.width {
		if check.AreImageNames(cellsOf(l.rows, j)) {
			return j
		}
	}
	return -1
}
