package collection

// This file turns items into embeddings.

import (
	"context"
	"errors"
	"image"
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
	saved     []byte // the file that the model was read from, if it shares those bytes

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
		dense: model.Width(),
	}
	e.numbers, e.readsText = e.schema.Numbers, len(e.schema.Texts) > 0
	// This decides the layout of saved rows, so it must not change.
	isSparse := p.HasText() || len(e.schema.Categories) > 0 || e.schema.Base != "" || e.numbers > widestDenseBlend
	if isSparse && model.Settings().Sketch == 0 { // A sketch is dense, whatever the features are.
		_, e.dense = model.Dims()
		e.sparse = model.Width() - e.dense
	}
	return e
}

// batchSize returns how many items are embedded at once.
func (e *embedder) batchSize() int { return min(1024, 1+1<<20/max(e.numbers, e.dense)) }

var errTooLarge = fault.Errorf(fault.ErrNotFiniteData, "its numbers are too large to measure distances in float32")

// embed returns the embeddings of items that have passed checkInputs. progress may be nil.
func (e *embedder) embed(ctx context.Context, items []Item, progress func(done, total int)) ([]store.Embedding, error) {
	z := make([]store.Embedding, len(items))
	if e.model == nil {
		for i := range items {
			z[i].Dense = items[i].Vector
		}
	} else if err := e.useModel(ctx, z, items, progress); errors.Is(err, dml.ErrNotFinite) {
		return nil, errTooLarge // The inputs were finite, so they have overflowed.
	} else if err != nil {
		return nil, err
	}
	for i := range z {
		if !store.IsFinite(z[i].Dense) || !store.IsFinite(z[i].Values) {
			return nil, errTooLarge
		}
	}
	return z, nil
}

// useModel sets z to the model's embeddings of the items.
func (e *embedder) useModel(ctx context.Context, z []store.Embedding, items []Item, progress func(int, int)) error {
	features, err := e.pipeline.TransformContext(ctx, e.table(items), progress)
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
	t := &data.Table{Source: "items", HasImages: e.schema.Images}
	if t.HasImages {
		t.Decoded = make([]image.Image, len(items))
		for i := range items {
			t.Decoded[i] = items[i].Image
		}
	}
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
