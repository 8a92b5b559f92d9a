// Package collection keeps items that can be searched by distance, and changed
// while they are being searched.
//
// An [Item] has an id, a text or a vector, a label and metadata. A [Collection]
// embeds items with its model, which it keeps with them, or else takes their
// vectors as they are. It lives in a folder, or only in memory.
//
// A write that has returned survives a crash or a power cut, and a batch is atomic. A small
// collection is searched exactly. A large one builds an index in the background, and is then
// searched approximately unless a [Query] says otherwise; the distances that it returns are
// always exact.
package collection

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/internal/fault"
)

// Version is the format version that this package writes, and the newest it reads.
const Version = journal.Version

// Errors that the package's functions wrap. Those of the file system are wrapped too.
var (
	ErrInvalid  = errors.New("invalid") // an item, a query or options; past a limit, it is also [data.ErrLimit]
	ErrMismatch = fault.ErrMismatch     // the collection was made for another model or width
	ErrNotFound = errors.New("no item has that id")
	ErrClosed   = errors.New("the collection is closed")
	ErrReadOnly = errors.New("the collection is open only for reading")
	ErrLocked   = journal.ErrLocked  // another writer has the folder open
	ErrDamaged  = journal.ErrDamaged // its file is not as it was written
	ErrVersion  = journal.ErrVersion // its format is newer than [Version]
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
}

// A Collection is a set of items. It is safe for concurrent use.
type Collection struct {
	readOnly bool
	closed   atomic.Bool

	// Readers hold mu only to take a view of the state, and writers only to link
	// into it what they have already embedded and saved.
	mu    sync.RWMutex
	state *state

	// writing admits one writer at a time. Its holder may read the state without mu.
	writing     sync.Mutex
	journal     *journal.Journal // nil in memory, and if readOnly
	maintenance maintenance
}

// Open opens the collection in the folder dir, or creates it. If dir is "", the
// collection is only in memory. Until it is closed, other writers get [ErrLocked].
//
// The model of a [dml.Family] needs that family's package to be imported.
func Open(dir string, opts Options) (*Collection, error) {
	return open(dir, opts, defaultThresholds)
}

func open(dir string, opts Options, limits thresholds) (*Collection, error) {
	c := &Collection{readOnly: opts.ReadOnly, state: new(state)}
	c.maintenance = maintenance{thresholds: limits, token: make(chan struct{}, 1)}
	if err := opts.check(dir); err != nil {
		return nil, err
	}
	var err error
	switch {
	case opts.ReadOnly:
		err = journal.Read(dir, c.state.apply)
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
	}
	if err != nil {
		return nil, errors.Join(err, c.closeJournal())
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.startMaintenance() // A crash may have interrupted it.
	return c, nil
}

func (o Options) check(dir string) error {
	canCreate := !o.ReadOnly && (o.Model != nil || o.Width != 0)
	switch {
	case o.Width < 0 || o.Width > MaxWidth:
		return badOptionsf("a width must be from 1 to %d, not %d", MaxWidth, o.Width)
	case o.Model != nil && o.Width != 0:
		return badOptionsf("a collection has a model or a width, not both")
	case dir == "" && !canCreate:
		return badOptionsf("a collection in memory needs a model or a width, and cannot be read-only")
	case canCreate:
		return nil
	}
	if _, err := os.Stat(filepath.Join(dir, journal.DataName)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s holds no collection: %w", dir, err)
	}
	return nil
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
	var own, given bytes.Buffer
	if err := errors.Join(s.model.Write(&own), opts.Model.Write(&given)); err != nil {
		return err
	}
	if !bytes.Equal(own.Bytes(), given.Bytes()) {
		return fmt.Errorf("%w: it has another model", errMadeForOther)
	}
	return nil
}

// Close finishes any indexing and compaction that is due, and releases the folder.
// An error from that work loses no item. Closing again does nothing.
func (c *Collection) Close() error {
	c.writing.Lock()
	wasClosed := c.closed.Swap(true)
	c.writing.Unlock()
	if wasClosed {
		return nil
	}
	c.maintenance.token <- struct{}{}
	defer c.releaseToken()
	var err error
	if c.journal != nil {
		if err = c.catchUp(context.Background()); err != nil {
			err = fmt.Errorf("every item is saved, but the collection could not be tidied: %w", err)
		}
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state = &state{embedder: c.state.embedder, table: store.New(c.state.dense, c.state.sparse)}
	return errors.Join(err, c.closeJournal())
}

func (c *Collection) closeJournal() error {
	if c.journal == nil {
		return nil
	}
	return c.journal.Close()
}

// snapshot returns the collection as it is now.
func (c *Collection) snapshot() snapshot {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.state.snapshot()
}

// Len returns the number of items.
func (c *Collection) Len() int {
	s := c.snapshot()
	return s.rows.Live()
}

// Model returns the collection's model, or nil if it holds ready vectors.
func (c *Collection) Model() *dml.Model { return c.snapshot().model }

// Get returns a copy of the item that has an id, or [ErrNotFound].
func (c *Collection) Get(id string) (Item, error) {
	c.mu.RLock()
	s := c.state.snapshot()
	row, ok := c.state.table.Find(id)
	c.mu.RUnlock()
	switch {
	case c.closed.Load():
		return Item{}, ErrClosed
	case !ok:
		return Item{}, fmt.Errorf("%.60q: %w", id, ErrNotFound)
	}
	return s.item(row), nil
}

// All yields a copy of each item that there is when the loop starts, in the
// order in which they were last put. The loop may change the collection.
func (c *Collection) All() iter.Seq[Item] {
	return func(yield func(Item) bool) {
		s := c.snapshot()
		for row := range s.rows.Len() {
			if s.rows.IsAlive(row) && !yield(s.item(row)) {
				return
			}
		}
	}
}
