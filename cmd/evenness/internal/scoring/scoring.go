// Package scoring scores a model for eval, report and fit --holdout. It shows the progress,
// warns of what may mislead, and lays the scores out as tables and as JSON.
package scoring

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
)

// A Scorer scores a model, or only the raw features if its Embedder has no model.
type Scorer struct {
	input.Embedder
	FalseMatchRate *float64 // the most that the threshold may allow; nil asks for the most accurate threshold
	Sample         int      // how many queries to score; 0 leaves that to the size of the test
}

// A Result is the scores of any kind of test. It also encodes as JSON.
type Result interface{ Print(w io.Writer) }

// If a test has more than manyQueries, only a sample of about sampledQueries is scored.
const manyQueries, sampledQueries = 20000, 4000

// AddSampleFlag declares --sample. Its value is 0 if the flag is not given.
func AddSampleFlag(flags *flag.FlagSet) *int {
	sample := new(int)
	usage := fmt.Sprintf("score about `N` queries, or all (default: all of up to %d, and %d of more)",
		manyQueries, sampledQueries)
	flags.Func("sample", usage, func(value string) (err error) {
		if strings.EqualFold(value, "all") {
			*sample = math.MaxInt
			return nil
		}
		*sample, err = strconv.Atoi(value)
		if err != nil || *sample < 1 {
			return errors.New("it takes a positive number, or all")
		}
		return nil
	})
	return sample
}

// Evaluate scores how often the queries' neighbours in the gallery share their labels, and warns
// where learning did harm. If gallery is nil, the queries are ranked against each other.
func (e Scorer) Evaluate(ctx context.Context, env *cli.Env, queries, gallery *data.Table, k int) (*LabelResult, error) {
	test, err := e.Test(ctx, env, queries, gallery, k)
	if err != nil {
		return nil, err
	}
	return e.EvaluateTest(ctx, env, test, queries, gallery)
}

// Test returns the features and labels of two tables, with a sample of their pairs.
func (e Scorer) Test(
	ctx context.Context, env *cli.Env, queries, gallery *data.Table, k int,
) (test dml.Test, err error) {
	test.K, test.Sample = k, e.Sample
	if test.Sample == 0 && queries.Len() > manyQueries {
		test.Sample = sampledQueries
	}
	if test.Queries.Rows, err = e.Features(ctx, env, queries); err != nil {
		return test, err
	}
	test.Queries.Labels, test.Queries.Groups = queries.LabelSets(), queries.Groups
	if gallery != nil {
		rows, err := e.Features(ctx, env, gallery)
		if err != nil {
			return test, err
		}
		test.Gallery = &retrieval.Set{Rows: rows, Labels: gallery.LabelSets(), Groups: gallery.Groups}
	}
	test.Pairs = test.SamplePairs(sampledPairs, 0)
	return test, nil
}

// score runs a test with a progress bar.
func (e Scorer) score(ctx context.Context, env *cli.Env, test dml.Test) (dml.Evaluation, error) {
	bar := term.NewProgress(env.Stderr, "scoring")
	defer bar.Clear()
	test.Progress = bar.Count
	if e.Model == nil {
		return dml.Evaluate(ctx, nil, test)
	}
	return dml.Evaluate(ctx, e.Model, test)
}

// EvaluateTest is [Scorer.Evaluate] for a test that [Scorer.Test] has already made from the two
// tables.
func (e Scorer) EvaluateTest(
	ctx context.Context, env *cli.Env, test dml.Test, queries, gallery *data.Table,
) (*LabelResult, error) {
	scores, err := e.score(ctx, env, test)
	if err != nil {
		return nil, input.Locate(input.NameSource(err, queries), queries, gallery)
	}
	if err := checkMeaningful(test, scores.Untrained.All.Queries, queries, gallery); err != nil {
		return nil, err
	}
	warnIfWorse(env, scores.Learned.Report, scores.Untrained.Report)
	result := &LabelResult{
		K: test.K, LabelScores: e.labelScores(scores.Learned), Untrained: e.labelScores(scores.Untrained),
	}
	if e.Model != nil {
		low, high := scores.Learned.Gain(scores.Untrained.Report)
		result.Gain = &interval{low, high}
	}
	if result.Repeats, result.InGallery, err = test.Repeats(ctx); err != nil {
		return nil, err
	}
	result.Ceiling, result.Sampled = scores.Learned.Ceiling, scores.Learned.Weights != nil
	result.addCaveats(env, queries.Len(), gallery != nil)
	result.LatentScores, err = e.ScoreLatent(ctx, test.Queries, test.K)
	if err != nil || e.Model == nil {
		return result, err
	}
	predictions, err := e.Model.ClassifyRows(ctx, test.Queries.Rows, dml.ClassifyOptions{})
	if errors.Is(err, dml.ErrNoClasses) {
		return result, nil
	}
	if err != nil {
		return nil, err
	}
	classes := dml.ScorePredictions(predictions, test.Queries.Labels, e.Model.ClassCounts())
	result.ClassScores = &classes
	return result, nil
}

// checkMeaningful refuses a test that cannot tell a good metric from a bad one. scored is
// the number of queries that had a relevant row to find.
func checkMeaningful(test dml.Test, scored int, queries, gallery *data.Table) error {
	labels := slices.Concat(test.Queries.Labels, cmp.Or(test.Gallery, &test.Queries).Labels)
	switch {
	case scored == 0 && gallery == nil:
		return fmt.Errorf(
			"%s: no two of the %d rows to test share a label, so there is nothing to find; test more rows",
			queries.Source, queries.Len())
	case scored == 0:
		return fmt.Errorf("no label in %s is also in %s, so there is nothing to find; they begin with %.40q and %.40q",
			queries.Source, gallery.Source, queries.Labels[0], gallery.Labels[0])
	case len(data.NewTags(labels).Names()) == 1 && !queries.HasTags():
		return fmt.Errorf(
			"%s: all rows have the same label, %.40q, so any metric would be perfect; at least two classes are needed",
			queries.Source, queries.Labels[0])
	}
	return nil
}

// warnIfWorse warns of each fall in precision that is over its standard error.
func warnIfWorse(env *cli.Env, learned, untrained *retrieval.Report) {
	for _, group := range []struct {
		before, after retrieval.Scores
		name, advice  string
	}{
		{untrained.All, learned.All, "overall", "train on more rows, try other settings, or keep the raw features"},
		{
			untrained.Tail, learned.Tail, "for the tail classes",
			"give them more training rows, or try a larger --lambda",
		},
		{
			untrained.Unseen, learned.Unseen, "for classes that training never saw",
			"keep more of the raw distance with fit --blend 0.5, or let tune --unseen choose how much",
		},
	} {
		before, after := term.Percent(group.before.Precision), term.Percent(group.after.Precision)
		p := group.before.Precision
		noise := math.Sqrt(p * (1 - p) / float64(group.after.Queries*learned.K))
		if group.after.Precision < p-noise && before != after {
			env.Warnf("learning made things worse %s: precision@%d fell from %s to %s on %d queries; %s",
				group.name, learned.K, before, after, group.after.Queries, group.advice)
		}
	}
}
