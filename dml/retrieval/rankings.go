package retrieval

// This file scores rankings against relevance judgements.
//
// The definitions are those of trec_eval's ndcg_cut, recip_rank and recall, for a run
// that is cut at k. With gᵢ the grade of the document at rank i, counted from 1,
//
//	DCG = Σ gᵢ / log₂(i + 1)
//
// and nDCG divides that by the DCG of the query's k best documents. The reciprocal
// rank is 1/i for the first relevant document, and recall is the share of the relevant
// documents that are found. A document without a judgement is irrelevant. As with
// trec_eval -c, the means are over all the queries that are judged, so one that finds nothing,
// or has nothing to find, scores 0.

import (
	"cmp"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
)

// RankScores are the scores of one ranking, or their means over many, as fractions.
type RankScores struct {
	NDCG   float64 `json:"ndcg_at_k"`
	MRR    float64 `json:"mrr_at_k"`
	Recall float64 `json:"recall_at_k"`
}

// RankReport says how well some rankings agree with the judgements.
type RankReport struct {
	RankScores // the means; NaN if no query is judged

	// Queries are the rows of the queries that are judged, ascending,
	// and Each holds their scores. The other queries are skipped.
	Queries []int        `json:"-"`
	Each    []RankScores `json:"-"`
}

// ScoreRankings scores the first k places of each query's ranking, which lists
// documents with the best first, and may come from any searcher. Documents that are
// [data.Excluded] for the query take no place, and a repeated one counts once. A query
// beyond the end of rankings has found nothing. A k of 0 means [DefaultK]. A table's
// judgements are [data.Table.AllJudgements].
func ScoreRankings(rankings [][]int, judgements []data.Judgement, k int) *RankReport {
	k = depth(k)
	sorted := slices.Clone(judgements)
	slices.SortStableFunc(sorted, func(a, b data.Judgement) int { return cmp.Compare(a.Query, b.Query) })
	r, grades := new(RankReport), map[int]int{}
	for i, j := range sorted {
		grades[j.Document] = j.Grade
		if i+1 < len(sorted) && sorted[i+1].Query == j.Query {
			continue
		}
		var ranking []int
		if j.Query < len(rankings) {
			ranking = rankings[j.Query]
		}
		if s, ok := scoreRanking(ranking, grades, k); ok {
			r.Queries, r.Each = append(r.Queries, j.Query), append(r.Each, s)
			r.NDCG, r.MRR, r.Recall = r.NDCG+s.NDCG, r.MRR+s.MRR, r.Recall+s.Recall
		}
		clear(grades)
	}
	n := float64(len(r.Each))
	r.NDCG, r.MRR, r.Recall = r.NDCG/n, r.MRR/n, r.Recall/n
	return r
}

// scoreRanking returns false if no document is judged. It changes the grades.
func scoreRanking(ranking []int, grades map[int]int, k int) (s RankScores, ok bool) {
	var best []int
	for _, grade := range grades {
		ok = ok || grade != data.Excluded
		if grade > 0 {
			best = append(best, grade)
		}
	}
	if best == nil {
		return s, ok
	}
	slices.SortFunc(best, func(a, b int) int { return cmp.Compare(b, a) })
	discounted := func(grade, rank int) float64 { return float64(grade) / math.Log2(float64(rank+1)) }
	ideal, rank := 0.0, 0
	for i, grade := range best[:min(k, len(best))] {
		ideal += discounted(grade, i+1)
	}
	for _, document := range ranking {
		grade := grades[document]
		if grade == data.Excluded || rank == k {
			continue
		}
		rank++
		if grade > 0 {
			s.NDCG, s.MRR, s.Recall = s.NDCG+discounted(grade, rank), max(s.MRR, 1/float64(rank)), s.Recall+1
		}
		grades[document] = data.Excluded // in case it comes again
	}
	s.NDCG, s.Recall = s.NDCG/ideal, s.Recall/float64(len(best))
	return s, true
}

// NDCGs returns the nDCG of each of r's queries.
func (r *RankReport) NDCGs() []float64 {
	values := make([]float64, len(r.Each))
	for i, s := range r.Each {
		values[i] = s.NDCG
	}
	return values
}

// Gain returns a 95% interval for how much higher r's nDCG is than another's, on the
// same judgements. It is the normal interval of their paired differences.
func (r *RankReport) Gain(over *RankReport) (low, high float64) {
	gain, squares, n := r.NDCG-over.NDCG, 0.0, float64(len(r.Each))
	for i, s := range r.Each {
		deviation := s.NDCG - over.Each[i].NDCG - gain
		squares += deviation * deviation
	}
	margin := 1.96 * math.Sqrt(squares/(n-1)/n)
	return gain - margin, gain + margin
}
