package collection

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/transformer"
)

// tinyPretrained returns an encoder with random weights that reads 48 tokens, and has a prefix for each side.
func tinyPretrained() *dml.Model {
	return dml.Pretrained(must(transformer.Load(os.DirFS("../transformer/testdata/bert"), "e5-tiny")))
}

// manuals returns documents of which every third is long. Each ends with a part number of its own.
func manuals(n int) *data.Table {
	rng, words := rand.New(rand.NewPCG(3, 4)), strings.Fields("card pin lost sofa couch red money back late new old")
	t := &data.Table{Texts: []data.TextColumn{{Name: "text"}}, Categories: []data.TextColumn{{Name: "shelf"}}}
	for i := range n {
		text := ""
		for range []int{4, 9, 120}[i%3] {
			text += words[rng.IntN(len(words))] + " "
		}
		t.IDs = append(t.IDs, fmt.Sprint("m", i))
		t.Texts[0].Values = append(t.Texts[0].Values, fmt.Sprint(text, "x", i))
		t.Categories[0].Values = append(t.Categories[0].Values, fmt.Sprint(i%4))
	}
	return t
}

// checkAgainstTable checks that c finds what a search of a table of its items does.
func checkAgainstTable(t *testing.T, c *Collection) {
	t.Helper()
	table := &data.Table{Texts: []data.TextColumn{{Name: "text"}}}
	for item := range c.All() {
		table.IDs, table.Texts[0].Values = append(table.IDs, item.ID), append(table.Texts[0].Values, item.Text)
	}
	queries := &data.Table{Texts: []data.TextColumn{{Values: []string{"lost card", "red sofa x5", "x8"}}}}
	want := must(c.Model().Search(t.Context(), queries, table, retrieval.SearchOptions{K: 20}))
	same := func(a Hit, b retrieval.Hit) bool {
		return a.ID == table.IDs[b.Row] && a.Passage == b.Passage && a.Text == b.Passage.Of(table.Text(b.Row)) &&
			math.Abs(float64(a.Distance-b.Distance))+math.Abs(float64(a.Score-b.Score)) < 1e-4
	}
	for i, got := range must(c.SearchTable(t.Context(), queries, Query{K: 20}, TableOptions{})) {
		if !slices.EqualFunc(got, want[i], same) || len(got) != min(20, c.Len()) || table.Len() != c.Len() {
			t.Errorf("%q finds %v, want %v", queries.Text(i), got, want[i])
		}
	}
}

