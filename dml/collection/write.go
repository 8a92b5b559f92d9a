package collection

// This file adds and deletes items.

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
)

// Put adds items in order, each in place of any that has its id. When it returns nil they
// are on the disk, and searches find them. After an error none has been added.
// Each call waits for the disk once, though concurrent calls share that wait.
func (c *Collection) Put(ctx context.Context, items ...Item) error {
	for {
		s := c.snapshot()
		if err := c.checkWritable(ctx); err != nil {
			return err
		}
		pages, err := s.pages(ctx, source{
			count:  len(items),
			read:   func(from, to int) ([]Item, error) { return items[from:to], nil },
			name:   func(i int) string { return fmt.Sprintf("item %d (%.60q)", i, items[i].ID) },
			fields: func(int) store.Fields { return store.Fields{LabelSeparator: s.settings.Columns.LabelSeparator} },
		}, nil)
		if err != nil {
			return err
		}
		err = c.submit(ctx, recordsOf(kindRows, pages...), func(now *state) error {
			if now.embedder != s.embedder {
				return errNewModel
			}
			return now.checkRoom(len(items))
		})
		if err != errNewModel {
			return err
		}
	}
}

// errNewModel says that items must be embedded again.
var errNewModel = errors.New("the model has changed")

func (s *state) checkRoom(items int) error {
	if items > maxItems-s.table.Live() {
		return invalidf("batch: the collection would be %w: the limit is %d items", data.ErrLimit, maxItems)
	}
	return nil
}

// Delete removes the items that have the given ids. Like [Collection.Put], it is atomic, and
// durable once it returns. It ignores an id that no item has.
func (c *Collection) Delete(ctx context.Context, ids ...string) error {
	if i := slices.Index(ids, ""); i >= 0 {
		return invalidf("id %d: it is empty", i)
	}
	err := c.submit(ctx, deletions(ids), func(now *state) error {
		for _, id := range ids {
			if _, ok := now.table.Find(id); ok {
				return nil
			}
		}
		return ErrNotFound // Saving the ids would leave a trace of them, and no dead row to prompt a compaction.
	})
	if err == ErrNotFound {
		return nil
	}
	return err
}

func (c *Collection) checkWritable(ctx context.Context) error {
	switch {
	case c.closed.Load():
		return ErrClosed
	case c.readOnly:
		return ErrReadOnly
	}
	return ctx.Err()
}

// commit saves a batch and then lets readers see it. The caller holds c.writing.
func (c *Collection) commit(batch []journal.Record) error {
	if len(batch) == 0 {
		return nil
	}
	if c.journal != nil {
		if err := c.journal.Append(batch...); err != nil {
			return err
		}
	}
	if err := c.state.apply(batch); err != nil {
		return err
	}
	c.publish()
	c.startMaintenance()
	return nil
}
