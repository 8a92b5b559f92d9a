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

func TestEmbedReplacesOnlyItsOwnRecord(t *testing.T) {
	table, model := clusters(t, strings.Fields("a a b b")), filepath.Join(t.TempDir(), "model")
	mustRun(t, "fit", table, "-o", model, "--steps", "1")
	for range 2 {
		mustRun(t, "embed", table, "--model", model, "-o", model+".npy")
	}
	for _, theirs := range []string{"notes", `{"format_version": 1, "url": "a source"}`} {
		record := writeFile(t, "rows.npy.source.json", theirs)
		output := strings.TrimSuffix(record, ".source.json")
		mustFail(t, 1, "not a record of embeddings", "embed", table, "--model", model, "-o", output)
		if _, err := os.Stat(output); err == nil || string(lmBytes(t, record)) != theirs {
			t.Errorf("embed wrote over %q, or left embeddings without their record", theirs)
		}
	}
}
