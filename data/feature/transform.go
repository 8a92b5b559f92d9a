package feature

// This file applies a fitted pipeline to a table, or to one row.

import (
	"context"
	"fmt"
	"image"
	"maps"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/picture"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// Transform returns the features of t's rows. Columns are matched by name if
// both sides have names, and by position otherwise. The result shares t's
// numbers when they need no change. Rows on disk stay there, and a bad value in
// one is an error when it is read.
func (p *Pipeline) Transform(t *data.Table) (data.Rows, error) {
	return p.TransformContext(context.Background(), t, nil)
}

// TransformContext is [Pipeline.Transform] that stops when ctx is done. progress may be nil.
func (p *Pipeline) TransformContext(ctx context.Context, t *data.Table, progress Progress) (data.Rows, error) {
	matched, err := p.matched(t)
	if err != nil {
		return nil, err
	}
	return p.transform(ctx, &job{table: matched, progress: progress})
}

// matched returns t with exactly p's columns, or an error that names t's file.
func (p *Pipeline) matched(t *data.Table) (*data.Table, error) {
	if t.HasImages && !p.schema.Images {
		return nil, fmt.Errorf("%s: %w", t.Source, check.NeedsImageEncoder(&p.schema))
	} else if p.schema.Images {
		if err := checkEncoder(t, p.Encoder()); err != nil {
			return nil, err
		}
	}
	matched, err := p.match(t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %v", t.Source, data.ErrColumns, err)
	}
	return matched, nil
}

func (p *Pipeline) transform(ctx context.Context, j *job) (data.Rows, error) {
	if p.onlyEncodes() {
		if err := p.encoder.prepare(ctx, j); err != nil {
			return nil, err
		}
		return data.Dense(j.vectors), nil
	}
	if p.isMixed() {
		return p.mixedRows(ctx, j)
	}
	features := p.numbers.passThrough
	if p.gaps.width() > 0 {
		features = p.markedRows
	}
	rows, err := features(ctx, j.table)
	if err == nil {
		j.report(j.table.Len())
	}
	return rows, err
}

// Vector returns the features of one row of a pipeline that reads only numbers:
// x itself, or a copy if there were gaps to fill or mark, or unused columns to leave out.
func (p *Pipeline) Vector(x []float32) ([]float32, error) {
	if p.isMixed() {
		return nil, fmt.Errorf("%w: the model reads text or categories, not only numbers", data.ErrColumns)
	}
	return p.vector(x)
}

// Text returns the features of one row of a pipeline with text, as ascending
// columns and their values. numbers are the row's numeric columns; if nil, they
// are taken to be the training means. Any categories are taken to be unknown. A
// text with no known word has no features.
func (p *Pipeline) Text(text string, numbers []float32) (columns []int32, values []float32, err error) {
	if len(p.schema.Texts) == 0 {
		return nil, nil, fmt.Errorf("%w: the model reads %d columns, and no text",
			data.ErrColumns, p.schema.Numbers+len(p.schema.Categories))
	}
	return p.Row(text, numbers, nil)
}

// Row is [Pipeline.Text] for any mix of columns. categories gives the value of each
// categorical column by its name, and one that is left out is taken to be missing.
// If p reads only numbers, or has only an encoder, the features are dense, and columns is nil.
func (p *Pipeline) Row(
	text string, numbers []float32, categories map[string]string,
) (columns []int32, values []float32, err error) {
	if p.schema.Images && !picture.HasExtension(text) {
		return nil, nil, fmt.Errorf("%w: the model reads an image, or the path of one, and not a text", data.ErrColumns)
	}
	return p.row(text, nil, numbers, categories)
}

// ImageRow is [Pipeline.Row] with a decoded image in place of the text.
func (p *Pipeline) ImageRow(
	img image.Image, numbers []float32, categories map[string]string,
) (columns []int32, values []float32, err error) {
	if !p.schema.Images {
		return nil, nil, fmt.Errorf("%w: the model reads no images; fit one with an encoder of images", data.ErrColumns)
	}
	return p.row("", []image.Image{img}, numbers, categories)
}

func (p *Pipeline) row(
	text string, decoded []image.Image, numbers []float32, categories map[string]string,
) (columns []int32, values []float32, err error) {
	if text != "" && len(p.schema.Texts) == 0 {
		return nil, nil, fmt.Errorf("%w: the model reads no text", data.ErrColumns)
	}
	one := parallel.Get[oneRow]()
	defer parallel.Put(one)
	t := one.reset(text)
	t.Decoded = decoded
	defer func() { t.Decoded = nil }()
	if len(categories) > 0 {
		t.Categories = slices.Repeat([]data.TextColumn{{Values: []string{""}}}, len(p.schema.Categories))
		names := slices.Sorted(maps.Keys(categories))
		for i, k := range data.MatchColumns(p.schema.Categories, names) {
			if k < 0 {
				return nil, nil, fmt.Errorf("%w: the model's categorical columns are %q, and not %q",
					data.ErrColumns, p.schema.Categories, names[i])
			}
			t.Categories[k].Values = []string{categories[names[i]]}
		}
	}
	if !p.isMixed() {
		values, err = p.vector(numbers)
		return nil, values, err
	}
	if numbers != nil {
		if _, err := p.numbers.vector(numbers); err != nil {
			return nil, nil, err
		}
		t.Numbers = mat.FromSlice(1, len(numbers), numbers)
	}
	featurizers, j, r := p.featurizers(), &one.job, &one.row
	if err := prepare(context.Background(), featurizers, j); err != nil {
		return nil, nil, err
	}
	if p.onlyEncodes() {
		return nil, j.vectors.Row(0), nil
	}
	if err := r.fill(featurizers, j, 0); err != nil {
		return nil, nil, err
	}
	return append([]int32{}, r.columns...), append([]float32{}, r.values...), nil
}

// oneRow is the scratch space for a table of one row.
type oneRow struct {
	table  data.Table
	column [1]data.TextColumn
	text   [1]string
	job    job
	row    row
}

// reset returns the table, with only a text.
func (o *oneRow) reset(text string) *data.Table {
	o.text[0], o.column[0].Values = text, o.text[:]
	o.table, o.job = data.Table{Texts: o.column[:]}, job{table: &o.table}
	return &o.table
}
