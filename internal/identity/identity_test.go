package identity

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

func TestDifferences(t *testing.T) {
	then, _ := Encode(map[string]any{"rate": 0.5, "seed": 1, "tie": true})
	now, _ := Encode(map[string]any{"rate": 0.25, "seed": 1.0, "loss": "nca"})
	want := []string{`loss was unset and is now "nca"`, "rate was 0.5 and is now 0.25", "tie was true and is now unset"}
	if got := Differences(then, now); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if _, err := Encode(map[string]any{"callback": func() {}}); err == nil {
		t.Error("a function was encoded")
	}
}

func TestDigestKeepsTheFormsThatCheckpointsHold(t *testing.T) {
	d := NewDigest()
	WriteNumbers(d, []int32{0x64636261}) // This is "abcd" in little-endian order.
	if d.Short() != "88d4266fd4e6338d" || d.Labelled() != "sha256:88d4266fd4e6338d" {
		t.Errorf("got %s and %s", d.Short(), d.Labelled())
	}
}

func TestWhichBuildsAreTheSameProgram(t *testing.T) {
	executable := func(contents string) []string {
		path := filepath.Join(t.TempDir(), "program")
		if err := os.WriteFile(path, []byte(contents), 0o600); err != nil {
			t.Fatal(err)
		}
		return []string{path + ".missing", path}
	}
	build := func(path, version, sum string, deps ...*debug.Module) *debug.BuildInfo {
		return &debug.BuildInfo{Path: path, Main: debug.Module{Version: version, Sum: sum}, Deps: deps}
	}
	one, copyOfOne, other := executable("one"), executable("one"), executable("other")
	for name, c := range map[string]struct {
		info      *debug.BuildInfo
		byVersion bool
	}{
		"a release of the command": {build(commandPath, "v1.0.0", ""), true},
		"a downloaded program":     {build("user", "v1.0.0", "h1:a", &debug.Module{Sum: "h1:b"}), true},
		"an edited command":        {build(commandPath, "v1.0.0+dirty", ""), false},
		"a command under go run":   {build(commandPath, "(devel)", ""), false},
		"a user's checkout":        {build("user", "v1.0.0", ""), false},
		"a vendored dependency":    {build(commandPath, "v1.0.0", "", &debug.Module{}), false},
		"no information":           {nil, false},
	} {
		same := func(a, b []string) bool { return identifyProgram(c.info, a) == identifyProgram(c.info, b) }
		if !same(one, copyOfOne) {
			t.Errorf("%s: a copy of the executable is another program", name)
		}
		if same(one, other) != c.byVersion || same(nil, nil) != c.byVersion {
			t.Errorf("%s: want the versions to decide: %v", name, c.byVersion)
		}
	}
	first, second := build(commandPath, "v1.0.0", ""), build(commandPath, "v1.0.1", "")
	if identifyProgram(first, one) == identifyProgram(second, one) {
		t.Error("two releases are the same program")
	}
}
