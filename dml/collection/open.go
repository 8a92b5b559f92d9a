package collection

// This file opens, creates and migrates a collection.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/internal/fault"
)

// errMadeForOther is the [ErrMismatch] of options that the collection refuses.
var errMadeForOther = fault.Errorf(ErrMismatch, "the collection was made for something else")

// Options controls [Open]. A new collection needs Model or Width. An existing one
// needs neither, and refuses any but its own with [ErrMismatch].
type Options struct {
	// Model embeds the items.
	Model *dml.Model

	// Width is the length of the items' vectors in a collection without a model, which uses them
	// as they are.
	Width int

	// ReadOnly opens the collection as it is now, even if a writer has it open.
	// Later writes are not seen.
	ReadOnly bool

	// AllowUnlocked lets a folder be opened for writing on a system that has no file locks, such as
	// WebAssembly. The caller must then see to it that no other program writes to it.
	AllowUnlocked bool
}

// Open opens the collection in the folder dir, or creates it. If dir is "", the
// collection is only in memory. Until it is closed, other writers get [ErrLocked].
// Opening for writing migrates a file of an earlier format, which needs room for a second copy.
//
// The model of a [dml.Family] needs that family's package to be imported.
func Open(dir string, opts Options) (*Collection, error) {
	return open(dir, opts, defaultThresholds)
}

func open(dir string, opts Options, limits thresholds) (*Collection, error) {
	c := &Collection{readOnly: opts.ReadOnly, state: new(state), writing: newSemaphore()}
	c.maintenance = maintenance{thresholds: limits, token: newSemaphore()}
	if err := opts.check(dir); err != nil {
		return nil, err
	}
	var err error
	switch {
	case opts.ReadOnly:
		err = journal.Read(dir, c.state.apply)
	case dir != "" && !journal.HasLocks && !opts.AllowUnlocked:
		err = fmt.Errorf("%s: %w", dir, ErrNoLock)
	case dir != "":
		c.journal, err = journal.Open(dir, c.state.apply)
	}
	if err != nil {
		return nil, err
	}
	if c.state.table == nil {
		err = c.create(opts)
	} else if err = c.state.matches(opts); err != nil {
		err = fmt.Errorf("%s: %w", dir, err)
	} else if c.journal != nil && c.journal.NeedsMigration() {
		err = c.migrate()
	}
	if err != nil {
		return nil, errors.Join(err, c.closeJournal())
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.publish()
	c.startMaintenance() // A crash may have interrupted it.
	return c, nil
}

func (o Options) check(dir string) error {
	canCreate := !o.ReadOnly && (o.Model != nil || o.Width != 0)
	switch {
	case o.Width < 0 || o.Width > maxWidth:
		return badOptionsf("a width must be from 1 to %d, not %d", maxWidth, o.Width)
	case o.Model != nil && o.Width != 0:
		return badOptionsf("a collection has a model or a width, not both")
	case dir == "" && !canCreate:
		return badOptionsf("a collection in memory needs a model or a width, and cannot be read-only")
	case canCreate:
		return nil
	}
	if !Exists(dir) {
		return fmt.Errorf("%s holds no collection: %w", dir, fs.ErrNotExist)
	}
	return nil
}

// Exists reports whether the folder dir holds a collection, which may be damaged. If
// the folder cannot be looked into, it reports true, and [Open] gives the reason.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, journal.DataName))
	return !errors.Is(err, fs.ErrNotExist)
}

// badOptionsf returns an error that is both [ErrInvalid] and [dml.ErrOptions].
func badOptionsf(format string, args ...any) error {
	return fault.Errorf(dml.ErrOptions, "%w", invalidf("options: "+format, args...))
}

// create saves an empty collection.
func (c *Collection) create(opts Options) error {
	if opts.Model == nil && opts.Width == 0 {
		return fmt.Errorf("the collection was removed while it was being opened: %w", fs.ErrNotExist)
	}
	d, err := c.newDraft(newEmbedder(opts.Model, opts.Width))
	if err != nil {
		return err
	}
	defer d.discard()
	return c.install(d)
}

// migrate moves a collection from format 1, which did not record the numbers that it gave out.
// Any id that looks like a count is taken for one, even if it was deleted. Another, such as an
// account's number, must not be recorded, since it would outlast the erasure of its item.
func (c *Collection) migrate() error {
	rows, next := &c.state.table.View, c.state.settings
	for row := range rows.Len() {
		number := numberOf(rows, row)
		if number <= uint64(rows.Len()) || row > 0 && number == numberOf(rows, row-1)+1 {
			next.LastNumber = max(next.LastNumber, number)
		}
	}
	records, err := c.state.settings.changeTo(next)
	if err != nil {
		return err
	}
	if err := c.journal.Migrate(records...); err != nil {
		return fmt.Errorf("cannot migrate the collection to format %d: %w", Version, err)
	}
	return c.state.apply(records)
}

// matches returns an error unless opts ask for what s has, or for nothing.
func (s *state) matches(opts Options) error {
	switch {
	case opts.Width != 0 && s.model != nil:
		return fmt.Errorf("%w: it has a model, and takes no ready vectors", errMadeForOther)
	case opts.Width != 0 && opts.Width != s.dense:
		return fmt.Errorf("%w: its vectors have %d numbers, not %d", errMadeForOther, s.dense, opts.Width)
	case opts.Model == nil:
		return nil
	case s.model == nil:
		return fmt.Errorf("%w: it holds ready vectors, and has no model", errMadeForOther)
	}
	if s.model.Digest() != opts.Model.Digest() {
		return fmt.Errorf("%w: it has another model", errMadeForOther)
	}
	return nil
}
