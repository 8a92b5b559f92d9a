package dml_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
)

// synonyms returns n documents of three topic words and some filler, each with a query.
// The query has one of those words, and other names for the other two.
func synonyms(n int) *data.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	word := func(kind, number int) string {
		return string([]rune{rune('a' + kind), rune('a' + number), rune('a' + (number*7+kind*5)%26)})
	}
	documents, queries := make([]string, n), make([]string, n)
	t := &data.Table{Texts: []data.TextColumn{{Name: "body", Values: documents}}}
	t.Queries = &data.Table{Texts: []data.TextColumn{{Name: "ask", Values: queries}}}
	for i := range n {
		a, b, c := rng.IntN(10), rng.IntN(10), rng.IntN(10)
		subject := strings.Join([]string{word(0, a), word(1, b), word(2, c)}, " ")
		documents[i] = subject + strings.Repeat(" "+word(9, rng.IntN(20)), rng.IntN(3))
		queries[i] = strings.Join([]string{word(0, a), word(3, b), word(4, c)}, " ")
		t.Judgements = append(t.Judgements, data.Judgement{Query: i, Document: i, Grade: 1})
	}
	return t
}

// turned returns n vectors, each with a query that has its coordinates in another order, moved and blurred.
func turned(n, d int) *data.Table {
	rng := rand.New(rand.NewPCG(3, 4))
	t := &data.Table{Numbers: mat.New[float32](n, d), Queries: &data.Table{Numbers: mat.New[float32](n, d)}}
	for i := range n {
		for j := range d {
			t.Numbers.Set(i, j, float32(3+rng.NormFloat64()))
			t.Queries.Numbers.Set(i, (j+1)%d, t.Numbers.At(i, j)-5+float32(0.2*rng.NormFloat64()))
		}
		t.Judgements = append(t.Judgements, data.Judgement{Query: i, Document: i, Grade: 1})
	}
	return t
}

// fitAndRank holds out a quarter of t's queries, and scores a model that has been saved and read again.
func fitAndRank(t *testing.T, table *data.Table, opts dml.Options) (*dml.Model, dml.SearchEvaluation) {
	t.Helper()
	train, test := table.SplitPairs(0, 0.25, 9)
	fitted, err := dml.FitTable(t.Context(), train, opts)
	if err != nil {
		t.Fatal(err)
	}
	model, err := dml.Read(bytes.NewReader(saved(t, fitted)))
	if err != nil || !bytes.Equal(saved(t, model), saved(t, fitted)) {
		t.Fatalf("the model does not read back whole: %v", err)
	}
	e, err := dml.EvaluateSearch(t.Context(), model, test, retrieval.SearchOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return model, e
}

func TestSearchLearnsSynonyms(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many fits")
	}
	model, e := fitAndRank(t, synonyms(240), dml.Options{Components: 24})
	check, _ := model.Check()
	low, _ := e.Learned.Gain(e.BM25)
	if e.Learned.NDCG < 0.7 || e.Untrained.NDCG > 0.4 || low < 0.3 || !check.Helped || check.Queries != 180 {
		t.Errorf("learned %v, untrained %v, BM25 %v, after %+v", e.Learned.NDCG, e.Untrained.NDCG, e.BM25.NDCG, check)
	}
	deepOpts := dml.Options{Components: 24, Hidden: 16, Rate: 0.1, Blend: 0.1, NoCheck: true}
	_, deep := fitAndRank(t, synonyms(240), deepOpts)
	if deep.Learned.NDCG < 0.6 {
		t.Errorf("with a hidden layer: %v", deep.Learned.NDCG)
	}
}

func TestEmbeddingsOfBothSidesGiveTheRanking(t *testing.T) {
	table := synonyms(60)
	table.Texts[0].Values[59] = ""
	model, _ := fitAndRank(t, table, dml.Options{Components: 4, Steps: 3, NoCheck: true})
	documents, errD := model.EmbedTable(t.Context(), table)
	queries, errQ := model.ForQueries().EmbedTable(t.Context(), table.Queries)
	if err := errors.Join(errD, errQ); err != nil || model.Symmetric() {
		t.Fatal(err, model.Symmetric())
	}
	lists, _ := retrieval.Scan(t.Context(), data.Dense(queries), data.Dense(documents), retrieval.SearchOptions{K: 3})
	rankings := make([][]int, len(lists))
	for i, list := range lists {
		rankings[i] = []int{list[0].Row, list[1].Row, list[2].Row}
		one, _ := model.EmbedText(table.Text(i))
		if asm.SquaredDistance(one, documents.Row(i)) > 1e-10 || list[0].Row == 59 {
			t.Errorf("row %d embeds differently alone, or finds the empty document first: %v", i, list)
		}
	}
	want, _ := model.ScoreSearch(t.Context(), table, retrieval.SearchOptions{K: 3})
	if got := retrieval.ScoreRankings(rankings, table.Judgements, 3); got.RankScores != want.RankScores {
		t.Errorf("%v, want %v", got.RankScores, want.RankScores)
	}
	plain, _ := fitAndRank(t, table, dml.Options{Components: 4, Steps: 3, NoCheck: true, Symmetric: true})
	if !plain.Symmetric() {
		t.Error("the option Symmetric was not obeyed")
	}
}

