package collection

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
)

// operation returns write number i of a fixed sequence. Each Put also records its number in the item "clock".
func operation(i int) (put []Item, deleted []string) {
	r := rand.New(rand.NewPCG(uint64(i), 3))
	if i%4 == 3 {
		return nil, []string{"clock", fmt.Sprint(r.IntN(60)), fmt.Sprint(r.IntN(60))}
	}
	return append(randomItems(r, 1+r.IntN(5), 60), Item{ID: "clock", Text: fmt.Sprint(i), Vector: lattice(r)}), nil
}

func perform(t *testing.T, c *Collection, i int) error {
	put, deleted := operation(i)
	return errors.Join(c.Put(t.Context(), put...), c.Delete(t.Context(), deleted...))
}

// after returns the items after n operations.
func after(n int) (p plain) {
	for i := range n {
		put, deleted := operation(i)
		p.put(put...)
		p.delete(deleted...)
	}
	return p
}

func TestAnOpenFileCutAtAnyByteHasWholeWrites(t *testing.T) {
	const base, writes = 3, 9
	dir := t.TempDir()
	path := filepath.Join(dir, journal.DataName)
	c := openFor(t, dir, Options{Width: 3}, thresholds{partitionRows: 4, unindexedRows: 1000, deadBytes: 1 << 20})
	var ends []int // of the file, after base, base+1, … writes
	for i := range writes {
		check(perform(t, c, i))
		if i+1 == base {
			check(c.Compact(t.Context()))
			c.maintenance.token.Lock() // no more rebuilds
		}
		if i+1 >= base {
			ends = append(ends, int(must(os.Stat(path)).Size()))
		}
	}
	check(c.extendIndex(t.Context()))
	whole := must(os.ReadFile(path))
	c.releaseToken()
	check(c.Close())
	check(os.WriteFile(path, whole, 0o600))
	for size := len(whole); size >= 0; size-- {
		check(os.Truncate(path, int64(size)))
		count, _ := slices.BinarySearch(ends, size+1)
		c, err := Open(dir, Options{ReadOnly: true})
		if count == 0 && (!errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), path)) {
			t.Fatalf("cut at %d, within what a rebuild wrote: %v", size, err)
		}
		if count > 0 && (err != nil || !after(base+count-1).equals(c)) {
			t.Fatalf("cut at %d: %v, or the items are not those of %d writes", size, err, base+count-1)
		}
	}
}

func TestCompactLeavesNoTraceOfDeletedItems(t *testing.T) {
	dir := t.TempDir()
	const secret = "4000123456789017"
	c := openFor(t, dir, Options{Width: 1}, thresholds{partitionRows: 1, unindexedRows: 1, deadBytes: 1 << 20})
	item := Item{secret, secret, []float32{1.2345}, nil, secret, map[string]string{secret: secret}}
	check(c.Put(t.Context(), item, Item{ID: "kept", Vector: []float32{2}}))
	for range 2 { // The second time, no item has the id.
		check(c.Delete(t.Context(), secret))
		check(c.Compact(t.Context()))
		for _, entry := range must(os.ReadDir(dir)) {
			b, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // Windows lets no one read the empty lock file.
			if bytes.Contains(b, []byte(secret)) || bytes.Contains(b, store.Bytes(item.Vector)) {
				t.Errorf("%s still has it", entry.Name())
			}
		}
	}
}

// child returns a command that runs the calling test again, with the given arguments after "child".
func child(t *testing.T, args ...string) *exec.Cmd {
	if runtime.GOARCH == "wasm" || testing.Short() {
		t.Skip("it starts processes")
	}
	flags := []string{"-test.run=^" + t.Name() + "$", "child"}
	command := exec.Command(must(os.Executable()), append(flags, args...)...)
	command.Stderr = os.Stderr
	return command
}

// childArgs returns nil unless this process is such a child.
func childArgs() []string {
	if at := slices.Index(os.Args, "child"); at >= 0 {
		return os.Args[at+1:]
	}
	return nil
}

// The child writes without end, rebuilding all the while, and prints the count of writes that have returned.
func TestAKilledWriterLosesNothingAndLeavesNoLock(t *testing.T) {
	done := 0
	if args := childArgs(); args != nil {
		must(fmt.Sscan(args[1], &done))
		for c := must(open(args[0], Options{Width: 3}, eager)); ; {
			check(perform(t, c, done))
			done++
			fmt.Println(done)
		}
	}
	dir, r := t.TempDir(), rand.New(rand.NewPCG(4, 5))
	for range 20 {
		writer := child(t, dir, fmt.Sprint(done))
		lines := bufio.NewScanner(must(writer.StdoutPipe()))
		check(writer.Start())
		for left := 1 + r.IntN(15); left > 0 && lines.Scan(); left-- {
			done++
		}
		if _, err := Open(dir, Options{}); !errors.Is(err, ErrLocked) {
			t.Errorf("beside a writer in another process: %v", err)
		}
		time.Sleep(time.Duration(r.IntN(1000)) * time.Microsecond)
		check(writer.Process.Kill())
		for lines.Scan() {
			done++
		}
		_ = writer.Wait() // which reports the kill
		c := must(open(dir, Options{}, eager))
		if after(done + 1).equals(c) { // the last was saved, but had not yet returned
			done++
		}
		if !after(done).equals(c) {
			t.Fatalf("after %d writes, the items are %v", done, slices.Collect(c.All()))
		}
		check(c.Close())
	}
}

func TestFailedMaintenanceIsReportedAndTriedAgain(t *testing.T) {
	dir := t.TempDir()
	c, obstacle := openFor(t, dir, Options{Width: 3}, eager), filepath.Join(dir, "collection.draft")
	writeAndWait := func(from, to int) {
		for i := from; i < to; i++ {
			check(perform(t, c, i))
			c.maintenance.token.Lock()
			//lint:ignore SA2001 To take the lock is to wait for maintenance.
			c.maintenance.token.Unlock()
		}
	}
	check(os.MkdirAll(filepath.Join(obstacle, "in the way"), 0o700))
	writeAndWait(0, 20)
	if err := c.Info().Err; err == nil || !after(20).equals(c) {
		t.Fatalf("%v, with %d items", err, c.Len())
	}
	check(os.RemoveAll(obstacle))
	writeAndWait(20, 40)
	if info := c.Info(); info.Err != nil || info.Cells == 0 || !after(40).equals(c) {
		t.Errorf("%+v", info)
	}
}
