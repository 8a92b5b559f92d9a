package retrieval_test

import (
	"math"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
)

func TestRankingsByHand(t *testing.T) {
	var judgements []data.Judgement
	triples := [][3]int{
		{2, 1, 1}, {0, 7, 1}, {0, 8, 3}, {0, 9, 2}, {0, 4, 1}, {0, 5, 0}, {0, 6, data.Excluded}, {1, 1, 0},
	}
	for _, j := range triples {
		judgements = append(judgements, data.Judgement{Query: j[0], Document: j[1], Grade: j[2]})
	}
	r := retrieval.ScoreRankings([][]int{{6, 5, 7, 8, 9}, {1}}, judgements, 3)
	ndcg := (1/math.Log2(3) + 3.0/2) / (3 + 2/math.Log2(3) + 1.0/2)
	if len(r.Each) != 3 || math.Abs(r.NDCG-ndcg/3) > 1e-12 || r.MRR != 0.5/3 || r.Recall != 0.5/3 {
		t.Errorf("%+v, want an nDCG of %v for the first query and 0 for the others", r, ndcg)
	}
	nothing := retrieval.ScoreRankings(nil, judgements, 3)
	if low, high := r.Gain(nothing); math.Abs(high-ndcg/3*2.96) > 1e-12 || math.Abs(low+high-2*ndcg/3) > 1e-12 {
		t.Errorf("the gain is from %v to %v", low, high)
	}
	if twice := retrieval.ScoreRankings([][]int{2: {1, 1}}, judgements[:1], 3); twice.Recall != 1 || twice.NDCG != 1 {
		t.Errorf("a repeated document: %+v", twice)
	}
}

func TestBM25ByHandAndAsARun(t *testing.T) {
	text := func(values ...string) []data.TextColumn { return []data.TextColumn{{Name: "text", Values: values}} }
	documents := &data.Table{
		IDs:   []string{"a", "b", "c", "d"},
		Texts: text("wing tip", "the wing wing root flap", "engine", "tip wing"),
	}
	queries := &data.Table{Texts: text("Wing", "rudder")}
	index, err := retrieval.NewBM25(documents)
	if err != nil {
		t.Fatal(err)
	}
	lists, err := index.Search(t.Context(), queries, retrieval.SearchOptions{})
	want := math.Log(1+1.5/3.5) * 2 * 2.2 / (2 + 1.2*(0.25+0.75*4/2.25))
	if err != nil || len(lists[0]) != 3 || lists[1] != nil || lists[0][0].Row != 1 ||
		math.Abs(float64(lists[0][0].Score)-want) > 1e-6 {
		t.Fatalf("%v, %v; want the first score %v", lists, err, want)
	}
	var run strings.Builder
	err = retrieval.WriteRun(&run, [][]retrieval.Match{{{Row: 3, Score: 1}, {Row: 0, Score: 1}}}, queries, documents)
	if err != nil || run.String() != "1 Q0 d 1 1 evenness\n1 Q0 a 2 0.99999994 evenness\n" {
		t.Errorf("%q, %v", &run, err)
	}
	for _, id := range []string{"a b", "", "b"} {
		documents.IDs[0] = id
		if err := retrieval.WriteRun(&run, lists, queries, documents); err == nil {
			t.Errorf("the id %q was written beside b", id)
		}
	}
}
