package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// batch returns batch number i. Its payloads look like the starts of records.
func batch(i int) (records []Record) {
	for k := range 1 + i%3 {
		records = append(records, Record{byte(1 + k), bytes.Repeat(fmt.Appendf(nil, "rec%d", i), 3*k+i)})
	}
	return records
}

// counter returns an apply that accepts only batches 0, 1, 2, … and counts them.
func counter(count *int) func([]Record) error {
	return func(got []Record) error {
		if got == nil { // a batch of only the journal's own record
			return nil
		}
		same := func(a, b Record) bool { return a.Kind == b.Kind && bytes.Equal(a.Payload, b.Payload) }
		if !slices.EqualFunc(got, batch(*count), same) {
			return fmt.Errorf("batch %d is %q", *count, got)
		}
		*count++
		return nil
	}
}

func countIn(b []byte) (count int, err error) {
	r, err := newReader(bytes.NewReader(b))
	if err == nil {
		err = r.readBatches(counter(&count))
	}
	return count, err
}

// start returns an open journal of n batches, and the offset at which each ends.
func start(t *testing.T, n int) (j *Journal, ends []int) {
	j, err := Open(filepath.Join(t.TempDir(), "a", "b"), nil)
	check(t, err)
	t.Cleanup(func() { j.Close() })
	d, err := j.NewDraft()
	check(t, err)
	defer d.Discard()
	check(t, d.Add(batch(0)...))
	check(t, d.Commit())
	ends = append(ends, int(j.size))
	for i := 1; i < n; i++ {
		check(t, j.Append(batch(i)...))
		ends = append(ends, int(j.size))
	}
	return j, ends
}

func contents(t *testing.T, j *Journal) []byte {
	b, err := os.ReadFile(j.path())
	check(t, err)
	return b
}

func TestAnOpenFileCutAtAnyByteHasItsWholeBatches(t *testing.T) {
	j, ends := start(t, 6)
	b := contents(t, j)
	for size := range len(b) + 1 {
		want, _ := slices.BinarySearch(ends, size+1)
		got, err := countIn(b[:size])
		if got != want || errors.Is(err, ErrDamaged) != (want == 0) || err != nil && want > 0 {
			t.Fatalf("cut at %d: %d batches and %v, want %d", size, got, err, want)
		}
	}
}

func TestAClosedFileCutAtAnyByteIsDamaged(t *testing.T) {
	j, ends := start(t, 5)
	check(t, j.Close())
	j, err := Open(j.dir, counter(new(int)))
	check(t, err)
	defer j.Close()
	check(t, j.Append(batch(5)...)) // A copy that is taken now may end anywhere in this.
	b := contents(t, j)
	for size := range len(b) {
		got, err := countIn(b[:size])
		if size < ends[4] && !errors.Is(err, ErrDamaged) || size >= ends[4] && (got != 5 || err != nil) {
			t.Fatalf("cut at %d: %d batches and %v", size, got, err)
		}
	}
}

func TestSalvageSkipsOnlyTheDamagedRecord(t *testing.T) {
	j, ends := start(t, 4)
	check(t, j.Close())
	b, want := contents(t, j), slices.Concat(batch(0), batch(1), batch(2)[1:], batch(3))
	for _, at := range []int{ends[1], ends[1] + headerSize} { // in a header, and in a payload
		damaged := slices.Clone(b)
		damaged[at] ^= 1
		check(t, os.WriteFile(j.path(), damaged, 0o600))
		var got []Record
		lost, err := Salvage(j.dir, func(r Record, _ bool) error {
			got = append(got, r)
			return nil
		})
		if err != nil || fmt.Sprint(got) != fmt.Sprint(want) || int(lost) != headerSize+len(batch(2)[0].Payload) {
			t.Errorf("with byte %d changed: %q, %d bytes lost, %v", at, got, lost, err)
		}
	}
}

