package match

import (
	"math"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
)

func same(a, b int) data.Pair { return data.Pair{A: a, B: b, Similar: true} }

func TestAVerdictDoesNotPartARowFromItsDuplicates(t *testing.T) {
	rows, _ := withDuplicates(100, 20)
	rows = append(rows, rows[50], rows[50])
	r := find(t, table(header, rows...), nil, Options{Pairs: []data.Pair{same(50, 60), same(2, 3)}})
	for _, group := range [][]int{{50, 60, 120, 121}, {2, 3, 102, 103}} {
		for _, row := range group {
			if r.Clusters[row] != r.Clusters[group[0]] {
				t.Errorf("row %d is not with row %d", row, group[0])
			}
		}
	}
	if slices.Max(r.Clusters) != 98 {
		t.Errorf("there are %d clusters", slices.Max(r.Clusters))
	}
}

func TestContradictionsAreReported(t *testing.T) {
	rows := table(header, people(30, 1)...)
	for k, c := range []struct {
		opts Options
		want []data.Pair
	}{
		{Options{Pairs: []data.Pair{same(1, 2), {A: 2, B: 1}}}, []data.Pair{same(1, 2)}},
		{Options{Pairs: []data.Pair{{A: 2, B: 1}, same(1, 2)}}, []data.Pair{same(1, 2)}},
		{Options{Pairs: []data.Pair{same(1, 2), same(2, 3), {A: 1, B: 3}}}, []data.Pair{same(2, 3)}},
		{Options{Pairs: []data.Pair{same(1, 2), same(2, 3)}, OneToOne: true}, []data.Pair{same(2, 3)}},
		{Options{Pairs: []data.Pair{same(1, 2)}, Candidates: []data.Pair{{A: 4, B: 5}}}, nil},
	} {
		if r := find(t, rows, nil, c.opts); !slices.Equal(r.Overruled, c.want) {
			t.Errorf("case %d: got %v, want %v", k, r.Overruled, c.want)
		}
	}
}

func TestAMismatchHoldsForCopies(t *testing.T) {
	rows := people(30, 1)
	left, right := table(header, spoiled(rows[0], 2), rows[1]), table(header, append(rows, rows[0])...)
	before, after := find(t, left, right, Options{}), find(t, left, right, Options{Pairs: []data.Pair{{A: 0, B: 0}}})
	if len(before.Matches) != 3 || len(after.Matches) != 1 {
		t.Errorf("the matches were %v, and then %v", before.Matches, after.Matches)
	}
}

func TestScoresCountUnlistedPairsAndNotGaps(t *testing.T) {
	rows, truth := withDuplicates(30, 2)
	truth[5], truth[6] = "NA", "NA"
	if s := find(t, table(header, rows...), nil, Options{}).ScoreClusters(truth); s.TruePairs != 2 {
		t.Errorf("the clusters score %+v", s)
	}
	pairs := []data.Pair{same(0, 30), same(1, 31)}
	if s := find(t, table(header, rows...), nil, Options{Candidates: pairs[:1]}).ScorePairs(pairs); s.Missed != 1 {
		t.Errorf("the candidates score %+v", s)
	}
}

func TestExtremeNumbersAreComparedSoundly(t *testing.T) {
	rows := lines("a,1e-300", "b,2e-300", "c,inf", "d,1e999", "e,-1e308", "f,1", "g,2", "h,3", "i,4", "j,5", "k,6")
	r := find(t, table("name,x", rows...), nil, Options{})
	if why := r.Explain(0, 1); why[1].Verdict == "same" || r.Matcher.Compared()[1].Kind != Number {
		t.Errorf("the reasons are %+v", why)
	}
	c := new(comparer)
	for row := range int32(5) {
		features := c.describe(r.job.compareRows(c, rowPair{row, 5}))
		if slices.ContainsFunc(features, func(f float32) bool { return !(math.Abs(float64(f)) < 100) }) {
			t.Errorf("row %d has the features %v", row, features)
		}
	}
}

func TestAnExactNameIsPairedBeforeASimilarOne(t *testing.T) {
	for _, c := range alignColumns(table("price $,price", lines("1,2")...), table("price,price $", lines("2,1")...)) {
		if !slices.Equal(c.Left, c.Right) {
			t.Errorf("%q is paired with %q", c.Left, c.Right)
		}
	}
}

func TestARareWordIsNotCommonForSharingABucket(t *testing.T) {
	x := find(t, table(header, people(100, 1)...), nil, Options{}).job.invertedIndex
	state, _ := x.records[0].column(3)
	common := state[0].term
	if rare := common ^ 2; !x.isCommon(common) || x.isCommon(rare) || len(x.having(rare)) < commonWord {
		t.Error("the two terms are not told apart")
	}
}
