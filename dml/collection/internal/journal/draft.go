package journal

// This file replaces a journal's whole file.

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/evenness/evenness/internal/atomicfile"
)

// A Draft is a new journal that is being written beside the old one, and counts only
// as a whole. There may be one at a time. Until [Draft.Commit], it may be used while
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
// The change is sure to survive a power cut only after [Journal.Sync].
func (d *Draft) Commit() error {
	j := d.journal
	d.writer.record(Record{}, true)
	if err := d.writer.buffer.Flush(); err != nil {
		return err
	}
	if _, err := d.file.WriteAt(encodeSeal(d.writer.offset), fileHeaderSize); err != nil {
		return err
	}
	if err := d.file.Sync(); err != nil {
		return err
	}
	// Windows renames only files that are closed.
	if err := errors.Join(d.file.Close(), j.closeFile()); err != nil {
		return err
	}
	if err := atomicfile.Rename(d.file.Name(), j.path()); err != nil {
		return err
	}
	j.layout = layout{version: Version, generation: d.writer.generation, sealed: d.writer.offset, size: d.writer.offset}
	return nil
}

// Discard removes the draft, unless it has been committed.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// Migrate rewrites a file of an earlier format in the current one, with the same batches and then
// the given records. After an error the file is whole, in one format or the other.
func (j *Journal) Migrate(more ...Record) error {
	d, err := j.NewDraft()
	if err != nil {
		return err
	}
	defer d.Discard()
	_, err = readFile(j.path(), func(batch []Record) error {
		d.writer.wholeBatch(batch)
		return nil
	})
	if err != nil {
		return err
	}
	d.writer.wholeBatch(more)
	if err := d.Commit(); err != nil {
		return err
	}
	return j.Sync()
}

// NeedsMigration reports whether the file's format is an earlier one.
func (j *Journal) NeedsMigration() bool { return 0 < j.version && j.version < Version }
