package delimited

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/numeral"
)

// columns finds a file's columns, and keeps track of those that have a role.
// Where a method returns a column, -1 means none.
type columns struct {
	*layout
	kinds []kind
	taken []bool
}

func newColumns(l *layout) *columns { return &columns{l, l.kinds(), make([]bool, l.width)} }

// named returns the free column with the given name.
func (c *columns) named(name string) int {
	if j := data.MatchColumns(c.header, []string{name})[0]; name != "" && j >= 0 && !c.taken[j] {
		return j
	}
	return -1
}

// find returns the free column with the given name, or else number.
func (c *columns) find(name string) int {
	j := c.named(name)
	if n, err := strconv.Atoi(name); j < 0 && err == nil && 1 <= n && n <= c.width && !c.taken[n-1] {
		return n - 1
	}
	return j
}

// take marks column j as having a role, and returns it.
func (c *columns) take(j int) int {
	if j >= 0 {
		c.taken[j] = true
	}
	return j
}

// left returns the free columns of the given kinds, or of any.
func (c *columns) left(kinds ...kind) (free []int) {
	for j, taken := range c.taken {
		if !taken && (kinds == nil || slices.Contains(kinds, c.kinds[j])) {
			free = append(free, j)
		}
	}
	return free
}

// distinct counts the values of column j in the sample.
func (l *layout) distinct(j int) int {
	cells := column(l.rows, j)
	slices.Sort(cells)
	return len(slices.Compact(cells))
}

// name returns column j's name, or its number if it has none.
func (l *layout) name(j int) string {
	if l.header == nil || l.header[j] == "" {
		return strconv.Itoa(j + 1)
	}
	return l.header[j]
}

func (l *layout) quoted(j int) string {
	if l.header == nil || l.header[j] == "" {
		return l.name(j)
	}
	return fmt.Sprintf("%.60q", l.header[j])
}

// errorf returns an error that ends by listing the columns: the first and last
// few, and any text columns between.
func (c *columns) errorf(format string, args ...any) error {
	var list []string
	for j, k := range c.kinds {
		switch {
		case k >= words && len(list) < 40:
			list = append(list, c.quoted(j)+" (text)")
		case j < 15 || j >= c.width-5:
			list = append(list, c.quoted(j))
		case list[len(list)-1] != "…":
			list = append(list, "…")
		}
	}
	columns := strings.Join(list, ", ")
	if c.doubt != "" {
		columns += " (" + c.doubt + ")"
	}
	return check.Unmatched("%s. The columns are %s", fmt.Sprintf(format, args...), columns)
}

// isWord reports whether cell is neither a number nor a gap.
func isWord(cell string) bool { return !numeral.IsGap(cell) && !numeral.Is(cell) }

// repeats reports whether column j has few values, as labels and categories do.
func (l *layout) repeats(j int) bool {
	n := len(column(l.rows, j))
	return l.distinct(j) <= max(n/2, min(n-1, 10))
}
