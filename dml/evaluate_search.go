package dml

// This file scores a model's rankings of documents against relevance judgements.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/retrieval"
)

// SearchEvaluation sets a model's rankings beside those that need no training.
type SearchEvaluation struct {
	Learned   *retrieval.RankReport
	Untrained *retrieval.RankReport // by the distance between the raw features, or a pretrained encoder's vectors
	BM25      *retrieval.RankReport // nil unless the rows have words
}

// EvaluateSearch ranks all of t's rows for each query that has a match among them, and scores the
// first K as trec_eval -c would. Blank rows match nothing. t must have pairs: see
// [data.Table.HasPairs]. If model is nil, the learned scores are the untrained ones.
// Documents are ranked as by [Model.Search]. Of the options, it uses K and Progress.
func EvaluateSearch(
	ctx context.Context, model *Model, t *data.Table, opts retrieval.SearchOptions,
) (e SearchEvaluation, err error) {
	s, err := newSearchTest(t, opts)
	if err != nil {
		return e, err
	}
	if model != nil {
		err = s.readPassages(ctx, model)
	} else {
		err = s.fitAndRead(ctx)
	}
	if err != nil {
		return e, err
	}
	queries, documents := s.queryRows, s.documentRows
	if t.Texts != nil && (model == nil || model.Pipeline().HasText()) {
		queries, documents = new(embedding.Terms).Weigh(queries), new(embedding.Terms).Weigh(documents)
	}
	if t.Texts != nil && (model == nil || model.Pretrained() == nil || model.ReadsPassages()) {
		if e.BM25, err = s.scoreBM25(ctx); err != nil {
			return e, err
		}
	}
	e.Untrained, err = s.scoreRows(ctx, queries, documents, false)
	if err != nil || model == nil {
		e.Learned = e.Untrained
		return e, err
	}
	e.Learned, err = s.scoreModel(ctx, model)
	return e, err
}

// ScoreSearch returns only the Learned scores of [EvaluateSearch].
func (m *Model) ScoreSearch(
	ctx context.Context, t *data.Table, opts retrieval.SearchOptions,
) (*retrieval.RankReport, error) {
	s, err := newSearchTest(t, opts)
	if err == nil {
		err = s.readPassages(ctx, m)
	}
	if err != nil {
		return nil, err
	}
	return s.scoreModel(ctx, m)
}

// VerifySearch scores only the pairs that a table with queries lists, by how well their
// distance tells the relevant from the irrelevant. That gives a threshold for a match.
func (m *Model) VerifySearch(ctx context.Context, t *data.Table) (Evaluation, error) {
	var test Test
	var rows [2][]int                // the queries and the documents that are listed
	places := [2]map[int]int{{}, {}} // the position of each in rows
	place := func(side, row int) int {
		if _, ok := places[side][row]; !ok {
			places[side][row] = len(rows[side])
			rows[side] = append(rows[side], row)
		}
		return places[side][row]
	}
	for _, j := range t.Judgements {
		if j.Grade != data.Excluded {
			query, document := place(0, j.Query), place(1, j.Document)
			test.Pairs = append(test.Pairs, data.Pair{A: query, B: document, Similar: j.Grade > 0})
		}
	}
	s := &searchTest{queries: t.Queries.Subset(rows[0]), documents: t.Subset(rows[1])}
	if err := s.read(ctx, m.core.Pipeline); err != nil {
		return Evaluation{}, err
	}
	test.Queries.Rows, test.Gallery = s.queryRows, &retrieval.Set{Rows: s.documentRows}
	return Evaluate(ctx, m, test)
}

// A searchTest holds a table's documents, and those of its queries that have a match.
type searchTest struct {
	documents, queries *data.Table
	judgements         []data.Judgement // of all the queries
	asked              []int            // the rows of the test's queries among all the queries
	k                  int
	search             retrieval.SearchOptions
	filter             *retrieval.Filter

	passages                []retrieval.Passage // nil unless some documents are split
	documentRows, queryRows data.Rows           // The first has a row for each passage.
}

