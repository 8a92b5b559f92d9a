package collection

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/evenness/evenness/dml/collection/internal/journal"
)

// A limit on the size of files makes writes fail partway, as a full disk does. It
// holds for a whole process, so the test runs in a child.
func TestAFullDiskLosesNothing(t *testing.T) {
	args := childArgs()
	if args == nil {
		if output, err := child(t, t.TempDir()).Output(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	var usual syscall.Rlimit
	check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	dir := args[0]
	c := must(open(dir, Options{Width: 3}, defaultThresholds))
	for i := range 30 {
		size := uint64(must(os.Stat(filepath.Join(dir, journal.DataName))).Size())
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size + uint64(i), Max: usual.Max}))
		writeErr := perform(t, c, i)
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4 * uint64(i), Max: usual.Max}))
		rebuildErr := c.rebuild(t.Context(), c.snapshot().embedder, nil)
		check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
		if !errors.Is(writeErr, syscall.EFBIG) || !errors.Is(rebuildErr, syscall.EFBIG) {
			t.Fatalf("write %d: %v, and %v", i, writeErr, rebuildErr)
		}
		if want := after(i); !want.equals(c) || !want.equals(must(Open(dir, Options{ReadOnly: true}))) {
			t.Fatalf("failing write %d changed the items to %v", i, slices.Collect(c.All()))
		}
		check(perform(t, c, i))
	}
	check(c.Close())
	if files := must(os.ReadDir(dir)); len(files) != 2 || !after(30).equals(must(Open(dir, Options{}))) {
		t.Errorf("the items are wrong, or the folder has %v", files)
	}
}