func TestQueryOnlyLeavesTheDocumentsAlone(t *testing.T) {
	table := turned(120, 8)
	for _, hidden := range []int{0, 4} {
		opts := dml.Options{QueryOnly: true, Hidden: hidden, Steps: 5, NoCheck: testing.Short()}
		model, e := fitAndRank(t, table, opts)
		z, err := model.EmbedTable(t.Context(), table)
		if err != nil || !slices.Equal(z.Data(), table.Numbers.Data()) ||
			e.Learned.NDCG < 0.95 || e.Untrained.NDCG > 0.2 {
			t.Errorf("%d hidden units: %v; learned %v, untrained %v", hidden, err, e.Learned.NDCG, e.Untrained.NDCG)
		}
	}

	texts := synonyms(120)
	first, before := fitAndRank(t, texts, dml.Options{Components: 24, Steps: 1, Rate: 1e-6, Blend: 0.1, NoCheck: true})
	further := dml.Options{Init: first, QueryOnly: true, Steps: 30, Rate: 0.05, NoCheck: true}
	second, after := fitAndRank(t, texts, further)
	old, _ := first.EmbedTable(t.Context(), texts)
	now, _ := second.EmbedTable(t.Context(), texts)
	if !slices.Equal(old.Data(), now.Data()) || after.Learned.NDCG < before.Learned.NDCG+0.1 {
		t.Errorf("the documents moved, or nDCG went only from %v to %v", before.Learned.NDCG, after.Learned.NDCG)
	}
}

func TestListedDissimilarPairsDoNoHarm(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes many fits")
	}
	const n = 160
	search := synonyms(n)
	texts := slices.Concat(search.Texts[0].Values, search.Queries.Texts[0].Values)
	merged := &data.Table{Texts: []data.TextColumn{{Name: "text", Values: texts}}}
	var scores []float64
	for _, similar := range []bool{true, false} {
		for i := range n {
			merged.Pairs = append(merged.Pairs, data.Pair{A: (i + len(scores)) % n, B: n + i, Similar: similar})
		}
		_, e := fitAndRank(t, merged, dml.Options{Components: 24})
		scores = append(scores, e.Learned.NDCG)
		if e.Learned.NDCG < e.Untrained.NDCG+0.2 {
			t.Errorf("learned %v, untrained %v", e.Learned.NDCG, e.Untrained.NDCG)
		}
	}
	if scores[1] < scores[0]-0.05 {
		t.Errorf("dissimilar pairs took nDCG from %v to %v", scores[0], scores[1])
	}
}

func TestSearchIsTheSameOnAnyThreadsAndAfterResuming(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	table, opts := synonyms(40), dml.Options{Components: 4, Steps: 6, Rate: 0.02, NoCheck: testing.Short()}
	want := saved(t, mustFitChecked(t, table, opts))
	runtime.GOMAXPROCS(3)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Checkpoint, opts.Progress = filepath.Join(t.TempDir(), "checkpoint"), func(p dml.Progress) {
		if p.Step == 3 {
			cancel()
		}
	}
	if _, err := dml.FitTable(ctx, table, opts); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	opts.Resume = true
	if model, err := dml.FitTable(t.Context(), table, opts); err != nil || !bytes.Equal(saved(t, model), want) {
		t.Errorf("the resumed fit differs: %v", err)
	}
}

func TestBadSearches(t *testing.T) {
	wantError(t, synonyms(9), dml.Options{Loss: dml.Pair}, dml.ErrOptions, "only by the default method")
	narrow := dml.Options{QueryOnly: true, Components: 2}
	wantError(t, turned(9, 4), narrow, dml.ErrOptions, "the documents' 4 components")
	wantError(t, turned(9, 4), dml.Options{QueryOnly: true, Normalize: true}, dml.ErrOptions, "keeps the documents'")
	wantError(t, blobs(20, 4, 1), dml.Options{QueryOnly: true}, dml.ErrOptions, "needs a table of queries")
	unanswered := synonyms(9)
	unanswered.Judgements = []data.Judgement{{Query: 1, Document: 2}}
	wantError(t, unanswered, dml.Options{}, dml.ErrData, "none of the pairs")
}

func ExampleEvaluateSearch() {
	text := func(values ...string) []data.TextColumn { return []data.TextColumn{{Name: "text", Values: values}} }
	documents := &data.Table{
		Texts:   text("red wine", "white wine", "red paint"),
		Queries: &data.Table{Texts: text("paint", "a white grape", "claret")},
		Judgements: []data.Judgement{
			{Query: 0, Document: 2, Grade: 1}, {Query: 1, Document: 1, Grade: 2}, {Query: 2, Document: 0, Grade: 1},
		},
	}
	// Without a model, it scores only the rankings that need no training.
	e, err := dml.EvaluateSearch(context.Background(), nil, documents, retrieval.SearchOptions{K: 1})
	if err != nil {
		panic(err)
	}
	// No document has the word "claret", so BM25 answers two of the three queries.
	fmt.Printf("%.2f\n", e.BM25.NDCG)
	// Output: 0.67
}

func TestTextsWithoutWordsHaveNoBM25(t *testing.T) {
	table := turned(9, 4)
	for _, side := range []*data.Table{table, table.Queries} {
		side.Texts = []data.TextColumn{{Name: "note", Values: make([]string, side.Len())}}
	}
	e, err := dml.EvaluateSearch(t.Context(), nil, table, retrieval.SearchOptions{})
	if err != nil || e.BM25 != nil || e.Untrained == nil {
		t.Errorf("got %+v, %v", e, err)
	}
}