func newSearchTest(t *data.Table, opts retrieval.SearchOptions) (*searchTest, error) {
	if t.Queries == nil {
		_, t = t.SplitPairs(0, 1, 0)
	}
	s := &searchTest{documents: t, judgements: t.AllJudgements(), k: cmp.Or(opts.K, retrieval.DefaultK)}
	excluded, mostExcluded := map[int]int{}, 0
	for _, j := range t.Judgements {
		if j.Grade > 0 {
			s.asked = append(s.asked, j.Query)
		} else if j.Grade == data.Excluded {
			excluded[j.Query]++
			mostExcluded = max(mostExcluded, excluded[j.Query])
		}
	}
	slices.Sort(s.asked)
	s.asked = slices.Compact(s.asked)
	if s.asked == nil {
		return nil, fmt.Errorf("%w: none of the pairs is similar, so there is nothing to find", ErrData)
	}
	s.queries = t.Queries.Subset(s.asked)
	s.search = retrieval.SearchOptions{K: min(s.k, t.Len()) + mostExcluded, Progress: opts.Progress}
	s.queries.Groups = nil // the judgements alone say what a query should find
	s.filter = retrieval.NewFilter(s.queries, t)
	return s, nil
}

func (s *searchTest) fitAndRead(ctx context.Context) error {
	pipeline, err := feature.Fit(s.documents, learn.SearchFeatures(s.documents, feature.Options{}))
	if err != nil {
		return err
	}
	return s.read(ctx, pipeline)
}

// readPassages is read for a model, which may need long documents split.
func (s *searchTest) readPassages(ctx context.Context, m *Model) (err error) {
	if s.passages, err = m.passages(ctx, s.documents); err != nil {
		return err
	}
	return s.read(ctx, m.core.Pipeline)
}

// read turns the documents and the queries into features.
func (s *searchTest) read(ctx context.Context, p *feature.Pipeline) (err error) {
	var progress feature.Progress
	if p.Encoder() != nil { // which takes far longer than the search
		progress = s.search.Progress
	}
	documents := passageTable(s.documents, s.passages)
	s.documentRows, err = p.WithTexts(documents.Schema().Texts).TransformContext(ctx, documents, progress)
	if err != nil {
		return err
	}
	s.queryRows, err = p.WithTexts(s.queries.Schema().Texts).ForQueries().TransformContext(ctx, s.queries, progress)
	return err
}

func (s *searchTest) scoreModel(ctx context.Context, model *Model) (*retrieval.RankReport, error) {
	documents, err := model.SparseEmbeddings(s.documentRows)
	if err != nil {
		return nil, err
	}
	queries, err := model.ForQueries().embedAll(s.queryRows)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.queries.Source, err)
	}
	return s.scoreRows(ctx, queries, documents, model.Hybrid())
}

func (s *searchTest) scoreRows(
	ctx context.Context, queries, documents data.Rows, hybrid bool,
) (*retrieval.RankReport, error) {
	d := retrieval.Documents{Embeddings: documents, Passages: s.passages, Hybrid: hybrid}
	lists, err := s.filter.Rank(ctx, queries, d, s.search)
	if err != nil {
		return nil, err
	}
	return s.score(func(place int) (rows []int) {
		for _, hit := range lists[place] {
			rows = append(rows, hit.Row)
		}
		return rows
	}), nil
}

func (s *searchTest) scoreBM25(ctx context.Context) (*retrieval.RankReport, error) {
	index, err := retrieval.NewBM25(s.documents)
	if errors.Is(err, ErrData) { // This means only that no text has a word. Their numbers may still rank them.
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lists, err := s.filter.Search(ctx, index, s.search)
	if err != nil {
		return nil, err
	}
	return s.score(func(place int) (rows []int) {
		for _, match := range lists[place] {
			rows = append(rows, match.Row)
		}
		return rows
	}), nil
}

// score scores the ranking of each query, given by its place among those that are asked.
func (s *searchTest) score(ranking func(place int) []int) *retrieval.RankReport {
	rankings := make([][]int, s.asked[len(s.asked)-1]+1)
	for place, query := range s.asked {
		rankings[query] = ranking(place)
	}
	return retrieval.ScoreRankings(rankings, s.judgements, s.k)
}
