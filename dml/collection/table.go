package collection

// This file puts and searches for the rows of a table.

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/internal/parallel"
)

// TableOptions controls [Collection.PutTable] and [Collection.SearchTable].
type TableOptions struct {
	// FillMissing replaces each missing number with the model's training mean.
	FillMissing bool

	// Progress, if set, is told from time to time how many rows are done. It must not write to the collection.
	Progress func(done, total int)
}

// PutTable is [Collection.Put] for the rows of a table, and returns their ids. A
// row's texts are joined, its numbers are its vector, and its categories are its
// metadata. If the table has no ids, its rows are numbered from 1, or from after
// the greatest number that is an id already.
func (c *Collection) PutTable(ctx context.Context, t *data.Table, opts TableOptions) (ids []string, err error) {
	err = c.write(ctx, func(s *state) ([]journal.Record, error) {
		ids = t.IDs
		if ids == nil {
			ids = nextNumbers(&s.table.View, t.Len())
		}
		src, err := s.tableSource(t, ids, opts)
		if err != nil {
			return nil, err
		}
		return s.puts(ctx, src, opts.Progress)
	})
	if err != nil {
		return nil, err
	}
	return ids, nil
}

// nextNumbers returns n numbers that follow all the ids that are numbers.
func nextNumbers(rows *store.View, n int) []string {
	var last uint64
	for row := range rows.Len() {
		r := rows.Row(row)
		if number, err := strconv.ParseUint(r.ID(), 10, 63); err == nil && rows.IsAlive(row) {
			last = max(last, number)
		}
	}
	ids := make([]string, n)
	for i := range ids {
		ids[i] = strconv.FormatUint(last+1+uint64(i), 10)
	}
	return ids
}

// SearchTable is [Collection.Search] for each row of a table, on all threads. The
// rows take the place of q's Text, Vector and Meta.
func (c *Collection) SearchTable(ctx context.Context, t *data.Table, q Query, opts TableOptions) ([][]Hit, error) {
	for {
		e := c.snapshot().embedder
		src, err := e.forQueries.tableSource(t, nil, opts)
		if err != nil {
			return nil, err
		}
		hits := make([][]Hit, t.Len())
		err = e.forQueries.each(ctx, src, func(first int, _ []Item, z []store.Embedding) error {
			err := parallel.Try(len(z), func(i int) (err error) {
				hits[first+i], err = c.searchEmbedding(ctx, e, z[i], &q)
				return err
			})
			if err != nil {
				return err
			}
			if opts.Progress != nil {
				opts.Progress(first+len(z), len(hits))
			}
			return nil
		})
		if err == nil {
			return hits, nil
		}
		if err != errNewModel {
			return nil, err
		}
	}
}

// tableSource returns a table's rows as items. ids may be nil.
func (e *embedder) tableSource(t *data.Table, ids []string, opts TableOptions) (source, error) {
	have := t.Schema()
	if e.readsText && len(have.Texts) == 0 {
		return source{}, invalidf("table %s: %w: it has no text, which the collection's model reads",
			t.Source, data.ErrColumns)
	}
	order, err := e.arrangement(have.Columns)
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
			if ids != nil {
				item.ID = ids[i]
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
	return source{t.Len(), read, name, leniency{gaps: opts.FillMissing, emptyText: true, isTable: true}}, nil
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

// arrangement returns where each of the model's numeric columns is among the named
// ones, or nil if they are in its order already or either side has no names.
func (e *embedder) arrangement(names []string) ([]int, error) {
	if names == nil || e.schema.Columns == nil || slices.Equal(names, e.schema.Columns) {
		return nil, nil
	}
	order := data.MatchColumns(names, e.schema.Columns)
	if k := slices.Index(order, -1); k >= 0 {
		return nil, missingColumn(e.schema.Columns[k])
	}
	return order, nil
}

func missingColumn(name string) error {
	return fmt.Errorf("%w: the model needs a column %.60q", data.ErrColumns, name)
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
