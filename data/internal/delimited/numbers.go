package delimited

// This file reads the cells of numeric columns, once it has found each column's decimal mark.

import (
	"fmt"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/numeral"
)

// format is how a numeric column is written.
type format struct {
	data.Format
	mark       byte // the decimal mark
	sure       bool // it is not a guess
	remembered bool // the table records the format
}

// findFormats takes each column's decimal mark from its own sampled cells. If those leave
// a doubt, it goes by the other columns, and then by the model's training file.
func (b *builder) findFormats() {
	var all numeral.Marks
	own := make([]numeral.Marks, len(b.Numbers))
	for k, j := range b.Numbers {
		if b.Columns[j].Kind != column.Vector {
			own[k].Add(cellsOf(b.rows, j))
			all.Join(own[k])
		}
	}
	for k, j := range b.Numbers {
		var f format
		f.mark, f.sure = own[k].Decimal(b.separator)
		if !f.sure {
			f.mark, f.sure = all.Decimal(b.separator)
		}
		trained, known := b.ModelFormat(j)
		if known && !f.sure {
			f.mark, f.sure = '.', true
			if trained.DecimalComma {
				f.mark = ','
			}
		}
		f.Format, f.DecimalComma = trained, f.mark == ','
		b.formats = append(b.formats, f)
	}
}

// number returns the value of a cell in column j, which is NaN for a gap.
func (b *builder) number(cell string, j int, f *format, line int) (float64, error) {
	value, isPlain := numeral.Parse(cell, f.mark)
	ok := isPlain
	if !isPlain || f.Dates {
		value, ok = column.Parse(cell, f.Format)
	}
	switch {
	case !ok && f.Dates:
		return 0, check.Malformed("column %s should hold dates, but here it has %.40q; "+
			"write a date such as 2021-03-04, or leave the cell empty", b.Quoted(j), cell)
	case !ok:
		return 0, check.Malformed("column %s should hold numbers, but here it has %.40q; "+
			"write a number such as 1234%c5, leave the cell empty, or use Options.Categorical",
			b.Quoted(j), cell, f.mark)
	case !isPlain && !f.remembered:
		f.remembered = true
		b.SetFormat(j, f.Format)
	}
	// Between commas, a comma before three digits is no guess: decimal commas go with other separators.
	if !f.sure && !b.noted && numeral.Ambiguous(cell) && (isPlain || b.separator != ',') {
		note := numeral.AmbiguityNote(cell)
		if !isPlain {
			note = fmt.Sprintf("%q is read as %s; if its mark is a decimal one, write %s",
				cell, fmt.Sprint(value), strings.Replace(cell, ",", ".", 1))
		}
		b.noted = true
		b.Table.Notes = append(b.Table.Notes, fmt.Sprintf("line %d, column %s: %s", line, b.Quoted(j), note))
	}
	return value, nil
}
