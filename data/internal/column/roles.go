// Package column holds what delimited text and JSON share: columns that have
// names and kinds, the roles that they are given, and the table that results.
package column

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/internal/unitext"
)

// Kind is what a column holds.
type Kind int

// The kinds. Those below Words give numeric features.
const (
	Empty  Kind = iota // nothing but gaps
	Number             // one number in each cell
	Vector             // a list of numbers, of the same length in every cell
	Words              // short strings, such as labels
	Prose              // several words in each cell, and seldom the same ones
	Nested             // a JSON object, or a list of objects or lists
)

// Column describes a column of a file.
type Column struct {
	Name  string // "" if it has none
	Kind  Kind
	Width int  // the numbers in a vector
	Inner bool // it lies within a nested one, and is used only if it is named

	taken bool // it has a role; a column without one is called free
}

// Roles says what each column is for. A column is given by its index, and -1 means none.
type Roles struct {
	Columns                    []Column
	Label, ID, Group, Time     int
	Numbers, Categories, Texts []int
	Undecided                  []int // features whose kind is settled once all the rows are read
	HasImages                  bool  // the one text is a column of images

	Options data.ReadOptions
	Model   data.Schema // what the model expects, or zero without a model
	Notes   []string
	Hint    string // what an error adds to its list of the columns

	noun  string // "column" or "field"
	names []string
	key   int // the column for [data.Table.Keys]

	leftOut []data.LeftOut
}

// New returns columns that have no roles yet. noun is what messages call a column.
func New(noun string, columns []Column, opts data.ReadOptions) *Roles {
	r := &Roles{Columns: columns, Label: -1, ID: -1, Group: -1, Time: -1, key: -1, Options: opts, noun: noun}
	if opts.Schema != nil {
		r.Model = *opts.Schema
	}
	for _, c := range columns {
		r.names = append(r.names, c.Name)
	}
	return r
}

// Named returns the free column with the given name, or -1.
func (r *Roles) Named(name string) int {
	if name == "" {
		return -1
	}
	if j := data.MatchColumns(r.names, []string{name})[0]; j >= 0 && !r.Columns[j].taken {
		return j
	}
	return -1
}

// Find returns the free column with the given name, or else with that number from 1, or -1.
func (r *Roles) Find(name string) int {
	j := r.Named(name)
	if n, err := strconv.Atoi(name); j < 0 && err == nil && 1 <= n && n <= len(r.Columns) && !r.Columns[n-1].taken {
		return n - 1
	}
	return j
}

// Take marks column j as having a role, and returns it.
func (r *Roles) Take(j int) int {
	if j >= 0 {
		r.Columns[j].taken = true
	}
	return j
}

// TakeAll is Take for several columns.
func (r *Roles) TakeAll(columns []int) []int {
	for _, j := range columns {
		r.Take(j)
	}
	return columns
}

// TakeNamed takes those of the named columns that are free. The name of a
// vector's item, such as v[0], stands for the vector.
func (r *Roles) TakeNamed(names ...string) (found []int, missing []string) {
	vectors := map[string]int{}
	for j, c := range r.Columns {
		if c.Kind == Vector {
			vectors[unitext.NFC(strings.ToLower(c.Name))] = j
		}
	}
	for k, j := range data.MatchColumns(r.names, names) {
		whole := names[k][:max(0, strings.LastIndexByte(names[k], '['))]
		if vector, ok := vectors[unitext.NFC(strings.ToLower(whole))]; j < 0 && ok && whole != "" {
			j = vector
		}
		switch {
		case j < 0 || names[k] == "":
			missing = append(missing, names[k])
		case !r.Columns[j].taken:
			found = append(found, r.Take(j))
		case len(found) == 0 || found[len(found)-1] != j:
			missing = append(missing, names[k])
		}
	}
	return found, missing
}

// Left returns the free columns of the given kinds, or of any.
func (r *Roles) Left(kinds ...Kind) (free []int) {
	for j, c := range r.Columns {
		if !c.taken && !c.Inner && (kinds == nil || slices.Contains(kinds, c.Kind)) {
			free = append(free, j)
		}
	}
	return free
}

// TakeVectors takes the vectors that are features when nothing names them: the
// one called "embedding", or else all.
func (r *Roles) TakeVectors() []int {
	j := r.Named("embedding")
	if j >= 0 && r.Columns[j].Kind == Vector && (r.Options.Schema == nil || r.Columns[j].Width == r.Model.Numbers) {
		return []int{r.Take(j)}
	}
	return r.TakeAll(r.Left(Vector))
}

