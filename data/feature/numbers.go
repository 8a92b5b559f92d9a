package feature

// This file holds the features of numeric columns. Beside text or categories they are standardized.
// Alone they pass through unchanged (passthrough.go).

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/parallel"
)

// numbers is the featurizer of a table's numeric columns, of which there may be none.
type numbers struct {
	quick
	columns int
	names   []string  // of the columns, or nil
	fill    bool      // whether gaps are filled even in the columns that have no name of their own
	kept    []int32   // the columns that are features, ascending; nil if all are
	means   []float32 // the training mean of each of those columns
	scales  []float32 // the factor for each column of a mixed table
}

func fitNumbers(ctx context.Context, t *data.Table, opts Options) (*numbers, error) {
	s := t.Schema()
	n := &numbers{columns: s.Numbers, names: s.Columns, fill: opts.FillMissing || t.Headerless}
	if n.columns == 0 {
		return n, nil
	}
	if opts.DropUnused && t.Sparse != nil && !isMixed(s) {
		n.keepUsedColumns(t.Sparse)
	}
	return n, n.measure(ctx, t)
}

// measure finds the means and scales from the finite values.
func (n *numbers) measure(ctx context.Context, t *data.Table) error {
	width := n.width()
	sums, gaps := make([]float64, width), make([]int, width)
	add := func(j int, v float32) {
		if isFinite(v) {
			sums[j] += float64(v)
		} else {
			gaps[j]++
		}
	}
	addRows := func(_ int, b *data.Batch[float32]) error {
		size, _ := b.Dims()
		if !b.IsSparse {
			const band = 256 // columns
			parallel.For((width+band-1)/band, parallel.Func(func(task int) {
				first := task * band
				part := sums[first:min(first+band, width)]
				for i := range size {
					row := b.Dense.Row(i)[first:][:len(part)]
					allFinite := isFinite(asm.Sum(row)) // a finite sum has only finite terms
					for j, v := range row {
						if allFinite {
							part[j] += float64(v)
						} else {
							add(first+j, v)
						}
					}
				}
			}))
			return nil
		}
		for i := range size {
			columns, values := b.Sparse.Row(i)
			for k, column := range columns {
				j, _ := n.featureOf(int(column))
				add(j, values[k])
			}
		}
		return nil
	}
	var err error
	switch {
	case t.OnDisk != nil:
		err = data.EachBatch(ctx, t.OnDisk, addRows)
	case t.Sparse != nil:
		err = addRows(0, &data.Batch[float32]{IsSparse: true, Sparse: *t.Sparse})
	default:
		err = addRows(0, &data.Batch[float32]{Dense: *t.Numbers})
	}
	if err != nil {
		return err
	}
	n.means = make([]float32, width)
	for j := range width {
		if gaps[j] == t.Len() && t.Len() > 1 && !n.fills(n.columnOf(j)) {
			return check.Errorf("%s: column %s: %w in every row; "+
				"remove the column, or leave it out with ReadOptions.Ignore",
				t.Source, n.quotedName(n.columnOf(j)), ErrMissing)
		}
		n.means[j] = float32(sums[j] / float64(max(1, t.Len()-gaps[j])))
	}
	if !isMixed(t.Schema()) {
		return nil
	}
	squares := make([]float64, width)
	var scratch []float32
	for i := range t.Len() {
		for j, v := range denseRow(t, i, &scratch) {
			if d := float64(v) - float64(n.means[j]); isFinite(v) {
				squares[j] += float64(d * d)
			}
		}
	}
	weight := columnWeight(t.Schema())
	n.scales = make([]float32, width)
	for j := range width {
		// A constant column keeps the scale 0.
		scale := float32(weight * math.Sqrt(float64(t.Len()-gaps[j])/squares[j]))
		if isFinite(scale) {
			n.scales[j] = scale
		}
	}
	return nil
}

// fills reports whether a gap in column j is filled.
func (n *numbers) fills(j int) bool { return n.fill || data.Schema{Columns: n.names}.IsSingle(j) }

