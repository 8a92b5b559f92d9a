package sequence

import (
	"github.com/evenness/evenness/cmd/evenness/internal/comparison"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/chart"
)

// page returns the table and the pictures of lm compare or cloze compare.
func (task Task) page(rows []compare.Row) *page.Page {
	epochs := chart.Axis{Name: "epoch", Whole: true}
	losses := chart.Chart{Title: "Training curve", Note: "The first seed.", X: epochs, Y: chart.Axis{Name: "loss"}}
	validation := chart.Chart{Title: "Validation", Note: losses.Note, X: epochs, Y: chart.Axis{Name: task.Title}}
	ranks := chart.Chart{
		Title: "Effective rank of the penalized weights", Note: losses.Note, X: epochs, Y: chart.Axis{Name: "mean rank"},
	}
	for _, row := range comparison.Highlights(rows, func(row compare.Row) float64 { return row.BySize[0].Mean }) {
		var shown []float64
		for _, v := range row.Curves[task.Figure.key()] {
			shown = append(shown, task.Scale*v)
		}
		losses.Series = append(losses.Series, plot.Numbered(row.Method, row.Curves["losses"], 1))
		validation.Series = append(validation.Series, plot.Numbered(row.Method, shown, 1))
		ranks.Series = append(ranks.Series, plot.Numbered(row.Method, row.Curves["effective_rank"], 1))
	}
	return &page.Page{Title: "Penalties compared", Charts: []chart.Chart{losses, validation, ranks}, Tables: []page.Table{
		comparison.MethodTable(task.Title, "", rows, comparison.LambdaColumn, comparison.FigureColumn("validation", task.Figure.key(), task.Scale, 2),
			comparison.FigureColumn("test", task.Figure.name, task.Scale, 2),
			comparison.MeanColumn("effective rank", "effective_rank", 1), comparison.MeanColumn("seconds a run", "seconds", 1)),
	}}
}

// sequenceRow is the part of a compare.Row that means something without components or classes.
type sequenceRow struct {
	Method  string                      `json:"method"`
	Failure string                      `json:"failure,omitempty"`
	Lambda  float64                     `json:"lambda"`
	Figures map[string]compare.Estimate `json:"figures"`
	Curves  map[string][]float64        `json:"curves,omitempty"`
	Tried   []map[string]float64        `json:"tried"`
}

func (task Task) describe(rows []compare.Row) (described []sequenceRow) {
	for _, row := range rows {
		r := sequenceRow{Method: row.Method, Failure: row.Failure, Lambda: row.Lambda, Figures: row.Figures, Curves: row.Curves}
		for _, t := range row.Tunings[0].Tried {
			r.Tried = append(r.Tried, map[string]float64{"lambda": t.Lambda, task.Figure.key(): task.Figure.of(-t.Score)})
		}
		described = append(described, r)
	}
	return described
}
