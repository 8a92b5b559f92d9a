package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// searchFiles writes 40 documents, a query for each with the same id, and their pairs.
func searchFiles(t *testing.T) (documents, queries, pairs string) {
	documents, queries, pairs = "id,title,body\n", "id,question\n", "query,document\n"
	for i := range 40 {
		documents += fmt.Sprintf("%d,a maker%c of parts,the model%d in shade%d%s\n",
			i, 'a'+i%8, i%20, i%3, strings.Repeat(" and so on", i%4))
		queries += fmt.Sprintf("%d,who has model%d in colour%d\n", i, i%20, i%3)
		pairs += fmt.Sprintf("%d,%[1]d\n", i)
	}
	return writeFile(t, "documents.csv", documents),
		writeFile(t, "queries.csv", queries),
		writeFile(t, "pairs.csv", pairs)
}

type rankedJSON struct {
	Results []struct {
		Neighbours []struct {
			ID              string
			Distance, Score float64
		}
	}
}

func (r rankedJSON) ids() (ids []string) {
	for _, result := range r.Results {
		ids = append(ids, result.Neighbours[0].ID)
	}
	return ids
}

type rankScoresJSON struct {
	Queries         int
	Recall          float64 `json:"recall_at_k"`
	Untrained, BM25 *rankScoresJSON
	Gain            *struct{ Low, High float64 }
}

func TestEveryVerbRanksAlike(t *testing.T) {
	documents, queries, pairs := searchFiles(t)
	dir := t.TempDir()
	model, run := filepath.Join(dir, "model"), filepath.Join(dir, "run")
	var fitted struct {
		Queries int
		Holdout rankScoresJSON
	}
	stderr := runJSON(t, &fitted, "fit", documents, "--queries", queries, "--pairs", pairs, "-o", model,
		"--components", "4", "--steps", "5", "--check=false", "--holdout", "0.25")
	if fitted.Queries != 30 || fitted.Holdout.Queries != 10 || !strings.Contains(stderr, "--as queries") {
		t.Errorf("%+v\n%s", fitted, stderr)
	}

	var scores rankScoresJSON
	var direct, stored, indexed, bm25 rankedJSON
	runJSON(t, &scores, "eval", queries, "--gallery", documents, "--pairs", pairs, "--model", model, "-k", "1")
	runJSON(t, &direct, "search", queries, "--gallery", documents, "--model", model, "-k", "1", "--run", run)
	runJSON(t, &bm25, "search", queries, "--gallery", documents, "-k", "1")
	for want, found := range map[*rankScoresJSON]rankedJSON{&scores: direct, scores.BM25: bm25} {
		hits := 0
		for i, id := range found.ids() {
			if id == fmt.Sprint(i) {
				hits++
			}
		}
		if float64(hits)/40 != want.Recall || hits < 15 {
			t.Errorf("search found %d of 40, and eval says %v", hits, want.Recall)
		}
	}
	text, _ := os.ReadFile(run)
	if !strings.HasPrefix(string(text), "0 Q0 "+direct.ids()[0]+" 1 -") || scores.Gain == nil {
		t.Errorf("the run begins %.40q, and the gain is %v", text, scores.Gain)
	}

	mustRun(t, "embed", documents, "--model", model, "-o", model+".csv", "--as", "documents")
	runJSON(t, &stored, "search", queries, "--embedded", model+".csv", "--model", model, "-k", "1")
	mustRun(t, "index", "add", filepath.Join(dir, "index"), documents, "--model", model)
	runJSON(t, &indexed, "index", "search", filepath.Join(dir, "index"), queries, "-k", "1")
	if !slices.Equal(stored.ids(), direct.ids()) || !slices.Equal(indexed.ids(), direct.ids()) {
		t.Errorf("direct %v, stored %v, indexed %v", direct.ids(), stored.ids(), indexed.ids())
	}
	mustRun(t, "embed", queries, "--model", model, "-o", model+".queries.csv", "--as", "queries")
	runJSON(t, &stored, "search", model+".queries.csv", "--gallery", model+".csv", "-k", "1")
	for i, want := range direct.Results {
		for _, got := range []rankedJSON{stored, indexed} {
			if d := got.Results[i].Neighbours[0].Distance - want.Neighbours[0].Distance; d*d > 1e-8 {
				t.Fatalf("query %d: %v, want %v", i, got.Results[i], want)
			}
		}
	}

	mustRun(t, "report", queries, "--gallery", documents, "--pairs", pairs, "--model", model, "-o", model+".html")
	if page, _ := os.ReadFile(model + ".html"); !strings.Contains(string(page), "BM25") {
		t.Error("the report lacks BM25")
	}
	mustFail(t, 2, "--queries needs --pairs", "fit", documents, "--queries", queries, "-o", model)
	mustFail(t, 2, "would overwrite", "search", queries, "--gallery", documents, "--run", queries)
	mustFail(t, 2, "--threshold does not apply", "search", queries, "--gallery", documents, "--threshold", "1")
}

