package folder

import (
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
	}), "root", data.ReadOptions{})
	tabletest.Check(t, "classes", table, err, `id["a/1" "b/deep/2.txt"] y["a" "b"] text:["one\ntwo" ""]`)

	flat := files(map[string]string{"q.txt": "tea"})
	table, err = Read(flat, "root", data.ReadOptions{Labels: data.LabelsOptional})
	tabletest.Check(t, "queries", table, err, `id["q.txt"] text:["tea"]`)
	_, err = Read(flat, "root", data.ReadOptions{})
	tabletest.CheckError(t, "no classes", err, data.ErrColumns, "subfolder")
	_, err = Read(files(map[string]string{"a/1": "fine\ncaf\xe9"}), "root", data.ReadOptions{})
	tabletest.CheckError(t, "Latin-1", err, data.ErrFormat, "root: a/1: line 2", "iconv")
}
