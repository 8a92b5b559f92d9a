// Package evaluate holds the verbs that say how good a model is: eval, report, inspect and compare.
package evaluate

import (
	"context"
	"flag"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/scoring"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
)

// Eval is the verb "eval".
var Eval = &cli.Verb{
	Name:    "eval",
	Summary: "Measure how often a row's nearest neighbours share its label",
	Details: `Each row of TEST looks for neighbours among its other rows, or in the gallery.
The untrained score is that of Euclidean distance between the raw features, and
is the only one when there is no model.

Head classes are the largest, which together hold half of the training rows (or
of the gallery, without a model). The rest are the tail, and those of them that
training never saw are also scored apart. Macro weighs every class equally.
Rows with several labels are alike if they share any. With --group, a row's own
group is left out of its results.

The AUC is the chance that a similar pair is closer than a dissimilar one, over a
sample of pairs or those of --pairs. The threshold is the distance that best tells
the two kinds apart among the neighbours that a search meets, or the one that keeps
to --false-match-rate.

Accuracy and macro-F1 are those of predict without a gallery. Coverage is the share
of the rows that are answered, if only the most confident are. Sets of tags are scored
by micro-F1, which counts every tag of every row, and macro-F1, the mean over tags.

With --gallery and --pairs, TEST holds queries, and each ranks all the documents. The
scores are nDCG, MRR and recall as trec_eval -c gives them, beside those of the raw
features and of BM25. A folder in BEIR's layout, or a table of paired texts, needs neither flag.

With --encoder, labelled rows are scored by a pretrained encoder's own vectors. Documents
are ranked as search ranks them, by meaning and exact words, and also by meaning alone.

An autoencoder is also scored on tags that are hidden from it, and a topic model by
perplexity and coherence, for which no labels are needed.`,
	Example: `evenness eval test.csv --model metric.safetensors
evenness eval test.csv --model metric.safetensors --gallery train.csv -k 5 --per-class
evenness eval items.csv --model metric.safetensors --pairs pairs.csv --false-match-rate 0.01
evenness eval queries.tsv --model metric.safetensors --gallery documents.tsv --pairs pairs.tsv
evenness eval test.tsv --encoder sentence-transformers/all-MiniLM-L6-v2`,
	Args: []string{"TEST"},
	Setup: func(flags *flag.FlagSet) cli.Action {
		c := &evalCommand{testFlags: addTestFlags(flags)}
		c.AddEncoderFlags(flags)
		flags.BoolVar(&c.perClass, "per-class", false, "also score each class")
		flags.Float64Var(&c.falseMatchRate, "false-match-rate", 0,
			"the largest `SHARE` of dissimilar pairs that the threshold may match")
		return c.run
	},
}

type evalCommand struct {
	testFlags
	perClass       bool
	falseMatchRate float64
}

func (c *evalCommand) run(ctx context.Context, env *cli.Env, args []string) error {
	ranks := c.HasGallery() || input.IsFolder(args[0])
	switch {
	case c.PairsFile != "" && (c.perClass || env.Given("k") && !ranks):
		return cli.Usagef("with --pairs there are no classes, and without --gallery no ranking, " +
			"so --per-class and -k do not apply")
	case !(c.falseMatchRate >= 0 && c.falseMatchRate <= 1):
		return cli.Usagef("--false-match-rate cannot be %v: it takes a share up to 1, such as 0.01", c.falseMatchRate)
	}
	e, err := c.LoadEmbedder(ctx, env, *c.Model)
	if err != nil {
		return err
	}
	t, err := c.readTestFor(env, e, args[0], data.LabelsOptional)
	if err != nil {
		return err
	}
	hasIrrelevant := slices.ContainsFunc(t.rows.Judgements, func(j data.Judgement) bool { return j.Grade == 0 })
	err = env.RefuseIgnored(cli.Ignored(t.rows.Queries != nil && !hasIrrelevant,
		"unless --pairs also lists irrelevant documents", "false-match-rate"))
	if err != nil {
		return err
	}
	if env.Given("false-match-rate") {
		t.scorer.FalseMatchRate = &c.falseMatchRate
	}
	result, err := c.score(ctx, env, t)
	if err != nil {
		return err
	}
	return env.Result(result, result.Print)
}

// score returns the scores that suit the test: of rankings, of pairs, of unlabelled rows, or of labelled ones.
func (c *evalCommand) score(ctx context.Context, env *cli.Env, t testData) (scoring.Result, error) {
	switch {
	case t.rows.Queries != nil:
		return t.scorer.EvaluateSearch(ctx, env, t.rows, c.K)
	case t.rows.Pairs != nil:
		return t.scorer.EvaluatePairs(ctx, env, t.rows, t.rows.Pairs)
	case t.rows.Labels == nil:
		features, err := t.scorer.Pipeline.TransformContext(ctx, t.rows, nil)
		if err != nil {
			return nil, err
		}
		return t.scorer.ScoreLatent(ctx, retrieval.Set{Rows: features}, c.K)
	}
	result, err := t.scorer.Evaluate(ctx, env, t.rows, t.gallery, c.K)
	if err == nil && c.perClass {
		result.AddClasses()
	}
	return result, err
}
