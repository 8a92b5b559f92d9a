package fuzz

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
)

// tableOf returns a file of as many texts as rows, with the ids unless they are nil.
func tableOf(rows int, ids []string) []byte {
	if ids == nil {
		return []byte("text\n" + strings.Repeat("green tea\n", rows))
	}
	return []byte("id,text\n" + strings.Join(ids, ",green tea\n") + ",green tea\n")
}

// FuzzPairs checks that any text gives a known kind of error, or pairs of
// distinct rows that a similarity takes as they are and a sampler can draw.
func FuzzPairs(f *testing.F) {
	seeds := []string{
		"1,2,1\n3,5,0\n",
		"Title\na;b;same\np;q;yes\n#u;7;no\n",
		"0 1\n2 3\n",
		",a,b,y\n0,1,2,True\n",
		"label\tx\ty\tnote\n1\t1.0\t4\t\"a\"\n",
	}
	for mode, text := range seeds {
		f.Add([]byte(text), uint8(mode))
	}
	f.Fuzz(func(t *testing.T, text []byte, mode uint8) {
		const rows = 5
		ids := [][]string{nil, {"p", "q", "7", "#u", ""}, {"p", "q", "r", "s", "s"}}[mode%3]
		opts := load.Options{PairsFile: fileOf(t, text)}
		opts.PairsBase = []data.Base{"", data.ZeroBased, data.OneBased}[mode/3%3]
		var table *data.Table
		var err error
		checkAllocation(t, text, func() { table, err = load.Read(bytes.NewReader(tableOf(rows, ids)), "rows", opts) })
		if err != nil {
			if !errors.Is(err, data.ErrFormat) && !errors.Is(err, data.ErrColumns) && !errors.Is(err, data.ErrLimit) {
				t.Fatalf("an error of no known kind: %v", err)
			}
			return
		}
		pairs := table.Pairs
		similarity, relation := data.NewPairs(rows, pairs), make([]data.Relation, 1)
		for _, pair := range pairs {
			want := map[bool]data.Relation{true: data.Similar, false: data.Dissimilar}[pair.Similar]
			similarity.Relate(relation, pair.B, []int{pair.A})
			if relation[0] != want {
				t.Fatalf("the pair %v has the relation %d", pair, relation[0])
			}
		}
		if batch := data.NewSampler(similarity, 4, 0, 1).Next(); len(batch) < 2 {
			t.Fatalf("the pairs %v gave the batch %v", pairs, batch)
		}
	})
}

// FuzzJudgements checks that any text, read as qrels or as a table of paired texts, gives a
// known kind of error, or judgements that name each pair of rows at most once.
func FuzzJudgements(f *testing.F) {
	for mode, text := range []string{
		"query-id\tcorpus-id\tscore\np\t7\t2\n", "1 0 2 3\n2 Q0 1 -1\n", "anchor,positive,negative\na,b,c\nb,a,\n",
		"doc,query\n7,p\n", "0,1\n2,0\n", `{"sentence1": "a", "sentence2": "b", "label": 1}`,
	} {
		f.Add([]byte(text), uint8(mode))
	}
	f.Fuzz(func(t *testing.T, text []byte, mode uint8) {
		ids := [][]string{{"p", "q", "7"}, nil, nil}[mode%3]
		rows := tableOf(3, ids)
		opts := load.Options{PairsFile: fileOf(t, text), QueriesFile: fileOf(t, rows)}
		var table *data.Table
		var err error
		checkAllocation(t, text, func() {
			if mode%3 == 2 {
				table, err = load.Read(bytes.NewReader(text), "pairs", load.Options{})
			} else {
				table, err = load.Read(bytes.NewReader(rows), "rows", opts)
			}
		})
		if err != nil {
			if !errors.Is(err, data.ErrFormat) && !errors.Is(err, data.ErrColumns) && !errors.Is(err, data.ErrLimit) {
				t.Fatalf("an error of no known kind: %v", err)
			}
			return
		}
		seen := map[[2]int]bool{}
		for _, j := range table.Judgements {
			rows := [2]int{j.Query, j.Document}
			isOutside := min(j.Query, j.Document) < 0 || j.Query >= table.Queries.Len() || j.Document >= table.Len()
			if seen[rows] || isOutside {
				t.Fatalf("the judgement %v is repeated or out of range", j)
			}
			seen[rows] = true
		}
	})
}
