package compat

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/modelfile"
)

// A kind is a kind of file that a release can save.
type kind struct {
	name string
	save func(path string)

	// use opens a file, and returns what it computes for fixed inputs, and what
	// saves the model again. That is nil for a checkpoint.
	use func(path string) (outputs []float64, write func(io.Writer) error)
}

// Each file of testdata/formatN has beside it the outputs that it gave when it
// was saved. They hold on any processor, to rounding. Neither is ever rewritten.
func TestSavedModelsOpenWhole(t *testing.T) {
	if *Record {
		recordModels(t)
	}
	for _, k := range kinds {
		if len(savedFiles(k.name)) == 0 {
			t.Errorf("there is no saved %s; run make promise", k.name)
		}
	}
	for _, path := range savedFiles("*") {
		t.Run(filepath.ToSlash(path), func(t *testing.T) { checkModel(t, path) })
	}
}

// savedFiles returns the files of one kind, in every format that it has had.
func savedFiles(name string) []string {
	return must(filepath.Glob(filepath.Join("testdata", "format*", name+".safetensors")))
}

func checkModel(t *testing.T, path string) {
	var want []float64
	check(json.Unmarshal(must(os.ReadFile(outputsOf(path))), &want))
	k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return filepath.Base(path) == k.name+".safetensors" })]
	use := func(file []byte) func(io.Writer) error {
		scratch := filepath.Join(t.TempDir(), "copy") // as resuming writes to a checkpoint
		check(os.WriteFile(scratch, file, 0o600))
		got, write := k.use(scratch)
		near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-5*max(1, math.Abs(b)) }
		if !slices.EqualFunc(got, want, near) || len(want) == 0 {
			t.Fatalf("the outputs are\n%v, and were\n%v", got, want)
		}
		return write
	}
	if write := use(must(os.ReadFile(path))); write != nil {
		var newest bytes.Buffer
		check(write(&newest))
		use(newest.Bytes()) // Nothing is lost on the way to the newest format.
	}
}

// recordModels saves a file of each kind in the newest format, unless there is one.
func recordModels(t *testing.T) {
	for _, k := range kinds {
		path := filepath.Join("testdata", fmt.Sprint("format", modelfile.Version), k.name+".safetensors")
		if slices.Contains(savedFiles(k.name), path) {
			continue
		}
		scratch := filepath.Join(t.TempDir(), "model")
		k.save(scratch)
		check(os.MkdirAll(filepath.Dir(path), 0o777))
		check(os.WriteFile(path, must(os.ReadFile(scratch)), 0o666))
		outputs, _ := k.use(scratch)
		check(os.WriteFile(outputsOf(path), append(must(json.Marshal(outputs)), '\n'), 0o666))
	}
}

func outputsOf(path string) string { return strings.TrimSuffix(path, ".safetensors") + ".json" }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
