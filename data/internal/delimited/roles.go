package delimited

// This file decides which columns are the label, the id and the features, where the options do
// not say.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/numeral"
)

// roles gives the columns of a layout their roles.
type roles struct {
	*column.Roles
	*layout
}

func newRoles(l *layout, opts data.ReadOptions) *roles {
	if s := opts.Schema; s != nil && l.header != nil && s.Columns != nil {
		opts.Categorical, opts.Columns = nil, nil // the model names them
	}
	columns := make([]column.Column, l.width)
	for j, kind := range l.kinds() {
		if opts.Format2 {
			kind = kindOf(l.format2Cells(j), numeral.Is)
		}
		columns[j].Kind = kind
		if kind == column.Vector {
			columns[j].Width = column.VectorWidth(cellsOf(l.rows, j)[0])
		}
		if l.header != nil {
			columns[j].Name = l.header[j]
		}
	}
	r := &roles{column.New("column", columns, opts), l}
	for _, title := range l.titles {
		r.Notef("line %d is taken for a title, and skipped", title.line)
	}
	for _, note := range []string{l.headerNote, l.separatorNote} {
		if note != "" {
			r.Notes = append(r.Notes, note)
		}
	}
	if l.headerNote != "" {
		r.Hint = " (" + l.headerNote + ")"
	}
	return r
}

// assignRoles works from what is certain to what is inferred: columns that the
// options or the model name, then those whose name or kind leaves no doubt.
func assignRoles(l *layout, opts data.ReadOptions) (*roles, error) {
	r := newRoles(l, opts)
	if opts.Verbatim {
		r.Texts = r.TakeAll(r.Left())
		return r, nil
	}
	rest, err := r.FollowOptions()
	if err != nil {
		return nil, err
	}
	if err := r.TakeImages(func(j int) []string { return cellsOf(l.rows, j) }); err != nil {
		return nil, err
	}
	if err := r.followModel(); err != nil {
		return nil, err
	}
	if r.Label < 0 && opts.Label == "" {
		r.Label = r.Take(r.Named("label"))
	}
	findIDs, inferFeatures := r.findIDs, r.inferFeatures
	if opts.Format2 {
		findIDs, inferFeatures = r.findFormat2IDs, r.inferFormat2Features
	}
	findIDs()
	chosen, hasVectors := rest != nil, false
	if !chosen && !r.HasImages {
		rest = r.findVectors()
		hasVectors = rest != nil
	}
	if rest == nil || hasVectors && opts.Schema != nil {
		r.inferText()
	}
	if r.HasImages {
		r.TakeImageLabel()
	} else {
		r.inferLabel()
	}
	if r.Label < 0 && opts.Labels == data.LabelsRequired {
		return nil, r.Errorf("it is not clear which column holds the labels; " +
			"name it with Options.Label, or give Options.LabelsFile")
	}
	r.TakeForeignKeys(!hasVectors && !chosen && r.Texts == nil)
	if hasVectors || r.HasImages && opts.Schema == nil {
		r.NoteUnused()
	} else if !chosen {
		rest = r.Left()
	}
	if opts.Schema == nil {
		inferFeatures(rest, chosen)
	} else if r.Numbers == nil && r.Model.Numbers > 0 {
		r.Numbers = r.byPosition(rest)
	}
	return r, r.check()
}

