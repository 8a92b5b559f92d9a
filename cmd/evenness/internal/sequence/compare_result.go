package sequence

import (
	"github.com/evenness/evenness/cmd/evenness/internal/comparison"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/chart"
)

// comparisonPage returns the table and the pictures of lm compare or cloze compare.
func comparisonPage(measure Measure, rows []compare.Row) *page.Page {
	epochs := chart.Axis{Name: "epoch", Whole: true}
	losses := chart.Chart{Title: "Training curve", Note: "The first seed.", X: epochs, Y: chart.Axis{Name: "loss"}}
	validation := chart.Chart{Title: "Validation", Note: losses.Note, X: epochs, Y: chart.Axis{Name: measure.title}}
	ranks := chart.Chart{
		Title: "Effective rank of the penalized weights", Note: losses.Note,
		X: epochs, Y: chart.Axis{Name: "mean rank"},
	}
	for _, row := range comparison.Highlights(rows, func(row compare.Row) float64 { return row.BySize[0].Mean }) {
		var shown []float64
		for _, v := range row.Curves[measure.validKey()] {
			shown = append(shown, measure.scale*v)
		}
		losses.Series = append(losses.Series, plot.Numbered(row.Method, row.Curves["losses"], 1))
		validation.Series = append(validation.Series, plot.Numbered(row.Method, shown, 1))
		ranks.Series = append(ranks.Series, plot.Numbered(row.Method, row.Curves["effective_rank"], 1))
	}
	table := comparison.MethodTable(measure.title, "", rows, comparison.LambdaColumn,
		comparison.FigureColumn("validation", measure.validKey(), measure.scale, 2),
		comparison.FigureColumn("test", measure.name, measure.scale, 2),
		comparison.MeanColumn("effective rank", "effective_rank", 1),
		comparison.MeanColumn("seconds a run", "seconds", 1))
	return &page.Page{
		Title:  "Penalties compared",
		Tables: []page.Table{table},
		Charts: []chart.Chart{losses, validation, ranks},
	}
}

// compareResult is what a comparison prints under --json.
type compareResult struct {
	Trials int          `json:"trials_per_method"`
	Seeds  int          `json:"seeds"`
	Rows   []penaltyRow `json:"methods"`
}

// penaltyRow is the part of a compare.Row that means something without components or classes.
type penaltyRow struct {
	Method  string                      `json:"method"`
	Failure string                      `json:"failure,omitempty"`
	Lambda  float64                     `json:"lambda"`
	Figures map[string]compare.Estimate `json:"figures"`
	Curves  map[string][]float64        `json:"curves,omitempty"`
	Tried   []map[string]float64        `json:"tried"`
}

func describePenalties(measure Measure, rows []compare.Row) (described []penaltyRow) {
	for _, row := range rows {
		r := penaltyRow{
			Method: row.Method, Failure: row.Failure, Lambda: row.Lambda, Figures: row.Figures, Curves: row.Curves,
		}
		for _, t := range row.Tunings[0].Tried {
			r.Tried = append(r.Tried,
				map[string]float64{"lambda": t.Lambda, measure.validKey(): measure.fromValidation(-t.Score)})
		}
		described = append(described, r)
	}
	return described
}
