package main

import (
	"bytes"
	"os"
	"testing"

	"github.com/evenness/evenness/internal/unitext"
)

func TestCommittedListsAreCurrent(t *testing.T) {
	const folder = "/usr/share/unicode"
	installed, err := os.ReadFile(folder + "/CaseFolding.txt")
	if err != nil || !bytes.HasPrefix(installed, []byte("# CaseFolding-"+unitext.Version)) {
		t.Skip("Debian's unicode-data is not installed in version", unitext.Version)
	}
	committed, err := os.ReadFile("../characters.go")
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(committed, generate(folder)) {
		t.Error("characters.go is out of date; run go generate")
	}
}
