package feature

// This file matches a table's columns to those that a pipeline was fitted on.

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/mat"
)

// match returns t with exactly p's columns, in p's order.
func (p *Pipeline) match(t *data.Table) (*data.Table, error) {
	have, want, matched := t.Schema(), p.schema, *t
	var err error
	if takesAny := want.Images || want.ReadsAnyText(); !takesAny || len(t.Texts) == 0 {
		if matched.Texts, err = matchStrings(t.Texts, have.Texts, want.Texts, "text"); err != nil {
			return nil, err
		}
	}
	matched.Categories, err = matchStrings(t.Categories, have.Categories, want.Categories, "categories")
	if err != nil {
		return nil, err
	}
	if want.Numbers == 0 {
		return &matched, nil
	}
	if have.Columns == nil || want.Columns == nil || slices.Equal(have.Columns, want.Columns) {
		if have.Numbers != want.Numbers {
			return nil, fmt.Errorf("the model needs %d numeric columns, and the file has %d",
				want.Numbers, have.Numbers)
		}
		return &matched, nil
	}
	at := data.MatchColumns(have.Columns, want.Columns)
	if k := slices.Index(at, -1); k >= 0 {
		return nil, fmt.Errorf("the model needs a column %q", want.Columns[k])
	}
	matched.Numbers, matched.Sparse = mat.New[float32](t.Len(), want.Numbers), nil
	var scratch []float32
	for i := range t.Len() {
		from, to := denseRow(t, i, &scratch), matched.Numbers.Row(i)
		for k, j := range at {
			to[k] = from[j]
		}
	}
	return &matched, nil
}

// matchStrings returns the wanted columns by name, or by position if there are
// as many as are wanted and either side has no names.
func matchStrings(columns []data.TextColumn, have, want []string, kind string) (matched []data.TextColumn, err error) {
	bothNamed := slices.ContainsFunc(have, check.IsName) && slices.ContainsFunc(want, check.IsName)
	for k, j := range data.MatchColumns(have, want) {
		switch {
		case j >= 0:
			matched = append(matched, columns[j])
		case len(have) == len(want) && !bothNamed:
			return columns, nil
		default:
			return nil, fmt.Errorf("the model needs a column of %s, %q", kind, want[k])
		}
	}
	return matched, nil
}

// denseRow returns the numbers of row i, in *scratch if they are sparse.
func denseRow(t *data.Table, i int, scratch *[]float32) []float32 {
	if t.Sparse == nil {
		return t.Numbers.Row(i)
	}
	_, width := t.Sparse.Dims()
	*scratch = append((*scratch)[:0], make([]float32, width)...)
	columns, values := t.Sparse.Row(i)
	for k, j := range columns {
		(*scratch)[j] = values[k]
	}
	return *scratch
}
