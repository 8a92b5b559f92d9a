package delimited

// This file resolves the ids or row numbers with which a file of pairs refers to the rows of a
// table.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/internal/formula"
)

// rowNames finds the rows of a table that another file names, by id or by number.
type rowNames struct {
	table  *data.Table
	base   data.Base
	ids    map[string]int // nil if rows go by number; -1 for an id that several rows have
	absent map[string]int // the ids that no row has, numbered from the end of the table

	lowest, highest int // the range of the row numbers that find has returned
}

func newRowNames(t *data.Table, base data.Base) *rowNames {
	names := &rowNames{table: t, base: base, lowest: t.Len(), absent: map[string]int{}}
	if t.RowNames() == nil || base != "" {
		return names
	}
	names.ids = make(map[string]int, t.Len())
	for i, id := range t.RowNames() {
		if _, repeated := names.ids[numeral.Whole(id)]; repeated {
			i = -1
		}
		names.ids[numeral.Whole(id)] = i
	}
	delete(names.ids, "")
	return names
}

// mayName reports whether a cell is an id or a number.
func (n *rowNames) mayName(cell string) bool {
	_, ok := n.ids[numeral.Whole(cell)]
	_, isGuarded := n.ids[formula.Unguard(cell)]
	return ok || isGuarded || numeral.Is(numeral.Whole(cell))
}

// choose switches from ids to row numbers if the first name is a number, and no id is.
func (n *rowNames) choose(first string) {
	if numeral.Is(numeral.Whole(first)) && !slices.ContainsFunc(n.table.RowNames(), numeral.Is) {
		n.ids = nil
	}
}

// has reports whether a cell is an id, or a number if rows go by those.
func (n *rowNames) has(cell string) bool {
	_, ok := n.ids[numeral.Whole(cell)]
	return ok || n.ids == nil && n.mayName(cell)
}

// isAbsent reports whether what find returned stands for an id that no row has.
func (n *rowNames) isAbsent(found int) bool { return n.ids != nil && found >= n.table.Len() }

// name returns what a file might call row i.
func (n *rowNames) name(i int) string {
	if n.ids != nil {
		return n.table.RowNames()[i]
	}
	return strconv.Itoa(i + 1)
}

// find returns the row that has an id, or else the number as it is written. If mayLack is
// true, an id that no row has is given a row past the last.
func (n *rowNames) find(cell string, mayLack bool) (int, error) {
	t := n.table
	if !n.has(cell) {
		cell = formula.Unguard(cell)
	}
	if n.ids != nil {
		switch row, ok := n.ids[numeral.Whole(cell)]; {
		case !ok && mayLack:
			if _, seen := n.absent[cell]; !seen {
				n.absent[strings.Clone(cell)] = t.Len() + len(n.absent)
			}
			return n.absent[cell], nil
		case !ok:
			return 0, check.Malformed("no row of %s has the id %.40q; "+
				"correct it, or to name rows by number, give Options.PairsBase",
				t.Source, cell)
		case row < 0:
			return 0, check.Malformed("several rows of %s have the id %.40q; give each its own", t.Source, cell)
		default:
			return row, nil
		}
	}
	number, err := strconv.Atoi(numeral.Whole(cell))
	isBelow := number < 0 || number == 0 && n.base == data.OneBased
	isAbove := number > t.Len() || number == t.Len() && n.base == data.ZeroBased
	switch {
	case err != nil:
		return 0, check.Malformed("%.40q is not the number of a row; "+
			"if it is an id, name the ids' column in %s with Options.ID",
			cell, t.Source)
	case isBelow || isAbove:
		return 0, check.Malformed("there is no row %d among the %d of %s; "+
			"if it is an id, name the ids' column with Options.ID",
			number, t.Len(), t.Source)
	}
	n.lowest, n.highest = min(n.lowest, number), max(n.highest, number)
	if n.highest-n.lowest == t.Len() {
		return 0, check.Malformed("rows 0 and %d are both named, but %s has only %[1]d; count from 0 or from 1",
			t.Len(), t.Source)
	}
	return number, nil
}

// firstRow returns the number that a file gives the first row of the two tables
// whose rows it has named, and says what it guessed.
func firstRow(a, b *rowNames) (first int, note string, err error) {
	hasZero := func(n *rowNames) bool { return n.ids == nil && n.lowest == 0 }
	hasLast := func(n *rowNames) bool { return n.ids == nil && n.highest == n.table.Len() }
	fromZero, fromOne := hasZero(a) || hasZero(b), hasLast(a) || hasLast(b)
	switch {
	case a.ids != nil && b.ids != nil, a.base == data.ZeroBased:
		return 0, "", nil
	case fromZero && fromOne:
		return 0, "", check.Malformed("it counts the rows of one table from 0 and those of the other from 1; " +
			"count both alike")
	case fromZero:
		return 0, "rows are counted from 0, since there is a row 0", nil
	case a.base == "" && !fromOne:
		note = "rows are taken to be counted from 1, but nothing shows it; " +
			`if they count from 0, as in Python, use Options.PairsBase = "zero"`
	}
	return 1, note, nil
}

// row turns what find returned into a row from 0, given the first row's number.
func (n *rowNames) row(found, first int) int {
	if n.ids != nil {
		return found
	}
	return found - first
}
