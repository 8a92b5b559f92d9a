package evaluate

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/comparison"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/chart"
)

func precision(row compare.Row) float64 { return row.Figures["precision_at_k"].Mean }

// addMetricPictures adds compare's charts, heat maps and examples to the page.
func addMetricPictures(ctx context.Context, p *page.Page, r *compare.Result) error {
	rows := comparison.Highlights(r.Rows, precision)
	spectrum, losses, classes := plot.SpectrumChart(), plot.LossChart(), plot.ClassSizeChart(r.K)
	sizes := plot.ComponentsChart(r.K, "On the validation rows, with a model trained at each size.")
	for i, row := range rows {
		bySize, byClass := chart.Series{Name: row.Method}, chart.Series{Name: row.Method}
		for j, e := range row.BySize {
			bySize.X, bySize.Y = append(bySize.X, float64(r.Sizes[j])), append(bySize.Y, 100*e.Mean)
		}
		for _, label := range slices.Sorted(maps.Keys(row.Classes)) {
			plot.AddClassPoint(&byClass, label, r.Counts[label], row.Classes[label].Mean)
		}
		if i < 3 { // more would hide each other
			classes.Series = append(classes.Series, byClass)
		}
		sizes.Series = append(sizes.Series, bySize)
		spectrum.Series = append(spectrum.Series, plot.SpectrumSeries(row.Method, row.Curves["spectrum"]))
		losses.Series = append(losses.Series, plot.LossSeries(row.Method, row.Curves["losses"]))
	}
	p.Charts = []chart.Chart{classes, sizes, spectrum, losses}
	return addModelPictures(ctx, p, r, rows)
}

// addModelPictures adds heat maps for the first two of the rows that learn and for the best,
// and example queries for the best. It trains each of those models again.
func addModelPictures(ctx context.Context, p *page.Page, r *compare.Result, rows []compare.Row) error {
	rows = slices.DeleteFunc(rows, func(row compare.Row) bool { return row.Method == compare.Euclidean })
	if len(rows) == 0 {
		return nil
	}
	best := slices.MaxFunc(rows, func(a, b compare.Row) int { return cmp.Compare(precision(a), precision(b)) })
	for i, row := range rows {
		if i >= 2 && row.Method != best.Method {
			continue
		}
		model, features, test, err := r.Refit(ctx, row)
		if err != nil {
			return err
		}
		p.Heatmaps = append(p.Heatmaps, plot.CosineMap(": "+row.Method, model))
		if row.Method != best.Method {
			continue
		}
		z, err := model.EmbedRows(ctx, features)
		if err != nil {
			return err
		}
		queries := &plot.EmbeddedTable{Table: test, Embeddings: z}
		if p.Examples, err = plot.ExampleQueries(queries, queries, r.Counts, row.Method+", "); err != nil {
			return err
		}
	}
	return nil
}
