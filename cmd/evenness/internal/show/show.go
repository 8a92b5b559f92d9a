// Package show describes rows and models in the same way for every verb.
package show

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
)

// Row holds the cells by which a user can recognize a row.
type Row struct {
	Index int    `json:"index"`
	ID    string `json:"id,omitempty"`
	Label string `json:"label,omitempty"`
	Text  string `json:"text,omitempty"`
}

// NewRow returns those cells of row i.
func NewRow(t *data.Table, i int) Row {
	return Row{i, Cell(t.IDs, i), Cell(t.Labels, i), t.Text(i)}
}

// RowName returns a row's id, or else its number from 1.
func RowName(id string, index int) string {
	return Label(cmp.Or(id, strconv.Itoa(index+1)))
}

// These are the greatest widths of cells, in terminal columns.
const (
	labelColumns = 40
	textColumns  = 70
)

// Label shortens a label or an id to fit in a table.
func Label(label string) string { return Shorten(label, labelColumns) }

// Text shortens a text to fit in a table.
func Text(text string) string { return Shorten(text, textColumns) }

// Shorten returns text as one safe line of at most the given width.
func Shorten(text string, columns int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, text)
	return term.Truncate(term.Escape(text), columns)
}

// Cell returns row i of a column that a table may lack.
func Cell(column []string, i int) string {
	if column == nil {
		return ""
	}
	return column[i]
}
