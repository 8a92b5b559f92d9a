package main

// This file tests rows that have several labels, which are predicted and scored as sets.

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

// taggedTSV returns texts that name each of their tags. They have every set of four tags but the empty one.
func taggedTSV() string {
	var file strings.Builder
	for i := range 90 {
		var tags []string
		for bit, tag := range []string{"apple", "brick", "cloud", "dune"} {
			if (1+i%15)>>bit&1 == 1 {
				tags = append(tags, tag)
			}
		}
		fmt.Fprintf(&file, "%s\t%s filler%d\n", strings.Join(tags, "|"), strings.Join(tags, " "), i%7)
	}
	return file.String()
}

func TestTagsAreSets(t *testing.T) {
	train, model := writeFile(t, "train.tsv", taggedTSV()), writeFile(t, "model", "")
	_, stderr := mustRun(t, "fit", train, "-o", model, "--tokens", "words", "--steps", "200", "--batch", "64")
	if strings.Contains(stderr, "warning") {
		t.Error(stderr)
	}

	texts := writeFile(t, "new.txt", "brick filler1\napple cloud dune filler2\nzebra\n")
	for _, gallery := range [][]string{nil, {"--gallery", train}} {
		var got predictJSON
		runJSON(t, &got, append([]string{"predict", texts, "--model", model}, gallery...)...)
		for i, want := range [][]string{{"brick"}, {"apple", "cloud", "dune"}, {}} {
			p := got.Predictions[i]
			if p.Labels == nil || !slices.Equal(slices.Sorted(slices.Values(p.Labels)), want) || p.Others != nil {
				t.Errorf("%v: %+v, want %v", gallery, p, want)
			}
			if len(p.Confidences) != len(want) || len(want) > 0 && slices.Min(p.Confidences) < 0.5 {
				t.Errorf("%v: %+v, want each tag to be probable by itself", gallery, p)
			}
		}
	}

	// The second row lacks a tag that its text names, and the third has one that it does not. So apple
	// has an F1 of 1, brick and cloud 2/3, and of 5 tags that are given and 5 that are had, 4 agree.
	test := writeFile(t, "test.tsv",
		"apple|brick\tapple brick filler1\ncloud\tcloud brick filler2\napple|cloud\tapple filler3\n")
	for _, verb := range []string{"eval", "predict"} {
		var got struct {
			Micro float64 `json:"micro_f1"`
			Macro float64 `json:"macro_f1"`
		}
		runJSON(t, &got, verb, test, "--model", model)
		if math.Abs(got.Micro-0.8) > 1e-9 || math.Abs(got.Macro-7.0/9) > 1e-9 {
			t.Errorf("%s: %+v", verb, got)
		}
	}
	const scores = "micro-F1 80.0, macro-F1 77.8"
	if stdout, _ := mustRun(t, "eval", test, "--model", model); !strings.Contains(stdout, scores) {
		t.Errorf("eval printed\n%s", stdout)
	}
	mustRun(t, "report", test, "--model", model, "-o", model+".html")
	if page, err := os.ReadFile(model + ".html"); err != nil || !strings.Contains(string(page), scores) {
		t.Errorf("the report lacks the scores of the sets: %v", err)
	}

	stdout, _ := mustRun(t, "predict", texts, "--model", model)
	lines := strings.Split(stdout, "\n")
	if len(strings.Fields(lines[1])) != 3 || strings.Count(lines[2], ",") != 2 || !strings.Contains(lines[3], "none") {
		t.Errorf("predict printed\n%s", stdout)
	}
}
