package collection

// This file checks and embeds many items a batch at a time, and turns them into pages of rows.

import (
	"context"

	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/dml/internal/textsearch"
)

// A source is a sequence of items that is read a batch at a time.
type source struct {
	count int
	read  func(from, to int) ([]Item, error)
	name  func(i int) string // for errors
	allow leniency

	areKept  bool                     // they are not queries
	fields   func(i int) store.Fields // gives the fields of a kept item's row that an [Item] lacks
	progress func(done, total int)    // or nil
}

// A batch is some of a source's items, with the embeddings of their passages.
type batch struct {
	first    int // the place of its first item in the source
	items    []Item
	passages []textsearch.Passage // nil if each item is its own only passage
	z        []store.Embedding
	digests  []string // of the images, if the items are images to keep
}

// each checks and embeds a source's items, and gives them to use a batch at a time.
func (e *embedder) each(ctx context.Context, src source, use func(b *batch) error) (err error) {
	for first := 0; first < src.count; first += e.batchSize() {
		if err := ctx.Err(); err != nil {
			return err
		}
		b := &batch{first: first}
		if b.items, err = src.read(first, min(first+e.batchSize(), src.count)); err != nil {
			return err
		}
		for i := range b.items {
			err := e.checkInputs(&b.items[i], src.allow)
			if err == nil && src.areKept {
				err = b.items[i].checkFields()
			}
			if err != nil {
				return invalidf("%s: %w", src.name(first+i), err)
			}
		}
		if err := e.embedBatch(ctx, b, src); err != nil {
			return err
		}
		if err := use(b); err != nil {
			return err
		}
		if src.progress != nil {
			src.progress(first+len(b.items), src.count)
		}
	}
	return nil
}

// embedBatch sets a batch's passages and embeddings.
func (e *embedder) embedBatch(ctx context.Context, b *batch, src source) (err error) {
	if src.areKept && e.schema.Images {
		if err := b.digestImages(ctx); err != nil {
			return err
		}
	}
	inputs := b.items
	if src.areKept && e.model != nil && e.model.ReadsPassages() {
		text := func(i int) string { return b.items[i].Text }
		if b.passages, err = textsearch.Split(ctx, len(b.items), text, e.model.Pretrained().Passages); err != nil {
			return err
		}
		inputs = make([]Item, len(b.passages))
		for i, p := range b.passages {
			inputs[i] = b.items[p.Document]
			inputs[i].Text = p.Of(inputs[i].Text)
		}
	}
	var progress func(done, total int)
	if src.progress != nil && e.model != nil && e.model.Pretrained() != nil { // A batch may then take minutes.
		progress = func(done, total int) {
			if done < total {
				src.progress(b.first+int(int64(len(b.items))*int64(done)/int64(total)), src.count)
			}
		}
	}
	if b.z, err = e.embed(ctx, inputs, progress); err == nil || e.schema.Images { // An image's error names it.
		return err
	}
	for i := range b.items { // The first that cannot be embedded alone is to blame.
		_, own := e.embed(ctx, b.items[i:i+1], nil)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if own != nil {
			return invalidf("%s: %w", src.name(b.first+i), own)
		}
	}
	return err
}

// pages returns a source's items as pages of rows. progress may be nil.
func (e *embedder) pages(ctx context.Context, src source, progress func(done, total int)) ([][]byte, error) {
	rows := store.NewBuilder()
	src.areKept, src.progress = true, progress
	err := e.each(ctx, src, func(b *batch) error {
		for i, z := range b.z {
			p := textsearch.Passage{Document: i}
			if b.passages != nil {
				p = b.passages[i]
			}
			var f store.Fields
			if b.passages == nil || i == 0 || b.passages[i-1].Document != p.Document {
				f = e.fields(&b.items[p.Document], src.fields(b.first+p.Document))
			}
			if b.digests != nil {
				f.Text += "\x00" + b.digests[i]
			}
			f.Passage = p.Span
			rows.Add(z, f)
		}
		return nil
	})
	return rows.Pages(), err
}

// fields returns f with what an item holds.
func (e *embedder) fields(item *Item, f store.Fields) store.Fields {
	f.ID, f.Label, f.Text, f.Meta = item.ID, item.Label, item.Text, item.Meta
	if f.Label == "" {
		f.LabelSeparator = ""
	}
	if e.model != nil {
		f.Input = item.Vector
	}
	return f
}
