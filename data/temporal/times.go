package temporal

// This file reads the column of times.

import (
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/dates"
)

// Order says whether 03/04/2021 is in April or in March.
type Order string

// The orders. Without one, the dates themselves must leave no doubt.
const (
	DayFirst   Order = "day-first"
	MonthFirst Order = "month-first"
)

// parseTimes returns a column of dates in days, or one of plain numbers as it is.
func parseTimes(t *data.Table, cells []string, order Order) ([]float64, error) {
	remedy := fmt.Sprintf("say which with Options.Order = %q or %q", DayFirst, MonthFirst)
	return dates.Parse(t, cells, string(order), remedy)
}
