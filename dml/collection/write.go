package collection

// This file adds and deletes items.

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection/internal/journal"
)

// Put adds items, each in place of any that has its id. When it returns nil they
// are on the disk, and searches find them. After an error none has been added.
// Each call waits for the disk once, so many items are best put in large batches.
func (c *Collection) Put(ctx context.Context, items ...Item) error {
	return c.write(ctx, func(s *state) ([]journal.Record, error) {
		return s.puts(ctx, source{
			count: len(items),
			read:  func(from, to int) ([]Item, error) { return items[from:to], nil },
			name:  func(i int) string { return fmt.Sprintf("item %d (%.60q)", i, items[i].ID) },
		}, nil)
	})
}

// puts returns the records that add a source's items.
func (s *state) puts(ctx context.Context, src source, progress func(done, total int)) ([]journal.Record, error) {
	if src.count > MaxItems-s.table.Live() {
		return nil, invalidf("batch: the collection would be %w: the limit is %d items", data.ErrLimit, MaxItems)
	}
	pages, err := s.pages(ctx, src, progress)
	return recordsOf(kindRows, pages...), err
}

// Delete removes the items that have the given ids. Like [Collection.Put], it is atomic, and
// durable once it returns. It ignores an id that no item has.
func (c *Collection) Delete(ctx context.Context, ids ...string) error {
	if i := slices.Index(ids, ""); i >= 0 {
		return invalidf("id %d: it is empty", i)
	}
	return c.write(ctx, func(s *state) ([]journal.Record, error) {
		var present []string
		for _, id := range ids {
			if _, ok := s.table.Find(id); ok {
				present = append(present, id)
			}
		}
		return deletions(present), nil
	})
}

// write takes the writers' lock, and commits the batch that prepare makes.
func (c *Collection) write(ctx context.Context, prepare func(*state) ([]journal.Record, error)) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.checkWritable(ctx); err != nil {
		return err
	}
	batch, err := prepare(c.state)
	if err != nil || len(batch) == 0 {
		return err
	}
	if err := c.commit(batch); err != nil {
		return err
	}
	c.startMaintenance()
	return nil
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
	if c.journal != nil {
		if err := c.journal.Append(batch...); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.apply(batch)
}
