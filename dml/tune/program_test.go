//go:build !wasm

package tune_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/dml/tune"
)

// The test runs copies of its own executable on one folder. A byte that is appended
// to a copy stands for a change to the code.
func TestTrialsAreReusedOnlyByTheSameProgram(t *testing.T) {
	const variable = "EVENNESS_TEST_STUDY"
	if dir := os.Getenv(variable); dir != "" {
		s := open(t, dir, tune.Shard{})
		if _, err := tune.Each(t.Context(), s, keys, root); err != nil {
			t.Fatal(err)
		}
		fmt.Printf("ran %d trials\n", s.Ran())
		return
	}
	if testing.Short() {
		t.Skip("an emulated program cannot start another")
	}
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	executable, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	wantRoots(t, open(t, dir, tune.Shard{}), len(keys))
	for _, c := range []struct {
		name, appended string
		fresh          int
	}{
		{"a changed program", "x", len(keys)},
		{"the changed program again", "x", 0},
		{"a copy of the first program", "", 0},
	} {
		program := filepath.Join(t.TempDir(), "program.exe")
		if err := os.WriteFile(program, slices.Concat(executable, []byte(c.appended)), 0o700); err != nil {
			t.Fatal(err)
		}
		command := exec.Command(program, "-test.run=^"+t.Name()+"$")
		command.Env = append(os.Environ(), variable+"="+dir)
		output, err := command.CombinedOutput()
		if want := fmt.Sprintf("ran %d trials", c.fresh); err != nil || !strings.Contains(string(output), want) {
			t.Errorf("%s printed %q with error %v, want %q", c.name, output, err, want)
		}
	}
}
