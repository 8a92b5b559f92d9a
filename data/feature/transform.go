package feature

// This file applies a fitted pipeline: it checks rows, fills their gaps and builds their
// feature vectors.

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// Transform returns the features of t's rows. Columns are matched by name if
// both sides have names, and by position otherwise. The result shares t's
// numbers when they need no change. Rows on disk stay there, and a bad value in
// one is an error when it is read.
func (p *Pipeline) Transform(t *data.Table) (data.Rows, error) {
	matched, err := p.matched(t)
	if err != nil {
		return nil, err
	}
	return p.transform(matched, nil)
}

// matched returns t with exactly p's columns, or an error that names t's file.
func (p *Pipeline) matched(t *data.Table) (*data.Table, error) {
	matched, err := p.match(t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %v", t.Source, data.ErrColumns, err)
	}
	return matched, nil
}

// transform returns the features of a table whose columns already match p's. bags, if
// not nil, holds each row's terms, already counted.
func (p *Pipeline) transform(t *data.Table, bags []bag) (data.Rows, error) {
	if p.isMixed() {
		return p.mixedRows(t, bags)
	}
	rows, err := p.numericRows(t)
	if err != nil || p.kept == nil {
		return rows, err
	}
	return p.selectKeptRows(rows)
}

// numericRows returns t's numbers, checked and with any gaps filled.
func (p *Pipeline) numericRows(t *data.Table) (data.Rows, error) {
	switch {
	case t.Sparse != nil:
		return p.sparseRows(t)
	case t.OnDisk != nil:
		return diskRows{t.OnDisk, p, t}, nil
	}
	x := t.Numbers
	for i := range t.Len() {
		row, filled, err := p.impute(nil, x.Row(i))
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
	pipeline *Pipeline
	table    *data.Table
}

func (d diskRows) Read(b *data.Batch[float32], rows []int) error {
	if err := d.Rows.Read(b, rows); err != nil {
		return err
	}
	for k, i := range rows {
		x := b.Dense.Row(k)
		row, filled, err := d.pipeline.impute(nil, x)
		if err != nil {
			return fmt.Errorf("%s: %w", d.table.Where(i), err)
		}
		if filled {
			copy(x, row)
		}
	}
	return nil
}

func (p *Pipeline) sparseRows(t *data.Table) (data.Rows, error) {
	x := t.Sparse
	for i := range t.Len() {
		columns, values := t.Sparse.Row(i)
		values, filled, err := p.impute(columns, values)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Where(i), err)
		}
		if filled && x == t.Sparse { // the first gap: start a copy
			x = mat.NewCSR[float32](p.schema.Numbers)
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

// mixedRows returns the features of a table that has text or categories. Each thread
// transforms a shard of the rows, and the results are then concatenated.
func (p *Pipeline) mixedRows(t *data.Table, bags []bag) (data.Rows, error) {
	n := shards(t.Len())
	parts := make([]*mat.CSR[float32], n)
	for k := range parts {
		parts[k] = mat.NewCSR[float32](p.Width())
		if from, to := shard(k, n, t.Len()); bags != nil && k > 0 {
			parts[k].Grow(countOccurrences(bags[from:to]))
		}
	}
	parts[0].Grow(countOccurrences(bags)) // the others will be appended to it
	err := parallel.Try(n, func(k int) error {
		from, to := shard(k, n, t.Len())
		return p.appendMixedRows(parts[k], t, bags, from, to)
	})
	if err != nil {
		return nil, err
	}
	for _, part := range parts[1:] {
		rows, _ := part.Dims()
		for i := range rows {
			parts[0].AppendRow(part.Row(i))
		}
	}
	return data.Sparse(parts[0]), nil
}

func countOccurrences(bags []bag) (n int) {
	for _, b := range bags {
		n += len(b)
	}
	return n
}

// appendMixedRows appends the features of rows from to to-1 of t to x.
func (p *Pipeline) appendMixedRows(x *mat.CSR[float32], t *data.Table, bags []bag, from, to int) (err error) {
	var columns []int32
	var words bag
	c := counter{pieces: map[string][]int32{}}
	var values, numbers, scratch []float32
	categories := make([]string, len(p.levels))
	for i := from; i < to; i++ {
		if p.schema.Numbers > 0 {
			if numbers, _, err = p.impute(nil, denseRow(t, i, &scratch)); err != nil {
				return fmt.Errorf("%s: %w", t.Where(i), err)
			}
		}
		for k := range categories {
			categories[k] = t.Categories[k].Values[i]
		}
		if bags != nil {
			words, bags[i] = bags[i], nil
		} else if p.words != nil {
			words = c.count(p.words, t.Text(i))
		}
		columns, values = p.mixedRow(columns[:0], values[:0], numbers, categories, words)
		x.AppendRow(columns, values)
	}
	return nil
}

// maxStandardized bounds a standardized number, so that its square is finite in float32.
const maxStandardized = 1e15

// mixedRow appends a row's features to columns and values.
func (p *Pipeline) mixedRow(
	columns []int32, values, numbers []float32, categories []string, words bag,
) ([]int32, []float32) {
	for j, v := range numbers {
		if z := (float64(v) - float64(p.means[j])) * float64(p.scales[j]); z != 0 {
			clamped := max(-maxStandardized, min(z, maxStandardized))
			columns, values = append(columns, int32(j)), append(values, float32(clamped))
		}
	}
	offset := p.schema.Numbers
	for k, levels := range p.levels {
		if categories != nil {
			if j, ok := findLevel(levels, categories[k]); ok {
				columns, values = append(columns, int32(offset+j)), append(values, float32(p.columnWeight()))
			}
		}
		offset += len(levels)
	}
	if p.words == nil {
		return columns, values
	}
	columns, values = p.words.weigh(columns, values, words, offset)
	if p.words.vectors == nil {
		return columns, values
	}
	return p.words.average(columns, values, words, offset+len(p.words.words))
}

// impute checks the numbers x, which lie in the given columns, or in all if that is nil.
// It returns x itself, or a copy with the training means in its gaps.
func (p *Pipeline) impute(columns []int32, x []float32) (row []float32, filled bool, err error) {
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
				p.quotedName(j))
		case !p.fill:
			return nil, false, check.Errorf("column %s: %w (empty or NaN); "+
				"Options.FillMissing fills gaps with the training mean",
				p.quotedName(j), ErrMissing)
		case !filled:
			x, filled = slices.Clone(x), true
		}
		x[k] = 0
		if feature, ok := p.featureOf(j); ok {
			x[k] = p.means[feature]
		}
	}
	return x, filled, nil
}

