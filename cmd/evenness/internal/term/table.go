package term

import (
	"fmt"
	"io"
	"strings"
)

// Table collects rows and prints them in aligned columns.
type Table struct {
	align string
	rows  [][]string
}

// NewTable returns a table with the given header, if any. align has a letter
// for each column, l for left or r for right; further columns go right.
func NewTable(align string, header ...string) *Table {
	t := &Table{align: align}
	if len(header) > 0 {
		t.Add(header...)
	}
	return t
}

// Add adds a row, escaping its cells.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(cells))
	for j, cell := range cells {
		row[j] = Escape(cell)
	}
	t.rows = append(t.rows, row)
}

// Print writes the table with two spaces between columns.
func (t *Table) Print(w io.Writer) {
	var widths []int
	for _, row := range t.rows {
		for j, cell := range row {
			if j == len(widths) {
				widths = append(widths, 0)
			}
			widths[j] = max(widths[j], width(cell))
		}
	}
	for _, row := range t.rows {
		padded := make([]string, len(row))
		for j, cell := range row {
			gap := strings.Repeat(" ", widths[j]-width(cell))
			if j < len(t.align) && t.align[j] == 'l' {
				padded[j] = cell + gap
			} else {
				padded[j] = gap + cell
			}
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(padded, "  "), " "))
	}
}
