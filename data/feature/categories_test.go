package feature

import (
	"fmt"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
)

func towns(values ...string) *data.Table {
	return &data.Table{Categories: []data.TextColumn{{Name: "town", Values: values}}}
}

func TestAccentsMayBeEncodedEitherWay(t *testing.T) {
	const composed, decomposed = "m\u00e1laga", "ma\u0301laga"
	p, _ := fit(t, towns(composed, decomposed, "MA\u0301LAGA"), keepRare)
	if columns, _, _ := p.Row("", nil, map[string]string{"town": decomposed}); p.Width() != 1 || len(columns) != 1 {
		t.Errorf("the features are %+q, of which the row has %v", p.Names(), columns)
	}

	// An earlier format kept the levels as they came.
	for want, levels := range map[string][]string{"[[1] [1]]": {decomposed}, "[[0 1] [0 1]]": {decomposed, composed}} {
		f := modelfile.New("test")
		f.Set(settingsKey, settings{Schema: data.Schema{Categories: []string{"town"}}, Levels: [][]string{levels}})
		old, err := Restore(f)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(transform(t, old, towns(composed, decomposed))); got != want {
			t.Errorf("the levels %+q give %s, want %s", levels, got, want)
		}
	}
}

func TestCategoryOfOneRowIsNotKept(t *testing.T) {
	stock := slices.Repeat([]string{"stock"}, 10)
	table := towns(append([]string{"once", "copied", "Copied", "twice", "twice"}, stock...)...)
	sizes := append([]string{"s", "s", "s", "s", "m"}, slices.Repeat([]string{"s"}, 10)...)
	table.Categories = append(table.Categories, data.TextColumn{Name: "size", Values: sizes})
	if p, _ := fit(t, table, Options{}); fmt.Sprint(p.Names()) != "[town=stock town=twice size=s]" {
		t.Error(p.Names())
	}
}
