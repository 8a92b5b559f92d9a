package collection

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
)

// putFile adds the rows of a file as the command does, and returns their ids between spaces.
func putFile(t *testing.T, c *Collection, contents string, opts TableOptions, meta ...string) (string, error) {
	rows, err := c.Columns().ReadItems(func(opts data.ReadOptions) (*data.Table, error) {
		return load.Read(strings.NewReader(contents), "file", load.Options{ReadOptions: opts})
	}, c.Model(), data.ReadOptions{ID: opts.IDColumn}, meta...)
	if err != nil {
		return "", err
	}
	ids, err := c.PutTable(t.Context(), rows, opts)
	return strings.Join(ids, " "), err
}

// found returns the ids of a query's hits between spaces.
func found(t *testing.T, c *Collection, q Query) string {
	var ids []string
	for _, hit := range must(c.Search(t.Context(), q)) {
		ids = append(ids, hit.ID)
	}
	return strings.Join(ids, " ")
}

// reopened compacts and closes a collection, and opens it again.
func reopened(t *testing.T, c *Collection, dir string) *Collection {
	check(c.Compact(t.Context()))
	check(c.Close())
	return openFor(t, dir, Options{}, defaultThresholds)
}

func TestANumberIsNeverGivenOutTwice(t *testing.T) {
	dir := t.TempDir()
	c := openFor(t, dir, Options{Width: 2}, defaultThresholds)
	for _, want := range []string{"1 2", "3 4", "5 6"} {
		got := must(putFile(t, c, "x,y\n5,1\n3,8\n", TableOptions{}))
		if got != want {
			t.Errorf("the numbers are %s, want %s", got, want)
		}
		check(c.Delete(t.Context(), strings.Fields(got)...))
		if want != "1 2" {
			c = reopened(t, c, dir)
		}
	}
}

func TestARowReplacesAnItemOnlyOnPurpose(t *testing.T) {
	dir := t.TempDir()
	c := openFor(t, dir, Options{Width: 2}, defaultThresholds)
	must(putFile(t, c, "x,y\n5,1\n3,8\n", TableOptions{}))
	check(c.SetModel(t.Context(), must(dml.FitTable(t.Context(),
		must(load.Read(strings.NewReader("label,x,y\na,1,2\na,2,2\nb,7,1\nb,8,3\n"), "", load.Options{})),
		dml.Options{Steps: 1})), nil))
	c = reopened(t, c, dir)
	want := plain(slices.Collect(c.All()))
	const numbered, repeated = "id,x,y\n7,0,0\n2,0,0\n", "id,x,y\na,0,0\na,1,1\n"
	for _, contents := range []string{numbered, repeated} {
		_, err := putFile(t, c, contents, TableOptions{})
		if !errors.Is(err, ErrIDTaken) || !strings.Contains(err.Error(), "line 3") || !want.equals(c) {
			t.Errorf("%q: %v", contents, err)
		}
	}
	must(putFile(t, c, numbered, TableOptions{Replace: true}))
	must(putFile(t, c, repeated, TableOptions{Replace: true}))
	must(putFile(t, c, numbered, TableOptions{})) // The id 2 is now the user's.
	if c.Len() != 4 || must(c.Get("2")).Vector[0] != 0 || must(c.Get("a")).Vector[0] != 1 {
		t.Errorf("the items are %v", slices.Collect(c.All()))
	}
}

func TestColumnsAreRememberedAndMatchedByName(t *testing.T) {
	dir := t.TempDir()
	c := openFor(t, dir, Options{Width: 2}, defaultThresholds)
	must(putFile(t, c, "sku,year,size,weight\na,2020,1,41\nb,2021,20,3\n", TableOptions{IDColumn: "sku"}, "year"))
	check(c.Delete(t.Context(), "b"))
	c = reopened(t, c, dir)
	must(putFile(t, c, "weight,year,size,sku\n3,2022,20,b\n", TableOptions{}))
	must(putFile(t, c, "sku,weight,size\na,40,2\n", TableOptions{})) // which says nothing of the year
	must(putFile(t, c, "weight,size\n9,8\n", TableOptions{}))
	want := plain{
		{ID: "b", Vector: []float32{20, 3}, Meta: map[string]string{"year": "2022"}},
		{ID: "a", Vector: []float32{2, 40}, Meta: map[string]string{"year": "2020"}},
		{ID: "1", Vector: []float32{8, 9}},
	}
	for _, contents := range []string{"id,size,weight\na,0,0\n", "sku,size,height\na,0,0\n"} {
		if _, err := putFile(t, c, contents, TableOptions{}); !errors.Is(err, data.ErrColumns) {
			t.Errorf("%q: %v", contents, err)
		}
	}
	if !want.equals(c) {
		t.Errorf("the items are %v", slices.Collect(c.All()))
	}
	opts := load.Options{ReadOptions: data.ReadOptions{Labels: data.LabelsOptional}}
	for _, opts.Schema = range []*data.Schema{nil, c.QuerySchema()} {
		queries := must(load.Read(strings.NewReader("weight,year,size\n40,1999,2\n"), "queries", opts))
		hit := must(c.SearchTable(t.Context(), queries, Query{}, TableOptions{}))[0][0]
		if hit.ID != "a" || hit.Distance != 0 {
			t.Errorf("the nearest is %+v", hit)
		}
	}
}

