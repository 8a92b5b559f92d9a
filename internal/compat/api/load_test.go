package api

import (
	"bytes"
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	modulePath = "github.com/evenness/evenness/"
	root       = "../../.."
)

// A listed package is what "go list" says of one.
type listed struct {
	ImportPath, Name, Dir, Export string
	Deps, XTestGoFiles            []string
}

// path returns the import path within the module, or "" for any other package.
func (p listed) path() string {
	if path, ok := strings.CutPrefix(p.ImportPath, modulePath); ok {
		return path
	}
	return ""
}

// public reports whether p is a library that users can import.
func (p listed) public() bool {
	isInternal := slices.Contains(strings.Split(p.path(), "/"), "internal")
	return p.path() != "" && p.path() != "fuzz" && p.Name != "main" && !isInternal
}

var list = sync.OnceValues(func() ([]byte, error) {
	command := exec.Command("go", "list", "-export", "-deps", "-json", "./...")
	command.Dir, command.Stderr = root, os.Stderr
	return command.Output()
})

// load returns the module's packages and all that they import, and an importer of their types.
func load(t *testing.T) (packages []listed, from types.Importer) {
	output, err := list()
	if err != nil {
		t.Fatal(err)
	}
	compiled := map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if p.path() != "" {
			os.ReadDir(p.Dir) // so that "go test" does not reuse its result after the package changes
		}
		packages, compiled[p.ImportPath] = append(packages, p), p.Export
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) }
	return packages, importer.ForCompiler(token.NewFileSet(), "gc", open)
}
