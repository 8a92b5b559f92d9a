package feature

// This file makes a feature of being missing, for each column of a table that had a gap in training.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

// gaps is the featurizer of missing-value indicators, of which there may be none.
type gaps struct {
	quick
	columns []int // ascending, counted through the numeric columns and then the categorical ones
	schema  data.Schema
}

// marksGaps reports whether o gives indicators. With FillMissing, a numeric column stays one feature.
func (o Options) marksGaps() bool { return !o.FillMissing && !o.Format2 }

// isMissing reports whether a category is a gap. "None" is more often an answer.
func isMissing(value string) bool { return numeral.IsGap(value) && !strings.EqualFold(value, "none") }

func fitGaps(t *data.Table, opts Options) gaps {
	g := gaps{schema: t.Schema()}
	if !opts.marksGaps() {
		return g
	}
	for j, hasGap := range t.HasGaps() {
		if hasGap {
			g.columns = append(g.columns, j)
		}
	}
	for k, column := range t.Categories {
		if slices.ContainsFunc(column.Values, isMissing) {
			g.columns = append(g.columns, g.schema.Numbers+k)
		}
	}
	return g
}

func (g *gaps) width() int { return len(g.columns) }

func (g *gaps) appendNames(names []string) []string {
	for _, j := range g.columns {
		if k := j - g.schema.Numbers; k >= 0 {
			names = append(names, g.schema.Categories[k]+"=?")
		} else {
			names = append(names, columnName(g.schema.Columns, j)+"=?")
		}
	}
	return names
}

// appendRow gives no indicator to a row that has only its text, such as a typed query,
// which would otherwise be drawn to the rows with the most gaps.
func (g *gaps) appendRow(r *row, j *job, i int) error {
	if g.columns == nil {
		return nil
	}
	t := j.table
	var x []float32
	if g.schema.Numbers > 0 && (t.Numbers != nil || t.Sparse != nil) {
		x = denseRow(t, i, &r.dense)
	}
	hasCategory := func(c data.TextColumn) bool { return !isMissing(c.Values[i]) }
	if g.schema.Texts != nil && !slices.ContainsFunc(x, isFinite) && !slices.ContainsFunc(t.Categories, hasCategory) {
		return nil
	}
	for feature, column := range g.columns {
		k := column - g.schema.Numbers
		hasNumber := k < 0 && x != nil && isFinite(x[column])
		if !hasNumber && (k < 0 || t.Categories == nil || !hasCategory(t.Categories[k])) {
			r.add(feature, float32(columnWeight(g.schema)))
		}
	}
	return nil
}

// vector returns the features of one row of a pipeline that reads only numbers.
func (p *Pipeline) vector(x []float32) ([]float32, error) {
	features, err := p.numbers.vector(x)
	if err != nil || p.gaps.columns == nil {
		return features, err
	}
	features = append(slices.Clip(features), make([]float32, p.gaps.width())...)
	for k, j := range p.gaps.columns {
		if !isFinite(x[j]) {
			features[len(x)+k] = 1
		}
	}
	return features, nil
}

// markedRows returns the features of a table that has only numbers, each row's followed by its indicators.
func (p *Pipeline) markedRows(ctx context.Context, t *data.Table) (data.Rows, error) {
	marked := mat.New[float32](t.Len(), p.Width())
	var scratch []float32
	var fetched data.Batch[float32]
	for i := range t.Len() {
		var x []float32
		if t.OnDisk == nil {
			x = denseRow(t, i, &scratch)
		} else if err := t.OnDisk.Read(&fetched, []int{i}); err != nil {
			return nil, err
		} else {
			x = fetched.Dense.Row(0)
		}
		features, err := p.vector(x)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Where(i), err)
		}
		copy(marked.Row(i), features)
	}
	return data.Dense(marked), ctx.Err()
}

func (g *gaps) store(_ *modelfile.File, s *settings) { s.Gaps = g.columns }

func restoreGaps(s *settings, n *numbers) (gaps, error) {
	if len(s.Gaps) == 0 {
		return gaps{}, nil
	}
	first, last := s.Gaps[0], s.Gaps[len(s.Gaps)-1]
	if !slices.IsSorted(s.Gaps) || first < 0 || last >= s.Numbers+len(s.Categories) || n.kept != nil {
		return gaps{}, fmt.Errorf("%w: its gaps do not fit its columns", modelfile.ErrDamaged)
	}
	return gaps{columns: s.Gaps, schema: s.Schema}, nil
}
