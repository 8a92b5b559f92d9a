package evaluate

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/comparison"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/options"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/dml/tune/compare"
)

// Compare is the verb "compare".
var Compare = &cli.Verb{
	Name:    "compare",
	Summary: "Tune every method and penalty alike, and compare them on test rows",
	Details: `Each method gets the same number of trials, on a part of TRAIN, to choose lambda
and the number of components. It then learns from all of TRAIN with several seeds,
and is scored on TEST. Without TEST, each seed holds out another quarter of TRAIN.

With --pairs the score is nDCG. With --queries too, TEST holds other queries for the
documents of TRAIN, and --test-pairs judges them.

The defaults take about 200 fits, and about 500 without TEST. --components is the
largest size to try. The other flags of fit apply to all the penalties alike, so
--method chooses the model that they act on, and a baseline goes in --methods.`,
	Example: `evenness compare train.csv test.csv --html study.html
evenness compare tickets.tsv --methods euclidean,none,uer --loss pair --seeds 5
evenness compare train.csv test.csv --dir study --shard 1/4`,
	Args:       []string{"TRAIN", "[TEST]"},
	FlagGroups: options.MetricFlagGroups("methods", "label", "text", "seeds", "html", "format"),
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := &compareCommand{
			Flags: comparison.AddFlags(flags, compare.Names(), compare.Names(), compare.DefaultTrials),
			input: input.AddFlags(flags),
		}
		cli.BorrowFlags(flags, func(all *flag.FlagSet) { c.fit = options.AddMetricFlags(all) }, "reg", "lambda")
		flags.StringVar(&c.testLabels, "test-labels", "", "a `FILE` like that of --labels, for TEST")
		c.input.AddQueriesFlags(flags)
		flags.StringVar(&c.testPairs, "test-pairs", "", "a `FILE` like that of --pairs, for TEST")
		flags.IntVar(&c.k, "k", retrieval.DefaultK, "the `NUMBER` of neighbours")
		flags.IntVar(&c.frequent, "frequent", 0,
			"call a class frequent if it has over `N` training rows (default: the head classes)")
		const classUsage = "show the class with this `LABEL`; may be repeated (default: three large and five small)"
		flags.Func("class", classUsage, func(label string) error {
			c.classes = append(c.classes, label)
			return nil
		})
		return c.run
	},
}

type compareCommand struct {
	*comparison.Flags
	input       *input.Flags
	fit         func(context.Context, *cli.Env) (dml.Options, error)
	testLabels  string
	testPairs   string
	k, frequent int
	classes     []string
}

func (c *compareCommand) run(ctx context.Context, env *cli.Env, args []string) error {
	fit, err := c.fit(ctx, env)
	if err != nil {
		return err
	}
	fit.Features.FillMissing = c.input.FillMissing
	counts := map[string]float64{"frequent": float64(c.frequent), "k": float64(c.k)}
	if err := cli.MustBePositive(env, counts); err != nil {
		return err
	}
	inputs := append(slices.Clone(args),
		c.input.LabelsFile, c.testLabels, c.input.PairsFile, c.input.QueriesFile, c.testPairs)
	if err := c.Check(env, inputs...); err != nil {
		return err
	}
	c.input.ReadForEncoder(fit.Encoder)
	train, test, err := c.read(env, args)
	if err != nil {
		return err
	}
	if err := options.RefuseIgnored(env, fit, train); err != nil {
		return err
	}
	err = env.RefuseIgnored(
		cli.Ignored(train.HasPairs(), "to pairs, which have no classes", "class", "frequent", "test-labels"))
	if err != nil {
		return err
	}
	if len(c.Methods) == len(compare.Names()) && (fit.Family != nil || train.Queries != nil) {
		c.Methods = nil // all that suit the model
	}
	study, err := c.Study.Open()
	if err != nil {
		return err
	}
	bar := term.NewProgress(env.Stderr, "comparing")
	result, err := compare.Metrics(ctx, study, train, test, compare.Options{
		Methods: c.Methods, Trials: c.Trials, Seeds: c.Seeds, K: c.k,
		Frequent: c.frequent, Classes: c.classes, Fit: fit, Progress: bar.Update,
	})
	bar.Clear()
	switch {
	case errors.Is(err, tune.ErrPending):
		return c.Study.Pending(env, study)
	case errors.Is(err, dml.ErrOptions):
		return cli.Usagef("%v", err)
	case err != nil:
		return err
	}
	p := metricTables(result, fit, c.frequent)
	if train.HasPairs() {
		p = searchTables(result)
	}
	p.Title = "Metrics compared on " + train.Source
	if err := c.Print(env, result, result.Rows, p); err != nil || c.HTML == "" {
		return err
	}
	if !train.HasPairs() {
		if err := addMetricPictures(ctx, p, result); err != nil {
			return err
		}
	}
	return comparison.WritePage(env, c.HTML, p)
}

// read reads TRAIN and TEST. test is nil if there is only one file.
func (c *compareCommand) read(env *cli.Env, args []string) (train, test *data.Table, err error) {
	if len(args) == 1 && c.testLabels != "" {
		return nil, nil, cli.Usagef("--test-labels needs a TEST file; the labels of %s go in --labels", args[0])
	}
	if (c.testPairs != "") != (len(args) == 2 && c.input.PairsFile != "") {
		return nil, nil, cli.Usagef("with --pairs, a TEST file and --test-pairs go together")
	}
	if len(args) == 2 && input.SameFile(args[0], args[1]) {
		return nil, nil, cli.Usagef(
			"TRAIN and TEST are the same file; give it once, and test rows will be held out of it")
	}
	train, err = c.input.Read(env, args[0], nil, data.LabelsRequired)
	if err != nil || len(args) == 1 {
		return train, nil, err
	}
	in, schema := *c.input, train.Schema()
	in.LabelsFile, in.PairsFile, in.Split = c.testLabels, c.testPairs, "test"
	path := args[1]
	if in.QueriesFile != "" {
		in.QueriesFile, path = path, args[0]
	}
	test, err = in.Read(env, path, &schema, data.LabelsRequired)
	if errors.Is(err, data.ErrColumns) && c.input.LabelsFile != "" && c.testLabels == "" {
		err = fmt.Errorf("%w\nThe test rows' file of labels goes in --test-labels", err)
	} else if err == nil {
		test.MatchLabels(train.Labels)
	}
	return train, test, err
}
