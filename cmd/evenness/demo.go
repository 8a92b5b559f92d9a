package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"time"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/fashion"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

var demoVerb = &cli.Verb{
	Name:    "demo",
	Summary: "Learn metrics with and without UER on built-in images",
	Details: "The images are a long-tailed cut of Fashion-MNIST, by Zalando Research (MIT licence).",
	Example: "evenness demo",
	Setup: func(flags *flag.FlagSet) cli.Action {
		seed := flags.Uint64("seed", 0, "the random `SEED`")
		return func(ctx context.Context, env *cli.Env, _ []string) error { return runDemo(ctx, env, *seed) }
	},
}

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
	*diversity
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
	score := func(name string, z *mat.Dense[float32]) (demoRow, error) {
		report, err := retrieval.Evaluate(ctx, retrieval.Set{Rows: data.Dense(z), Labels: retrieval.OneEach(test.Labels)}, nil,
			retrieval.Options{ClassCounts: data.NewClasses(train.Labels).Counts()})
		if err != nil {
			return demoRow{}, err
		}
		return demoRow{Name: name, Precision: report.All.Precision, Head: report.Head.Precision, Tail: report.Tail.Precision}, nil
	}
	r := &demoResult{Kernels: asm.Kernels(), train: train.Len(), test: test.Len()}
	if r.Untrained, err = score("untrained", test.Numbers); err != nil {
		return err
	}
	for _, run := range demoRuns {
		run.options.Seed = seed
		model, err := fitWithProgress(ctx, env, train, run.options)
		if err != nil {
			return err
		}
		z, err := model.EmbedTable(ctx, test)
		if err != nil {
			return err
		}
		row, err := score(run.name, z)
		if err != nil {
			return err
		}
		diagnosis, err := uer.Diagnose(model.Components())
		if err != nil {
			return err
		}
		row.diversity = (*diversity)(&diagnosis)
		r.Runs = append(r.Runs, row)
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
		if row.diversity != nil {
			cells = append(cells, fmt.Sprintf("%.1f", row.EffectiveRank), drawSpectrum(row.Spectrum))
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
