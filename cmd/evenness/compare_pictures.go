package main

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/chart"
)

// mostSeries is as many methods as one chart can tell apart.
const mostSeries = 6

// highlights returns the rows to draw: uer, none, and then those with the most of a figure.
func highlights(rows []compare.Row, merit func(compare.Row) float64) []compare.Row {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row compare.Row) bool { return row.Failure != "" })
	first := map[string]int{"uer": 3, "none": 2, compare.Euclidean: 1}
	slices.SortStableFunc(rows, func(a, b compare.Row) int {
		return cmp.Or(first[b.Method]-first[a.Method], cmp.Compare(merit(b), merit(a)))
	})
	return rows[:min(len(rows), mostSeries)]
}

// addMetricPictures adds compare's charts. It trains up to three models again,
// for the heat maps and the examples.
func addMetricPictures(ctx context.Context, p *page.Page, r *compare.Result) error {
	precision := func(row compare.Row) float64 { return row.Figures["precision_at_k"].Mean }
	rows := highlights(r.Rows, precision)
	spectrum, losses, classes := spectrumChart(), lossChart(), classSizeChart(r.K)
	sizes := componentsChart(r.K, "On the validation rows, with a model trained at each size.")
	for i, row := range rows {
		bySize, byClass := chart.Series{Name: row.Method}, chart.Series{Name: row.Method}
		for j, e := range row.BySize {
			bySize.X, bySize.Y = append(bySize.X, float64(r.Sizes[j])), append(bySize.Y, 100*e.Mean)
		}
		for _, label := range slices.Sorted(maps.Keys(row.Classes)) {
			addClassPoint(&byClass, label, r.Counts[label], row.Classes[label].Mean)
		}
		if i < 3 { // more would hide each other
			classes.Series = append(classes.Series, byClass)
		}
		sizes.Series = append(sizes.Series, bySize)
		spectrum.Series = append(spectrum.Series, spectrumSeries(row.Method, row.Curves["spectrum"]))
		losses.Series = append(losses.Series, lossSeries(row.Method, row.Curves["losses"]))
	}
	p.Charts = []chart.Chart{classes, sizes, spectrum, losses}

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
		if p.Heatmaps = append(p.Heatmaps, cosineMap(": "+row.Method, model)); row.Method != best.Method {
			continue
		}
		z, err := compare.Embed(ctx, model, features, row.Tunings[0].Best.Variant)
		if err != nil {
			return err
		}
		queries := &embeddedTable{test, z}
		if p.Examples, err = exampleQueries(queries, queries, r.Counts, row.Method+", "); err != nil {
			return err
		}
	}
	return nil
}
