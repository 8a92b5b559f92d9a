package feature

// This file leaves out the unused columns of a very wide sparse table.

import (
	"context"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

// Hashed features have a million columns, of which a table uses a few. Nothing can be
// learned about the rest, so above manyColumns they are not features, just as a word
// outside the vocabulary is not. Column numbers are saved as float32, which is exact
// only up to 2²⁴, so each is saved as two digits in base columnBase.
const (
	manyColumns = 1 << 17
	columnBase  = 1 << 16
)

// keepUsedColumns restricts n to the columns that x uses, if x is wide and uses at most half.
func (n *numbers) keepUsedColumns(x *mat.CSR[float32]) {
	rows, width := x.Dims()
	if width <= manyColumns {
		return
	}
	var used []int32
	for i := range rows {
		columns, _ := x.Row(i)
		used = append(used, columns...)
	}
	slices.Sort(used)
	used = slices.Compact(used)
	if len(used) > 0 && len(used) <= width/2 {
		n.kept = slices.Clone(used)
	}
}

// featureOf returns the feature of a numeric column, and false if it has none.
func (n *numbers) featureOf(column int) (int, bool) {
	if n.kept != nil {
		return slices.BinarySearch(n.kept, int32(column))
	}
	return column, true
}

// columnOf is the inverse of featureOf.
func (n *numbers) columnOf(feature int) int {
	if n.kept != nil {
		return int(n.kept[feature])
	}
	return feature
}

// selectKept returns the kept columns of a dense row, which is x itself if all are kept.
func (n *numbers) selectKept(x []float32) []float32 {
	if n.kept == nil {
		return x
	}
	features := make([]float32, len(n.kept))
	for j, column := range n.kept {
		features[j] = x[column]
	}
	return features
}

// selectKeptRows returns the kept columns of some rows, as sparse rows in memory.
func (n *numbers) selectKeptRows(ctx context.Context, rows data.Rows) (data.Rows, error) {
	x := mat.NewCSR[float32](len(n.kept))
	var features []int32
	var values []float32
	add := func(column int, v float32) {
		if v == 0 {
			return
		}
		if j, ok := n.featureOf(column); ok {
			features, values = append(features, int32(j)), append(values, v)
		}
	}
	err := data.EachBatch(ctx, rows, func(_ int, b *data.Batch[float32]) error {
		size, _ := b.Dims()
		for i := range size {
			features, values = features[:0], values[:0]
			if b.IsSparse {
				columns, row := b.Sparse.Row(i)
				for k, column := range columns {
					add(int(column), row[k])
				}
			} else {
				for column, v := range b.Dense.Row(i) {
					add(column, v)
				}
			}
			x.AppendRow(features, values)
		}
		return nil
	})
	return data.Sparse(x), err
}

func storeColumns(f *modelfile.File, kept []int32) {
	digits := make([]float32, 0, 2*len(kept))
	for _, column := range kept {
		digits = append(digits, float32(column/columnBase), float32(column%columnBase))
	}
	modelfile.SetFloats(f, columnsTensor, digits, len(kept), 2)
}

func loadColumns(f *modelfile.File, width int) (kept []int32, err error) {
	digits, err := modelfile.Floats[float32](f, columnsTensor, -1, 2)
	last := -1.0
	for pair := range slices.Chunk(digits, 2) {
		column := float64(pair[0])*columnBase + float64(pair[1])
		if !(column >= last+1 && column < float64(width)) {
			return nil, fmt.Errorf("%w: its kept columns are out of order or out of range", modelfile.ErrDamaged)
		}
		kept, last = append(kept, int32(column)), column
	}
	return kept, err
}