func TestALaterFileOfVectorsGivesTheSameColumnsAndNoOthers(t *testing.T) {
	c := openFor(t, "", Options{Width: 2}, defaultThresholds)
	must(putFile(t, c, "size,weight,text\n5,1,a small box\n3,8,a heavy one\n", TableOptions{}))
	later := "owner,size,weight,text\n"
	for i := range 60 { // The sizes look like a counter of rows.
		later += fmt.Sprintf("name%d,%[1]d,%d,box\n", i, i%7)
	}
	must(putFile(t, c, later, TableOptions{}))
	want := Item{ID: "62", Text: "box", Vector: []float32{59, 3}}
	if got := must(c.Get(want.ID)); !reflect.DeepEqual(got, want) {
		t.Errorf("the last item is %+v", got)
	}
}

func TestALabelMatchesAmongTagsHoweverItsAccentsAreEncoded(t *testing.T) {
	const composed, decomposed = "caf\u00e9", "cafe\u0301"
	dir, x := t.TempDir(), []float32{0, 0, 0, 0, 0}
	c := openFor(t, dir, Options{Width: 5}, defaultThresholds)
	check(c.Put(t.Context(),
		Item{ID: "a", Vector: x, Label: "pin|new", Meta: map[string]string{composed: composed}},
		Item{ID: "b", Vector: x, Label: "pins|" + decomposed, Meta: map[string]string{decomposed: decomposed}},
		Item{ID: "gone", Vector: x}))
	for id, separator := range map[string]string{"c": ";", "d": data.NoSeparator} {
		rows := table(1, 1, "n")
		rows.IDs, rows.Labels, rows.LabelSeparator = []string{id}, []string{"old;pin|new"}, separator
		must(c.PutTable(t.Context(), rows, TableOptions{}))
	}
	check(c.Delete(t.Context(), "gone"))
	c = reopened(t, c, dir)
	for label, want := range map[string]string{
		"pin": "a", "new": "a", "pin|new": "a c", "old": "c", "pi": "", composed: "b", decomposed: "b",
	} {
		if got := found(t, c, Query{Vector: x, Label: label}); got != want {
			t.Errorf("%q finds %q, want %q", label, got, want)
		}
	}
	if got := found(t, c, Query{Vector: x, Where: map[string]string{composed: decomposed}}); got != "a b" {
		t.Errorf("the metadata finds %q", got)
	}
}

func TestWhatIsBlankMatchesNothing(t *testing.T) {
	for _, kinds := range []string{"t", "tt", "n", "tnc"} {
		dir, rows := t.TempDir(), table(2, 40, kinds)
		blanks := []string{"", " \t", "\u00a0\u200b"}
		for i, blank := range blanks {
			for _, column := range slices.Concat(rows.Texts, rows.Categories) {
				column.Values[i] = blank
			}
			for j := range rows.Schema().Numbers {
				rows.Numbers.Set(i, j, float32(math.NaN()))
			}
		}
		c := openFor(t, dir, Options{Model: fit(table(1, 30, kinds), 2)}, eager)
		opts := TableOptions{FillMissing: true}
		ids := must(c.PutTable(t.Context(), rows, opts))
		c = reopened(t, c, dir)
		isBlank := func(hit Hit) bool { return slices.Contains(ids[:len(blanks)], hit.ID) }
		for i, hits := range must(c.SearchTable(t.Context(), rows, Query{K: 100}, opts)) {
			want := rows.Len() - len(blanks)
			if i < len(blanks) {
				want = 0
			}
			if len(hits) != want || slices.ContainsFunc(hits, isBlank) || c.Len() != rows.Len() {
				t.Fatalf("%s: row %d finds %v", kinds, i, hits)
			}
		}
		for _, blank := range blanks {
			hits, err := c.Search(t.Context(), Query{Text: blank})
			if kinds == "t" && !reflect.DeepEqual(hits, []Hit{}) {
				t.Errorf("%q finds %v, %v", blank, hits, err)
			}
		}
	}
}
