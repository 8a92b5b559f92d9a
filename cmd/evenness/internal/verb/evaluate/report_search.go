package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/chart"
)

// shownQueries is how many of the queries that gained most are listed, and of those that lost most.
const shownQueries = 10

// writeSearchReport is writeReport for a table that has pairs.
func writeSearchReport(ctx context.Context, env *cli.Env, e scoring.Scorer, f *input.GalleryFlags, t *data.Table,
	model *inspectResult, output string) error {
	if t.Queries == nil {
		_, t = t.SplitPairs(0, 1, 0)
	}
	scores, err := e.EvaluateSearch(ctx, env, t, f.K)
	if err != nil {
		return err
	}
	cells := scores.Cells()
	spectrum, losses := plot.SpectrumChart(), plot.LossChart()
	spectrum.Series = []chart.Series{plot.SpectrumSeries("weights", model.Spectrum), plot.SpectrumSeries("outputs", model.Outputs.Spectrum)}
	losses.Series = []chart.Series{plot.LossSeries("training queries", model.Losses)}
	p := &page.Page{
		Title:  fmt.Sprintf("%s on %s", *f.Model, t.Queries.Source),
		Notes:  append(scores.Remarks(), fmt.Sprintf("The model has %s.", show.Settings(model.Settings))),
		Tables: append([]page.Table{{Title: "Rankings", Header: cells[0], Rows: cells[1:]}}, changeTables(scores, t.Queries)...),
		Charts: []chart.Chart{queryChart(scores), spectrum, losses},
	}
	if err := atomicfile.Write(output, p.HTML); err != nil {
		return err
	}
	return env.Result(struct {
		Output string `json:"output"`
		*scoring.SearchResult
	}{output, scores}, func(w io.Writer) { fmt.Fprintf(w, "Wrote %s.\n", term.Escape(output)) })
}

// queryChart draws each ranker's nDCG at every twentieth of its queries, from its best to its worst.
func queryChart(r *scoring.SearchResult) chart.Chart {
	c := chart.Chart{
		Title: "nDCG of the queries, from best to worst",
		X:     chart.Axis{Name: "queries (%)"}, Y: chart.Axis{Name: fmt.Sprintf("nDCG@%d (%%)", r.K)},
	}
	for i, report := range []*retrieval.RankReport{r.Evaluation.Learned, r.Evaluation.Untrained, r.Evaluation.BM25} {
		if report == nil {
			continue
		}
		series, values := chart.Series{Name: []string{"learned", "untrained", "BM25"}[i]}, report.NDCGs()
		slices.Sort(values)
		for percent := 0; percent <= 100; percent += 5 {
			series.X, series.Y = append(series.X, float64(percent)), append(series.Y, 100*values[(100-percent)*(len(values)-1)/100])
		}
		c.Series = append(c.Series, series)
	}
	return c
}

// changeTables lists the queries that gained most over the raw features, and those that lost most.
func changeTables(r *scoring.SearchResult, queries *data.Table) (tables []page.Table) {
	after, before := r.Evaluation.Learned.NDCGs(), r.Evaluation.Untrained.NDCGs()
	for i, sign := range []float64{1, -1} {
		change := func(k int) float64 { return sign * (after[k] - before[k]) }
		var changed []int
		for k := range after {
			if change(k) > 0 {
				changed = append(changed, k)
			}
		}
		slices.SortStableFunc(changed, func(a, b int) int { return cmp.Compare(change(b), change(a)) })
		table := page.Table{
			Title: "Queries that " + []string{"gained", "lost"}[i] + " most", Header: []string{"query", "untrained", "learned", "text"},
		}
		for _, k := range changed[:min(len(changed), shownQueries)] {
			item := plot.ExampleItem(queries, r.Evaluation.Learned.Queries[k])
			table.Rows = append(table.Rows, []string{item.Name, term.Percent(before[k]), term.Percent(after[k]), item.Text})
		}
		if table.Rows != nil {
			tables = append(tables, table)
		}
	}
	return tables
}
