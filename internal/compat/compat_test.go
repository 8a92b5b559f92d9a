package compat

import (
	"os"
	"path/filepath"
	"testing"
)

type counter struct {
	testing.TB
	errors int
}

func (c *counter) Errorf(string, ...any) { c.errors++ }

func TestRecordingAddsButNeverRemoves(t *testing.T) {
	defer func(was bool) { *Record = was }(*Record)
	path := filepath.Join(t.TempDir(), "promises")
	if err := os.WriteFile(path, []byte("a\r\nb\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		record bool
		lines  []string
		errors int
	}{
		{false, []string{"b", "a"}, 0},
		{false, []string{"a"}, 1},
		{false, []string{"a", "b", "c"}, 1},
		{true, []string{"a", "c"}, 1},
		{false, []string{"a", "b", "c"}, 0},
	} {
		*Record = c.record
		failures := &counter{TB: t}
		Check(failures, path, c.lines)
		if failures.errors != c.errors {
			t.Errorf("%+v: %d errors", c, failures.errors)
		}
	}
}
