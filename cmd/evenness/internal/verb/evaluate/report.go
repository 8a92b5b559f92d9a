package evaluate

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/chart"
)

var Report = &cli.Verb{
	Name:    "report",
	Summary: "Draw how a metric does on a test file, as one HTML page",
	Details: `The page has eval's scores, precision against class size and against components,
the spectrum, the components' cosines, the training curve, and example queries
with their neighbours. It draws the classifier's accuracy against coverage, and lists
its commonest confusions. With the training file as --gallery, it lists the training
rows most likely to be mislabelled, and otherwise those of TEST.

With --pairs it has the scores of the rankings instead, and the queries that gained
and lost most.

It needs no network. It quotes some rows of the data.`,
	Example:  "evenness report test.csv --model metric.safetensors -o report.html",
	Args:     []string{"TEST"},
	Required: []string{"model", "o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		f := input.AddGalleryFlags(flags)
		output := flags.String("o", "", "the HTML `FILE` to write")
		sample := scoring.AddSampleFlag(flags)
		f.AddPairsFlags(flags)
		return func(ctx context.Context, env *cli.Env, args []string) error {
			return writeReport(ctx, env, f, args[0], *output, *sample)
		}
	},
}

// reportResult holds the numbers behind a report.
type reportResult struct {
	Output string `json:"output"`
	*scoring.LabelResult
	Shortened []compare.Shortened `json:"shortened"`
	Suspects  []dml.Suspect       `json:"suspects,omitempty"` // among the gallery's rows, or else the test's
}

func writeReport(ctx context.Context, env *cli.Env, f *input.GalleryFlags, path, output string, sample int) error {
	if err := cli.CheckOutput(output, path, *f.Model, f.Gallery, f.LabelsFile, f.GalleryLabels, f.PairsFile); err != nil {
		return err
	}
	var e scoring.Scorer
	queries, gallery, err := readTest(env, f, &e, path, false)
	if err != nil {
		return err
	}
	inspected, err := inspect(e.Model)
	if err != nil {
		return err
	}
	if queries.HasPairs() {
		return writeSearchReport(ctx, env, e, f, queries, inspected, output)
	}
	e.Sample = sample
	test, err := e.Test(env, queries, gallery, f.K)
	if err != nil {
		return err
	}
	r := reportResult{Output: output}
	if r.LabelResult, err = e.EvaluateTest(ctx, env, test, queries, gallery); err != nil {
		return err
	}
	counts := e.Model.ClassCounts()
	if len(counts) == 0 {
		counts = data.NewTags(cmp.Or(gallery, queries).LabelSets()).Counts()
	}
	if r.Shortened, err = compare.Shorten(ctx, e.Model, test.Queries, test.Gallery, retrieval.Options{K: f.K, ClassCounts: counts, Sample: min(cmp.Or(test.Sample, math.MaxInt), shortenedQueries)}); err != nil {
		return err
	}
	var embedded [2]*plot.EmbeddedTable // the examples leave out any blend, which is as wide as the features
	for i, set := range []*retrieval.Set{&test.Queries, test.Gallery} {
		if set != nil {
			embedded[i] = &plot.EmbeddedTable{Table: []*data.Table{queries, gallery}[i]}
			if embedded[i].Embeddings, err = e.Model.WithBlend(0).EmbedRows(ctx, set.Rows); err != nil {
				return err
			}
		}
	}
	p := r.page(inspected)
	if r.ClassScores != nil {
		if r.Suspects, err = e.Model.Suspects(ctx, *cmp.Or(test.Gallery, &test.Queries), shownSuspects); err != nil {
			return err
		}
		r.addClassifier(p, cmp.Or(gallery, queries))
	}
	p.Title = fmt.Sprintf("%s on %s", *f.Model, queries.Source)
	p.Heatmaps = []page.Heatmap{plot.CosineMap("", e.Model)}
	if p.Examples, err = plot.ExampleQueries(embedded[0], cmp.Or(embedded[1], embedded[0]), counts, "From "); err != nil {
		return err
	}
	if err := atomicfile.Write(output, p.HTML); err != nil {
		return err
	}
	return env.Result(r, func(w io.Writer) { fmt.Fprintf(w, "Wrote %s.\n", term.Escape(output)) })
}

