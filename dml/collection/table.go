package collection

// This file reads the rows of a table as items.

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
)

// TableOptions controls [Collection.PutTable] and [Collection.SearchTable].
type TableOptions struct {
	// FillMissing replaces each missing number with the model's training mean, even in an array or a vector.
	FillMissing bool

	// IDColumn names the column that the table's ids were read from, for PutTable to remember.
	IDColumn string

	// TextColumns name the columns that were chosen for a model that reads [data.AnyText], likewise.
	TextColumns []string

	// Replace lets a row of PutTable replace an item that the collection numbered, or an
	// earlier row of the same table. Either is otherwise taken for a mistake. It lets a file of
	// [Collection.PutFolder] replace an item that came from elsewhere.
	Replace bool

	// Progress, if set, is told from time to time how many rows are done. It must not write to the collection.
	Progress func(done, total int)
}

// tableSource returns a table's rows as items, with their vectors in the order of the named columns.
func (e *embedder) tableSource(t *data.Table, vectorColumns []string, opts TableOptions) (source, error) {
	have := t.Schema()
	if t.HasImages && !e.schema.Images {
		return source{}, invalidf("table %s: %w: it holds images, which the collection's model does not read",
			t.Source, data.ErrColumns)
	}
	if e.readsText && len(have.Texts) == 0 {
		return source{}, invalidf("table %s: %w: it has no text, which the collection's model reads",
			t.Source, data.ErrColumns)
	}
	order, err := arrangement(have.Columns, vectorColumns)
	if err != nil {
		return source{}, invalidf("table %s: %w", t.Source, err)
	}
	keys := slices.Clone(have.Categories) // spelled as the model does
	for k, j := range data.MatchColumns(have.Categories, e.schema.Categories) {
		if j < 0 {
			return source{}, invalidf("table %s: %w", t.Source, missingColumn(e.schema.Categories[k]))
		}
		keys[j] = e.schema.Categories[k]
	}
	read := func(from, to int) ([]Item, error) {
		vectors, err := readVectors(t, from, to)
		items := make([]Item, len(vectors))
		for k := range items {
			item, i := &items[k], from+k
			item.Text, item.Vector = t.Text(i), arrange(vectors[k], order)
			if t.IsDecoded(i) {
				item.Image = t.Decoded[i]
			}
			if t.Labels != nil {
				item.Label = t.Labels[i]
			}
			if len(keys) > 0 {
				item.Meta = map[string]string{}
			}
			for j, key := range keys {
				if value := t.Categories[j].Values[i]; value != "" {
					item.Meta[key] = value
				}
			}
		}
		return items, err
	}
	name := func(i int) string { return "row at " + t.Where(i) }
	allow := leniency{gaps: opts.FillMissing, emptyText: true, isTable: true}
	return source{count: t.Len(), read: read, name: name, allow: allow}, nil
}

// readVectors returns the numbers of rows from to to-1, densely.
func readVectors(t *data.Table, from, to int) ([][]float32, error) {
	vectors := make([][]float32, to-from)
	var fetched data.Batch[float32]
	if t.OnDisk != nil {
		rows := make([]int, len(vectors))
		for k := range rows {
			rows[k] = from + k
		}
		if err := t.OnDisk.Read(&fetched, rows); err != nil {
			return nil, err
		}
	}
	for k := range vectors {
		switch {
		case t.Numbers != nil:
			vectors[k] = t.Numbers.Row(from + k)
		case t.OnDisk != nil:
			vectors[k] = fetched.Dense.Row(k)
		case t.Sparse != nil:
			_, width := t.Sparse.Dims()
			vectors[k] = make([]float32, width)
			columns, values := t.Sparse.Row(from + k)
			for p, j := range columns {
				vectors[k][j] = values[p]
			}
		}
	}
	return vectors, nil
}

// arrangement returns where each wanted column is among those that a vector has, or
// nil if they are in that order already or either side has no names.
func arrangement(have, want []string) ([]int, error) {
	if have == nil || want == nil || slices.Equal(have, want) {
		return nil, nil
	}
	order := data.MatchColumns(have, want)
	if k := slices.Index(order, -1); k >= 0 {
		return nil, missingColumn(want[k])
	}
	return order, nil
}

func missingColumn(name string) error {
	return fmt.Errorf("%w: the collection needs a column %.60q", data.ErrColumns, name)
}

// arrange returns x in the order that arrangement gave.
func arrange(x []float32, order []int) []float32 {
	if order == nil || len(x) <= slices.Max(order) {
		return x
	}
	arranged := make([]float32, len(order))
	for k, j := range order {
		arranged[k] = x[j]
	}
	return arranged
}
