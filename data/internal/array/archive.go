package array

// This file builds a table from an archive of named arrays, such as an npz or safetensors
// file.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/dates"
)

// Archive is a file of named arrays.
type Archive struct {
	Names []string
	Open  func(i int) (*Array, error) // the array called Names[i]
}

// Read opens array i and decodes it, naming the array in any error.
func Read[V any](f Archive, i int, decode func(*Array) (V, error)) (v V, err error) {
	a, err := f.Open(i)
	if err == nil {
		v, err = decode(a)
	}
	if err != nil {
		err = fmt.Errorf("array %.40q: %w", f.Names[i], err)
	}
	return v, err
}

// Table reads the features, the labels, the ids, and any groups and times. Other arrays are never opened.
func (f Archive) Table(opts data.ReadOptions) (*data.Table, error) {
	x, y, id, err := f.choose(opts)
	if err != nil {
		return nil, err
	}
	t, err := Read(f, x, func(a *Array) (*data.Table, error) { return a.features(opts.Schema) })
	if err != nil {
		return nil, err
	}
	t.Array = f.Names[x]
	if err := check.Array(t, opts); err != nil {
		return nil, err
	}
	column := func(i int) ([]string, error) {
		decode := (*Array).Strings
		if i == y {
			decode = (*Array).labels
		}
		values, err := Read(f, i, decode)
		if err == nil && len(values) != t.Len() {
			err = check.Malformed("array %.40q has %d rows, but %.40q has %d",
				f.Names[x], t.Len(), f.Names[i], len(values))
		}
		return values, err
	}
	if y >= 0 {
		t.LabelColumn = f.Names[y]
		if t.Labels, err = column(y); err != nil {
			return nil, err
		}
	}
	if id >= 0 {
		ids, err := column(id)
		if err == nil {
			t.IDs = ids
		} else if opts.ID != "" {
			return nil, err
		} else { // it may be an unrelated member
			t.Notes = append(t.Notes, fmt.Sprintf("the rows get no ids from %v", err))
		}
	}
	if group := f.index(groupName(opts)); group >= 0 {
		t.GroupColumn = f.Names[group]
		if t.Groups, err = column(group); err != nil {
			return nil, err
		}
	}
	if time := f.index(timeName(opts)); time >= 0 {
		t.TimeColumn = f.Names[time]
		cells, err := column(time)
		if err != nil {
			return nil, err
		}
		t.Source = fmt.Sprintf("array %.40q", f.Names[time]) // until the caller names the file
		if err := dates.SetTimes(t, cells, opts); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// groupName and timeName return the array that the options name, or else the model.
func groupName(opts data.ReadOptions) string {
	return cmp.Or(opts.Group, cmp.Or(opts.Schema, &data.Schema{}).Group)
}

func timeName(opts data.ReadOptions) string {
	return cmp.Or(opts.Time, cmp.Or(opts.Schema, &data.Schema{}).Time)
}

// index returns the index of the array that has a name, or -1.
func (f Archive) index(name string) int {
	if name == "" {
		return -1
	}
	return data.MatchColumns(f.Names, []string{name})[0]
}

// choose returns the indices of the features, the labels and the ids, or -1 for
// either of the last two.
func (f Archive) choose(opts data.ReadOptions) (x, y, id int, err error) {
	taken := make([]bool, len(f.Names))
	take := func(given string, usual ...string) int {
		if given != "" {
			usual = []string{given}
		}
		for _, j := range data.MatchColumns(f.Names, usual) {
			if j >= 0 && !taken[j] {
				taken[j] = true
				return j
			}
		}
		return -1
	}
	labels, arrays, features := []string{"y", "label", "labels", "arr_1"}, []string{"X", "arr_0"}, ""
	if opts.Schema != nil {
		labels, arrays = slices.Insert(labels, 0, opts.Schema.Label), slices.Insert(arrays, 0, opts.Schema.Array)
	}
	if len(opts.Columns) == 1 {
		features, opts.Columns = opts.Columns[0], nil
	}
	y = take(opts.Label, labels...)
	id = take(opts.ID, "id", "_id", "ids")
	x = take(features, arrays...)
	for _, j := range []int{f.index(groupName(opts)), f.index(timeName(opts))} {
		if j >= 0 {
			taken[j] = true
		}
	}
	if j := slices.Index(taken, false); x < 0 && features == "" && j >= 0 && !slices.Contains(taken[j+1:], false) {
		x = j
	}
	var problem string
	switch {
	case y < 0 && opts.Labels == data.LabelsRequired:
		problem = "no array of labels was found; save it as y, name it with Options.Label, or give Options.LabelsFile"
	case y < 0 && opts.Label != "" && !check.MayLackLabel(opts):
		problem = fmt.Sprintf("Options.Label = %q names no array", opts.Label)
	case x < 0:
		problem = "it is not clear which array holds the features; save it as X, or name it with Options.Columns"
	case id < 0 && opts.ID != "":
		problem = fmt.Sprintf("Options.ID = %q names no array", opts.ID)
	default:
		opts.Label, opts.ID, opts.Group, opts.Time = "", "", "", ""
		return x, y, id, check.Plain(opts)
	}
	return 0, 0, 0, check.Unmatched("%s. The arrays are %.40q", problem, f.Names[:min(len(f.Names), 20)])
}
