package feature

import (
	"math"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
)

func TestCoverageIsTheKnownShareOfTheSquaredLength(t *testing.T) {
	table := texts("red wine", "red wine", "red paint", "red paint", "red paint", "green wine")
	p, rows, err := FitTransform(table, Options{Tokens: WordTokens, KeepRare: true})
	if err != nil {
		t.Fatal(err)
	}
	squaredIDF := func(texts float64) float64 { return math.Pow(1+math.Log(7/(1+texts)), 2) }
	red, wine, rarest := squaredIDF(5), squaredIDF(3), squaredIDF(1)
	for _, p := range []*Pipeline{p, reload(t, p)} {
		for text, want := range map[string][2]float64{ // as a new text, and as one that is held out
			"Red wine":       {1, 1},
			"red zebra":      {red / (red + rarest), red / (red + rarest)},
			"green wine":     {1, wine / (wine + rarest)},
			"zebra crossing": {0, 0},
			"":               {0, 0},
		} {
			got := [2]float64{float64(p.Coverage(text)), float64(p.HeldOutCoverage(text))}
			if !(math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1]) < 1e-6) {
				t.Errorf("%q has %v, want %v", text, got, want)
			}
		}
	}
	if text := TextsOf(rows); text == nil || text(5) != "green wine" || TextsOf(data.Subset(rows, []int{5})) != nil {
		t.Error("only the rows that the pipeline gave should have their texts")
	}
}

func TestCoverageCountsNGrams(t *testing.T) {
	p, _ := fit(t, texts("reset my password", "track my parcel"), Options{Tokens: RichTokens, KeepRare: true})
	same, misspelt, other := p.Coverage("my password"), p.Coverage("my pasword"), p.Coverage("boil an egg")
	if same != 1 || misspelt < 0.4 || misspelt > 0.9 || other > 0.1 {
		t.Errorf("a known text has %v, a misspelt one %v, and another %v", same, misspelt, other)
	}
	// The part that is measured ends within a character.
	if long := p.Coverage("a" + strings.Repeat("é", coveredBytes)); long != 0 {
		t.Errorf("a long unknown text has %v", long)
	}
}