func TestTuneAndCompareTakePairs(t *testing.T) {
	documents, queries, pairs := searchFiles(t)
	small := []string{"--steps", "3", "--components", "4", "--tokens", "words", "--trials", "2"}
	var tuned struct {
		Measure string
		Best    struct{ Score float64 }
	}
	var compared struct {
		Methods []struct {
			Figures map[string]struct{ Mean float64 }
		}
	}
	for _, supervision := range [][]string{
		{documents, "--queries", queries, "--pairs", pairs},
		{documents, "--pairs", writeFile(t, "own.csv", "0,20\n1,21\n2,22\n3,23\n4,24\n5,25\n6,26\n7,27\n8,28\n9,29\n")},
	} {
		runJSON(t, &tuned,
			slices.Concat([]string{"tune", "-o", pairs + ".model", "--folds", "2"}, supervision, small)...)
		runJSON(t, &compared,
			slices.Concat([]string{"compare", "--methods", "euclidean,uer", "--seeds", "1"}, supervision, small)...)
		m := compared.Methods
		if tuned.Measure != "ndcg" || tuned.Best.Score < 0.2 ||
			m[0].Figures["bm25_ndcg_at_k"].Mean < 0.2 || m[1].Figures["ndcg_at_k"].Mean == 0 {
			t.Errorf("%v: %+v, %+v", supervision[1], tuned, compared)
		}
	}
}

func TestFitFromPairsWarnsWhenItIsWorse(t *testing.T) {
	documents, queries, pairs := searchFiles(t)
	_, stderr := mustRun(t, "fit", documents, "--queries", queries, "--pairs", pairs,
		"-o", pairs+".model", "--components", "1", "--blend", "0", "--steps", "2")
	if !strings.Contains(stderr, "learning did worse than the raw features") {
		t.Error(stderr)
	}
}

func TestPairedTextsAreNotClasses(t *testing.T) {
	rows := "sentence1,sentence2,label\n"
	for i := range 20 {
		rows += fmt.Sprintf("ask item%d,offer item%[1]d,1\nask item%[1]d,spare part%[1]d,0\n", i)
	}
	path := writeFile(t, "pairs.csv", rows)
	var fitted struct {
		Classes, Queries int
		Dissimilar       int `json:"dissimilar_pairs"`
	}
	var scores struct {
		Listed pairsJSON `json:"listed_pairs"`
	}
	runJSON(t, &fitted, "fit", path, "-o", path+".model", "--steps", "2")
	runJSON(t, &scores, "eval", path, "--model", path+".model")
	if fitted.Classes != 0 || fitted.Queries != 20 || fitted.Dissimilar != 20 || scores.Listed.AUC != 1 {
		t.Errorf("%+v, %+v", fitted, scores)
	}
}

func TestBlendZeroIsNoBlendForAnyLearner(t *testing.T) {
	train := writeFile(t, "train.csv", signalCSV(1, 0, "a", "b"))
	for _, args := range [][]string{{"fit", "--method", "gmml"}, {"tune", "--trials", "1", "--steps", "2"}} {
		var result struct{ Settings struct{ Blend float64 } }
		runJSON(t, &result, append(args, train, "-o", train+".model", "--blend", "0")...)
		if result.Settings.Blend != 0 {
			t.Errorf("%v: %+v", args, result)
		}
	}
}

// The scores are those that trec_eval -c gives the run that search writes.
func TestAwkwardJudgementsScoreAsInTrecEval(t *testing.T) {
	documents := writeFile(t, "documents.tsv",
		"id\ttext\nd1\tred apple pie\nd2\tpear tart\nd3\t\nd4\tblack bean soup\nq3\tripe pear\n")
	queries := writeFile(t, "queries.tsv", "id\ttext\nq1\tapple pie\nq2\tbean soup\nq3\tripe pear\nq4\t\n")
	for qrels, want := range map[string]float64{
		"q1 0 d1 1\nq1 0 d9 1\nq2 0 d4 1\n": (1/(1+1/math.Log2(3)) + 1) / 2, // a document is absent
		"q1 0 d1 1\nq2 0 d9 1\n":            0.5,
		"q1 0 d1 1\nq9 0 d4 1\n":            0.5, // a query is absent
		"q1 0 d1 1\nq2 0 d4 0\n":            0.5, // nothing is relevant
		"q1 0 d1 1\nq4 0 d3 1\n":            0.5, // blanks do not match
		"q3 0 d2 1\n":                       1,   // the query is also a document
		"q3 0 q3 1\n":                       1,   // and is meant to find itself
	} {
		var got struct {
			Untrained, BM25 struct {
				NDCG float64 `json:"ndcg_at_k"`
			}
		}
		runJSON(t, &got, "eval", queries, "--gallery", documents, "--pairs", writeFile(t, "qrels", qrels))
		if math.Abs(got.Untrained.NDCG-want) > 1e-9 || math.Abs(got.BM25.NDCG-want) > 1e-9 {
			t.Errorf("%q: %+v, want %v", qrels, got, want)
		}
	}
	var found rankedJSON
	runJSON(t, &found, "search", queries, "--gallery", documents, "--run", queries+".run")
	if own, blank := found.Results[2].Neighbours, found.Results[3].Neighbours; own[0].ID != "d2" || len(blank) > 0 {
		t.Errorf("a query that is a document finds %v, and a blank one %v", own, blank)
	}
	repeated := writeFile(t, "repeated.tsv", "id\ttext\nd1\tred apple pie\nd1\tapple pie with cream\n")
	mustFail(t, 1, `"d1" twice`, "search", queries, "--gallery", repeated, "--run", repeated+".run")
}
