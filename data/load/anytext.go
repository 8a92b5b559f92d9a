package load

// This file reads a table for a model that takes whatever text it has. See [data.AnyText].

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/dates"
	"github.com/evenness/evenness/data/internal/numeral"
)

// errNoText is the error for a table that has only numbers.
var errNoText = check.Unmatched("it has no column of text for the encoder to read; name one with Options.Text")

// fileOfAnyText is [File] for such a model.
func (opts Options) fileOfAnyText(path string) (*data.Table, error) {
	var numbers int
	t, err := opts.withAnyText(func(opts Options) (*data.Table, error) {
		t, err := File(path, opts)
		if err == nil && t.Lines != nil {
			numbers = t.Schema().Numbers
		}
		return t, err
	})
	if errors.Is(err, errNoText) && numbers == 1 { // They may be part numbers, one a line.
		opts.Schema = &data.Schema{Texts: []string{"text"}}
		return File(path, opts)
	}
	return t, err
}

// withAnyText reads a table as if there were no model, and leaves it and its queries only a text.
func (opts Options) withAnyText(read func(Options) (*data.Table, error)) (*data.Table, error) {
	opts.Schema, opts.QuerySchema, opts.anyText = nil, opts.Schema, true
	opts.Images = data.ImagesRefused
	t, err := read(opts)
	if err != nil {
		return nil, err
	}
	if opts.mainFileOptions().Labels == data.LabelsOptional && opts.Label == "" && opts.Text == nil {
		takeTitles(t)
	}
	for _, table := range []*data.Table{t, t.Queries} {
		if table == nil {
			continue
		}
		if opts.Text == nil {
			dropDates(table)
		}
		if err := joinTexts(table); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", table.Source, err), t.Close())
		}
	}
	return t, nil
}

// takeTitles makes a text of a named column that was guessed to hold the labels, if it is mostly distinct
// phrases, as titles are.
func takeTitles(t *data.Table) {
	if !check.IsName(t.LabelColumn) || strings.EqualFold(t.LabelColumn, "label") {
		return
	}
	phrases := map[string]bool{}
	for _, label := range t.Labels {
		if strings.Contains(label, " ") {
			phrases[label] = true
		}
	}
	if 2*len(phrases) <= t.Len() && !strings.EqualFold(t.LabelColumn, "title") {
		return
	}
	t.Texts = slices.Insert(t.Texts, 0, data.TextColumn{Name: t.LabelColumn, Values: t.Labels})
	t.Labels, t.LabelColumn, t.LabelSeparator = nil, "", ""
	t.Notes = slices.DeleteFunc(t.Notes, func(note string) bool { return strings.Contains(note, " is taken for ") })
}

// dropDates leaves out the columns of dates that were read as text, if there is other text.
func dropDates(t *data.Table) {
	others := slices.DeleteFunc(slices.Clone(t.Texts), func(c data.TextColumn) bool {
		_, areDates := dates.Order(slices.DeleteFunc(slices.Clone(c.Values), numeral.IsGap))
		return areDates
	})
	if len(others) > 0 {
		t.Texts = others
	}
}

// joinTexts leaves t with no features but one column of text. Its categories are that text if it has no other.
func joinTexts(t *data.Table) error {
	if t.Texts == nil {
		t.Texts, t.Categories = t.Categories, nil
	}
	if t.Texts == nil {
		return errNoText
	}
	s := t.Schema()
	if len(s.Texts)+len(s.Categories)+s.Numbers > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("the encoder reads %.60q; Options.Text names other columns", s.Texts))
	}
	if len(t.Texts) > 1 {
		joined := make([]string, t.Len())
		for i := range joined {
			joined[i] = t.Text(i)
		}
		t.Texts = []data.TextColumn{{Name: "text", Values: joined}}
	}
	t.Categories, t.Numbers, t.Sparse, t.Columns, t.Array = nil, nil, nil, nil, ""
	return nil
}
