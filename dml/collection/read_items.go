package collection

// This file reads a file of items with the columns that a collection remembers.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/fault"
)

// A Reader reads one file with the given options, as load.File does. It may be called several times.
type Reader func(data.ReadOptions) (*data.Table, error)

// ReadItems reads a table for [Collection.PutTable]. model is the collection's, and may be nil. The
// columns that meta names become metadata. Those that c has play their parts again wherever the
// file has them, unless opts give those parts to others. For a new collection, c is the zero value.
func (c Columns) ReadItems(read Reader, model *dml.Model, opts data.ReadOptions, meta ...string) (*data.Table, error) {
	opts.Labels = data.LabelsOptional
	inputs := c.Vector
	if model != nil {
		opts.Schema = model.Pipeline().Schema()
		inputs = slices.Concat(inputs, opts.Schema.Categories, opts.Schema.Texts, []string{opts.Schema.Label})
	}
	if opts.Schema.ReadsAnyText() {
		inputs = slices.Concat(inputs, c.Texts, []string{"text"})
	}
	columns, err := c.readMeta(read, opts, meta)
	if err != nil {
		return nil, err
	}
	if opts, err = c.fillIn(read, opts); err != nil {
		return nil, err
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

// fillIn returns opts with the remembered labels, texts and vector, where opts name none and the file has them.
func (c Columns) fillIn(read Reader, opts data.ReadOptions) (data.ReadOptions, error) {
	opts.LabelSeparator = cmp.Or(opts.LabelSeparator, c.LabelSeparator)
	var wanted []string
	if opts.Label == "" && c.Label != "" && c.Label != "label" { // The readers find that one unasked.
		wanted = append(wanted, c.Label)
	}
	if (opts.Schema == nil || opts.Schema.ReadsAnyText()) && opts.Text == nil {
		wanted = append(wanted, c.Texts...)
	}
	if opts.Schema == nil && opts.Columns == nil && len(c.Vector) > 0 && isName(c.Vector[0]) {
		wanted = append(wanted, c.Vector[0]) // A file that has one of them must have them all.
	}
	taken := slices.Concat(opts.Ignore, opts.Text, opts.Columns, opts.Categorical, []string{opts.ID, opts.Label})
	wanted = slices.DeleteFunc(wanted, func(name string) bool { return hasColumn(taken, name) })
	found, err := readIfPresent(read, opts, wanted...)
	for _, column := range found {
		switch {
		case column.Name == c.Label:
			opts.Label = c.Label
		case slices.Contains(c.Texts, column.Name):
			opts.Text = append(opts.Text, column.Name)
		default:
			opts.Columns, opts.Labels = c.Vector, data.LabelsIfNamed
		}
	}
	return opts, err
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
	if t, err = read(opts); err == nil && t.IDs != nil && t.Folder == "" && !t.IDsArePaths {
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
