// Package numeral reads numbers as people and spreadsheets write them.
package numeral

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// IsGap reports whether cell is one of the usual spellings of a missing value.
func IsGap(cell string) bool {
	if len(cell) > len("#DIV/0!") || cell != "" && cell[0]-'0' <= 9 {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "?", `\n`,
		"#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!":
		return true
	}
	return false
}

// Parse returns the value of a cell, which is NaN for a gap. mark is the
// file's decimal mark. The other one is accepted where it is unambiguous.
func Parse(cell string, mark byte) (value float64, ok bool) {
	if value, ok := parseShort(cell, mark); ok {
		return value, true
	}
	if IsGap(cell) {
		return math.NaN(), true
	}
	if strings.IndexByte(cell, mark) < 0 && Ambiguous(cell) || strings.ContainsAny(cell, "xX_") {
		return 0, false
	}
	cell = strings.Replace(strings.Replace(cell, ",", ".", 1), "−", "-", 1)
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parseShort handles the common case: at most 15 digits and no exponent. The
// digits and the power of ten are both exact in float64, so their quotient is
// correctly rounded, just as strconv's result is.
func parseShort(cell string, mark byte) (float64, bool) {
	if cell == "" {
		return 0, false
	}
	minus := 0 // a number rather than a branch, since signs cannot be predicted
	if cell[0] == '-' {
		minus = 1
	}
	cell = cell[minus:]
	if len(cell) == 0 || len(cell) >= len(powersOfTen) {
		return 0, false
	}
	var digits int64
	decimals := -1
	for i := range len(cell) {
		if d := cell[i] - '0'; d <= 9 {
			digits = 10*digits + int64(d)
		} else if cell[i] == mark && decimals < 0 && len(cell) > 1 {
			decimals = len(cell) - 1 - i
		} else {
			return 0, false
		}
	}
	return float64(1-2*minus) * float64(digits) / powersOfTen[max(decimals, 0)], true
}

// Is reports whether cell is a number under either decimal mark.
func Is(cell string) bool {
	mark := byte('.')
	if strings.Contains(cell, ",") {
		mark = ','
	}
	_, ok := Parse(cell, mark)
	return ok && !IsGap(cell)
}

// Ambiguous reports whether cell's only mark could as well separate thousands.
func Ambiguous(cell string) bool {
	i := len(cell) - 4
	if i < 1 || cell[i] != '.' && cell[i] != ',' {
		return false
	}
	lead := cell[:i]
	if lead[0] == '-' || lead[0] == '+' {
		lead = lead[1:]
	}
	return len(lead) >= 1 && len(lead) <= 3 && lead[0] != '0' && strings.Trim(lead+cell[i+1:], "0123456789") == ""
}

// Marks counts how some cells write their decimals.
type Marks struct {
	commas, points int // how many unambiguous numbers use each mark
	anyComma       bool
}

// Add counts the cells.
func (m *Marks) Add(cells []string) {
	for _, cell := range cells {
		if !strings.ContainsAny(cell, ".,") {
			continue
		}
		if !Is(cell) {
			cell = bare(cell)
		}
		_, byPoint := ParseFormatted(cell, '.')
		_, byComma := ParseFormatted(cell, ',')
		switch {
		case Ambiguous(cell):
			m.anyComma = m.anyComma || strings.Contains(cell, ",")
		case Is(cell) && strings.Contains(cell, ","), byComma && !byPoint:
			m.commas++
		case Is(cell) && strings.Contains(cell, "."), byPoint && !byComma:
			m.points++
		}
	}
}

// Join adds the counts of other.
func (m *Marks) Join(other Marks) {
	m.commas, m.points, m.anyComma = m.commas+other.commas, m.points+other.points, m.anyComma || other.anyComma
}

// Decimal returns the mark that most of the unambiguous numbers use, and whether
// there were any. With none to go by, commas between semicolons are decimal.
func (m *Marks) Decimal(separator byte) (mark byte, sure bool) {
	if m.commas > m.points || m.points == 0 && m.anyComma && separator == ';' {
		return ',', m.commas > 0
	}
	return '.', m.points > 0
}

// AmbiguityNote returns the note for an ambiguous cell, in a file whose decimal mark is a guess.
func AmbiguityNote(cell string) string {
	return fmt.Sprintf("%q is read as a number with three decimals; "+
		"if its mark separates thousands, save the file without such marks", cell)
}

// Whole returns a whole number without the zero fraction or the exponent that
// pandas, NumPy or a spreadsheet may have given it, and any other text as it is.
func Whole(cell string) string {
	if strings.Contains(cell, "+") {
		if v, err := strconv.ParseFloat(cell, 64); err == nil && v == math.Trunc(v) && math.Abs(v) < 1<<53 {
			return strconv.FormatInt(int64(v), 10)
		}
	}
	if i := strings.IndexAny(cell, ".,"); i > 0 && slices.Contains([]string{"0", "00"}, cell[i+1:]) && Is(cell[:i]) {
		return cell[:i]
	}
	return cell
}
