package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/chart"
)

const (
	// shownSuspects is the number of rows that are listed as likely to be mislabelled.
	shownSuspects = 20

	// shortenedQueries is the most queries on which each smaller size of the model is scored.
	shortenedQueries = 2000
)

// labelReport holds the numbers behind a report on labelled rows.
type labelReport struct {
	Output string `json:"output"`
	*scoring.LabelResult
	Shortened []compare.Shortened `json:"shortened"`
	Suspects  []dml.Suspect       `json:"suspects,omitempty"` // among the gallery's rows, or else the test's
}

// reportOnLabels writes the report for a test that has labels.
func (c *reportCommand) reportOnLabels(ctx context.Context, env *cli.Env, t testData, inspected *inspectResult) error {
	model, gallery := t.scorer.Model, cmp.Or(t.gallery, t.rows)
	test, err := t.scorer.Test(ctx, env, t.rows, t.gallery, c.K)
	if err != nil {
		return err
	}
	r := labelReport{Output: c.output}
	if r.LabelResult, err = t.scorer.EvaluateTest(ctx, env, test, t.rows, t.gallery); err != nil {
		return err
	}
	counts := model.ClassCounts()
	if len(counts) == 0 {
		counts = data.NewTags(gallery.LabelSets()).Counts()
	}
	opts := retrieval.Options{K: c.K, ClassCounts: counts, Sample: shortenedQueries}
	if test.Sample > 0 {
		opts.Sample = min(test.Sample, shortenedQueries)
	}
	if r.Shortened, err = compare.Shorten(ctx, model, test.Queries, test.Gallery, opts); err != nil {
		return err
	}

	p := r.page(inspected)
	p.Title = fmt.Sprintf("%s on %s", *c.Model, t.rows.Source)
	p.Heatmaps = []page.Heatmap{plot.CosineMap("", model)}
	if t.rows.HasImages {
		p.Photos, err = labelledPhotos(ctx, env, t, counts)
	} else {
		p.Examples, err = exampleQueries(ctx, t, test, counts)
	}
	if err != nil {
		return err
	}
	if r.ClassScores != nil {
		if r.Suspects, err = model.Suspects(ctx, *cmp.Or(test.Gallery, &test.Queries), shownSuspects); err != nil {
			return err
		}
		r.addClassifier(p, gallery)
	}
	return c.write(env, p, r)
}

// exampleQueries returns a few queries with their neighbours. It leaves out a blend that
// would make the embeddings as wide as the features.
func exampleQueries(ctx context.Context, t testData, test dml.Test, counts map[string]int) ([]page.Example, error) {
	model := t.scorer.Model
	if model.Settings().Sketch == 0 {
		model = model.WithBlend(0)
	}
	z, err := model.EmbedRows(ctx, test.Queries.Rows)
	if err != nil {
		return nil, err
	}
	queries := &plot.EmbeddedTable{Table: t.rows, Embeddings: z}
	gallery := queries
	if test.Gallery != nil {
		gallery = &plot.EmbeddedTable{Table: t.gallery}
		if gallery.Embeddings, err = model.EmbedRows(ctx, test.Gallery.Rows); err != nil {
			return nil, err
		}
	}
	return plot.ExampleQueries(queries, gallery, counts, "From ")
}

// page returns the report's table and charts.
func (r labelReport) page(model *inspectResult) *page.Page {
	table := page.Table{
		Title:  fmt.Sprintf("Precision@%d (%%)", r.K),
		Header: []string{"", "all", "head", "tail", "macro", "queries"},
		Note:   "Head classes are the largest, which hold half of the training rows. Macro weighs every class equally.",
	}
	classes := plot.ClassSizeChart(r.K)
	add := func(name string, s scoring.LabelScores) {
		table.Rows = append(table.Rows, []string{
			name, term.Percent(s.Precision), term.Percent(s.Head), term.Percent(s.Tail), term.Percent(s.Macro),
			strconv.Itoa(s.Queries),
		})
		series := chart.Series{Name: name}
		for _, c := range s.Report.Classes {
			plot.AddClassPoint(&series, c.Label, c.Count, c.Precision)
		}
		classes.Series = append(classes.Series, series)
	}
	add("learned", r.LabelScores)
	add("untrained", r.Untrained)

	return &page.Page{
		Notes: []string{
			fmt.Sprintf("A metric on %s, learned from %s: %s.",
				term.Count(model.Features, "feature"), term.Count(model.Classes, "class"),
				show.Settings(model.Settings)),
			fmt.Sprintf("Its weights have an effective rank of %.1f and a mean |cosine| of %.3f.",
				model.EffectiveRank, model.MeanAbsCosine),
		},
		Tables: []page.Table{table},
		Charts: append([]chart.Chart{classes, r.sizesChart()}, trainingCharts(model, "training rows")...),
	}
}

// sizesChart draws the precision of the model when it is cut to fewer components.
func (r labelReport) sizesChart() chart.Chart {
	var sizes, all, tail []float64
	for _, s := range r.Shortened {
		sizes = append(sizes, float64(s.Components))
		all = append(all, 100*s.Precision)
		tail = append(tail, 100*s.Tail)
	}
	const note = "This model cut to its most useful directions, without any blend. " +
		"One trained at a smaller size may do better."
	c := plot.ComponentsChart(r.K, note)
	c.Series = []chart.Series{{Name: "all queries", X: sizes, Y: all}, {Name: "tail classes", X: sizes, Y: tail}}
	return c
}

// addClassifier adds the classifier's coverage, its confusions, and the suspects, which are rows of t.
func (r labelReport) addClassifier(p *page.Page, t *data.Table) {
	curve := chart.Series{Name: "classifier"}
	for _, point := range slices.Backward(r.Coverage) {
		curve.X, curve.Y = append(curve.X, 100*point.Share), append(curve.Y, 100*point.Accuracy)
	}
	note := fmt.Sprintf("With all, accuracy is %s and macro-F1 %s.", term.Percent(r.Accuracy), term.Percent(r.MacroF1))
	if tags := scoring.TagScores(r.ClassScores); tags != "" {
		p.Notes, note = append(p.Notes, tags), "A row is right if its likeliest tag is one of its own."
	}
	p.Charts = slices.Insert(p.Charts, 0, chart.Chart{
		Title: "Accuracy against coverage", Series: []chart.Series{curve},
		Note: "Only the most confident rows are answered. " + note,
		X:    chart.Axis{Name: "rows answered (%)"}, Y: chart.Axis{Name: "accuracy (%)"},
	})
	confusions := page.Table{Title: "Commonest confusions", Header: []string{"actual", "predicted", "rows"}}
	for _, c := range r.Confusions {
		row := []string{show.Label(c.Actual), show.Label(c.Predicted), strconv.Itoa(c.Rows)}
		confusions.Rows = append(confusions.Rows, row)
	}
	suspects := page.Table{
		Title:  "Rows of " + t.Source + " most likely to be mislabelled",
		Header: []string{"row", "label", "more like", "text"},
		Note:   "With the training file as --gallery, these are training rows.",
	}
	for _, s := range r.Suspects {
		item := plot.ExampleItem(t, s.Row)
		suspects.Rows = append(suspects.Rows, []string{item.Name, item.Label, show.Label(s.Likely), item.Text})
	}
	if t.HasImages { // They have no text.
		suspects.Header = suspects.Header[:3]
		for k, row := range suspects.Rows {
			suspects.Rows[k] = row[:3]
		}
	}
	addTablesWithRows(p, confusions, suspects)
}