func (p *Pipeline) quotedName(j int) string {
	if p.schema.Columns == nil {
		return p.columnName(j)
	}
	return fmt.Sprintf("%q", p.columnName(j))
}

// numbers returns the numeric features of a single row, checked and with any gaps filled.
func (p *Pipeline) numbers(x []float32) ([]float32, error) {
	if len(x) != p.schema.Numbers {
		return nil, fmt.Errorf("%w: the model needs %d numbers, not %d", data.ErrColumns, p.schema.Numbers, len(x))
	}
	row, _, err := p.impute(nil, x)
	if err != nil {
		return nil, err
	}
	return p.selectKept(row), nil
}

// Vector returns the features of one row of a pipeline that reads only numbers:
// x itself, or a copy if there were gaps to fill or unused columns to leave out.
func (p *Pipeline) Vector(x []float32) ([]float32, error) {
	if p.isMixed() {
		return nil, fmt.Errorf("%w: the model reads text or categories, not only numbers", data.ErrColumns)
	}
	return p.numbers(x)
}

// Text returns the features of one row of a pipeline with text, as ascending
// columns and their values. numbers are the row's numeric columns; if nil, they
// are taken to be the training means. Any categories are taken to be unknown. A
// text with no known word has no features.
func (p *Pipeline) Text(text string, numbers []float32) (columns []int32, values []float32, err error) {
	if p.words == nil {
		return nil, nil, fmt.Errorf("%w: the model reads %d columns, and no text",
			data.ErrColumns, p.schema.Numbers+len(p.levels))
	}
	return p.Row(text, numbers, nil)
}

// Row is [Pipeline.Text] for any mix of columns. categories gives the value of each
// categorical column by its name, and one that is left out is taken to be unknown.
// If p reads only numbers, they are the features, and columns is nil.
func (p *Pipeline) Row(
	text string, numbers []float32, categories map[string]string,
) (columns []int32, values []float32, err error) {
	if text != "" && p.words == nil {
		return nil, nil, fmt.Errorf("%w: the model reads no text", data.ErrColumns)
	}
	var levels []string
	if len(categories) > 0 {
		levels = make([]string, len(p.levels))
		names := slices.Sorted(maps.Keys(categories))
		for i, k := range data.MatchColumns(p.schema.Categories, names) {
			if k < 0 {
				return nil, nil, fmt.Errorf("%w: the model's categorical columns are %q, and not %q",
					data.ErrColumns, p.schema.Categories, names[i])
			}
			levels[k] = categories[names[i]]
		}
	}
	if numbers != nil || !p.isMixed() {
		numbers, err = p.numbers(numbers)
		if err != nil || !p.isMixed() {
			return nil, numbers, err
		}
	}
	var words bag
	if p.words != nil {
		c := parallel.Get[counter]()
		defer parallel.Put(c)
		words = c.count(p.words, text)
	}
	most := len(numbers) + len(levels) + len(words)
	columns, values = p.mixedRow(make([]int32, 0, most), make([]float32, 0, most), numbers, levels, words)
	return columns, values, nil
}
