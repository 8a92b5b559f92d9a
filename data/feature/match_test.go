package feature

import (
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
	"github.com/evenness/evenness/mat"
)

func TestTextsMatchByName(t *testing.T) {
	named := func(name string) *data.Table {
		return &data.Table{Texts: []data.TextColumn{{Name: name, Values: []string{"green tea"}}}}
	}
	p, err := Fit(named("overview"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = p.Transform(named("title"))
	tabletest.CheckError(t, "another name", err, data.ErrColumns, `"overview"`)
	if _, err = p.Transform(named("text")); err != nil {
		t.Errorf("a column with no name of its own: %v", err)
	}
}

func TestWholeNumbersAreOneCategory(t *testing.T) {
	zones := func(values ...string) *data.Table {
		return &data.Table{Categories: []data.TextColumn{{Name: "zone", Values: values}}}
	}
	p, err := Fit(zones("1", "2.0", "2"), keepRare)
	if err != nil || !slices.Equal(p.Names(), []string{"zone=1", "zone=2"}) {
		t.Fatal(p.Names(), err)
	}
	if got := p.UnknownCategories(zones("1.0", "", "", "3", "NA", "4")); got != nil {
		t.Errorf("few are unknown, but got %q", got)
	}
	if got := p.UnknownCategories(zones("1.5", "3", "2", "4", "5", "5")); !slices.Equal(got, []string{"zone"}) {
		t.Errorf("most are unknown, but got %q", got)
	}
}

func TestEmptyColumn(t *testing.T) {
	_, err := Fit(&data.Table{Numbers: mat.FromSlice(2, 2, []float32{1, nan, 2, nan})}, Options{})
	tabletest.CheckError(t, "an empty column", err, ErrMissing, "column 2", "Options.Ignore")
}
