package mat

import (
	"fmt"
	"strings"
)

// Format lets package fmt print a matrix: a line for each row, with the columns aligned on the right. The verb, with
// its flags, width and precision, applies to each element, as in %v, %.2f or %10.3e.
func (a *Dense[T]) Format(state fmt.State, verb rune) {
	rows, cols := a.Dims()
	if rows == 0 || cols == 0 {
		fmt.Fprint(state, "[]")
		return
	}
	if verb == 's' {
		verb = 'v'
	}
	format, cells, widths := fmt.FormatString(state, verb), make([]string, rows*cols), make([]int, cols)
	for at := range cells {
		cells[at] = fmt.Sprintf(format, a.At(at/cols, at%cols))
		widths[at%cols] = max(widths[at%cols], len(cells[at]))
	}
	for i := range rows {
		row := cells[i*cols:][:cols]
		for j, cell := range row {
			row[j] = strings.Repeat(" ", widths[j]-len(cell)) + cell
		}
		if i > 0 {
			fmt.Fprintln(state)
		}
		fmt.Fprint(state, "[", strings.Join(row, "  "), "]")
	}
}