func isFinite(v float32) bool { return v-v == 0 }

func (n *numbers) width() int {
	if n.kept != nil {
		return len(n.kept)
	}
	return n.columns
}

func (n *numbers) appendNames(names []string) []string {
	for j := range n.width() {
		names = append(names, columnName(n.names, n.columnOf(j)))
	}
	return names
}

// columnName returns the name of numeric column j, or its number from 1 if the columns have no names.
func columnName(names []string, j int) string {
	if names == nil {
		return strconv.Itoa(j + 1)
	}
	return names[j]
}

func (n *numbers) quotedName(j int) string {
	if n.names == nil {
		return columnName(n.names, j)
	}
	return fmt.Sprintf("%q", columnName(n.names, j))
}

// maxStandardized bounds a standardized number, so that its square is finite in float32.
const maxStandardized = 1e15

// appendRow takes a table that has no numbers to hold the training means.
func (n *numbers) appendRow(r *row, j *job, i int) error {
	if n.columns == 0 || j.table.Numbers == nil && j.table.Sparse == nil {
		return nil
	}
	x, _, err := n.impute(nil, denseRow(j.table, i, &r.dense))
	for k, v := range x {
		if z := (float64(v) - float64(n.means[k])) * float64(n.scales[k]); z != 0 {
			r.add(k, float32(max(-maxStandardized, min(z, maxStandardized))))
		}
	}
	return err
}

// impute checks the numbers x, which lie in the given columns, or in all if that is nil.
// It returns x itself, or a copy with the training means in its gaps.
func (n *numbers) impute(columns []int32, x []float32) (row []float32, filled bool, err error) {
	if isFinite(asm.Sum(x)) { // a finite sum has only finite terms
		return x, false, nil
	}
	for k, v := range x {
		if isFinite(v) {
			continue
		}
		j := k
		if columns != nil {
			j = int(columns[k])
		}
		switch {
		case math.IsInf(float64(v), 0):
			return nil, false, fault.Errorf(fault.ErrNotFiniteData,
				"column %s: a value is infinite, or too large for float32; correct it, or leave it empty",
				n.quotedName(j))
		case !n.fills(j):
			return nil, false, check.Errorf("column %s: %w (empty or NaN); "+
				"Options.FillMissing fills gaps with the training mean",
				n.quotedName(j), ErrMissing)
		case !filled:
			x, filled = slices.Clone(x), true
		}
		x[k] = 0
		if feature, ok := n.featureOf(j); ok {
			x[k] = n.means[feature]
		}
	}
	return x, filled, nil
}

const (
	columnsTensor = "features.columns"
	meanTensor    = "features.mean"
	scaleTensor   = "features.scale"
)

func (n *numbers) store(f *modelfile.File, s *settings) {
	s.FillMissing = n.fill
	if n.columns > 0 {
		modelfile.SetFloats(f, meanTensor, n.means)
	}
	if n.kept != nil {
		storeColumns(f, n.kept)
	}
	if n.scales != nil {
		modelfile.SetFloats(f, scaleTensor, n.scales)
	}
}

func restoreNumbers(f *modelfile.File, s *settings) (n *numbers, err error) {
	if s.Numbers < 0 || s.Columns != nil && len(s.Columns) != s.Numbers {
		return nil, fmt.Errorf("%w: it has %d names for %d columns", modelfile.ErrDamaged, len(s.Columns), s.Numbers)
	}
	n = &numbers{columns: s.Numbers, names: s.Columns, fill: s.FillMissing}
	if _, ok := f.Tensor(columnsTensor); ok && !isMixed(s.Schema) {
		n.kept, err = loadColumns(f, s.Numbers)
	}
	if err == nil && s.Numbers > 0 {
		n.means, err = modelfile.Floats[float32](f, meanTensor, n.width())
	}
	if err == nil && s.Numbers > 0 && isMixed(s.Schema) {
		n.scales, err = modelfile.Floats[float32](f, scaleTensor, s.Numbers)
	}
	return n, err
}
