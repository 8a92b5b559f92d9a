package comparison

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/formula"
)

// A Column is a column of a table that has a row for each method.
type Column struct {
	Heading string
	Cell    func(compare.Row) string
}

// MethodTable returns a table with a row for each method.
func MethodTable(title, note string, rows []compare.Row, columns ...Column) page.Table {
	t := page.Table{Title: title, Note: note, Header: []string{"method"}}
	for _, column := range columns {
		t.Header = append(t.Header, column.Heading)
	}
	for _, row := range rows {
		cells := []string{row.Method}
		for _, column := range columns {
			if row.Failure != "" {
				cells = append(cells, "failed")
			} else {
				cells = append(cells, column.Cell(row))
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// ShowEstimate formats e times scale, with its standard error if it has one.
func ShowEstimate(e compare.Estimate, scale float64, decimals int) string {
	switch e.Runs {
	case 0:
		return "-"
	case 1:
		return fmt.Sprintf("%.*f", decimals, scale*e.Mean)
	}
	return fmt.Sprintf("%.*f ± %.*f", decimals, scale*e.Mean, decimals, scale*e.Error)
}

// FigureColumn shows the named figure times scale, with its standard error.
func FigureColumn(heading, name string, scale float64, decimals int) Column {
	return Column{heading, func(r compare.Row) string { return ShowEstimate(r.Figures[name], scale, decimals) }}
}

// MeanColumn shows the named figure without its standard error.
func MeanColumn(heading, name string, decimals int) Column {
	return Column{heading, func(r compare.Row) string {
		e := r.Figures[name]
		e.Runs = min(e.Runs, 1) // a single run is shown without an error
		return ShowEstimate(e, 1, decimals)
	}}
}

// SettingColumn shows a chosen setting, or a dash where a method has no such setting.
func SettingColumn[V int | float64](heading string, of func(compare.Row) V) Column {
	return Column{heading, func(r compare.Row) string {
		if of(r) == 0 {
			return "-"
		}
		return fmt.Sprint(of(r))
	}}
}

// LambdaColumn shows the strength that tuning chose.
var LambdaColumn = SettingColumn("lambda", func(r compare.Row) float64 { return r.Lambda })

// ProtocolNote says how a comparison was made. repeats names what its runs differ in, such as
// "seeds".
func ProtocolNote(trials, seeds int, repeats string) string {
	return fmt.Sprintf("Tuning trials for each method: %d. Mean ± standard error over %s: %d.", trials, repeats, seeds)
}

// writeCSV writes a line for each figure of each method. An undefined number is an empty cell. w
// must be buffered, so that flushing it reports any error.
func writeCSV(w io.Writer, rows []compare.Row) {
	number := func(v float64) string {
		if math.IsNaN(v) {
			return ""
		}
		return strconv.FormatFloat(v, 'g', 6, 64)
	}
	records := [][]string{{
		"method", "lambda", "components", "components_needed", "variant",
		"figure", "class", "mean", "standard_error", "runs",
	}}
	for _, row := range rows {
		add := func(figure, class string, e compare.Estimate) {
			records = append(records, []string{
				row.Method, number(row.Lambda), strconv.Itoa(row.Components), strconv.Itoa(row.Needed), row.Variant,
				figure, formula.Guard(class), number(e.Mean), number(e.Error), strconv.Itoa(e.Runs),
			})
		}
		if row.Failure != "" {
			add("failed", "", compare.Estimate{Mean: math.NaN(), Error: math.NaN()})
		}
		for _, name := range slices.Sorted(maps.Keys(row.Figures)) {
			add(name, "", row.Figures[name])
		}
		for _, label := range slices.Sorted(maps.Keys(row.Classes)) {
			add("class_precision", label, row.Classes[label])
		}
	}
	for _, record := range records {
		for k := range record {
			record[k] = term.EscapeLines(record[k]) // the output may be a terminal
		}
	}
	_ = csv.NewWriter(w).WriteAll(records)
}
