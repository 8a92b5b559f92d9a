package collection

// This file checks and embeds many items a batch at a time, and turns them into pages of rows.

import (
	"context"

	"github.com/evenness/evenness/dml/collection/internal/store"
)

// A source is a sequence of items that is read a batch at a time.
type source struct {
	count int
	read  func(from, to int) ([]Item, error)
	name  func(i int) string // for errors
	allow leniency

	// fields, if set, gives the fields of an item's row that an [Item] lacks.
	fields func(i int) store.Fields
}

// each checks and embeds a source's items, and gives them to use a batch at a time.
func (e *embedder) each(
	ctx context.Context, src source, use func(first int, items []Item, z []store.Embedding) error,
) error {
	for first := 0; first < src.count; first += e.batchSize() {
		if err := ctx.Err(); err != nil {
			return err
		}
		items, err := src.read(first, min(first+e.batchSize(), src.count))
		if err != nil {
			return err
		}
		for i := range items {
			if err := e.checkInputs(&items[i], src.allow); err != nil {
				return invalidf("%s: %w", src.name(first+i), err)
			}
		}
		z, err := e.embed(items)
		if err != nil {
			return e.blame(err, items, func(i int) string { return src.name(first + i) })
		}
		if err := use(first, items, z); err != nil {
			return err
		}
	}
	return nil
}

// blame returns the error of the first item that cannot be embedded alone, or else that of their batch.
func (e *embedder) blame(batchErr error, items []Item, name func(i int) string) error {
	for i := range items {
		if _, err := e.embed(items[i : i+1]); err != nil {
			return invalidf("%s: %w", name(i), err)
		}
	}
	return batchErr
}

// pages returns a source's items as pages of rows. progress may be nil.
func (e *embedder) pages(ctx context.Context, src source, progress func(done, total int)) ([][]byte, error) {
	b := store.NewBuilder()
	err := e.each(ctx, src, func(first int, items []Item, z []store.Embedding) error {
		for i, item := range items {
			if err := item.checkFields(); err != nil {
				return invalidf("%s: %w", src.name(first+i), err)
			}
			var f store.Fields
			if src.fields != nil {
				f = src.fields(first + i)
			}
			f.ID, f.Label, f.Text, f.Meta = item.ID, item.Label, item.Text, item.Meta
			if f.Label == "" {
				f.LabelSeparator = ""
			}
			if e.model != nil {
				f.Input = item.Vector
			}
			b.Add(z[i], f)
		}
		if progress != nil {
			progress(first+len(items), src.count)
		}
		return nil
	})
	return b.Pages(), err
}
