package compat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/retrieval/gallery"
	"github.com/evenness/evenness/mat"
)

// savedAnswers are what a saved collection held and found when it was saved.
type savedAnswers struct {
	Items   []collection.Item
	Cells   int
	Columns collection.Columns // zero for format 1
	Hits    [][]collection.Hit // for each item as a query
}

func answersOf(c *collection.Collection) savedAnswers {
	a := savedAnswers{Items: slices.Collect(c.All()), Cells: c.Info().Cells, Columns: c.Columns()}
	for _, item := range a.Items[:min(len(a.Items), 12)] {
		q := collection.Query{Text: item.Text, Vector: item.Vector, Meta: item.Meta, K: 3}
		a.Hits = append(a.Hits, must(c.Search(context.Background(), q)))
	}
	return a
}

// Each folder of testdata/collectionN has beside it the answers that it gave when it
// was saved. Neither is ever rewritten. The one of ready vectors is small but
// partitioned, so a test of package collection records it.
func TestSavedCollectionsOpenWhole(t *testing.T) {
	if *Record {
		recordCollections(t)
	}
	for version := 1; version <= collection.Version; version++ {
		for _, name := range []string{"vectors", "metric-numbers", "metric-mixed-blended"} {
			saved := collectionPath(version, name)
			t.Run(filepath.ToSlash(saved), func(t *testing.T) { checkCollection(t, saved) })
		}
	}
}

func collectionPath(version int, name string) string {
	return filepath.Join("testdata", fmt.Sprint("collection", version), name)
}

func checkCollection(t *testing.T, saved string) {
	var want savedAnswers
	check(json.Unmarshal(must(os.ReadFile(saved+".json")), &want))
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(saved)))
	opts := collection.Options{AllowUnlocked: true}
	if name := filepath.Base(saved); name != "vectors" {
		opts.Model = must(dml.Load(savedFiles(name)[0])) // the one that it was made with
	}
	for _, opts.ReadOnly = range []bool{true, false, true} { // before, during and after any migration
		c := must(collection.Open(dir, opts))
		checkAnswers(t, answersOf(c), want)
		check(c.Close())
	}
	opts.ReadOnly = false
	c := must(collection.Open(dir, opts))
	check(c.Put(t.Context(), want.Items[0]))
	check(c.Compact(t.Context()))
	check(c.Close())
	c = must(collection.Open(dir, opts))
	defer c.Close()
	if c.Len() != len(want.Items) {
		t.Errorf("after a change it has %d items", c.Len())
	}
}

func checkAnswers(t *testing.T, got, want savedAnswers) {
	if !reflect.DeepEqual(got.Columns, want.Columns) && !reflect.ValueOf(want.Columns).IsZero() {
		t.Errorf("its columns are %+v", got.Columns)
	}
	if !reflect.DeepEqual(got.Items, want.Items) || got.Cells != want.Cells {
		t.Fatalf("it has %d cells and the items %v", got.Cells, got.Items)
	}
	near := func(a, b collection.Hit) bool { return a.ID == b.ID && math.Abs(float64(a.Distance-b.Distance)) < 1e-5 }
	for i, hits := range got.Hits {
		if !slices.EqualFunc(hits, want.Hits[i], near) {
			t.Errorf("item %d finds %v, and found %v", i, hits, want.Hits[i])
		}
	}
}

// Format 1 neither recorded the numbers that it gave out, nor noticed a cut.
func TestAMigratedCollectionIsAsSafeAsANewOne(t *testing.T) {
	dir, opts := t.TempDir(), collection.Options{AllowUnlocked: true}
	check(os.CopyFS(dir, os.DirFS(collectionPath(1, "metric-numbers"))))
	c := must(collection.Open(dir, opts))
	check(c.Delete(t.Context(), "6"))
	check(c.Compact(t.Context()))
	if ids := must(c.PutTable(t.Context(), tableFor(c.Model()), collection.TableOptions{})); ids[0] != "7" {
		t.Errorf("the new rows are %v", ids)
	}
	check(c.Close())
	path := filepath.Join(dir, "collection.data")
	check(os.Truncate(path, must(os.Stat(path)).Size()-1))
	if _, err := collection.Open(dir, opts); !errors.Is(err, collection.ErrDamaged) {
		t.Errorf("after a cut: %v", err)
	}
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func recordCollections(t *testing.T) {
	for _, name := range []string{"metric-numbers", "metric-mixed-blended"} {
		dir := collectionPath(collection.Version, name)
		if !isAbsent(dir) {
			continue
		}
		check(os.CopyFS(dir, os.DirFS(collectionPath(collection.Version-1, name))))
		c := must(collection.Open(dir, collection.Options{}))
		rows := tableFor(c.Model()).Subset([]int{1, 5})
		rows.Labels[0], rows.LabelColumn, rows.LabelSeparator = "a;b", "tags", ";"
		rows.Numbers.Set(0, 0, 9)
		rows.Numbers.Set(1, 0, -9)
		must(c.PutTable(t.Context(), rows, collection.TableOptions{}))
		check(c.Delete(t.Context(), "3"))
		check(c.Close())
		check(os.Remove(filepath.Join(dir, "collection.lock")))
	}
	pattern := filepath.Join(collectionPath(collection.Version, "*"), "collection.data")
	for _, file := range must(filepath.Glob(pattern)) {
		if dir := filepath.Dir(file); isAbsent(dir + ".json") {
			c := must(collection.Open(dir, collection.Options{ReadOnly: true}))
			check(os.WriteFile(dir+".json", must(json.Marshal(answersOf(c))), 0o666))
		}
	}
}

// The record beside saved embeddings must go on matching their model and rows.
func TestSavedEmbeddingsStillMatch(t *testing.T) {
	path, model := collectionPath(1, "embeddings.npy"), must(dml.Load(savedFiles("metric-mixed-blended")[0]))
	rows := tableFor(model)
	if *Record && isAbsent(path) {
		embeddings := must(model.Embeddings(must(model.Pipeline().Transform(rows))))
		check(gallery.Save(t.Context(), path, model, rows, embeddings))
	}
	if g, err := gallery.Load(t.Context(), path, model, gallery.Options{Rows: rows}); err != nil || !g.Verified {
		t.Errorf("%+v, %v", g, err)
	}
}

// tableFor returns six rows with the columns of a model.
func tableFor(model *dml.Model) *data.Table {
	const n = 6
	schema, names := model.Pipeline().Schema(), model.Pipeline().Names()
	t := &data.Table{Labels: []string{"a", "b", "", "a", "b", "é"}, Numbers: mat.New[float32](n, schema.Numbers)}
	for k := range t.Numbers.Data() {
		t.Numbers.Data()[k] = float32(k*k%13) / 4
	}
	for _, name := range schema.Categories {
		_, level, _ := strings.Cut(names[schema.Numbers], "=")
		values := []string{level, "", "other", level, level, ""}
		t.Categories = append(t.Categories, data.TextColumn{Name: name, Values: values})
	}
	for _, name := range schema.Texts {
		t.Texts = append(t.Texts, data.TextColumn{Name: name, Values: names[len(names)-n:]})
	}
	return t
}
