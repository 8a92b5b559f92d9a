package main

// This file tests the kinds of model that fit makes: on bins, blended with a sketch, or one linear map.

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/dml"
)

// bandsCSV returns rows whose label alternates over six bands of x, which no linear map can fold together.
func bandsCSV(seed uint64) string {
	r, file := rand.New(rand.NewPCG(seed, 0)), "label,x,y\n"
	for range 240 {
		x := 6 * r.Float64()
		file += fmt.Sprintf("c%d,%.3f,%.3f\n", int(x)%2, x, r.NormFloat64())
	}
	return file
}

func TestBinsLearnWhatALinearMapCannot(t *testing.T) {
	train, test := writeFile(t, "train.csv", bandsCSV(1)), writeFile(t, "test.csv", bandsCSV(2))
	precision := func(bins string) float64 {
		mustRun(t, "fit", train, "-o", train+".model", "--check=false", "--batch", "64", "--bins", bins)
		var scores evalJSON
		runJSON(t, &scores, "eval", test, "--model", train+".model", "-k", "80")
		return scores.Precision
	}
	if linear, binned := precision("0"), precision("24"); linear > 0.65 || binned < 0.85 {
		t.Errorf("precision is %v without bins, and %v with them", linear, binned)
	}
	if stdout, _ := mustRun(t, "inspect", train+".model"); !strings.Contains(stdout, "up to 24 bins") {
		t.Errorf("inspect printed\n%s", stdout)
	}
}

func TestHiddenZeroKeepsOneLinearMap(t *testing.T) {
	train, model := writeFile(t, "train.csv", signalCSV(1, 0, "a", "b", "c")), writeFile(t, "model", "")
	var fitted struct{ Settings dml.Settings }
	runJSON(t, &fitted, "fit", train, "-o", model, "--steps", "30")
	if s := fitted.Settings; s.Bins == 0 && s.Blend == 0 {
		t.Fatalf("the check chose a linear map, so this test would show nothing: %+v", fitted)
	}
	fitted.Settings = dml.Settings{}
	runJSON(t, &fitted, "fit", train, "-o", model, "--steps", "30", "--hidden", "0")
	s := fitted.Settings
	if s.Bins != 0 || s.Hidden != 0 || s.Blend != 0 {
		t.Errorf("%+v", s)
	}
	contents, err := os.ReadFile(model)
	if err != nil {
		t.Fatal(err)
	}
	file, err := safetensors.Decode(contents)
	if err != nil {
		t.Fatal(err)
	}
	if shape := file.Tensors["weight"].Shape; !slices.Equal(shape, []int{s.Components, 4}) {
		t.Errorf("the weight has the shape %v", shape)
	}
}

func TestTheChecksBlendIsQuietAndSearchable(t *testing.T) {
	language := newToyLanguage(rand.New(rand.NewPCG(1, 2)))
	language.keywords = language.keywords[:4]
	train := writeFile(t, "train.tsv", language.requests(rand.New(rand.NewPCG(3, 4)), 15))
	model, index := writeFile(t, "model", ""), filepath.Join(t.TempDir(), "index")
	stdout, stderr := mustRun(t, "fit", train, "-o", model, "--steps", "20")
	if !strings.Contains(stdout, "with a sketch of") || strings.Contains(stderr, "warning") {
		t.Fatalf("fit printed\n%s%s", stdout, stderr)
	}
	mustRun(t, "index", "add", index, train, "--model", model)
	nearest := func(args ...string) float64 {
		var got struct {
			Results []struct{ Neighbours []struct{ Distance float64 } }
		}
		runJSON(t, &got, append(args, "--query", language.keywords[0][0])...)
		return got.Results[0].Neighbours[0].Distance
	}
	scanned, indexed := nearest("search", "--model", model, "--gallery", train), nearest("index", "search", index)
	if math.Abs(scanned-indexed) > 1e-5 {
		t.Errorf("the nearest row is at %v in the file, and %v in the collection", scanned, indexed)
	}
}
