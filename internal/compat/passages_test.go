package compat

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/transformer"
)

// This collection holds a pretrained encoder, long texts in passages, and the files of a folder.
func TestASavedCollectionKeepsItsPassagesAndFolders(t *testing.T) {
	saved, long := collectionPath(2, "passages"), strings.Repeat("the red sofa is late. ", 20)+"See ZX-9041."
	folder := &data.Table{
		Folder: "/docs", IDs: []string{"a.md", "b/long.md"},
		Texts: []data.TextColumn{{Values: []string{"my card is lost", long}}},
	}
	if *Record && isAbsent(saved) {
		model := dml.Pretrained(must(transformer.Load(os.DirFS("../../dml/transformer/testdata/bert"), "tiny")))
		c := must(collection.Open(saved, collection.Options{Model: model}))
		check(c.Put(t.Context(), collection.Item{ID: "gone", Text: long}, collection.Item{ID: "own", Text: "a pin"}))
		must(c.PutFolder(t.Context(), folder, collection.TableOptions{}))
		check(c.Delete(t.Context(), "gone"))
		check(os.WriteFile(saved+".json", must(json.Marshal(answersOf(c))), 0o666))
		check(c.Close())
		check(os.Remove(filepath.Join(saved, "collection.lock")))
	}
	var want savedAnswers
	check(json.Unmarshal(must(os.ReadFile(saved+".json")), &want))
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS(saved)))
	c := must(collection.Open(dir, collection.Options{AllowUnlocked: true}))
	defer c.Close()
	checkAnswers(t, answersOf(c), want)
	if hit := must(c.Search(t.Context(), collection.Query{Text: "ZX-9041"}))[0]; hit.Passage.End != len(long) {
		t.Errorf("it finds %+v", hit)
	}
	changes := must(c.PutFolder(t.Context(), folder.Subset([]int{1}), collection.TableOptions{}))
	if changes != (collection.Changes{Unchanged: 1, Removed: 1}) {
		t.Errorf("%+v", changes)
	}
}