// followModel takes the columns that the model was trained on.
func (r *roles) followModel() error {
	m := r.Model
	if r.Label < 0 {
		r.Label = r.Take(r.Named(m.Label))
	}
	if r.header != nil && m.Columns != nil {
		found, missing := r.TakeNamed(m.Columns...)
		r.Numbers = found
		if missing != nil {
			return r.Errorf("the model needs a column %q", missing[0])
		}
	}
	// A model trained without a header knows its columns by number. In a file
	// without the labels, those after the label's place have moved left.
	place, _ := strconv.Atoi(m.Label)
	unlabelled := place > 0 && r.width == r.ModelWidth()
	find := func(names []string) (columns []int) {
		for _, name := range names {
			if n, _ := strconv.Atoi(name); unlabelled && n > place {
				name = strconv.Itoa(n - 1)
			}
			if j := r.Find(name); j >= 0 {
				columns = append(columns, r.Take(j))
			}
		}
		return columns
	}
	if r.Texts == nil {
		r.Texts = find(m.Texts)
	}
	if r.Categories == nil {
		r.Categories = find(m.Categories)
	}
	if r.header == nil {
		for _, number := range m.Skipped {
			find([]string{strconv.Itoa(number)})
		}
	}
	if r.Label < 0 && r.Options.Label == "" && place > 0 && !unlabelled && r.header == nil && !r.HasImages {
		r.Label = r.Take(r.Find(m.Label))
	}
	return nil
}

// byPosition returns the numeric columns for a model that knows them only by position. If the
// file has the row counters that the model's training file had, it leaves those out.
func (r *roles) byPosition(columns []int) (kept []int) {
	for k, j := range columns {
		if len(columns) != r.Model.Numbers+len(r.Model.Counters) || !slices.Contains(r.Model.Counters, k) {
			kept = append(kept, j)
		}
	}
	return kept
}

// findVectors takes the columns of vectors. If there are any, no other column becomes a
// feature unless it is named.
func (r *roles) findVectors() []int {
	vectors := r.Left(column.Vector)
	if vectors == nil || r.Numbers != nil || r.Options.Schema != nil && r.Model.Numbers == 0 {
		return nil
	}
	isWhole := !strings.Contains(cellsOf(r.rows, vectors[0])[0], ".")
	if isWhole && r.Label < 0 && r.Options.Schema == nil && len(r.Left()) == 2 && r.Left(column.Prose) != nil {
		return nil // they are the labels of a text
	}
	if j := r.Named(r.Model.Array); slices.Contains(vectors, j) {
		return []int{r.Take(j)}
	}
	return r.TakeVectors()
}

// findIDs sets aside the columns that only identify the rows, and the empty
// ones that a trailing separator leaves.
func (r *roles) findIDs() {
	r.TakeIDs()
	for _, j := range r.Left() {
		switch {
		case r.isPadding(j):
			r.Take(j)
		case j == 0 && r.header != nil && r.header[0] == "": // the index of pandas, or R's row names
			r.TakeKey(j)
		}
	}
	r.TakeKeys(func(j int) bool { return r.distinct(j) == len(r.rows) }) // one that repeats may be the labels
}

// isPadding reports whether column j has neither a name nor values, and is not a feature whose values are missing.
func (r *roles) isPadding(j int) bool {
	isTrailing := j == r.width-1 && len(r.rows) > 1 && !r.twoCells
	return r.Columns[j].Name == "" && r.Columns[j].Kind == column.Empty && (r.header != nil || isTrailing)
}

// byName reports whether the file and a model both name their columns, so that
// no other column may stand in for one that is missing.
func (r *roles) byName() bool { return r.header != nil && check.Named(r.Options.Schema) }

// isPlainLines reports whether the file is lines of a text, or of a label and a text.
func (l *layout) isPlainLines() bool { return l.header == nil && l.width <= 2 }