// FollowOptions gives the columns that the options name their roles. It returns
// those of Options.Columns, whose role may depend on their kind. With a model, one
// set of options serves several files, so those that give no feature may be missing.
func (r *Roles) FollowOptions() (chosen []int, err error) {
	opts, hasModel := r.Options, r.Options.Schema != nil
	find := func(option string, mayLack bool, name string) int {
		j := r.Find(name)
		if j < 0 && err == nil && name != "" && !mayLack {
			err = r.Errorf("%s = %q names no %s, or one that is already in use", option, name, r.noun)
		}
		return j
	}
	claim := func(option string, mayLack bool, names []string) (columns []int) {
		for _, name := range names {
			if j := find(option, mayLack, name); j >= 0 {
				columns = append(columns, r.Take(j))
			}
		}
		return columns
	}
	// The group and the time may also be the label or the id.
	r.Group, r.Time = find("Options.Group", hasModel, opts.Group), find("Options.Time", hasModel, opts.Time)
	if opts.Group == "" {
		r.Group = r.remembered(r.Model.Group)
	}
	if opts.Time == "" {
		r.Time = r.remembered(r.Model.Time)
	}
	r.Label = r.Take(find("Options.Label", check.MayLackLabel(opts), opts.Label))
	if r.Label < 0 && opts.Label != "" {
		r.Notef("it has no %s %q for Options.Label", r.noun, opts.Label)
	}
	r.ID = r.Take(find("Options.ID", false, opts.ID))
	claim("Options.Ignore", hasModel, opts.Ignore)
	modelLabel := cmp.Or(r.Model.Label, "label")
	modelUses := slices.Concat(r.Model.Columns, r.Model.Categories, r.Model.Texts, []string{modelLabel})
	for _, j := range []int{r.Group, r.Time} {
		if j >= 0 && data.MatchColumns(modelUses, []string{r.Name(j)})[0] < 0 {
			r.Take(j)
		}
	}
	r.Texts = claim("Options.Text", false, opts.Text)
	r.Categories = claim("Options.Categorical", false, opts.Categorical)
	chosen = claim("Options.Columns", false, opts.Columns)
	return chosen, err
}

// remembered returns the column that held the model's groups or times, or -1 if the file lacks
// it or the options give it another role. A column that the model knows only by its number
// counts only in a file that has room for all of the model's columns.
func (r *Roles) remembered(name string) int {
	m, opts := r.Model, r.Options
	j := r.Named(name)
	others := slices.Compact(slices.Sorted(slices.Values([]string{"", m.Label, m.Group, m.Time})))[1:]
	width := r.ModelWidth() + len(others)
	if k := r.Find(name); k >= 0 && r.names[k] == "" && len(r.Columns) >= width {
		j = k
	}
	claimed := slices.Concat(opts.Ignore, opts.Text, opts.Categorical, opts.Columns)
	if slices.ContainsFunc(claimed, func(other string) bool { return r.Find(other) == j }) {
		return -1
	}
	return j
}

// ModelWidth returns how many columns the model's training file had that were features, or were left out.
func (r *Roles) ModelWidth() int {
	m := r.Model
	return m.Numbers + len(m.Counters) + len(m.Skipped) + len(m.Categories) + len(m.Texts)
}

// Name returns column j's name, or its number if it has none.
func (r *Roles) Name(j int) string { return cmp.Or(r.names[j], strconv.Itoa(j+1)) }

// Quoted returns column j's name in quotes, or its number if it has none.
func (r *Roles) Quoted(j int) string {
	if r.names[j] == "" {
		return r.Name(j)
	}
	return fmt.Sprintf("%.60q", r.names[j])
}

// Notef adds a note.
func (r *Roles) Notef(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// NoteUnused adds a note that lists the columns without a role, unless a model chose the others.
func (r *Roles) NoteUnused() {
	if unused := r.Left(); unused != nil && r.Options.Schema == nil {
		r.Notef("the %ss %s are not used; Options.Columns, Options.Text or Options.Categorical would take them%s",
			r.noun, r.list(unused, ""), r.Hint)
	}
}

// Errorf returns a [data.ErrColumns] that ends by listing the columns.
func (r *Roles) Errorf(format string, args ...any) error {
	var outer []int
	for j, c := range r.Columns {
		if !c.Inner {
			outer = append(outer, j)
		}
	}
	mark := ""
	if r.noun == "column" {
		mark = " (text)"
	}
	return check.Unmatched("%s. The %ss are %s%s", fmt.Sprintf(format, args...), r.noun, r.list(outer, mark), r.Hint)
}

// list names the first and last few of the columns, and any between them that hold text.
// It puts mark after the name of each column of text.
func (r *Roles) list(columns []int, mark string) string {
	var names []string
	for k, j := range columns {
		switch {
		case r.Columns[j].Kind >= Words && len(names) < 40:
			names = append(names, r.Quoted(j)+mark)
		case k < 15 || k >= len(columns)-5:
			names = append(names, r.Quoted(j))
		case names[len(names)-1] != "…":
			names = append(names, "…")
		}
	}
	return strings.Join(names, ", ")
}
