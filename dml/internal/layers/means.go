package layers

// This file finds the mean row of each class, from which the initial weights are built (start.go).

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/mat"
)

// means has a row for each class, which is sparse if the data is.
type means struct {
	*scaled.Rows
	shares       []float32 // of the rows that are in each class
	weights      []float32 // proportional to the shares' square roots, and summing to 1
	betweenShare float64   // the share of the variance that lies between the classes
}

func classMeans(ctx context.Context, x *scaled.Rows, groups [][]int) (*means, error) {
	c := new(means)
	d := len(x.Mean)
	origin := make([]float32, d) // what remains to be subtracted from x's batches
	var dense mat.Dense[float32]
	if x.Sparse {
		copy(origin, x.Centre)
	} else {
		dense.Resize(len(groups), d)
	}
	var b scaled.Batch[float32]
	sparse, mean, count := mat.NewCSR[float32](d), make([]float32, d), 0
	columns, values := []int32(nil), []float32(nil)
	for g, group := range groups {
		clear(mean)
		share := 1 / float32(len(group))
		if err := x.Each(ctx, &b, group, func(int) { addRows(mean, share, &b.Batch) }); err != nil {
			return nil, err
		}
		c.betweenShare += float64(len(group)) * float64(asm.SquaredDistance(mean, origin))
		c.shares = append(c.shares, float32(len(group)))
		c.weights = append(c.weights, float32(math.Sqrt(float64(len(group)))))
		count += len(group)
		if !x.Sparse {
			copy(dense.Row(g), mean)
			continue
		}
		columns, values = columns[:0], values[:0]
		for j, v := range mean {
			if v != 0 {
				columns, values = append(columns, int32(j)), append(values, v)
			}
		}
		sparse.AppendRow(columns, values)
	}
	rows := data.Dense(&dense)
	if x.Sparse {
		rows = data.Sparse(sparse)
	}
	c.Rows = scaled.New(rows, x.Sparse, origin, slices.Repeat([]float32{1}, d))
	c.betweenShare /= float64(count)
	asm.Scale(1/float32(count), c.shares)
	asm.Scale(1/asm.Sum(c.weights), c.weights)
	return c, nil
}

// addRows adds alpha times each row of b to sum. It skips a sparse batch's extra row.
func addRows(sum []float32, alpha float32, b *data.Batch[float32]) {
	n, _ := b.Dims()
	if !b.IsSparse {
		blas.Gemv(alpha, b.Dense.Raw().T(), slices.Repeat([]float32{1}, n), 1, sum)
		return
	}
	for i := range n - 1 {
		columns, values := b.Sparse.Row(i)
		for k, j := range columns {
			sum[j] += alpha * values[k]
		}
	}
}
