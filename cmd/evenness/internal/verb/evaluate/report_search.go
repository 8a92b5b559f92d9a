package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/chart"
)

// shownQueries is the length of the list of queries that gained most, and of those that lost most.
const shownQueries = 10

// searchReport holds the numbers behind a report on rankings.
type searchReport struct {
	Output string `json:"output"`
	*scoring.SearchResult
}

// reportOnSearch writes the report for a test that has pairs.
func (c *reportCommand) reportOnSearch(ctx context.Context, env *cli.Env, t testData, model *inspectResult) error {
	documents := t.rows
	if documents.Queries == nil { // each row of a similar pair then looks for its partners
		_, documents = documents.SplitPairs(0, 1, 0)
	}
	scores, err := t.scorer.EvaluateSearch(ctx, env, documents, c.K)
	if err != nil {
		return err
	}
	r := searchReport{c.output, scores}
	cells := r.Cells()
	p := &page.Page{
		Title:  fmt.Sprintf("%s on %s", *c.Model, documents.Queries.Source),
		Notes:  append(r.Remarks(), fmt.Sprintf("The model has %s.", show.Settings(model.Settings))),
		Tables: []page.Table{{Title: "Rankings", Header: cells[0], Rows: cells[1:]}},
		Charts: append([]chart.Chart{r.queryChart()}, trainingCharts(model, "training queries")...),
	}
	if documents.HasImages {
		if p.Photos, err = judgedPhotos(ctx, env, t, documents); err != nil {
			return err
		}
	}
	gains := r.changeTable("Queries that gained most", documents.Queries, +1)
	losses := r.changeTable("Queries that lost most", documents.Queries, -1)
	addTablesWithRows(p, gains, losses)
	return c.write(env, p, r)
}

// queryChart draws each ranker's nDCG at every fifth percentile of its queries, from its best to its worst.
func (r searchReport) queryChart() chart.Chart {
	c := chart.Chart{
		Title: "nDCG of the queries, from best to worst",
		X:     chart.Axis{Name: "queries (%)"}, Y: chart.Axis{Name: fmt.Sprintf("nDCG@%d (%%)", r.K)},
	}
	add := func(name string, report *retrieval.RankReport) {
		series, values := chart.Series{Name: name}, report.NDCGs()
		slices.Sort(values)
		for percent := 0; percent <= 100; percent += 5 {
			series.X = append(series.X, float64(percent))
			series.Y = append(series.Y, 100*values[(100-percent)*(len(values)-1)/100])
		}
		c.Series = append(c.Series, series)
	}
	add("learned", r.Evaluation.Learned)
	add("untrained", r.Evaluation.Untrained)
	if r.Evaluation.BM25 != nil {
		add("BM25", r.Evaluation.BM25)
	}
	return c
}

// changeTable lists the queries whose nDCG rose most with learning, or with a sign of -1 fell most.
func (r searchReport) changeTable(title string, queries *data.Table, sign float64) page.Table {
	after, before := r.Evaluation.Learned.NDCGs(), r.Evaluation.Untrained.NDCGs()
	change := func(k int) float64 { return sign * (after[k] - before[k]) }
	var changed []int
	for k := range after {
		if change(k) > 0 {
			changed = append(changed, k)
		}
	}
	slices.SortStableFunc(changed, func(a, b int) int { return cmp.Compare(change(b), change(a)) })
	table := page.Table{Title: title, Header: []string{"query", "untrained", "learned", "text"}}
	for _, k := range changed[:min(len(changed), shownQueries)] {
		item := plot.ExampleItem(queries, r.Evaluation.Learned.Queries[k])
		table.Rows = append(table.Rows, []string{item.Name, term.Percent(before[k]), term.Percent(after[k]), item.Text})
	}
	return table
}
