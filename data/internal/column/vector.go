package column

// This file reads a cell that holds a whole vector, as Python, NumPy, PyTorch or PostgreSQL
// prints one.

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/numeral"
)

// wrapper matches what Python puts around a list of numbers, or around each of them, when it prints one.
var wrapper = regexp.MustCompile(`(?:np\.\w+|array|tensor)\(|,\s*(?:dtype|device)=[^,)]*`)

// Items returns the items of a list in brackets, or nil if the cell is not one.
// Commas, semicolons or spaces lie between them, as in [1, 2], {1,2} or [1. 2.].
func Items(cell string) []string {
	if cell == "" || !strings.Contains("])}", cell[len(cell)-1:]) {
		return nil
	}
	if strings.Contains(cell, "(") {
		cell = wrapper.ReplaceAllString(cell, "(")
	}
	if !slices.Contains([]string{"[]", "()", "{}"}, cell[:1]+cell[len(cell)-1:]) { // (0, 5] is an interval
		return nil
	}
	return split(cell)
}

func split(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r <= ' ' || strings.ContainsRune(",;[](){}", r) })
}

// vectorItems is like Items, but also accepts a list without brackets if it has at least three
// items and two decimal points.
func vectorItems(cell string) []string {
	if cell == "" || !strings.Contains("+-.0123456789", cell[:1]) {
		return Items(cell)
	}
	if items := split(cell); len(items) >= 3 && strings.Count(cell, ".") >= 2 {
		return items
	}
	return nil
}

// ellipsis stands for the items that NumPy and PyTorch leave out when they print a long list.
const ellipsis = "..."

// VectorWidth returns the number of items in a cell that holds a list of two or more numbers, or else 0.
func VectorWidth(cell string) int {
	items := vectorItems(cell)
	isWord := func(item string) bool { return item != ellipsis && !numeral.Is(item) && !numeral.IsGap(item) }
	if len(items) < 2 || slices.ContainsFunc(items, isWord) {
		return 0
	}
	return len(items)
}

// AppendVector appends the width numbers of the list in a cell.
func AppendVector(row []float64, cell string, width int) ([]float64, error) {
	items := Items(cell)
	if items == nil {
		items = split(cell)
	}
	if slices.Contains(items, ellipsis) {
		return nil, check.Malformed(`the list was printed with "..." in place of some numbers; save array.tolist()`)
	}
	if len(items) != width {
		return nil, check.Malformed("it should be a list of %d numbers, as in the first rows, but is %.40q",
			width, cell)
	}
	for _, item := range items {
		v, ok := numeral.Parse(item, '.')
		if !ok {
			return nil, check.Malformed(
				"it should hold numbers, but has %.40s; write a number without quotes, or null", item)
		}
		row = append(row, v)
	}
	return row, nil
}

// IsBase64 reports whether a cell looks like 16 bytes or more in base64, and not like a word.
func IsBase64(cell string) bool {
	if len(cell) < 24 {
		return false
	}
	hasBothCases := strings.ToLower(cell) != cell && strings.ToUpper(cell) != cell
	if !hasBothCases || !strings.ContainsAny(cell, "0123456789+/=") {
		return false
	}
	_, err := base64.StdEncoding.DecodeString(cell)
	return err == nil
}

// Base64Error is the error for a column of such cells, given by its quoted name.
func Base64Error(name string) error {
	return check.Unmatched("%s holds base64, which does not say what type its numbers have; save vectors as lists, "+
		"such as numpy.frombuffer(base64.b64decode(s), 'float32').tolist(), "+
		"or name it with Options.Text or Options.Ignore", name)
}
