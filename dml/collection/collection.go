// Package collection keeps items that can be searched by distance, and changed
// while they are being searched.
//
// An [Item] has an id, a text, an image or a vector, a label and metadata. A [Collection]
// embeds items with its model, which it keeps with them, or else takes their
// vectors as they are. It lives in a folder, or only in memory.
//
// If the model holds a pretrained encoder, a long text is embedded as overlapping passages, and found by the
// best of them. If it is [dml.Model.Hybrid], searches match exact words too.
//
// A write that has returned survives a crash or a power cut, and a batch is atomic. A small
// collection is searched exactly. A large one builds an index in the background, and is then
// searched approximately unless a [Query] says otherwise; the distances that it returns are
// always exact.
package collection

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/internal/fault"
)

// Version is the format version that this package writes, and the newest it reads.
const Version = journal.Version

// Errors that the package's functions wrap. Those of the file system are wrapped too.
var (
	ErrInvalid  = errors.New("invalid") // an item, a query or options; past a limit, it is also [data.ErrLimit]
	ErrMismatch = fault.ErrMismatch     // the collection was made for another model or width
	ErrNotFound = errors.New("no item has that id")
	ErrIDTaken  = fmt.Errorf("%w id", ErrInvalid) // a row would replace an item by accident; see [TableOptions.Replace]
	ErrClosed   = errors.New("the collection is closed")
	ErrReadOnly = errors.New("the collection is open only for reading")
	ErrNoLock   = errors.New("this system has no file locks, so nothing would keep out a second writer")
	ErrLocked   = journal.ErrLocked  // another writer has the folder open
	ErrDamaged  = journal.ErrDamaged // its file is not as it was written; see [Recover]
	ErrVersion  = journal.ErrVersion // its format is newer than [Version]
)

// A Collection is a set of items. It is safe for concurrent use.
type Collection struct {
	readOnly bool
	closed   atomic.Bool

	// Readers use the snapshot that the last writer published, and so never wait for the next.
	published atomic.Pointer[snapshot]

	queue       queue     // the writes that wait for their turn
	writing     semaphore // admits one writer at a time, and guards the fields below
	state       *state
	journal     *journal.Journal // nil in memory, and if readOnly
	maintenance maintenance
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
	c.maintenance.token.Lock()
	defer c.releaseToken()
	var err error
	if c.journal != nil {
		if err = c.catchUp(context.Background()); err != nil {
			err = fmt.Errorf("every item is saved, but indexing or compaction failed: %w", err)
		}
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	c.state.start(c.state.embedder, 0) // which frees the rows
	c.publish()
	return errors.Join(err, c.closeJournal())
}

func (c *Collection) closeJournal() error {
	if c.journal == nil {
		return nil
	}
	return c.journal.Close()
}

// snapshot returns the collection as it is now.
func (c *Collection) snapshot() *snapshot { return c.published.Load() }

// publish lets readers see the state. The caller holds c.writing.
func (c *Collection) publish() { c.published.Store(c.state.snapshot()) }

// Len returns the number of items.
func (c *Collection) Len() int { return c.snapshot().rows.Items() }

// Model returns the collection's model, or nil if it holds ready vectors.
func (c *Collection) Model() *dml.Model { return c.snapshot().model }

// Get returns a copy of the item that has an id, or [ErrNotFound].
func (c *Collection) Get(id string) (Item, error) {
	s := c.snapshot()
	row, ok := s.rows.Find(id)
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
			if s.rows.IsItem(row) && !yield(s.item(row)) {
				return
			}
		}
	}
}
