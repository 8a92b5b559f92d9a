package load

// This file finds out whether rows have several labels, and reads their pairs from another
// file.

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/delimited"
)

// chooseSeparator sets t.LabelSeparator from the options or the model, or keeps
// the reader's. Failing those, it looks at the labels: a bar between tags is taken,
// and a comma or semicolon, which may well be part of a name, is only pointed out.
func (opts Options) chooseSeparator(t *data.Table) {
	if opts.Schema != nil {
		t.LabelSeparator = cmp.Or(opts.LabelSeparator, opts.Schema.LabelSeparator, t.LabelSeparator)
		return
	}
	t.LabelSeparator = cmp.Or(opts.LabelSeparator, t.LabelSeparator)
	if t.LabelSeparator != "" {
		return
	}
	if slices.ContainsFunc(t.Labels, func(label string) bool { return strings.Contains(label, " __label__") }) {
		t.LabelSeparator = " " // fastText's labels, in a column of a table
		return
	}
	for _, separator := range []string{"|", ";", ","} {
		switch example := looksLikeTags(t.Labels, separator); {
		case example == "":
			continue
		case separator == "|":
			t.LabelSeparator = separator
			t.Notes = append(t.Notes, fmt.Sprintf(
				`%.60q is taken for several labels; Options.LabelSeparator = "none" keeps it as one`, example))
		default:
			t.Notes = append(t.Notes, fmt.Sprintf(
				"%.60q is taken for one label; if it is several, use Options.LabelSeparator = %q", example, separator))
		}
		return
	}
}

// looksLikeTags returns a label that holds the separator, if cutting there gives
// fewer distinct labels, or one that some row has alone. Otherwise it returns "".
func looksLikeTags(labels []string, separator string) (example string) {
	first := slices.IndexFunc(labels, func(label string) bool { return strings.Contains(label, separator) })
	if first < 0 {
		return ""
	}
	whole := data.NewClasses(labels).Names()
	parts := data.NewTags((&data.Table{Labels: whole, LabelSeparator: separator}).LabelSets()).Counts()
	if len(parts) < len(whole) || slices.ContainsFunc(whole, func(label string) bool { return parts[label] > 1 }) {
		return labels[first]
	}
	return ""
}

// readPairs gives t the pairs of opts.PairsFile.
func (opts Options) readPairs(t *data.Table) error {
	if err := addPairs(opts.PairsFile, t, opts.PairsBase); err != nil || t.Queries == nil || opts.Format2 {
		return err
	}
	excludeSelves(t)
	return nil
}

func addPairs(path string, t *data.Table, base data.Base) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	in, err := newInput(f, path)
	if err != nil {
		return err
	}
	return delimited.AddPairs(in, path, t, base)
}

// excludeSelves leaves each judged query that is also a document out of its own ranking,
// unless it is judged to answer itself.
func excludeSelves(t *data.Table) {
	selves, judged := t.Selves(t.Queries), map[int]bool{}
	for _, j := range t.AllJudgements() {
		judged[j.Query] = true
	}
	t.Judgements = slices.DeleteFunc(t.Judgements, func(j data.Judgement) bool {
		self, ok := selves[j.Query]
		if ok && self == j.Document && j.Grade > 0 {
			delete(selves, j.Query)
		}
		return ok && self == j.Document && j.Grade == 0
	})
	before := len(t.Judgements)
	for _, query := range slices.Sorted(maps.Keys(selves)) {
		if judged[query] {
			t.Judgements = append(t.Judgements,
				data.Judgement{Query: query, Document: selves[query], Grade: data.Excluded})
		}
	}
	if n := len(t.Judgements) - before; n > 0 {
		t.Notes = append(t.Notes,
			fmt.Sprintf("queries that are also documents are left out of their own rankings: %d", n))
	}
}
