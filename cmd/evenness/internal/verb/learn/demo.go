package learn

import (
	"context"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/fashion"
	"github.com/evenness/evenness/cmd/evenness/internal/show"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/uer"
)

// Demo is the verb "demo".
var Demo = &cli.Verb{
	Name:    "demo",
	Summary: "Learn metrics with and without UER on built-in images",
	Details: "The images are a long-tailed cut of Fashion-MNIST, by Zalando Research (MIT licence).",
	Example: "evenness demo",
	Setup: func(flags *flag.FlagSet) cli.Action {
		seed := flags.Uint64("seed", 0, "the random `SEED`")
		return func(ctx context.Context, env *cli.Env, _ []string) error { return runDemo(ctx, env, *seed) }
	},
}

// DemoSteps is the number of steps in each of the demo's fits, or 0 for the default. Tests lower it.
var DemoSteps int

var demoRuns = []struct {
	name    string
	options dml.Options
}{
	{"pair loss", dml.Options{Loss: dml.Pair, Project: true, Penalty: uer.None[float32]{}}},
	{"pair loss + UER", dml.Options{Loss: dml.Pair, Project: true}},
	{"nca loss", dml.Options{Penalty: uer.None[float32]{}}},
	{"nca loss + UER", dml.Options{}},
}

type demoRow struct {
	Name      string  `json:"name"`
	Precision float64 `json:"precision_at_k"`
	Head      float64 `json:"head"`
	Tail      float64 `json:"tail"`
	*show.Diversity
}

type demoResult struct {
	Untrained demoRow   `json:"untrained"`
	Runs      []demoRow `json:"runs"`
	Seconds   float64   `json:"seconds"`
	Kernels   string    `json:"kernels"`

	train, test int
}

func runDemo(ctx context.Context, env *cli.Env, seed uint64) error {
	began := time.Now()
	train, test, err := fashion.Load()
	if err != nil {
		return err
	}
	row := func(name string, s dml.Scores) demoRow {
		return demoRow{Name: name, Precision: s.All.Precision, Head: s.Head.Precision, Tail: s.Tail.Precision}
	}
	r := &demoResult{Kernels: asm.Kernels(), train: train.Len(), test: test.Len()}
	queries := dml.Test{Queries: retrieval.Set{Rows: data.Dense(test.Numbers), Labels: test.LabelSets()}}
	for _, run := range demoRuns {
		run.options.Seed, run.options.NoCheck = seed, true // so that the runs differ only as their names say
		run.options.Steps = DemoSteps
		model, err := fitWithProgress(ctx, env, train, run.options)
		if err != nil {
			return err
		}
		scores, err := dml.Evaluate(ctx, model, queries)
		if err != nil {
			return err
		}
		queries.Untrained = &scores.Untrained // so that later runs do not score the raw features again
		r.Untrained = row("untrained", scores.Untrained)
		diagnosis, err := uer.Diagnose(model.Components())
		if err != nil {
			return err
		}
		learned := row(run.name, scores.Learned)
		learned.Diversity = (*show.Diversity)(&diagnosis)
		r.Runs = append(r.Runs, learned)
	}
	r.Seconds = time.Since(began).Seconds()
	return env.Result(r, r.print)
}

func (r *demoResult) print(w io.Writer) {
	fmt.Fprintf(w, `Fashion-MNIST (Zalando Research, MIT licence) at %d×%[1]d pixels: %d training
images, from 400 down to 10 a class. Each of %d test images looks for its 10
nearest others. The scores are the percentage of those in its own class.

`, fashion.Side, r.train, r.test)
	table := term.NewTable("lrrrrl", "", "all", "common", "rare", "rank", "log spectrum of the weights")
	for _, row := range append([]demoRow{r.Untrained}, r.Runs...) {
		cells := []string{row.Name, term.Percent(row.Precision), term.Percent(row.Head), term.Percent(row.Tail)}
		if row.Diversity != nil {
			cells = append(cells, fmt.Sprintf("%.1f", row.EffectiveRank), show.Spectrum(row.Spectrum))
		}
		table.Add(cells...)
	}
	table.Print(w)
	fmt.Fprintf(w, `
The rank says how many of the %d components are really at work. UER keeps
them from collapsing onto a few directions. All this took %.1f s (%s).

Next: evenness fit YOUR.csv -o model.safetensors --holdout 0.2
`, dml.DefaultComponents, r.Seconds, r.Kernels)
}
