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
// never finished, and is dropped. [Journal.Close] appends an empty batch, so that
// in a file that was closed, damage to the last real one is noticed too.
//
// All numbers are little-endian, and the checksums are CRC-32C.
//
//	file    "evenness", version (4 bytes), generation (8), checksum (4); then records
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

	"github.com/evenness/evenness/internal/fault"
)

// Version is the version of the file's format, payloads included.
const Version = 1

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

// A Journal is a folder that is locked for writing. Its methods must not be
// called at the same time as each other or as [Draft.Commit].
type Journal struct {
	dir        string
	lock       io.Closer
	file       file // nil until it is needed
	generation uint64
	size       int64 // the length of the complete batches
	clean      bool  // the file is on the disk under its name, with just that size
	appended   bool  // an append has been tried since the last draft
}

// Open locks the folder, creating it if need be, and reads it as [Read] does. If it
// has no journal yet, apply is never called, and a [Draft] must come first.
func Open(dir string, apply func(batch []Record) error) (*Journal, error) {
	if err := makeFolder(dir); err != nil {
		return nil, err
	}
	held, err := lock(filepath.Join(dir, lockName))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	j := &Journal{dir: dir, lock: held}
	_ = os.Remove(filepath.Join(dir, draftName)) // A leftover draft only wastes space.
	j.generation, j.size, err = readFile(j.path(), apply)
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
	if err := j.repair(); err != nil {
		return err
	}
	j.appended = true
	w := newWriter(j.file, j.generation, j.size)
	for i, r := range batch {
		w.record(r, i == len(batch)-1)
	}
	if err := w.sync(); err != nil {
		j.clean = false
		_ = j.repair() // the next Append tries again, and reports it
		return err
	}
	j.size = w.offset
	return nil
}

// repair makes sure that the next batch will follow whole ones that are on the
// disk. It cuts off what a crash or a failed write has left.
func (j *Journal) repair() error {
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

// Close releases the folder.
func (j *Journal) Close() error {
	if j.appended {
		_ = j.Append(Record{}) // If this fails, as after a crash, every batch is still there.
	}
	return errors.Join(j.closeFile(), j.lock.Close())
}

func (j *Journal) closeFile() error {
	f := j.file
	j.file, j.clean = nil, false
	if f == nil {
		return nil
	}
	return f.Close()
}

// A Draft is a new journal that is being written beside the old one, as a single
// batch. There may be one at a time. Until [Draft.Commit], it may be used while
// the old one is being appended to.
type Draft struct {
	journal *Journal
	file    *os.File
	writer  *writer
}

// NewDraft starts a draft. The caller must call [Draft.Discard] in the end.
func (j *Journal) NewDraft() (*Draft, error) {
	f, err := os.OpenFile(filepath.Join(j.dir, draftName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return nil, err
	}
	if old, err := os.Stat(j.path()); err == nil {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions
	}
	w := newWriter(f, j.generation+1, 0)
	w.fileHeader()
	return &Draft{j, f, w}, nil
}

// Add writes records, and waits until they are on the disk, which leaves little for Commit to wait for.
func (d *Draft) Add(records ...Record) error {
	for _, r := range records {
		d.writer.record(r, false)
	}
	return d.writer.sync()
}

// Commit puts the draft in the old journal's place. After an error the old one is unchanged.
func (d *Draft) Commit() error {
	j := d.journal
	d.writer.record(Record{}, true)
	if err := d.writer.sync(); err != nil {
		return err
	}
	// Windows renames only files that are closed.
	if err := errors.Join(d.file.Close(), j.closeFile()); err != nil {
		return err
	}
	if err := os.Rename(d.file.Name(), j.path()); err != nil {
		return err
	}
	j.generation, j.size, j.appended = d.writer.generation, d.writer.offset, false
	_ = j.repair() // the next Append tries again, and reports it
	return nil
}

// Discard removes the draft, unless it has been committed.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}