func TestAFailedSyncOfTheFolderIsAnError(t *testing.T) {
	j, _ := start(t, 1)
	defer func(usual func(string) error) { syncFolder = usual }(syncFolder)
	syncFolder = func(string) error { return errDisk }
	_, openErr := Open(filepath.Join(j.dir, "new"), nil)
	for _, err := range []error{openErr, j.Sync(), j.Append(batch(1)...), j.Migrate()} {
		if !errors.Is(err, errDisk) {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestTheLockSurvivesTheDeletionOfItsFile(t *testing.T) {
	j, _ := start(t, 1)
	_ = os.Remove(filepath.Join(j.dir, lockName)) // Windows refuses.
	if _, err := Open(j.dir, counter(new(int))); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer: %v", err)
	}
}

func TestAnyPartOfTheLastBatchMayBeMissing(t *testing.T) {
	j, ends := start(t, 6)
	b := contents(t, j)
	for from := ends[4]; from < len(b); from++ {
		for _, fill := range []byte{0, 0xff} {
			torn := slices.Clone(b)
			copy(torn[from:], bytes.Repeat([]byte{fill}, 32))
			if got, err := countIn(torn); got != 5 || err != nil {
				t.Fatalf("a hole at %d: %d batches and %v", from, got, err)
			}
		}
	}
}

func TestAChangeToAnyByteOfAClosedFileIsNoticed(t *testing.T) {
	j, ends := start(t, 6)
	check(t, j.Close())
	b := contents(t, j)
	for at := range b {
		b[at] ^= 2
		got, err := countIn(b)
		isSeal := fileHeaderSize <= at && at < fileHeaderSize+sealSize
		if !isSeal && !errors.Is(err, ErrDamaged) || isSeal && (err != nil || got != 6) {
			t.Fatalf("byte %d of %d changed: %d batches and %v", at, len(b), got, err)
		}
		b[at] ^= 2
	}
	b[ends[2]] ^= 1
	check(t, os.WriteFile(j.path(), b, 0o600))
	_, err := Open(j.dir, counter(new(int)))
	if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), j.path()) {
		t.Errorf("the error does not name the file: %v", err)
	}
	if !bytes.Equal(contents(t, j), b) {
		t.Error("a damaged file was changed")
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	j, _ := start(t, 1)
	b := contents(t, j)
	le.PutUint32(b[8:], Version+1)
	le.PutUint32(b[20:], checksum(b[:20]))
	if _, err := countIn(b); !errors.Is(err, ErrVersion) {
		t.Error(err)
	}
}

// A disk is a file of limited room, which keeps through a power cut only what has been synced.
type disk struct {
	cached, saved []byte
	room          int
	isFailing     bool // to sync or truncate
}

var errDisk = errors.New("the disk is full or failing")

func (d *disk) WriteAt(b []byte, offset int64) (int, error) {
	n := min(len(b), d.room-int(offset))
	d.cached = append(d.cached, make([]byte, max(0, int(offset)+n-len(d.cached)))...)
	if copy(d.cached[offset:], b[:n]) < len(b) {
		return n, errDisk
	}
	return n, nil
}

func (d *disk) Truncate(size int64) error {
	if d.isFailing {
		return errDisk
	}
	d.cached = d.cached[:size]
	return nil
}

func (d *disk) Sync() error {
	if d.isFailing {
		return errDisk
	}
	d.saved = slices.Clone(d.cached)
	return nil
}

func (d *disk) Close() error { return nil }

func TestAFullOrFailingDiskLosesNothing(t *testing.T) {
	j, ends := start(t, 3)
	whole := contents(t, j)
	check(t, j.closeFile())
	for room := ends[1]; room <= ends[2]; room += 1 + min(2, max(0, ends[2]-room-3)) {
		// With room for the whole batch, it is the sync that fails.
		failing := room%2 == ends[2]%2
		d := &disk{cached: slices.Clone(whole[:ends[1]]), saved: whole[:ends[1]], room: room, isFailing: failing}
		j.file, j.size, j.clean = d, int64(ends[1]), true
		if err := j.Append(batch(2)...); !errors.Is(err, errDisk) {
			t.Fatalf("with room for %d bytes: %v", room, err)
		}
		if got, err := countIn(d.saved); got != 2 || err != nil {
			t.Fatalf("after failing at %d, a power cut leaves %d batches and %v", room, got, err)
		}
		d.room, d.isFailing = len(whole), false
		check(t, j.Append(batch(2)...))
		if !bytes.Equal(d.saved, whole) {
			t.Fatalf("after failing at %d and trying again, a power cut leaves %q", room, d.saved)
		}
	}
}

func TestWritingGoesOnAfterACrash(t *testing.T) {
	j, ends := start(t, 6)
	torn := contents(t, j)[:ends[5]-1]
	check(t, j.Close())
	check(t, os.WriteFile(j.path(), torn, 0o600))
	draft := filepath.Join(j.dir, draftName)
	check(t, os.WriteFile(draft, []byte("half a draft"), 0o600))
	count := 0
	j, err := Open(j.dir, counter(&count))
	check(t, err)
	defer j.Close()
	if _, err := Open(j.dir, nil); !errors.Is(err, ErrLocked) {
		t.Errorf("a second writer: %v", err)
	}
	check(t, j.Append(Record{})) // which is shorter than what was torn
	check(t, j.Append(batch(5)...))
	if got, err := countIn(contents(t, j)); count != 5 || got != 6 || err != nil {
		t.Errorf("%d batches, and then %d and %v", count, got, err)
	}
	if _, err := os.Stat(draft); err == nil {
		t.Error("the draft is still there")
	}
}
