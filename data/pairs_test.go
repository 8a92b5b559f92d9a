package data

import (
	"slices"
	"testing"
)

func TestPairsRelate(t *testing.T) {
	chain := []Pair{{0, 1, true}, {2, 1, true}, {1, 0, true}, {3, 3, true}}
	for _, c := range []struct {
		pairs []Pair
		want  []Relation // of row 0
	}{
		{chain, []Relation{Unknown, Similar, Unknown, Dissimilar, Dissimilar}},
		{append(chain, Pair{4, 0, false}), []Relation{Unknown, Similar, Unknown, Unknown, Dissimilar}},
	} {
		p, got := NewPairs(5, c.pairs), make([]Relation, 5)
		p.Relate(got, 0, []int{0, 1, 2, 3, 4})
		if !slices.Equal(got, c.want) || len(p.Groups()) != 2 {
			t.Errorf("%v: relations %v and groups %v, want %v", c.pairs, got, p.Groups(), c.want)
		}
	}
}

func TestBatchesHoldBothKindsOfPair(t *testing.T) {
	var pairs []Pair
	for k := range 500 {
		pairs = append(pairs, Pair{2 * k, 2*k + 1, k >= 3})
	}
	p := NewPairs(2000, pairs)
	sampler, seen, relations := NewSampler(p, 5, 0.5, 1), map[int]bool{}, make([]Relation, 5)
	for range 2500 {
		batch := sampler.Next()
		var counts [3]int
		for _, row := range batch {
			seen[row] = true
			p.Relate(relations, row, batch)
			for _, relation := range relations {
				counts[relation]++
			}
		}
		if len(batch) != 5 || counts[Similar] == 0 || counts[Dissimilar] == 0 {
			t.Fatalf("the batch %v has the relations %v", batch, counts)
		}
	}
	if len(seen) < 990 || len(seen) > 1000 {
		t.Errorf("%d rows were drawn, of the 1000 in pairs", len(seen))
	}
	if all := NewSampler(NewPairs(9, []Pair{{0, 1, true}, {1, 2, false}}), 256, 0, 1).Next(); len(all) != 3 {
		t.Errorf("a batch of all the rows is %v", all)
	}
}

func TestSubsetKeepsThePairsWithin(t *testing.T) {
	table := Table{Labels: make([]string, 4), Pairs: []Pair{{0, 1, true}, {1, 3, false}}}
	if got := table.Subset([]int{3, 2, 1}).Pairs; !slices.Equal(got, []Pair{{2, 0, false}}) {
		t.Error(got)
	}
}
