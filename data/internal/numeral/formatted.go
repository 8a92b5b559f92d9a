package numeral

// This file reads the numbers of a table's column as a spreadsheet displays them.

import (
	"math"
	"regexp"
	"strings"
	"unicode"
)

// grouped matches, for each decimal mark, a number whose digits are in groups, as in 1,234,567.8
// or India's 12,34,567.8.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,'’\pZ]\d{2,3})*[,'’\pZ]\d{3}(\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.'’\pZ]\d{3})+(,\d*)?$`),
}

// ParseFormatted is like [Parse], but also accepts thousands separators, a currency sign, a percent
// sign, which it ignores, and an accountant's brackets for a minus. A dash and its like are gaps.
func ParseFormatted(cell string, mark byte) (value float64, ok bool) {
	if value, ok := Parse(cell, mark); ok {
		return value, true
	}
	switch strings.ToLower(cell) {
	case "-", "--", "–", "—", ".", "..", "nil", "missing", "unknown":
		return math.NaN(), true
	}
	cell = bare(cell)
	if cell == "" || !strings.Contains("+-.,0123456789", cell[:1]) {
		return 0, false
	}
	if grouped[mark].MatchString(cell) {
		cell = strings.Map(func(r rune) rune {
			if r == rune(mark) || r == '-' || unicode.IsDigit(r) {
				return r
			}
			return -1
		}, cell)
	}
	return Parse(cell, mark)
}

// bare returns a number without its currency or percent sign, and with a minus in place of brackets.
func bare(cell string) string {
	isUnit := func(r rune) bool { return r == '%' || unicode.In(r, unicode.Sc, unicode.Z) }
	cell = strings.Replace(strings.TrimFunc(cell, isUnit), "−", "-", 1)
	if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' && !strings.Contains(cell, ", ") {
		cell = "-" + cell[1:len(cell)-1]
	}
	if rest, ok := strings.CutPrefix(cell, "-"); ok {
		return "-" + strings.TrimFunc(rest, isUnit)
	}
	return cell
}

// IsFormatted reports whether [ParseFormatted] finds a number in cell, under either decimal mark.
func IsFormatted(cell string) bool {
	for _, mark := range []byte(".,") {
		if value, ok := ParseFormatted(cell, mark); ok {
			return !math.IsNaN(value)
		}
	}
	return false
}
