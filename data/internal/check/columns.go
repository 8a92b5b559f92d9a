package check

// This file holds the rules by which the options and a model's schema choose columns.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
)

// Plain returns an error if the options name columns, for a format that has no named columns.
// With a model it allows them, since they may be meant for another file.
func Plain(opts data.ReadOptions) error {
	if opts.Schema == nil && Picks(opts) {
		return Unmatched("this format has no named columns, so " +
			"Options.Label, Options.ID, Options.Group, Options.Time, " +
			"Options.Text, Options.Categorical, Options.Columns and Options.Ignore do not apply")
	}
	return nil
}

// Picks reports whether the options name any column.
func Picks(opts data.ReadOptions) bool {
	return opts.Verbatim || opts.Label+opts.ID+opts.Group+opts.Time != "" ||
		len(opts.Text)+len(opts.Categorical)+len(opts.Columns)+len(opts.Ignore) > 0
}

// MayLackLabel reports whether opts.Label may name a column that is not there.
// One command line may read a gallery, and queries that have no labels.
func MayLackLabel(opts data.ReadOptions) bool {
	return opts.Schema != nil && opts.Labels != data.LabelsRequired
}

// IsName reports whether a column's name came from its file. Readers call a column that
// has none by its number, or "text".
func IsName(name string) bool { return name != "text" && strings.Trim(name, "0123456789") != "" }

// Named reports whether there is a model, and it knows its columns by name.
func Named(model *data.Schema) bool {
	return model != nil && (model.Columns != nil || model.Numbers == 0 && IsName(model.Label) ||
		slices.ContainsFunc(model.Texts, IsName) || slices.ContainsFunc(model.Categories, IsName))
}

// Rename gives the model's names to the columns that stand in for its own.
func Rename(t *data.Table, model data.Schema) {
	rename := func(columns []data.TextColumn, have, want []string) {
		if len(have) == len(want) && slices.Contains(data.MatchColumns(have, want), -1) {
			for k := range columns {
				columns[k].Name = want[k]
			}
		}
	}
	own := t.Schema()
	rename(t.Categories, own.Categories, model.Categories)
	rename(t.Texts, own.Texts, model.Texts)
}

// Array refuses t.Array in place of a model's array of another name, unless the
// options chose it or either name says nothing of what the array holds.
func Array(t *data.Table, opts data.ReadOptions) error {
	bothNamed := opts.Schema != nil && opts.Schema.Array != "" && t.Array != ""
	if !bothNamed || len(opts.Columns) > 0 ||
		data.MatchColumns([]string{t.Array}, []string{opts.Schema.Array})[0] == 0 {
		return nil
	}
	isGeneric := func(name string) bool {
		return slices.Contains([]string{"x", "arr_0", "embedding"}, strings.ToLower(name))
	}
	switch have, want := t.Array, opts.Schema.Array; {
	case !isGeneric(have) && !isGeneric(want):
		return Unmatched("the model needs the numbers %.60q, and the file has %.60q; "+
			"if they are the same, name them with Options.Columns", want, have)
	case !isGeneric(have) || !isGeneric(want):
		t.Notes = append(t.Notes, fmt.Sprintf("%.60q is taken for the model's %.60q", have, want))
	}
	return nil
}

// Separators returns what a reader puts between the items of a list of labels,
// and of a list of texts.
func Separators(opts data.ReadOptions) (label, text string) {
	model := cmp.Or(opts.Schema, &data.Schema{})
	label = cmp.Or(opts.LabelSeparator, model.LabelSeparator)
	if label == "" || label == data.NoSeparator {
		label = "|"
	}
	return label, cmp.Or(opts.TextSeparator, model.TextSeparator, " ")
}

// NumericColumn names t's numeric column j in a message.
func NumericColumn(t *data.Table, j int) string {
	if t.Columns == nil {
		return fmt.Sprintf("numeric column %d", j+1)
	}
	return fmt.Sprintf("column %.60q", t.Columns[j])
}
