package dml_test

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/transformer"
)

func TestAnEncoderJoinsAllOfATablesTexts(t *testing.T) {
	e, err := transformer.Open("transformer/testdata/bert")
	if err != nil {
		t.Fatal(err)
	}
	want, _ := e.Embed(t.Context(), []string{"sofas the red one"}, nil)
	got, err := dml.Pretrained(e).EmbedTable(t.Context(), &data.Table{Texts: []data.TextColumn{
		{Name: "title", Values: []string{"sofas"}}, {Name: "body", Values: []string{"the red one"}},
	}})
	isNear := func(a, b float32) bool { return max(a-b, b-a) < 1e-6 }
	if err != nil || !slices.EqualFunc(got.Data(), want.Data(), isNear) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
