package folder

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/tabletest"
)

func files(contents map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, text := range contents {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}

func TestRead(t *testing.T) {
	table, err := Read(files(map[string]string{
		"README": "about", "a/1": "\ufeffone\r\ntwo\r\n", "a/.DS_Store": "\x00", ".git/x": "", "b/deep/2.txt": "",
	}), "root", Classes, data.ReadOptions{})
	tabletest.Check(t, "classes", table, err, `id["a/1" "b/deep/2.txt"] y["a" "b"] text:["one\ntwo" ""]`)

	flat := files(map[string]string{"q.txt": "tea"})
	table, err = Read(flat, "root", Classes, data.ReadOptions{Labels: data.LabelsOptional})
	tabletest.Check(t, "queries", table, err, `id["q.txt"] text:["tea"]`)
	_, err = Read(flat, "root", Classes, data.ReadOptions{})
	tabletest.CheckError(t, "no classes", err, data.ErrColumns, "subfolder")
	_, err = Read(files(map[string]string{"a/1": "fine\ncaf\xe9"}), "root", Classes, data.ReadOptions{})
	tabletest.CheckError(t, "Latin-1", err, data.ErrFormat, "root: a/1: line 2", "iconv")
}

func TestDocumentsAreFoundAmongOtherFiles(t *testing.T) {
	root := files(map[string]string{
		"top.md": "top", "a/deep/b.TXT": "b", "a/123": "news", "a/old.md~": "old", "logo.png": "\x89PNG\x00",
		"run.py": "pass", "blob": "\x00", "latin.txt": "caf\xe9", ".git/HEAD": "ref", "index/collection.lock": "",
	})
	for which, want := range map[Selection]string{
		Prose: `["a/123" "a/deep/b.TXT" "top.md"] ["a" "a" ""]`,
		Texts: `["a/123" "a/deep/b.TXT" "run.py" "top.md"] ["a" "a" "" ""]`,
	} {
		table, err := Read(root, "root", which, data.ReadOptions{Labels: data.LabelsOptional})
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%q %q", table.IDs, table.Labels)
		if got != want || len(table.Warnings) != 1 || !strings.Contains(table.Warnings[0], "latin.txt") {
			t.Errorf("got %s and %q, want %s", got, table.Warnings, want)
		}
	}
}
