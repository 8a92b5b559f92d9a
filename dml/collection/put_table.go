package collection

// This file adds the rows of a table, and decides their ids.

import (
	"context"
	"fmt"
	"strconv"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
)

// PutTable is [Collection.Put] for the rows of a table, and returns their ids. A
// row's texts are joined, its numbers are its vector, and its categories are its
// metadata. The collection remembers those [Columns]. If the table lacks a column of
// metadata that an earlier one had, the items that it replaces keep their values in it.
//
// If the table has no ids, its rows are numbered from after the greatest number that is
// an id already, or that the collection has ever given out. If it has, they must differ from
// each other and from those numbers that are in use; see [TableOptions.Replace].
func (c *Collection) PutTable(ctx context.Context, t *data.Table, opts TableOptions) (ids []string, err error) {
	err = c.change(ctx, t.Len(), func(s *snapshot, next *settings) (records []journal.Record, err error) {
		next.Columns = s.columnsAfter(t, opts)
		if t.IDs == nil {
			ids, next.LastNumber = s.newNumbers(t.Len())
		} else if ids, err = s.ownIDs(t, opts); err != nil {
			return nil, err
		}
		return s.tableRecords(ctx, t, ids, 0, next.Columns, opts)
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// change commits the records that prepare makes for so many items, and the settings as it leaves them. They
// depend on what the collection holds, so other writers wait meanwhile.
func (c *Collection) change(
	ctx context.Context, items int, prepare func(s *snapshot, next *settings) ([]journal.Record, error),
) error {
	if err := c.writing.LockOrCancel(ctx); err != nil {
		return err
	}
	defer c.writing.Unlock()
	if err := c.checkWritable(ctx); err != nil {
		return err
	}
	if err := c.state.checkRoom(items); err != nil {
		return err
	}
	s := c.snapshot()
	next := s.settings
	records, err := prepare(s, &next)
	if err != nil {
		return err
	}
	changes, err := s.settings.changeTo(next)
	if err != nil {
		return err
	}
	return c.commit(append(changes, records...))
}

// newNumbers returns n numbers that no item has and that were never given out, and the last that now has been.
func (s *snapshot) newNumbers(n int) (ids []string, last uint64) {
	last = s.settings.LastNumber
	for row := 0; row < s.rows.Len() && n > 0; row++ {
		if s.rows.IsAlive(row) {
			last = max(last, numberOf(&s.rows, row))
		}
	}
	ids = make([]string, n)
	for i := range ids {
		last++
		ids[i] = strconv.FormatUint(last, 10)
	}
	return ids, last
}

// numberOf returns a row's id as a number, or 0 if it is not one that counting could reach.
func numberOf(rows *store.View, row int) uint64 {
	r := rows.Row(row)
	number, err := strconv.ParseUint(r.ID(), 10, 63)
	if err != nil {
		return 0
	}
	return number
}

// ownIDs returns a table's ids, or an error if one would replace an item by accident.
func (s *snapshot) ownIDs(t *data.Table, opts TableOptions) ([]string, error) {
	ids := t.GlobalIDs()
	if opts.Replace {
		return ids, nil
	}
	first := make(map[string]int, len(ids))
	for i, id := range ids {
		if earlier, ok := first[id]; ok && id != "" {
			return nil, fmt.Errorf("%s: %w: %.60q is also the id at %s", t.Where(i), ErrIDTaken, id, t.Where(earlier))
		}
		first[id] = i
		if row, ok := s.rows.Find(id); ok {
			if r := s.rows.Row(row); r.IsNumbered() {
				return nil, fmt.Errorf("%s: %w: the collection gave the number %s to an item that came without an id",
					t.Where(i), ErrIDTaken, id)
			}
		}
	}
	return ids, nil
}

// tableRecords embeds a table's rows as the items to keep. folder is as in [store.Fields].
func (s *snapshot) tableRecords(
	ctx context.Context, t *data.Table, ids []string, folder uint32, columns Columns, opts TableOptions,
) ([]journal.Record, error) {
	src, err := s.tableSource(t, columns.Vector, opts)
	if err != nil {
		return nil, err
	}
	var absent []string
	for k, j := range data.MatchColumns(t.Schema().Categories, columns.Meta) {
		if j < 0 {
			absent = append(absent, columns.Meta[k])
		}
	}
	read := src.read
	src.read = func(from, to int) ([]Item, error) {
		items, err := read(from, to)
		for k := range items {
			items[k].ID = ids[from+k]
			s.keepMeta(&items[k], absent)
		}
		return items, err
	}
	src.fields = func(int) store.Fields {
		return store.Fields{IsNumbered: t.IDs == nil, LabelSeparator: columns.LabelSeparator, Folder: folder}
	}
	pages, err := s.pages(ctx, src, opts.Progress)
	return recordsOf(kindRows, pages...), err
}

// keepMeta copies the given keys of the metadata to an item, from any that it replaces.
func (s *snapshot) keepMeta(item *Item, keys []string) {
	if len(keys) == 0 {
		return
	}
	row, ok := s.rows.Find(item.ID)
	if !ok {
		return
	}
	if item.Meta == nil {
		item.Meta = map[string]string{}
	}
	r := s.rows.Row(row)
	old := r.Fields().Meta
	for _, key := range keys {
		if value, ok := old[key]; ok {
			item.Meta[key] = value
		}
	}
}
