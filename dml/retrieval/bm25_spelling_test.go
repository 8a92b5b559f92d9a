package retrieval

import (
	"testing"

	"github.com/evenness/evenness/data"
)

func TestBM25TellsCloseSpellingsApart(t *testing.T) {
	table := func(texts ...string) *data.Table { return &data.Table{Texts: []data.TextColumn{{Values: texts}}} }
	for _, c := range []struct{ query, wrong, right string }{
		{"hepatitis A", "hepatitis B", "hepatitis A"},
		{"platform 9", "platform 4", "platform 9"},
		{"F#", "F", "F#"},
		{"C", "C++", "C"},
		{"GROSS", "klein", "groß"},
		{"pa\u0302te\u0301", "pate", "pâté"},
		{"\u1109\u1165\u110b\u116e\u11af", "부산", "서울"},
		{"👋🏿", "👊", "👋"},
		{"Ｘ５", "x3", "x5"},
	} {
		index, err := NewBM25(table(c.wrong, c.right))
		if err != nil {
			t.Fatal(err)
		}
		lists, err := index.Search(t.Context(), table(c.query), SearchOptions{K: 1})
		if err != nil || len(lists[0]) != 1 || lists[0][0].Row != 1 {
			t.Errorf("%q finds %v, %v", c.query, lists, err)
		}
	}
}