// inferText finds the text of a file that has little else.
func (r *roles) inferText() {
	hasModel := r.Options.Schema != nil
	if r.Texts != nil || hasModel && len(r.Model.Texts) != 1 {
		return
	}
	left, text := r.Left(), r.Left(column.Words, column.Prose)
	modelHasItsNumbers := hasModel && (r.Model.Numbers == 0 || r.Numbers != nil)
	mayBeLabelAndText := r.twoCells && r.header == nil || len(text) == 2 || r.Left(column.Prose) != nil
	j := r.Named("text")
	switch {
	case j >= 0:
	case r.byName() && r.width > 1:
	case len(left) == 1 && (len(text) == 1 && r.Categories == nil || modelHasItsNumbers):
		j = left[0]
	case len(left) == 2 && r.Label < 0 && mayBeLabelAndText:
		j = left[1]
		if r.Columns[left[0]].Kind == column.Prose && r.Columns[j].Kind != column.Prose {
			j = left[0]
		}
	case len(text) == 1 && hasModel:
		j = text[0]
	}
	if j >= 0 {
		r.Texts = []int{r.Take(j)}
		if !r.isPlainLines() && r.width > 1 && !strings.EqualFold(r.Name(j), "text") {
			r.Notef("column %s is taken for the text; Options.Text names another", r.Quoted(j))
		}
	}
}

// inferLabel takes the only column beside a text, or the only one of words.
func (r *roles) inferLabel() {
	candidates := r.Left(column.Words, column.Prose)
	besideText := len(r.Left()) == 1 && r.Texts != nil && r.Model.Numbers == 0
	if besideText {
		candidates = r.Left()
	}
	switch {
	case r.Label >= 0 || r.Options.Label != "" || r.byName():
	case besideText && r.isPlainLines():
		r.Label = r.Take(candidates[0])
	case len(candidates) == 1 && r.Options.Labels != data.LabelsIfNamed:
		r.Label = r.Take(candidates[0])
		r.Notef("column %s is taken for the labels; Options.Label names another", r.Quoted(r.Label))
	}
}

// inferFeatures takes the columns that are plainly numeric, and leaves the others undecided.
// One that was chosen is numeric unless most of its cells are words.
func (r *roles) inferFeatures(columns []int, chosen bool) {
	for _, j := range columns {
		kind := r.Columns[j].Kind
		if kind == column.Vector || chosen && kind < column.Words || kind == column.Number && !r.hasWords(j) {
			r.Numbers = append(r.Numbers, j)
		} else {
			r.Undecided = append(r.Undecided, j)
		}
	}
	slices.Sort(r.Undecided)
}

// hasWords reports whether a column of mostly numbers has words that are no slips of the hand: several, as
// codes have, or any among a few values that repeat. The header, repeated where files were joined, does not count.
func (r *roles) hasWords(j int) bool {
	const maxSlips, fewValues = 2, 10
	words := 0
	for _, cell := range cellsOf(r.rows, j) {
		if !numeral.IsFormatted(cell) && cell != r.Columns[j].Name {
			words++
		}
	}
	return words > maxSlips || words > 0 && r.distinct(j) <= min(fewValues, len(r.rows)/4)
}

// check returns an error if the model lacks a column that it needs, if there are no
// features, or if a column in use has the same name as another.
func (r *roles) check() error {
	hasModel, features := r.Options.Schema != nil, slices.Concat(r.Numbers, r.Categories, r.Texts, r.Undecided)
	switch {
	case hasModel && len(r.Texts) != len(r.Model.Texts):
		return r.Errorf("the model needs the text columns %q; name them with Options.Text", r.Model.Texts)
	case hasModel && len(r.Categories) != len(r.Model.Categories):
		return r.Errorf("the model needs the categorical columns %q", r.Model.Categories)
	case hasModel && r.Width() != r.Model.Numbers:
		return r.Errorf("the model needs %d numeric columns and the file has %d; "+
			"name any others with Options.Label, Options.ID or Options.Ignore", r.Model.Numbers, r.Width())
	case len(features) == 0:
		return r.Errorf("there is no column of features; separate columns with commas or tabs")
	}
	counts := map[string]int{}
	for _, name := range r.header {
		counts[name]++
	}
	for _, j := range append(features, r.Label) {
		if j >= 0 && r.header != nil && counts[r.header[j]] > 1 {
			return r.Errorf("two columns are named %.60q; rename one", r.header[j])
		}
	}
	return nil
}
