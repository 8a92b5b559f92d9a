package collection

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/evenness/evenness/dml/collection/internal/journal"
)

// closedFile returns the bytes of a closed collection, in which each of the items was a write.
func closedFile(t *testing.T, items plain, compact bool) []byte {
	dir := t.TempDir()
	c := openFor(t, dir, Options{Width: 1}, defaultThresholds)
	for _, item := range append(plain{{ID: "gone", Vector: []float32{0}}}, items...) {
		check(c.Put(t.Context(), item))
		check(c.Delete(t.Context(), "gone"))
	}
	if compact {
		check(c.Compact(t.Context()))
	}
	check(c.Close())
	return must(os.ReadFile(filepath.Join(dir, journal.DataName)))
}

func TestADamagedFileIsRefusedAndWhatIsWholeIsRecovered(t *testing.T) {
	items := plain{
		{ID: "first", Vector: []float32{1}}, {ID: "second", Vector: []float32{2}}, {ID: "third", Vector: []float32{3}},
	}
	log, compacted := closedFile(t, items, false), closedFile(t, items, true)
	flipped := slices.Clone(log)
	flipped[bytes.Index(log, []byte("second"))] ^= 1
	for name, damage := range map[string]struct {
		file []byte
		want plain
	}{
		"a cut":                  {log[:bytes.Index(log, []byte("third"))], items[:2]},
		"a cut after compaction": {compacted[:bytes.Index(compacted, []byte("third"))], items[:2]},
		"a flipped bit":          {flipped, plain{items[0], items[2]}},
		"a cut in the width":     {log[:50], nil},
	} {
		from, to := t.TempDir(), t.TempDir()
		path := filepath.Join(from, journal.DataName)
		check(os.WriteFile(path, damage.file, 0o600))
		for _, readOnly := range []bool{false, true} {
			if _, err := Open(from, Options{ReadOnly: readOnly, AllowUnlocked: true}); !errors.Is(err, ErrDamaged) {
				t.Errorf("%s: opening gives %v", name, err)
			}
		}
		if _, err := Recover(t.Context(), from, from); !errors.Is(err, fs.ErrExist) {
			t.Errorf("%s: recovering in place gives %v", name, err)
		}
		r, err := Recover(t.Context(), from, to)
		switch {
		case !bytes.Equal(must(os.ReadFile(path)), damage.file):
			t.Errorf("%s: the damaged file was changed", name)
		case damage.want == nil:
			if !errors.Is(err, ErrDamaged) || Exists(to) {
				t.Errorf("%s: %v", name, err)
			}
		case err != nil || r.Items != 2 || r.LostBytes == 0 || !damage.want.equals(openFor(t, to, Options{}, eager)):
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
}

func TestACopyThatIsTakenDuringWritesIsABackup(t *testing.T) {
	const writes = 40
	dir, backup := t.TempDir(), t.TempDir()
	check(openFor(t, dir, Options{Width: 3}, eager).Close())
	progress := make(chan int, writes)
	go func() {
		defer close(progress)
		for i := 0; i < writes; {
			c := must(open(dir, Options{AllowUnlocked: true}, eager))
			for end := i + 4; i < end; i++ {
				check(perform(t, c, i))
				progress <- i + 1
			}
			check(c.Close())
		}
	}()
	for done := range progress {
		check(os.WriteFile(filepath.Join(backup, journal.DataName),
			must(os.ReadFile(filepath.Join(dir, journal.DataName))), 0o600))
		c, n := must(Open(backup, Options{ReadOnly: true})), done
		for n <= writes && !after(n).equals(c) {
			n++
		}
		if n > writes {
			t.Errorf("after %d writes, a copy has %v", done, slices.Collect(c.All()))
		}
	}
}
