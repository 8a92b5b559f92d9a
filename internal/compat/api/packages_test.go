package api

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryPackageHasAnExample(t *testing.T) {
	packages, _ := load(t)
	runnable := regexp.MustCompile(`(?s)\nfunc Example\w*\(\) \{.*// Output:`)
	for _, p := range packages {
		if p.public() && !slices.ContainsFunc(p.XTestGoFiles, func(file string) bool {
			source, _ := os.ReadFile(filepath.Join(p.Dir, file))
			return runnable.Match(source)
		}) {
			t.Errorf("%s has no example that runs from outside the package", p.path())
		}
	}
}

// layers are the folders in the order of docs/reference/architecture.md.
var layers = []string{"asm", "blas", "mat", "eig", "data", "uer", "dml", "lstm", "uer/lsm", "cmd", "bench", "fuzz"}

// layerOf returns -1 for internal/, which anyone may import.
func layerOf(path string) int {
	for i, folder := range slices.Backward(layers) {
		if strings.HasPrefix(path+"/", folder+"/") {
			return i
		}
	}
	return -1
}

func TestImportsGoOneWay(t *testing.T) {
	packages, _ := load(t)
	for _, p := range packages {
		if !p.public() && p.path() != "cmd/evenness" {
			continue
		}
		for _, dependency := range p.Deps {
			path, ours := strings.CutPrefix(dependency, modulePath)
			first, _, _ := strings.Cut(dependency, "/")
			if ours && layerOf(path) > layerOf(p.path()) || !ours && strings.Contains(first, ".") ||
				slices.Contains([]string{"os/exec", "testing"}, dependency) {
				t.Errorf("%s depends on %s", p.path(), dependency)
			}
		}
	}
}

func TestOnlyTheHubAndTheCommandLinkNet(t *testing.T) {
	packages, _ := load(t)
	for _, p := range packages {
		if !p.public() || p.path() == "data/hub" || p.path() == "cmd/evenness" {
			continue
		}
		for _, dependency := range []string{"net", "runtime/cgo"} { // net brings cgo, where that is enabled
			if slices.Contains(p.Deps, dependency) {
				t.Errorf("%s depends on %s", p.path(), dependency)
			}
		}
	}
}
