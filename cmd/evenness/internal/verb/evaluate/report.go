package evaluate

import (
	"context"
	"flag"
	"fmt"
	"io"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/page"
	"github.com/evenness/evenness/cmd/evenness/internal/plot"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/chart"
)

// Report is the verb "report".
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

Of images, it shows some queries beside their neighbours, before and after learning.

It needs no network. It quotes some rows of the data, and holds small copies of images.`,
	Example:  "evenness report test.csv --model metric.safetensors -o report.html",
	Args:     []string{"TEST"},
	Required: []string{"model", "o"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := &reportCommand{testFlags: addTestFlags(flags)}
		flags.StringVar(&c.output, "o", "", "the HTML `FILE` to write")
		return c.run
	},
}

type reportCommand struct {
	testFlags
	output string
}

func (c *reportCommand) run(ctx context.Context, env *cli.Env, args []string) error {
	err := cli.CheckOutput(c.output, args[0], *c.Model, c.Gallery, c.LabelsFile, c.GalleryLabels, c.PairsFile)
	if err != nil {
		return err
	}
	t, err := c.readTest(env, args[0], data.LabelsRequired)
	if err != nil {
		return err
	}
	inspected, err := inspect(t.scorer.Model)
	if err != nil {
		return err
	}
	if t.rows.HasPairs() {
		return c.reportOnSearch(ctx, env, t, inspected)
	}
	return c.reportOnLabels(ctx, env, t, inspected)
}

// write writes the page, and prints result, which holds the numbers behind it.
func (c *reportCommand) write(env *cli.Env, p *page.Page, result any) error {
	if err := atomicfile.Write(c.output, p.HTML); err != nil {
		return err
	}
	return env.Result(result, func(w io.Writer) { fmt.Fprintf(w, "Wrote %s.\n", term.Escape(c.output)) })
}

// trainingCharts returns a model's spectra and its training curve. examples names what it learned from.
func trainingCharts(model *inspectResult, examples string) []chart.Chart {
	weights := plot.SpectrumSeries("weights", model.Spectrum)
	outputs := plot.SpectrumSeries("outputs", model.Outputs.Spectrum)
	return []chart.Chart{plot.SpectrumChart(weights, outputs), plot.LossChart(plot.LossSeries(examples, model.Losses))}
}

// addTablesWithRows adds to the page those of the tables that are not empty.
func addTablesWithRows(p *page.Page, tables ...page.Table) {
	for _, table := range tables {
		if len(table.Rows) > 0 {
			p.Tables = append(p.Tables, table)
		}
	}
}