// page returns the report's table and charts.
func (r reportResult) page(model *inspectResult) *page.Page {
	table := page.Table{Title: fmt.Sprintf("Precision@%d (%%)", r.K), Header: []string{"", "all", "head", "tail", "macro", "queries"},
		Note: "Head classes are the largest, which hold half of the training rows. Macro weighs every class equally."}
	classes := plot.ClassSizeChart(r.K)
	for i, s := range []scoring.LabelScores{r.LabelScores, r.Untrained} {
		series := chart.Series{Name: []string{"learned", "untrained"}[i]}
		table.Rows = append(table.Rows, []string{series.Name,
			term.Percent(s.Precision), term.Percent(s.Head), term.Percent(s.Tail), term.Percent(s.Macro), strconv.Itoa(s.Queries)})
		for _, c := range s.Report.Classes {
			plot.AddClassPoint(&series, c.Label, c.Count, c.Precision)
		}
		classes.Series = append(classes.Series, series)
	}

	all, tail := chart.Series{Name: "all queries"}, chart.Series{Name: "tail classes"}
	for _, s := range r.Shortened {
		all.X, all.Y, tail.Y = append(all.X, float64(s.Components)), append(all.Y, 100*s.Precision), append(tail.Y, 100*s.Tail)
	}
	tail.X = all.X
	sizes := plot.ComponentsChart(r.K, "This model cut to its most useful directions. One trained at a smaller size may do better.")
	sizes.Series = []chart.Series{all, tail}

	spectrum, losses := plot.SpectrumChart(), plot.LossChart()
	spectrum.Series = []chart.Series{plot.SpectrumSeries("weights", model.Spectrum), plot.SpectrumSeries("outputs", model.Outputs.Spectrum)}
	losses.Series = []chart.Series{plot.LossSeries("training rows", model.Losses)}
	return &page.Page{
		Notes: []string{
			fmt.Sprintf("A metric on %d features, learned from %d classes: %s.", model.Features, model.Classes, show.Settings(model.Settings)),
			fmt.Sprintf("Its weights have an effective rank of %.1f and a mean |cosine| of %.3f.", model.EffectiveRank, model.MeanAbsCosine),
		},
		Tables: []page.Table{table},
		Charts: []chart.Chart{classes, sizes, spectrum, losses},
	}
}

const (
	shownSuspects    = 20
	shortenedQueries = 2000 // on which each smaller size of the model is scored
)

// addClassifier adds what there is to say of the classifier. The suspects are rows of t.
func (r reportResult) addClassifier(p *page.Page, t *data.Table) {
	curve := chart.Series{Name: "classifier"}
	for _, point := range slices.Backward(r.Coverage) {
		curve.X, curve.Y = append(curve.X, 100*point.Share), append(curve.Y, 100*point.Accuracy)
	}
	p.Charts = slices.Insert(p.Charts, 0, chart.Chart{
		Title: "Accuracy against coverage", Series: []chart.Series{curve},
		Note: fmt.Sprintf("Only the most confident rows are answered. With all, accuracy is %s and macro-F1 %s.", term.Percent(r.Accuracy), term.Percent(r.MacroF1)),
		X:    chart.Axis{Name: "rows answered (%)"}, Y: chart.Axis{Name: "accuracy (%)"},
	})
	confusions := page.Table{Title: "Commonest confusions", Header: []string{"actual", "predicted", "rows"}}
	for _, c := range r.Confusions {
		confusions.Rows = append(confusions.Rows, []string{show.Shorten(c.Actual, show.LabelColumns), show.Shorten(c.Predicted, show.LabelColumns), strconv.Itoa(c.Rows)})
	}
	suspects := page.Table{
		Title: "Rows of " + t.Source + " most likely to be mislabelled", Header: []string{"row", "label", "more like", "text"},
		Note: "With the training file as --gallery, these are training rows.",
	}
	for _, s := range r.Suspects {
		item := plot.ExampleItem(t, s.Row)
		suspects.Rows = append(suspects.Rows, []string{item.Name, item.Label, show.Shorten(s.Likely, show.LabelColumns), item.Text})
	}
	for _, table := range []page.Table{confusions, suspects} {
		if table.Rows != nil {
			p.Tables = append(p.Tables, table)
		}
	}
}
