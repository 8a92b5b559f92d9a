// Package journal keeps a sequence of records in one file, so that a batch of
// them is atomic and durable, whenever the program or the machine stops.
//
// The file is written in two ways. A [Draft] is a whole new file, which takes the
// old one's place by a rename once it is on the disk. [Journal.Append] adds a batch
// at the end, and returns once that is on the disk. So only the last batch can be
// incomplete, and never the first, which the draft wrote. But after a power cut any
// of its sectors may be missing, not only the last ones.
//
// A torn write can therefore be told from damage. Each record's header says where its batch
// began. If a record fails its checksums, and a header of a later batch follows
// it, then it had once been whole, and the file is refused. Otherwise its batch
// never finished, and is dropped.
//
// That leaves a file that has lost its end, which looks like an earlier state of itself. So
// [Journal.Close] and [Draft.Commit] seal the file: they write its length near the start, and a file whose
// whole batches end sooner is refused. A file only grows, so the seal stays true when more is appended.
// Appending leaves it alone, so that a copy that is taken meanwhile is still a valid file.
//
// All numbers are little-endian, and the checksums are CRC-32C.
//
//	file    "evenness", version (4 bytes), generation (8), checksum (4); then the seal, and records
//	seal    the length when it was last sealed (8), checksum (4); version 1 has no seal
//	record  "rec", kind (1), last of its batch (4), length (4), where its batch began (8),
//	        the payload's checksum (4), checksum (4); then the payload
//
// A record's own checksum also covers its offset and the file's generation, which
// each draft raises. Neither a payload nor a stale block of an earlier file can
// then pass for a header.
package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fault"
)

// Version is the version of the file's format, payloads included.
const Version = 2

// The names of the files in a journal's folder.
const (
	DataName  = "collection.data"
	draftName = "collection.draft"
	lockName  = "collection.lock"
)

// The reasons for which a folder is refused. Errors wrap them.
var (
	ErrDamaged = fault.ErrDamaged
	ErrVersion = fault.ErrVersion
	ErrLocked  = errors.New("the collection is open for writing elsewhere")
)

// A Record is a payload with a type. Kind 0 is reserved for the journal itself.
type Record struct {
	Kind    byte
	Payload []byte
}

// file is what a journal needs of an [os.File]. Tests put a failing disk behind it.
type file interface {
	io.WriterAt
	Truncate(size int64) error
	Sync() error
	Close() error
}

// syncFolder is a variable so that tests can make it fail.
var syncFolder = atomicfile.SyncFolder

// A Journal is a folder that is locked for writing. Its methods must not be
// called at the same time as each other or as [Draft.Commit].
type Journal struct {
	layout
	dir   string
	lock  io.Closer
	file  file // nil until it is needed
	clean bool // the file is on the disk under its name, with nothing after its whole batches
}

// Open locks the folder, creating it if need be, and reads it as [Read] does. If it
// has no journal yet, apply is never called, and a [Draft] must come first. If its
// format is an earlier one, [Journal.Migrate] must.
func Open(dir string, apply func(batch []Record) error) (*Journal, error) {
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	held, err := lock(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	j := &Journal{dir: dir, lock: held}
	_ = os.Remove(filepath.Join(dir, draftName)) // A leftover draft only wastes space.
	j.layout, err = readFile(j.path(), apply)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, held.Close())
	}
	return j, nil
}

func (j *Journal) path() string { return filepath.Join(j.dir, DataName) }

// makeFolder creates a folder and its parents, and syncs them so that they survive a power cut.
func makeFolder(dir string) error {
	parent := filepath.Dir(filepath.Clean(dir))
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return syncFolder(parent)
}

// Append adds a batch, and returns once it is on the disk. After an error the
// journal is as it was, and can still be used.
func (j *Journal) Append(batch ...Record) error {
	if err := j.Sync(); err != nil {
		return err
	}
	w := newWriter(j.file, j.generation, j.size)
	w.wholeBatch(batch)
	if err := w.sync(); err != nil {
		j.clean = false
		_ = j.Sync() // the next Append tries again, and reports it
		return err
	}
	j.size = w.offset
	return nil
}

// Sync makes sure that the file is on the disk under its name, and ends with a whole
// batch. It cuts off what a crash or a failed write has left.
func (j *Journal) Sync() error {
	if j.clean {
		return nil
	}
	if j.file == nil {
		f, err := os.OpenFile(j.path(), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		j.file = f
	}
	if err := j.file.Truncate(j.size); err != nil {
		return err
	}
	if err := j.file.Sync(); err != nil {
		return err
	}
	if err := syncFolder(j.dir); err != nil {
		return err
	}
	j.clean = true
	return nil
}

// Close seals the file and releases the folder. After an error every batch is still there.
func (j *Journal) Close() error { return errors.Join(j.seal(), j.closeFile(), j.lock.Close()) }

func (j *Journal) seal() error {
	if j.version != Version || j.sealed == j.size {
		return nil
	}
	if err := j.Sync(); err != nil { // The seal must not reach the disk before the batches do.
		return err
	}
	if _, err := j.file.WriteAt(encodeSeal(j.size), fileHeaderSize); err != nil {
		return err
	}
	j.sealed = j.size
	return j.file.Sync()
}

func (j *Journal) closeFile() error {
	f := j.file
	j.file, j.clean = nil, false
	if f == nil {
		return nil
	}
	return f.Close()
}
