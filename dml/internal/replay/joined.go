package replay

// This file reads the real rows and the synthetic ones as one set.

import (
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
)

// joined is some real rows, followed by sparse synthetic ones.
type joined struct {
	real, synthetic data.Rows
	sparse          bool // The real rows are sparse too.
}

func (j joined) Dims() (rows, cols int) {
	rows, cols = j.real.Dims()
	more, _ := j.synthetic.Dims()
	return rows + more, cols
}

type joinedScratch struct{ real, synthetic data.Batch[float32] }

func (j joined) Read(b *data.Batch[float32], rows []int) error {
	n, d := j.real.Dims()
	var real, synthetic []int
	for _, row := range rows {
		if row < n {
			real = append(real, row)
		} else {
			synthetic = append(synthetic, row-n)
		}
	}
	s := parallel.Get[joinedScratch]()
	defer parallel.Put(s)
	if err := j.real.Read(&s.real, real); err != nil {
		return err
	}
	if err := j.synthetic.Read(&s.synthetic, synthetic); err != nil {
		return err
	}
	b.IsSparse = j.sparse
	if j.sparse {
		b.Sparse.Reset(d)
	} else {
		b.Dense.Resize(len(rows), d)
	}
	taken := 0 // of the real rows
	for i, row := range rows {
		switch {
		case row < n && j.sparse:
			b.Sparse.AppendRow(s.real.Sparse.Row(taken))
		case row < n:
			copy(b.Dense.Row(i), s.real.Dense.Row(taken))
		case j.sparse:
			b.Sparse.AppendRow(s.synthetic.Sparse.Row(i - taken))
		default:
			scatter(b.Dense.Row(i), &s.synthetic, i-taken)
		}
		if row < n {
			taken++
		}
	}
	return nil
}

// scatter sets dst to all the features of one row of a batch.
func scatter(dst []float32, b *data.Batch[float32], row int) {
	if !b.IsSparse {
		copy(dst, b.Dense.Row(row))
		return
	}
	clear(dst)
	columns, values := b.Sparse.Row(row)
	for k, j := range columns {
		dst[j] = values[k]
	}
}