func TestLongTextsAreFoundByTheirPassages(t *testing.T) {
	ctx, dir, table := t.Context(), t.TempDir(), manuals(30)
	c := must(Open(dir, Options{Model: tinyPretrained(), AllowUnlocked: true}))
	must(c.PutTable(ctx, table, TableOptions{}))
	if c.Len() != 30 || c.Info().Passages < 50 || must(c.Get("m5")).Text != table.Text(5) {
		t.Fatalf("%+v", c.Info())
	}
	hits := must(c.Search(ctx, Query{Text: "x5", K: 30, Where: map[string]string{"shelf": "1"}}))
	if first := hits[0]; len(hits) != 8 || first.ID != "m5" || first.Passage.Start == 0 || first.Meta["shelf"] != "1" ||
		!strings.HasSuffix(first.Text, "x5") {
		t.Errorf("got %+v", hits)
	}
	hits = must(c.Search(ctx, Query{Text: "x5", MeaningOnly: true}))
	if !slices.IsSortedFunc(hits, func(a, b Hit) int { return int(1e6 * (a.Distance - b.Distance)) }) {
		t.Errorf("by meaning alone: %+v", hits)
	}
	checkAgainstTable(t, c)

	check(c.Put(ctx, Item{ID: "m5", Text: "short now"}, Item{ID: "m0", Text: table.Text(8)}))
	check(c.Delete(ctx, "m8", "m11"))
	checkAgainstTable(t, c)
	check(c.Close())
	c = must(Open(dir, Options{AllowUnlocked: true}))
	defer c.Close()
	checkAgainstTable(t, c)
	check(c.Compact(ctx))
	checkAgainstTable(t, c)

	// A model that was learned from pairs has a wide blend, and the words among its features.
	table.Categories, table.Queries = nil, &data.Table{Texts: []data.TextColumn{{Name: "text"}}}
	for i := range table.Len() {
		table.Queries.Texts[0].Values = append(table.Queries.Texts[0].Values, table.Text(i)[:14])
		table.Judgements = append(table.Judgements, data.Judgement{Query: i, Document: i, Grade: 1})
	}
	learned := must(dml.FitTable(ctx, table, dml.Options{Encoder: c.Model().Pretrained(), Steps: 5, NoCheck: true}))
	check(c.SetModel(ctx, learned.WithBlend(0.5), nil))
	if c.Len() != 28 || c.Info().Passages < 40 || c.snapshot().sparse == 0 {
		t.Errorf("after the move: %+v", c.Info())
	}
	checkAgainstTable(t, c)

	cancelled, cancel := context.WithCancel(ctx)
	_, err := c.PutTable(cancelled, table, TableOptions{Progress: func(int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted batch gave %v", err)
	}
}

func TestARecoveryKeepsNoPartOfAnItem(t *testing.T) {
	dir, to := t.TempDir(), t.TempDir()
	c := must(Open(dir, Options{Model: tinyPretrained(), AllowUnlocked: true}))
	must(c.PutTable(t.Context(), manuals(6), TableOptions{}))
	check(c.Close())
	path := filepath.Join(dir, "collection.data")
	check(os.Truncate(path, must(os.Stat(path)).Size()-20))
	if r := must(Recover(t.Context(), dir, to)); r.Items != 5 {
		t.Errorf("%+v", r)
	}
}

func TestAFolderIsAddedAgainAfterEdits(t *testing.T) {
	model := tinyPretrained()
	t.Chdir(t.TempDir())
	write := func(path, text string) {
		check(os.MkdirAll(filepath.Dir(path), 0o777))
		check(os.WriteFile(path, []byte(text), 0o666))
	}
	c := must(Open("docs/index", Options{Model: model, AllowUnlocked: true}))
	defer c.Close()
	put := func(dir string, want Changes) {
		t.Helper()
		opts := load.Options{ReadOptions: data.ReadOptions{Schema: c.QuerySchema(), Labels: data.LabelsOptional}}
		if got := must(c.PutFolder(t.Context(), must(load.File(dir, opts)), TableOptions{})); got != want {
			t.Errorf("%s: got %+v, want %+v", dir, got, want)
		}
	}
	for _, name := range []string{"docs/a.md", "docs/b.md", "docs/sub/c.txt", "docs/d.md", "other/a.md"} {
		write(name, "about "+name)
	}
	check(c.Put(t.Context(), Item{ID: "note.md", Text: "by hand"}))
	put("docs", Changes{Added: 4})
	put("other", Changes{Added: 1, Renamed: 1})
	write("docs/b.md", "edited")
	write("other/a.md", "edited")
	check(os.Remove("docs/sub/c.txt"))
	check(c.Compact(t.Context()))
	put("./docs/", Changes{Replaced: 1, Removed: 1, Unchanged: 2})
	put("other", Changes{Replaced: 1})
	write("docs/a.md", "caf\xe9, which is not UTF-8, and so keeps its old text")
	put("docs", Changes{Unchanged: 2})
	if c.Len() != 5 || must(c.Get("a.md")).Text != "about docs/a.md" || must(c.Get("b.md")).Text != "edited" {
		t.Errorf("it has %+v", slices.Collect(c.All()))
	}

	for _, name := range []string{"first/1.txt", "first/2.txt", "second/3.txt"} {
		write(name, name)
	}
	put("first", Changes{Added: 2})
	check(os.Rename("first", "moved"))
	put("second", Changes{Added: 1}) // which is not the one that has gone
	put("moved", Changes{Unchanged: 2})
}

func TestRangesAndChoices(t *testing.T) {
	c := must(Open("", Options{Width: 1}))
	for i, row := range [][3]string{
		{"9.5", "2024-02-29", "eu"}, {"10", "2024-03-01T23:30:00Z", "us"}, {"$1,200", "2 March 2024", "a,b"},
		{"free", "31/3/2024", "asia"},
	} {
		meta := map[string]string{"price": row[0], "day": row[1], "team": row[2]}
		check(c.Put(t.Context(), Item{ID: fmt.Sprint(i), Vector: []float32{float32(i)}, Label: row[2], Meta: meta}))
	}
	check(c.Put(t.Context(), Item{ID: "bare", Vector: []float32{9}}))
	for conditions, want := range map[string]string{
		"price<10": "0", "price <= 10": "01", "price>9.5": "12", "price>=10;price<1e3": "1", "absent>1": "",
		"day<=2024-03-01": "01", "day>2024-03-01": "23", "day<2024-03-01": "0", "day>=2024-03-01 23:31": "23",
		"team=eu, asia": "03", `team="a,b",us;price>10`: "2", "=us,asia": "13", "team=eu,us;team=us,asia": "1",
		"team>3": "error", "day>3": "error", "price>soon": "error", "price": "error", "team!=eu": "error",
		"day>3/4/2024": "error", "price=>3": "error",
	} {
		q, got := Query{Vector: []float32{0}}, ""
		var errs error
		for text := range strings.SplitSeq(conditions, ";") {
			condition, err := ParseCondition(text)
			q.Filter, errs = append(q.Filter, condition), errors.Join(errs, err)
		}
		hits, err := c.Search(t.Context(), q)
		for _, hit := range hits {
			got += hit.ID
		}
		if errors.Is(errors.Join(errs, err), ErrInvalid) {
			got = "error"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", conditions, got, want)
		}
	}
}
