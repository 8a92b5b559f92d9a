package collection

// This file remembers the columns of the tables that were put.

import (
	"cmp"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
)

// Columns are what a collection remembers of the tables that [Collection.PutTable] was given.
// A column that was known only by its number is not remembered, since in another file
// that place may hold anything.
type Columns struct {
	ID             string   `json:"id,omitempty"`              // the latest [TableOptions.IDColumn]
	Label          string   `json:"label,omitempty"`           // the latest column of labels
	LabelSeparator string   `json:"label_separator,omitempty"` // and what lay between its tags
	Texts          []string `json:"texts,omitempty"`           // the latest texts, unless a model names its own
	Meta           []string `json:"meta,omitempty"`            // every column of metadata
	Vector         []string `json:"vector,omitempty"`          // the names of a vector's numbers, in their order
}

// Columns returns the columns that the collection remembers.
func (c *Collection) Columns() Columns {
	columns := c.snapshot().columns()
	columns.Texts = slices.Clone(columns.Texts)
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
func (s *snapshot) columnsAfter(t *data.Table, opts TableOptions) Columns {
	c := s.columns()
	if isName(opts.IDColumn) && t.IDs != nil {
		c.ID = opts.IDColumn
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
	if texts := t.Schema().Texts; s.model == nil && slices.ContainsFunc(texts, isName) {
		c.Texts = texts
	}
	if s.schema.ReadsAnyText() && slices.ContainsFunc(opts.TextColumns, isName) {
		c.Texts = slices.Clone(opts.TextColumns)
	}
	if c.Vector == nil && s.numbers > 0 && len(t.Columns) == s.numbers && t.Len() > 0 {
		c.Vector = slices.Clone(t.Columns)
	}
	return c
}

func isName(column string) bool { return strings.Trim(column, "0123456789") != "" }

func hasColumn(names []string, name string) bool {
	return data.MatchColumns(names, []string{name})[0] >= 0
}
