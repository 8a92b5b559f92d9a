package api

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// given declares what the docs' fragments take for granted.
const given = `
var (
	ctx            context.Context
	rng            *rand.Rand
	seed           uint64
	bytes          []byte
	weights, grad  []float32
	x, dx, dy      *mat.Dense[float32]
	rising, steps  *mat.Dense[float32]
	lengths        []int
	name           string
	texts          []string
	table          *data.Table
	valid          []lstm.Series[float32]
	question       *cloze.Question
)

func register(...any) {}
`

// pages returns the text of the README and of each page of the manual, by path.
func pages(t *testing.T) map[string]string {
	return readAll(t, root+"/README.md", root+"/docs/*.md", root+"/docs/*/*.md")
}

// readAll returns the text of the files that match the patterns, by path.
func readAll(t *testing.T, patterns ...string) map[string]string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Clean(pattern))
		if len(matches) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		paths = append(paths, matches...)
	}
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = strings.ReplaceAll(string(text), "\r", "")
	}
	return texts
}

// A whole program must compile as it is. A fragment may leave things unused. That also holds for
// those of earlier releases' reference pages.
func TestSnippetsCompile(t *testing.T) {
	packages, from := load(t)
	imports := "package snippet\nimport (\"context\"; \"math/rand/v2\"; \"os\"; \"time\")\n"
	for _, p := range packages {
		if p.public() || p.path() == "uer/internal/gram" {
			imports += fmt.Sprintf("import %q\n", p.ImportPath)
		}
	}
	texts := pages(t)
	maps.Copy(texts, readAll(t, "testdata/*/snippets.txt"))
	for path, text := range texts {
		for _, block := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			source, whole := block[1], strings.HasPrefix(block[1], "package ")
			if strings.HasPrefix(source, "func ") {
				source = imports + given + source
			} else if !whole {
				source = imports + given + "func _() {\n" + source + "}"
			}
			files := token.NewFileSet()
			file, err := parser.ParseFile(files, path, source, 0)
			if err != nil {
				t.Errorf("%v in\n%s", err, block[1])
				continue
			}
			config := types.Config{Importer: from, Error: func(err error) {
				if whole || !strings.Contains(err.Error(), "not used") {
					t.Errorf("%v in\n%s", err, block[1])
				}
			}}
			config.Check("snippet", files, []*ast.File{file}, nil)
		}
	}
}

// Each line of a release's names.txt is a package, and a name or a Type.Member that its docs show in their text.
func TestNamesInReleasedDocsExist(t *testing.T) {
	_, from := load(t)
	for release, text := range readAll(t, "testdata/*/names.txt") {
		for line := range strings.Lines(text) {
			path, name, _ := strings.Cut(strings.TrimSpace(line), " ")
			pkg, err := from.Import(modulePath + path)
			if err != nil || !declares(pkg, name) {
				t.Errorf("%s: %s no longer has %s", release, path, name)
			}
		}
	}
}

func declares(pkg *types.Package, name string) bool {
	name, member, hasMember := strings.Cut(name, ".")
	object := pkg.Scope().Lookup(name)
	if object != nil && hasMember {
		object, _, _ = types.LookupFieldOrMethod(object.Type(), true, pkg, member)
	}
	return object != nil
}

func TestLinksLeadSomewhere(t *testing.T) {
	texts, punctuation := pages(t), regexp.MustCompile(`[^\pL\pN\n#-]`)
	for path, text := range texts {
		for _, link := range regexp.MustCompile(`\]\(([^:#) ]*)(?:#([^) ]+))?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			anchors := punctuation.ReplaceAllString(strings.ReplaceAll(strings.ToLower(texts[target]), " ", "-"), "")
			if _, err := os.Stat(target); err != nil || link[2] != "" && !strings.Contains(anchors, "#-"+link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", path, link[0])
			}
		}
	}
}
