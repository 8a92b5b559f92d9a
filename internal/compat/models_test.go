package compat

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/safetensors"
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
	original := must(os.ReadFile(path))
	scratch := filepath.Join(t.TempDir(), "copy") // as resuming writes to a checkpoint
	check(os.WriteFile(scratch, original, 0o600))
	var want, got []float64
	var write func(io.Writer) error
	check(json.Unmarshal(must(os.ReadFile(outputsOf(path))), &want))
	for _, k := range kinds {
		if filepath.Base(path) == k.name+".safetensors" {
			got, write = k.use(scratch)
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d outputs, want %d", len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= 1e-5*max(1, math.Abs(want[i]))) {
			t.Errorf("output %d is %v, want %v", i, got[i], want[i])
		}
	}
	if write != nil {
		var again bytes.Buffer
		check(write(&again))
		if !bytes.Equal(again.Bytes(), original) {
			t.Error("saving it again gives other bytes: something was lost, " +
				"or the format has changed and needs a new version")
		}
	}
}

// recordModels saves a file of each kind that has none, under the format version that it needs.
func recordModels(t *testing.T) {
	for _, k := range kinds {
		if len(savedFiles(k.name)) > 0 {
			continue
		}
		scratch := filepath.Join(t.TempDir(), "model")
		k.save(scratch)
		version := must(safetensors.Decode(must(os.ReadFile(scratch)))).Metadata["format_version"]
		path := filepath.Join("testdata", "format"+version, k.name+".safetensors")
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
