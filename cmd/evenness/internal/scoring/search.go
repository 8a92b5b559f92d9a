package scoring

import (
	"context"
	"errors"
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

// SearchResult is what eval prints for rankings. Without a model, the first scores are the untrained ones.
type SearchResult struct {
	K         int `json:"k"`
	Queries   int `json:"queries"`
	Skipped   int `json:"skipped"` // the queries that are not judged
	Documents int `json:"documents"`

	// Unanswerable counts the scored queries that have no relevant document among these.
	Unanswerable int `json:"unanswerable"`

	retrieval.RankScores
	Untrained retrieval.RankScores  `json:"untrained"`
	BM25      *retrieval.RankScores `json:"bm25,omitempty"`

	// These are 95% confidence intervals for the gain in nDCG.
	Gain     *interval `json:"gain,omitempty"`
	OverBM25 *interval `json:"gain_over_bm25,omitempty"`

	// Listed is how well distance tells the relevant pairs from the irrelevant ones, if both are listed.
	Listed *PairsResult `json:"listed_pairs,omitempty"`

	Evaluation dml.SearchEvaluation `json:"-"`

	rowNames [2]string // of the untrained scores and the others
}

// EvaluateSearch scores the rankings of t's documents for its queries, and warns where learning did harm.
func (e Scorer) EvaluateSearch(ctx context.Context, env *cli.Env, t *data.Table, k int) (*SearchResult, error) {
	bar := term.NewProgress(env.Stderr, "ranking")
	scores, err := dml.EvaluateSearch(ctx, e.Model, t, retrieval.SearchOptions{
		K: k, Progress: bar.Count,
	})
	bar.Clear()
	if errors.Is(err, dml.ErrData) && !errors.Is(err, dml.ErrNotFinite) {
		return nil, fmt.Errorf("%s: no query has a relevant document, so there is nothing to find", t.Queries.Source)
	} else if err != nil {
		return nil, input.NameSource(err, t)
	}
	answerable, unjudged := map[int]bool{}, t.Queries.Len()
	for _, j := range t.Judgements {
		if j.Grade > 0 {
			answerable[j.Query] = true
		}
	}
	for _, query := range scores.Learned.Queries {
		if query < t.Queries.Len() {
			unjudged--
		}
	}
	scored := len(scores.Learned.Queries)
	r := &SearchResult{
		K: k, Queries: scored, Skipped: unjudged, Documents: t.Len(), Unanswerable: scored - len(answerable),
		RankScores: scores.Learned.RankScores, Untrained: scores.Untrained.RankScores, Evaluation: scores,
	}
	r.rowNames = [2]string{"untrained", "learned"}
	raw, advice := "the raw features", "train on more pairs, or try a larger --blend"
	if e.Model != nil && e.Model.Hybrid() {
		r.rowNames = [2]string{"meaning alone", "meaning and words"}
		raw, advice = "meaning alone", "search that way, or learn from pairs with fit --encoder"
	}
	if e.Model != nil {
		if _, err := input.NoteCut(ctx, env, e.ForQueries().Encoder(), t.Queries, ""); err != nil {
			return nil, err
		}
	}
	gain := func(name string, other *retrieval.RankReport) *interval {
		if e.Model == nil {
			return nil
		}
		if ours, theirs := term.Percent(r.NDCG), term.Percent(other.NDCG); r.NDCG < other.NDCG && ours != theirs {
			env.Warnf("the model ranks worse than %s: nDCG@%d is %s against %s; %s", name, k, ours, theirs, advice)
		}
		low, high := scores.Learned.Gain(other)
		return &interval{low, high}
	}
	r.Gain = gain(raw, scores.Untrained)
	if scores.BM25 != nil {
		r.BM25, r.OverBM25 = &scores.BM25.RankScores, gain("BM25", scores.BM25)
	}
	if e.Model != nil && slices.ContainsFunc(t.Judgements, func(j data.Judgement) bool { return j.Grade == 0 }) {
		if _, err := input.NoteCut(ctx, env, e.Encoder(), t, ", which matters only to the listed pairs"); err != nil {
			return nil, err
		}
		listed, err := e.Model.VerifySearch(ctx, t)
		if err != nil {
			return nil, input.NameSource(err, t)
		}
		r.Listed = &PairsResult{e.atThreshold(listed.Learned.Pairs), e.atThreshold(listed.Untrained.Pairs), true}
	}
	return r, nil
}

// Cells returns the table of scores, with its header first.
func (r *SearchResult) Cells() [][]string {
	at := "@" + strconv.Itoa(r.K)
	cells := [][]string{{"percent", "nDCG" + at, "MRR" + at, "recall" + at}}
	add := func(name string, s retrieval.RankScores) {
		cells = append(cells, []string{name, term.Percent(s.NDCG), term.Percent(s.MRR), term.Percent(s.Recall)})
	}
	if r.BM25 != nil {
		add("BM25", *r.BM25)
	}
	add(r.rowNames[0], r.Untrained)
	if r.Gain != nil {
		add(r.rowNames[1], r.RankScores)
	}
	return cells
}

// Remarks returns the sentences that go below that table.
func (r *SearchResult) Remarks() []string {
	remarks := []string{fmt.Sprintf("Each of %d queries ranked %d documents.", r.Queries, r.Documents)}
	if r.Unanswerable > 0 {
		remarks = append(remarks, fmt.Sprintf(
			"Of those queries, %d have no relevant document to find, and score 0, as with trec_eval -c.",
			r.Unanswerable))
	}
	addGain := func(baseline string, gain *interval) {
		if gain != nil && !math.IsNaN(gain.Low) {
			const format = "With 95%% confidence, the gain in nDCG over %s is between %+.1f and %+.1f."
			remarks = append(remarks, fmt.Sprintf(format, baseline, 100*gain.Low, 100*gain.High))
		}
	}
	addGain(r.rowNames[0], r.Gain)
	addGain("BM25", r.OverBM25)
	return remarks
}

// Print writes the table and the remarks.
func (r *SearchResult) Print(w io.Writer) {
	cells := r.Cells()
	table := term.NewTable("l", cells[0]...)
	for _, row := range cells[1:] {
		table.Add(row...)
	}
	table.Print(w)
	for _, remark := range r.Remarks() {
		fmt.Fprintln(w, remark)
	}
	if r.Listed != nil {
		fmt.Fprintln(w)
		r.Listed.Print(w)
	}
}
