package collection

// This file rebuilds a collection while it is in use.
//
// Dropping dead rows, making new cells and moving to a new model are one operation.
// It copies a snapshot's live rows into a draft, which is a new state with a new
// journal, and partitions them there. Readers and writers go on with the old state.
// What the writers did meanwhile is then copied too, in rounds that grow shorter.
// They wait only for the last round, after which the draft takes the old state's
// place, on the disk by one rename and in memory by one assignment.

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/partition"
	"github.com/evenness/evenness/dml/collection/internal/store"
)

// A draft is a new state that is being built.
type draft struct {
	state  state
	file   *journal.Draft // nil in memory
	copied store.View     // the rows of the old state that it has copied
}

// newDraft starts a draft with no rows. The caller must discard it in the end.
func (c *Collection) newDraft(e *embedder) (*draft, error) {
	first, err := e.firstRecord()
	if err != nil {
		return nil, err
	}
	d := new(draft)
	d.state.start(e, len(first.Payload))
	if c.journal == nil {
		return d, nil
	}
	if d.file, err = c.journal.NewDraft(); err != nil {
		return nil, err
	}
	if err := d.file.Add(first); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

func (d *draft) discard() {
	if d.file != nil {
		d.file.Discard()
	}
}

func (d *draft) add(batch []journal.Record) error {
	if d.file != nil && len(batch) > 0 {
		if err := d.file.Add(batch...); err != nil {
			return err
		}
	}
	return d.state.apply(batch)
}

// install puts a draft in the collection's place. No writer may be at work.
func (c *Collection) install(d *draft) error {
	if d.file != nil {
		if err := d.file.Commit(); err != nil {
			return err
		}
	}
	c.recordMaintenance(nil)
	*c.state = d.state
	c.publish()
	if d.file == nil {
		return nil
	}
	if err := c.journal.Sync(); err != nil {
		return fmt.Errorf("the collection's new file is in place, but may not survive a power cut: %w", err)
	}
	return nil
}

// rebuild rebuilds the collection for an embedder, which may be its own. The caller holds the maintenance token.
func (c *Collection) rebuild(ctx context.Context, e *embedder, progress func(done, total int)) error {
	d, err := c.newDraft(e)
	if err != nil {
		return err
	}
	defer d.discard()
	if err := d.follow(ctx, c.snapshot(), progress); err != nil {
		return err
	}
	if s := d.state.snapshot(); c.maintenance.wantsIndex(s) {
		if err := d.partition(ctx); err != nil {
			return err
		}
	}
	if s := d.state.snapshot(); c.snapshot().words.Len() > 0 && s.isHybrid() { // so that no search waits for them
		if _, err := s.wordScores(ctx); err != nil {
			return err
		}
	}
	const rounds = 2 // before the last
	for range rounds {
		if err := d.follow(ctx, c.snapshot(), nil); err != nil {
			return err
		}
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := d.follow(ctx, c.snapshot(), nil); err != nil {
		return err
	}
	return c.install(d)
}

// follow brings the draft up to a later snapshot of the old state.
func (d *draft) follow(ctx context.Context, old *snapshot, progress func(done, total int)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var gone []string
	for row := range d.copied.Len() {
		if !old.rows.IsAlive(row) && d.copied.IsItem(row) {
			r := old.rows.Row(row)
			gone = append(gone, r.ID())
		}
	}
	pages, err := d.newPages(ctx, old, progress)
	if err != nil {
		return err
	}
	next := old.settings
	if d.state.schema.Columns != nil {
		next.Columns.Vector = d.state.schema.Columns
	}
	changes, err := d.state.settings.changeTo(next)
	if err != nil {
		return err
	}
	d.copied = old.rows
	return d.add(slices.Concat(changes, deletions(gone), recordsOf(kindRows, pages...)))
}

// newPages returns the live rows of old that the draft lacks, as its own embedder has them.
func (d *draft) newPages(ctx context.Context, old *snapshot, progress func(done, total int)) ([][]byte, error) {
	if d.state.embedder == old.embedder {
		return old.rows.LivePages(d.copied.Len()), nil
	}
	order, err := arrangement(old.columns().Vector, d.state.schema.Columns)
	if err != nil {
		return nil, invalidf("model: %w", err)
	}
	var rows []int
	for row := d.copied.Len(); row < old.rows.Len(); row++ {
		if old.rows.IsItem(row) {
			rows = append(rows, row)
		}
	}
	if err := old.checkMove(ctx, d.state.embedder, rows); err != nil {
		return nil, err
	}
	return d.state.pages(ctx, source{
		count: len(rows),
		read: func(from, to int) (items []Item, _ error) {
			for _, row := range rows[from:to] {
				item := old.item(row)
				item.Vector = arrange(item.Vector, order)
				items = append(items, item)
			}
			return items, nil
		},
		name:  func(i int) string { return fmt.Sprintf("item %.60q, for the new model", old.item(rows[i]).ID) },
		allow: leniency{gaps: true, emptyText: old.readsText}, // as when it was put
		fields: func(i int) store.Fields {
			r := old.rows.Row(rows[i])
			return r.Fields()
		},
	}, progress)
}

// calibrationDepth is how many neighbours of each sampled row the usual effort is
// set to reach. A collection's own rows are easier queries than new ones are, since
// they shaped the cells and often have near-duplicates. Looking deeper than
// searches do makes up for that.
const calibrationDepth = 100

// partition gives the draft, whose rows are all alive, an index of them.
func (d *draft) partition(ctx context.Context) error {
	s := d.state.snapshot()
	n := s.rows.Len()
	index, err := partition.Train(ctx, n, s.dense, s.rows.Dense)
	if err != nil {
		return err
	}
	entries, err := index.Encode(ctx, 0, n, s.rows.Dense)
	if err != nil {
		return err
	}
	sample, err := s.sample(ctx, 1, calibrationDepth)
	if err != nil {
		return err
	}
	index = index.Calibrate(entries, sample.queries, sample.neighbours)
	batch := recordsOf(kindCells, store.Bytes(index.Parameters()))
	for size := len(entries) / n; len(entries) > 0; {
		end := min(len(entries), recordRows*size)
		batch, entries = append(batch, recordsOf(kindCodes, store.Bytes(entries[:end]))...), entries[end:]
	}
	return d.add(batch)
}
