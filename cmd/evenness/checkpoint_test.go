package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// onWrite calls a function whenever a verb prints a note.
type onWrite func(note string)

func (f onWrite) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestAnotherRunsCheckpointIsKept(t *testing.T) {
	table, text := clusters(t, strings.Fields(strings.Repeat("a b c ", 6))), writeFile(t, "text", lmRhyme)
	theirs := filepath.Join(t.TempDir(), "model")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted := []string{"lm", "train", text, "-o", theirs, "--hidden", "2"}
	program.Run(ctx, interrupted, nil, io.Discard, onWrite(func(string) { cancel() }))
	want := lmBytes(t, theirs+".checkpoint")

	for _, command := range [][]string{
		{"fit", table, "--steps", "2"},
		{"fit", table, "--method", "rbm", "--steps", "2"},
		{"fit", table, "--method", "itml"},
		{"lm", "train", text, "--hidden", "3", "--steps", "1"},
		{"cloze", "train", clozeFolder(t), "--steps", "1"},
	} {
		for _, flags := range [][]string{
			{"-o", theirs},
			{"-o", theirs, "--resume"},
			{"-o", theirs + "2", "--checkpoint", theirs + ".checkpoint"},
		} {
			args := slices.Concat(command, flags)
			_, stderr, status := run(t, args...)
			if !slices.Equal(lmBytes(t, theirs+".checkpoint"), want) || status == 0 && !slices.Contains(args, "itml") {
				t.Fatalf("%q: status %d, or the checkpoint changed\n%s", args, status, stderr)
			}
		}
	}
	mustRun(t, append(interrupted, "--resume")...)
}

func TestACheckpointThatAppearsDuringAFitIsKept(t *testing.T) {
	table := clusters(t, strings.Fields(strings.Repeat("a b c ", 6)))
	for _, method := range []string{"dml", "itml"} {
		model := filepath.Join(t.TempDir(), "model")
		other := onWrite(func(note string) {
			if strings.Contains(note, "features:") { // The file has been read, and training has not begun.
				os.WriteFile(model+".checkpoint", []byte("theirs"), 0o600)
			}
		})
		program.Run(t.Context(), []string{"fit", table, "-o", model, "--method", method}, nil, io.Discard, other)
		if got := lmBytes(t, model+".checkpoint"); string(got) != "theirs" {
			t.Errorf("--method %s left %.20q", method, got)
		}
	}
}

func TestFitRemovesItsOwnCheckpoint(t *testing.T) {
	dir := t.TempDir()
	mustRun(t, "fit", clusters(t, strings.Fields(strings.Repeat("a b c ", 6))), "-o", filepath.Join(dir, "model"),
		"--steps", "3", "--checkpoint-every", "1ns")
	if files, err := os.ReadDir(dir); err != nil || len(files) != 1 {
		t.Errorf("the folder holds %v, %v", files, err)
	}
}
