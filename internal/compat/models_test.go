package compat

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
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
	for version := 1; version <= modelfile.Version; version++ {
		paths := must(filepath.Glob(pathOf(version, "*")))
		if len(paths) == 0 || version == modelfile.Version && len(paths) != len(kinds) {
			t.Errorf("format %d has %d files for %d kinds; run make promise", version, len(paths), len(kinds))
		}
		for _, path := range paths {
			t.Run(filepath.ToSlash(path), func(t *testing.T) { checkModel(t, version, path) })
		}
	}
}

func checkModel(t *testing.T, version int, path string) {
	original := must(os.ReadFile(path))
	scratch := filepath.Join(t.TempDir(), "copy") // as resuming writes to a checkpoint
	check(os.WriteFile(scratch, original, 0o600))
	var want, got []float64
	var write func(io.Writer) error
	check(json.Unmarshal(must(os.ReadFile(outputsOf(path))), &want))
	for _, k := range kinds {
		if path == pathOf(version, k.name) {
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
	if write != nil && version == modelfile.Version {
		var again bytes.Buffer
		if check(write(&again)); !bytes.Equal(again.Bytes(), original) {
			t.Error("saving it again gives other bytes: something was lost, or the format has changed and needs a new version")
		}
	}
}

// recordModels saves a file of each kind that the current format lacks.
func recordModels(t *testing.T) {
	for _, k := range kinds {
		path := pathOf(modelfile.Version, k.name)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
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

func pathOf(version int, name string) string {
	return filepath.Join("testdata", fmt.Sprint("format", version), name+".safetensors")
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
