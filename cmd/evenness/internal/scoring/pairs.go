package scoring

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
)

// sampledPairs is the number of similar pairs, and of dissimilar ones, that are sampled from
// labels. The AUC's standard error is then at most 0.003.
const sampledPairs = 20000

// pairScores is a [retrieval.Verification] at one threshold, in the shape of eval's JSON.
type pairScores struct {
	AUC             float64 `json:"auc"`
	Threshold       float64 `json:"threshold"`
	PairAccuracy    float64 `json:"pair_accuracy"`
	TrueMatchRate   float64 `json:"true_match_rate"`
	FalseMatchRate  float64 `json:"false_match_rate"`
	SimilarPairs    int     `json:"similar_pairs"`
	DissimilarPairs int     `json:"dissimilar_pairs"`

	suitsSearch bool
}

// atThreshold returns v's scores at the threshold that the user asked for.
func (e Scorer) atThreshold(v *retrieval.Verification) pairScores {
	t := v.Best()
	if e.FalseMatchRate != nil {
		t = v.AtFalseMatchRate(*e.FalseMatchRate)
	}
	return pairScores{v.AUC, t.Distance, t.Accuracy(), t.TrueMatchRate, t.FalseMatchRate, v.Similar, v.Dissimilar,
		v.ForSearch || e.FalseMatchRate != nil}
}

// PairsResult is what eval prints for a list of pairs.
type PairsResult struct {
	pairScores
	Untrained pairScores `json:"untrained"`

	hasModel bool
}

// EvaluatePairs scores how well distance tells the similar pairs from the dissimilar ones. pairs
// holds some or all of t's.
func (e Scorer) EvaluatePairs(
	ctx context.Context, env *cli.Env, t *data.Table, pairs []data.Pair,
) (*PairsResult, error) {
	if !slices.ContainsFunc(t.Pairs, IsDissimilar) {
		env.Notef("no pair is dissimilar, so random pairs that no chain of similar ones joins are tested as such")
		pairs = slices.Concat(pairs, retrieval.SampleDissimilar(t.Similarity(), sampledPairs, 0))
	}
	rows, err := e.Features(ctx, env, t)
	if err != nil {
		return nil, err
	}
	scores, err := e.score(ctx, env, dml.Test{Queries: retrieval.Set{Rows: rows}, Pairs: pairs})
	if err != nil {
		return nil, input.Locate(input.NameSource(err, t), t, nil)
	}
	r := &PairsResult{e.atThreshold(scores.Learned.Pairs), e.atThreshold(scores.Untrained.Pairs), e.Model != nil}
	if math.IsNaN(r.AUC) {
		return nil, fmt.Errorf("there are %d similar and %d dissimilar pairs to test, and both kinds are needed",
			r.SimilarPairs, r.DissimilarPairs)
	}
	if before, after := term.Percent(r.Untrained.AUC), term.Percent(r.AUC); r.AUC < r.Untrained.AUC && before != after {
		env.Warnf("learning made things worse: the AUC fell from %s to %s; train on more pairs, or try --blend",
			before, after)
	}
	return r, nil
}

// IsDissimilar reports whether a pair is marked as not alike.
func IsDissimilar(pair data.Pair) bool { return !pair.Similar }

// Print writes the table, and the threshold.
func (r *PairsResult) Print(w io.Writer) {
	before, after := r.Untrained, r.pairScores
	table, all := scoreTable{r.hasModel}, strconv.Itoa(r.SimilarPairs+r.DissimilarPairs)
	t := term.NewTable("l", table.header("percent", "pairs")...)
	t.Add(table.row(before.AUC, after.AUC, "AUC", all)...)
	if !math.IsNaN(after.Threshold) {
		t.Add(table.row(before.TrueMatchRate, after.TrueMatchRate, "true matches", strconv.Itoa(r.SimilarPairs))...)
		t.Add(table.row(before.FalseMatchRate, after.FalseMatchRate,
			"false matches", strconv.Itoa(r.DissimilarPairs))...)
	}
	t.Print(w)
	switch {
	case math.IsNaN(after.Threshold):
		fmt.Fprintln(w, "No threshold gives so few false matches.")
	case !after.suitsSearch:
		fmt.Fprintf(w, "These pairs are best told apart at a distance of %.5g. A search meets nearer mismatches; "+
			"to find duplicates, use match.\n", after.Threshold)
	case r.hasModel:
		fmt.Fprintf(w, "Rows match up to a distance of %.5g, which search takes as --threshold.\n", after.Threshold)
	default:
		fmt.Fprintf(w, "Rows match up to a distance of %.5g.\n", after.Threshold)
	}
}
