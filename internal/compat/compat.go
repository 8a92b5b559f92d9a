// Package compat keeps the module's two promises: that programs written against a
// release keep working, and that its models keep opening.
//
// Its own tests open the models of every format version. Those of package api
// record the exported names, and those of the command its flags and JSON keys.
package compat

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

// Record is the flag that lets tests add to what is promised. It never takes anything away.
var Record = flag.Bool("record", false, "add what is new to the recorded promises")

// Check fails the test unless lines are those recorded in the file at path. A line
// that is no longer there is a broken promise, and a new one must be recorded.
func Check(t testing.TB, path string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var promised []string
	for line := range strings.Lines(string(text)) {
		promised = append(promised, strings.TrimSpace(line))
	}
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	for _, line := range promised {
		if !slices.Contains(lines, line) {
			t.Errorf("%s promises this, which is gone or has changed:\n\t%s", path, line)
		}
	}
	for _, line := range lines {
		if slices.Contains(promised, line) {
			continue
		}
		promised = append(promised, line)
		if !*Record {
			t.Errorf("%s lacks this; if it is to be promised, run make promise:\n\t%s", path, line)
		}
	}
	if *Record {
		slices.Sort(promised)
		if err := os.WriteFile(path, []byte(strings.Join(promised, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
