// Package cell reads columns of numbers and dates that are kept as text, such as a collection's metadata.
// It takes them in all the forms that a table's reader does.
package cell

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/dates"
	"github.com/evenness/evenness/data/internal/numeral"
)

// IsGap reports whether a cell is one of the usual spellings of a missing value, such as "" or N/A.
func IsGap(cell string) bool { return numeral.IsGap(strings.TrimSpace(cell)) }

// Numbers returns each cell's number, or NaN if it holds none. The cells together show the decimal mark.
func Numbers(cells []string) []float64 {
	var marks numeral.Marks
	marks.Add(cells)
	mark, _ := marks.Decimal(0)
	values := make([]float64, len(cells))
	for i, cell := range cells {
		value, ok := numeral.ParseFormatted(strings.TrimSpace(cell), mark)
		if !ok {
			value = math.NaN()
		}
		values[i] = value
	}
	return values
}

// LikelyDays is like [Days], for cells that may have mistakes. It takes the order of day and month in which more of
// them are dates, or else the day first. A cell that is a date only in the other order is read in that one.
func LikelyDays(cells []string) []float64 {
	known, lead := map[string][2]float64{}, 0
	for _, cell := range cells {
		both, ok := known[cell]
		if !ok {
			both[0] = days(cell, "day-first")
			both[1] = days(cell, "month-first")
			known[cell] = both
		}
		if math.IsNaN(both[0]) && !math.IsNaN(both[1]) {
			lead--
		} else if math.IsNaN(both[1]) && !math.IsNaN(both[0]) {
			lead++
		}
	}
	values, order := make([]float64, len(cells)), 0
	if lead < 0 {
		order = 1
	}
	for i, cell := range cells {
		values[i] = known[cell][order]
		if math.IsNaN(values[i]) {
			values[i] = known[cell][1-order]
		}
	}
	return values
}

// Days returns each cell's date or time in days since 1970, or NaN if it holds none. A time without a zone is
// taken as UTC. It is an error if the cells together do not show whether the day or the month comes first.
func Days(cells []string) ([]float64, error) {
	values, known := make([]float64, len(cells)), map[string]float64{}
	var ordered []string // the dates that are read only once the order is known
	for _, cell := range cells {
		if _, ok := known[cell]; ok {
			continue
		}
		known[cell] = days(cell, "")
		if math.IsNaN(known[cell]) && !(math.IsNaN(days(cell, "day-first")) && math.IsNaN(days(cell, "month-first"))) {
			ordered = append(ordered, strings.TrimSpace(cell))
		}
	}
	order, ok := dates.Order(ordered)
	if !ok {
		return nil, fmt.Errorf("%w: %.40q could have the day or the month first; write dates as 2021-03-04",
			data.ErrFormat, ordered[0])
	}
	for i, cell := range cells {
		if math.IsNaN(known[cell]) && order != "" {
			known[cell] = days(cell, order)
		}
		values[i] = known[cell]
	}
	return values, nil
}

func days(cell, order string) float64 {
	cell = strings.TrimSpace(cell)
	for _, layout := range []string{time.DateOnly, time.RFC3339, time.DateTime, "20060102"} { // These are quicker.
		if t, err := time.Parse(layout, cell); err == nil {
			return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / (24 * 60 * 60)
		}
	}
	if value, ok := dates.Days(cell, order); ok {
		return value
	}
	return math.NaN()
}
