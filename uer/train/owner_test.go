package train

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestARunTouchesOnlyItsOwnCheckpoint(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	var first, second Checkpoint
	opts := Options[float64]{Epochs: 2, Checkpoint: path}
	must(Run(WithCheckpoint(t.Context(), &first), slope(), opts))
	saved := must(os.ReadFile(path))
	if !first.Exists() || first.Steps != 4 {
		t.Fatalf("after four steps the checkpoint is %+v", first)
	}

	_, err := Run(WithCheckpoint(t.Context(), &second), slope(), opts)
	if !errors.Is(err, ErrCheckpointExists) || second.Remove() != nil || !slices.Equal(must(os.ReadFile(path)), saved) {
		t.Fatalf("a run without Resume gave %v, or changed the file", err)
	}

	opts.Epochs, opts.Resume = 3, true
	must(Run(WithCheckpoint(t.Context(), &second), slope(), opts))
	if err := first.Remove(); err != nil || !second.Exists() {
		t.Fatalf("the first run removed what the second wrote: %v", err)
	}
	if err := second.Remove(); err != nil || len(must(os.ReadDir(filepath.Dir(path)))) > 0 {
		t.Errorf("the second run did not remove its own: %v", err)
	}
}

func TestACheckpointThatAppearsLaterIsNotOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "checkpoint")
	opts := Options[float64]{Checkpoint: path, Progress: func(Progress) { os.WriteFile(path, []byte("theirs"), 0o600) }}
	_, err := Run(t.Context(), slope(), opts)
	if got := must(os.ReadFile(path)); !errors.Is(err, ErrCheckpointExists) || string(got) != "theirs" {
		t.Errorf("got %v, and the file holds %.20q", err, got)
	}
}
