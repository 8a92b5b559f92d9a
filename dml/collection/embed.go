package collection

// This file turns items into embeddings, and those into pages of rows.

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// An embedder turns items into embeddings. It never changes.
type embedder struct {
	model     *dml.Model        // nil for ready vectors
	pipeline  *feature.Pipeline // the model's, but filling the missing values that checkInputs allows
	schema    *data.Schema
	numbers   int // the length of an item's vector, or 0 if it is not read
	readsText bool

	dense, sparse int // the widths of an embedding's two parts

	forQueries *embedder // itself, unless the model embeds queries differently
}

// widestDenseBlend is the most numeric features whose part of a blend is kept dense.
const widestDenseBlend = 4096

func newEmbedder(model *dml.Model, width int) *embedder {
	e := newSide(model, width)
	e.forQueries = e
	if model != nil && model.ForQueries() != model {
		e.forQueries = newSide(model.ForQueries(), width)
	}
	return e
}

// newSide returns an embedder that lacks forQueries.
func newSide(model *dml.Model, width int) *embedder {
	if model == nil {
		return &embedder{schema: new(data.Schema), numbers: width, dense: width}
	}
	p := model.Pipeline()
	e := &embedder{
		model: model, pipeline: p.WithFillMissing(), schema: p.Schema(),
		readsText: p.HasText(), dense: model.Width(),
	}
	e.numbers = e.schema.Numbers
	// This decides the layout of saved rows, so it must not change.
	if e.readsText || len(e.schema.Categories) > 0 || e.schema.Base != "" || e.numbers > widestDenseBlend {
		_, e.dense = model.Dims()
		e.sparse = model.Width() - e.dense
	}
	return e
}

// batchSize returns how many items are embedded at once.
func (e *embedder) batchSize() int { return min(1024, 1+1<<20/max(e.numbers, e.dense)) }

var errTooLarge = fault.Errorf(fault.ErrNotFiniteData, "its numbers are too large to measure distances in float32")

// embed returns the embeddings of items that have passed checkInputs. After an
// error, failed is the index of the item that caused it.
func (e *embedder) embed(items []Item) (z []store.Embedding, failed int, err error) {
	z = make([]store.Embedding, len(items))
	if e.model == nil {
		for i := range items {
			z[i].Dense = items[i].Vector
		}
	} else if err := e.useModel(z, items); err != nil {
		for i := range items { // Embed them one at a time, to find the one that fails.
			err := e.useModel(z[i:i+1], items[i:i+1])
			if errors.Is(err, dml.ErrNotFinite) {
				return nil, i, errTooLarge
			}
			if err != nil {
				return nil, i, err
			}
		}
	}
	for i := range z {
		if !store.IsFinite(z[i].Dense) || !store.IsFinite(z[i].Values) {
			return nil, i, errTooLarge
		}
	}
	return z, 0, nil
}

// useModel sets z to the model's embeddings of the items.
func (e *embedder) useModel(z []store.Embedding, items []Item) error {
	features, err := e.pipeline.Transform(e.table(items))
	if err != nil {
		return err
	}
	all := slice.UpTo(len(items))
	if e.sparse > 0 { // Items' numbers are dense, even if they were sparse in training.
		var b data.Batch[float32]
		if err := features.Read(&b, all); err != nil {
			return err
		}
		features = data.Sparse(b.Nonzeros())
	}
	embeddings, err := e.model.SparseEmbeddings(features)
	if err != nil {
		return err
	}
	var b data.Batch[float32]
	if err := embeddings.Read(&b, all); err != nil {
		return err
	}
	for i := range z {
		if !b.IsSparse {
			z[i].Dense = b.Dense.Row(i)
			continue
		}
		columns, values := b.Sparse.Row(i)
		sparseColumns := slices.Clone(columns[e.dense:])
		z[i] = store.Embedding{Dense: values[:e.dense], Columns: sparseColumns, Values: values[e.dense:]}
		for k := range z[i].Columns {
			z[i].Columns[k] -= int32(e.dense)
		}
	}
	return nil
}

// table returns items in the columns that the model reads.
func (e *embedder) table(items []Item) *data.Table {
	t := &data.Table{Source: "items"}
	column := func(name string, value func(item *Item) string) data.TextColumn {
		values := make([]string, len(items))
		for i := range items {
			values[i] = value(&items[i])
		}
		return data.TextColumn{Name: name, Values: values}
	}
	for k, name := range e.schema.Texts {
		if k == 0 { // a model reads its texts joined, and an item has them joined already
			t.Texts = append(t.Texts, column(name, func(item *Item) string { return item.Text }))
		} else {
			t.Texts = append(t.Texts, column(name, func(*Item) string { return "" }))
		}
	}
	for _, name := range e.schema.Categories {
		t.Categories = append(t.Categories, column(name, func(item *Item) string { return item.Meta[name] }))
	}
	if e.numbers > 0 {
		t.Numbers = mat.New[float32](len(items), e.numbers)
		for i := range items {
			row := t.Numbers.Row(i)
			for j := copy(row, items[i].Vector); j < len(row); j++ {
				row[j] = float32(math.NaN())
			}
		}
	}
	return t
}

// A source is a sequence of items that is read a batch at a time.
type source struct {
	count int
	read  func(from, to int) ([]Item, error)
	name  func(i int) string // for errors
	allow leniency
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
		z, failed, err := e.embed(items)
		if err != nil {
			return invalidf("%s: %w", src.name(first+failed), err)
		}
		if err := use(first, items, z); err != nil {
			return err
		}
	}
	return nil
}

// pages returns a source's items as pages of rows. progress may be nil.
func (e *embedder) pages(ctx context.Context, src source, progress func(done, total int)) ([][]byte, error) {
	b := store.NewBuilder()
	err := e.each(ctx, src, func(first int, items []Item, z []store.Embedding) error {
		for i, item := range items {
			if err := item.checkFields(); err != nil {
				return invalidf("%s: %w", src.name(first+i), err)
			}
			f := store.Fields{ID: item.ID, Label: item.Label, Text: item.Text, Meta: item.Meta}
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
