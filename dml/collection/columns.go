package collection

// This file remembers the columns of the tables that were put, and reads later files likewise.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/fault"
)

// Columns are what a collection remembers of the tables that [Collection.PutTable] was given.
// A column that was known only by its number is not remembered, since in another file
// that place may hold anything.
type Columns struct {
	ID             string   `json:"id,omitempty"`              // the latest [TableOptions.IDColumn]
	Label          string   `json:"label,omitempty"`           // the latest column of labels
	LabelSeparator string   `json:"label_separator,omitempty"` // and what lay between its tags
	Meta           []string `json:"meta,omitempty"`            // every column of metadata
	Vector         []string `json:"vector,omitempty"`          // the names of a vector's numbers, in their order
}

// Columns returns the columns that the collection remembers.
func (c *Collection) Columns() Columns {
	columns := c.snapshot().columns()
	columns.Meta, columns.Vector = slices.Clone(columns.Meta), slices.Clone(columns.Vector)
	return columns
}

// QuerySchema returns the columns to read from a file of queries, for [data.ReadOptions]. It
// is nil if the collection has no model, and its vectors' columns have no names.
func (c *Collection) QuerySchema() *data.Schema {
	s, columns := c.snapshot(), c.Columns()
	switch {
	case s.model != nil:
		return s.forQueries.model.Pipeline().Schema()
	case columns.Vector != nil:
		return &data.Schema{Label: columns.Label, Numbers: s.numbers, Columns: columns.Vector}
	}
	return nil
}

func (s *snapshot) columns() Columns {
	columns := s.settings.Columns
	if s.schema.Columns != nil {
		columns.Vector = s.schema.Columns
	}
	return columns
}

// columnsAfter returns what to remember once t has been put.
func (s *snapshot) columnsAfter(t *data.Table, idColumn string) Columns {
	c := s.columns()
	if isName(idColumn) && t.IDs != nil {
		c.ID = idColumn
	}
	if isName(t.LabelColumn) {
		c.Label = t.LabelColumn
	}
	c.LabelSeparator = cmp.Or(t.LabelSeparator, c.LabelSeparator)
	for _, column := range t.Categories {
		if isName(column.Name) && !hasColumn(c.Meta, column.Name) && !hasColumn(s.schema.Categories, column.Name) {
			c.Meta = append(slices.Clip(c.Meta), column.Name)
		}
	}
	if c.Vector == nil && s.numbers > 0 && len(t.Columns) == s.numbers && t.Len() > 0 {
		c.Vector = t.Columns
	}
	return c
}

func isName(column string) bool { return strings.Trim(column, "0123456789") != "" }

func hasColumn(names []string, name string) bool {
	return data.MatchColumns(names, []string{name})[0] >= 0
}

// A Reader reads one file with the given options, as load.File does. It may be called several times.
type Reader func(data.ReadOptions) (*data.Table, error)

// ReadItems reads a table for [Collection.PutTable]. model is the collection's, and may be nil. The
// columns that meta names become metadata. Those that c has play their parts again wherever the
// file has them, unless opts give those parts to others. For a new collection, c is the zero value.
func (c Columns) ReadItems(read Reader, model *dml.Model, opts data.ReadOptions, meta ...string) (*data.Table, error) {
	opts.Labels = data.LabelsOptional
	opts.LabelSeparator = cmp.Or(opts.LabelSeparator, c.LabelSeparator)
	inputs := c.Vector
	if model != nil {
		opts.Schema = model.Pipeline().Schema()
		inputs = slices.Concat(inputs, opts.Schema.Categories, opts.Schema.Texts, []string{opts.Schema.Label})
	}
	columns, err := c.readMeta(read, opts, meta)
	if err != nil {
		return nil, err
	}
	if opts.Label == "" && c.Label != "" && !hasColumn(slices.Concat(inputs, opts.Ignore, []string{"label"}), c.Label) {
		if found, err := readIfPresent(read, opts, c.Label); err != nil {
			return nil, err
		} else if found != nil {
			opts.Label = c.Label
		}
	}
	inUse := slices.Concat(inputs, opts.Text, opts.Columns, opts.Categorical, opts.Ignore,
		[]string{cmp.Or(opts.ID, c.ID, "id"), cmp.Or(opts.Label, "label")})
	for _, column := range columns {
		if !hasColumn(inUse, column.Name) {
			opts.Ignore = append(slices.Clip(opts.Ignore), column.Name)
		}
	}
	t, err := c.readWithIDs(read, opts)
	if err != nil {
		return nil, err
	}
	if len(columns) > 0 && len(columns[0].Values) != t.Len() {
		return nil, errors.Join(columnError("Header", "%s has %d rows, but %d of metadata; "+
			"say whether it has a header with Options.Header", t.Source, t.Len(), len(columns[0].Values)), t.Close())
	}
	t.Categories = append(t.Categories, columns...)
	return t, nil
}

