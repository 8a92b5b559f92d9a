package feature

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTermTableNumbersAsAMapWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var table termTable
	numbers := map[string]int{}
	for range 20_000 {
		term := make([]byte, 12)
		for k := range term {
			term[k] = "\x00\xff"[random.IntN(2)]
		}
		term = term[:random.IntN(len(term))]
		if random.IntN(2) == 0 {
			term = slices.Clip(term)
		}
		if _, ok := numbers[string(term)]; !ok {
			numbers[string(term)] = len(numbers)
		}
		if got := table.add(term); got != numbers[string(term)] || !slices.Equal(table.term(got), term) {
			t.Fatalf("%q has the number %d, want %d", term, got, numbers[string(term)])
		}
	}
}

func TestCensusGivesTheBagsThatReadingAgainWould(t *testing.T) {
	table := texts(append(corpus(300, 12), "", "C++ 東京 only-once")...)
	for _, opts := range []Options{
		{Tokens: WordTokens, NGrams: 3}, {Tokens: RichTokens, Vocabulary: 500}, {Tokens: RichTokens, WordsFirst: true},
	} {
		v, bags, err := fitVocabulary(t.Context(), table, opts)
		if err != nil {
			t.Fatal(err)
		}
		var c counter
		for i, got := range bags {
			if want := c.count(v, table.Text(i)); !slices.Equal(got, want) {
				t.Fatalf("%+v: row %d has %v, want %v", opts, i, got, want)
			}
		}
	}
}
