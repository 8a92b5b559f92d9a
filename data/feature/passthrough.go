package feature

// This file gives the features of a table that has only numbers. They are checked and their gaps
// filled, and are otherwise left where they are: dense, sparse or on disk.

import (
	"context"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
)

// passThrough returns the features of a table that has only numbers.
func (n *numbers) passThrough(ctx context.Context, t *data.Table) (data.Rows, error) {
	rows, err := n.checkedRows(t)
	if err != nil || n.kept == nil {
		return rows, err
	}
	return n.selectKeptRows(ctx, rows)
}

// checkedRows returns t's numbers, checked and with any gaps filled.
func (n *numbers) checkedRows(t *data.Table) (data.Rows, error) {
	switch {
	case t.Sparse != nil:
		return n.sparseRows(t)
	case t.OnDisk != nil:
		return diskRows{t.OnDisk, n, t}, nil
	}
	x := t.Numbers
	for i := range t.Len() {
		row, filled, err := n.impute(nil, x.Row(i))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Where(i), err)
		}
		if filled {
			if x == t.Numbers {
				x = x.Clone()
			}
			copy(x.Row(i), row)
		}
	}
	return data.Dense(x), nil
}

// diskRows checks a table's rows and fills their gaps as they are read.
type diskRows struct {
	data.Rows
	numbers *numbers
	table   *data.Table
}

func (d diskRows) Read(b *data.Batch[float32], rows []int) error {
	if err := d.Rows.Read(b, rows); err != nil {
		return err
	}
	for k, i := range rows {
		x := b.Dense.Row(k)
		row, filled, err := d.numbers.impute(nil, x)
		if err != nil {
			return fmt.Errorf("%s: %w", d.table.Where(i), err)
		}
		if filled {
			copy(x, row)
		}
	}
	return nil
}

func (n *numbers) sparseRows(t *data.Table) (data.Rows, error) {
	x := t.Sparse
	for i := range t.Len() {
		columns, values := t.Sparse.Row(i)
		values, filled, err := n.impute(columns, values)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Where(i), err)
		}
		if filled && x == t.Sparse { // the first gap: start a copy
			x = mat.NewCSR[float32](n.columns)
			for before := range i {
				x.AppendRow(t.Sparse.Row(before))
			}
		}
		if x != t.Sparse {
			x.AppendRow(columns, values)
		}
	}
	return data.Sparse(x), nil
}

// vector returns the numeric features of a single row, checked and with any gaps filled.
func (n *numbers) vector(x []float32) ([]float32, error) {
	if len(x) != n.columns {
		return nil, fmt.Errorf("%w: the model needs %d numbers, not %d", data.ErrColumns, n.columns, len(x))
	}
	row, _, err := n.impute(nil, x)
	if err != nil {
		return nil, err
	}
	return n.selectKept(row), nil
}