// readMeta returns the named columns, and those remembered ones that the file has and opts do not leave out.
func (c Columns) readMeta(read Reader, opts data.ReadOptions, named []string) (columns []data.TextColumn, err error) {
	if len(named) > 0 {
		if columns, err = readAsText(read, opts, named); err != nil {
			return nil, err
		}
	}
	isSettled := func(name string) bool { return hasColumn(named, name) || hasColumn(opts.Ignore, name) }
	remembered, err := readIfPresent(read, opts, slices.DeleteFunc(slices.Clone(c.Meta), isSettled)...)
	return append(columns, remembered...), err
}

// readWithIDs reads the file with the ids' column that opts name, or else the remembered one if it has that.
func (c Columns) readWithIDs(read Reader, opts data.ReadOptions) (*data.Table, error) {
	if opts.ID != "" || c.ID == "" || hasColumn(opts.Ignore, c.ID) {
		return read(opts)
	}
	withIDs := opts
	withIDs.ID = c.ID
	t, err := read(withIDs)
	if !errors.Is(err, data.ErrColumns) {
		return t, err
	}
	if found, findErr := readIfPresent(read, opts, c.ID); found != nil || findErr != nil {
		return nil, err // It is not this column that is missing.
	}
	if t, err = read(opts); err == nil && t.IDs != nil {
		return nil, errors.Join(columnError("ID", "%s has ids, but not in the column %.60q, where the collection's "+
			"came from; if they name the same items, name their column with Options.ID", t.Source, c.ID), t.Close())
	}
	return t, err
}

// readAsText reads some columns apart from the rest, because a model may read the same ones in its own way.
func readAsText(read Reader, opts data.ReadOptions, names []string) ([]data.TextColumn, error) {
	t, err := read(data.ReadOptions{
		Categorical: names, Schema: &data.Schema{Categories: names}, Header: opts.Header, Labels: data.LabelsIfNamed,
	})
	if err != nil {
		return nil, err
	}
	if len(t.Categories) != len(names) {
		return nil, errors.Join(fmt.Errorf("%s: %w: it has no named columns for metadata", t.Source, data.ErrColumns),
			t.Close())
	}
	for k, name := range names {
		t.Categories[k].Name = name
	}
	return t.Categories, t.Close()
}

// readIfPresent is like readAsText, but leaves out the columns that the file lacks.
func readIfPresent(read Reader, opts data.ReadOptions, names ...string) ([]data.TextColumn, error) {
	if len(names) == 0 {
		return nil, nil
	}
	columns, err := readAsText(read, opts, names)
	switch {
	case !errors.Is(err, data.ErrColumns):
		return columns, err
	case len(names) == 1:
		return nil, nil
	}
	first, firstErr := readIfPresent(read, opts, names[:len(names)/2]...)
	second, secondErr := readIfPresent(read, opts, names[len(names)/2:]...)
	return append(first, second...), errors.Join(firstErr, secondErr)
}

// columnError returns an error that the named field of [data.ReadOptions] can correct.
func columnError(option, format string, args ...any) error {
	return &data.OptionError{Options: []string{option}, Err: fault.Errorf(data.ErrColumns, format, args...)}
}
