package main

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// tuning is what tune prints under --json, less the times.
type tuning struct {
	Pending bool
	Ran     int
	Best    struct{ Settings map[string]any }
	Trials  []struct {
		Settings           map[string]any
		Status             string
		Score, Gain, Noise float64
	}
}

func tuneArgs(t *testing.T) (args []string, model string) {
	t.Helper()
	model = filepath.Join(t.TempDir(), "m")
	return []string{
		"tune", clusters(t, strings.Split(strings.Repeat("aaabbcdef", 10), "")), "-o", model, "--steps", "10",
	}, model
}

func TestTuneInShardsGivesTheSameTableAndModel(t *testing.T) {
	args, model := tuneArgs(t)
	args, dir := append(args, "--trials", "12"), t.TempDir()
	var whole, merged tuning
	runJSON(t, &whole, args...)
	want, err := os.ReadFile(model)
	if err != nil || len(whole.Trials) < 6 || os.Remove(model) != nil {
		t.Fatalf("%d trials, and error %v", len(whole.Trials), err)
	}

	shard := func(part string) (r tuning) {
		runJSON(t, &r, slices.Concat(args, []string{"--dir", dir, "--shard", part})...)
		return r
	}
	if first := shard("2/3"); !first.Pending || first.Ran == 0 {
		t.Fatalf("the first shard gave %+v", first)
	}
	// As if it had been killed: one result is missing, and one is cut short.
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	if os.Remove(paths[0]) != nil || os.Truncate(paths[1], 50) != nil {
		t.Fatal("cannot damage the results")
	}
	shard("3/3")
	shard("1/3")
	shard("2/3")
	runJSON(t, &merged, append(args, "--dir", dir)...)
	if !reflect.DeepEqual(merged, whole) {
		t.Errorf("sharded: %+v\nwhole: %+v", merged, whole)
	}
	if got, _ := os.ReadFile(model); !bytes.Equal(got, want) {
		t.Error("the models differ")
	}
}

func TestTunePrintsItsChoices(t *testing.T) {
	args, _ := tuneArgs(t)
	for flags, wants := range map[string][]string{
		"--aim tail":                    {"defaults", "Best for tail precision", "Smallest within half a point"},
		"--unseen --trials 2":           {"unseen", "each blend"},
		"--preset paper --components 2": {"on 5 folds", "lambda=1e-05", "lambda=100000"},
	} {
		stdout, _ := mustRun(t, slices.Concat(args, strings.Fields(flags))...)
		for _, want := range wants {
			if !strings.Contains(stdout, want) || strings.Contains(stdout, "steps=") {
				t.Errorf("%s: want %q, and steps held fixed, in\n%s", flags, want, stdout)
			}
		}
	}
	if stdout, _ := mustRun(t, append(args[:4], "--method", "gmml")...); !strings.Contains(stdout, "gmml at lambda") {
		t.Errorf("with --method:\n%s", stdout)
	}
}

func TestTuneRefusesBadFlags(t *testing.T) {
	args, _ := tuneArgs(t)
	for flags, want := range map[string]string{
		"--shard 1/2":        "needs --dir",
		"--shard 0/2":        "from 1 to N",
		"--shard 3":          "I/N",
		"--budget 0s":        "--budget cannot be",
		"--trials 0":         "--trials cannot be",
		"--folds 1":          "--folds cannot be",
		"--unseen --blend 0": "--blend 0",
	} {
		mustFail(t, 2, want, slices.Concat(args, strings.Fields(flags))...)
	}
	mustFail(t, 1, "longer --budget", append(args, "--budget", "1ns")...)
}
