// Package data holds labelled data on its way from a file to a learner.
//
// A [Table] is what a file holds: labels, numbers, categories and texts. Package
// load reads one from a path, using the package for its format. Package feature
// turns a Table into [Rows], the feature vectors that learners read a batch at a
// time, and package modelfile stores what they learn. [Split] holds out a part
// of each class for testing.
package data

import (
	"fmt"
	"image"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Table is a set of rows, each with an id, a label, and some numbers, categories
// and texts. Any of these may be absent from the whole table.
type Table struct {
	Source string // the file's name, for errors

	// IDs name the rows. They come from the column that [ReadOptions] names, or else from
	// one called "id" or "_id". Without such a column they are nil.
	IDs []string

	// Folder is the absolute path of the folder whose files are the rows, if they are. IDs are then paths within it.
	Folder string

	// Unreadable lists, by such paths, the documents that are in the folder but could not be read as text.
	Unreadable []string

	// Keys come, in a table without ids, from a column such as doc_id or pandas' row counter.
	// A file of pairs may name rows by them, but they say nothing of the rows of another table.
	Keys []string

	// Groups says whose each row is, such as a patient's. Times says when each row arose, as a
	// plain number or in days since 1970. Each is nil unless [ReadOptions] or its Schema names the column.
	Groups                  []string
	Times                   []float64
	GroupColumn, TimeColumn string // where they came from, as for the labels

	Labels         []string // spelled as in the file; nil if there are none
	LabelColumn    string   // where they came from: a column's name, or its number from 1
	LabelSeparator string   // what lies between a row's labels, if it may have several
	Pairs          []Pair   // if not nil, says which rows belong together, in place of the labels

	// Queries, if not nil, makes the rows documents to search among, and Judgements
	// says which of them answer each query. They too take the place of the labels.
	Queries    *Table
	Judgements []Judgement

	// Absent holds the judgements that name a query or a document that the tables lack, which
	// is numbered from the end of its table. They teach nothing, but they count in a score.
	Absent []Judgement

	Numbers *mat.Dense[float32] // NaN marks a gap; nil if there are none, or they are sparse
	Sparse  *mat.CSR[float32]   // in place of Numbers, for a sparse format
	OnDisk  Rows                // in place of Numbers, for dense rows that are read on demand
	Columns []string            // the names of the numeric columns; nil if the file has none
	Array   string              // the archive's array or the JSON list that holds all the numbers, if one does
	Base    Base                // how a LIBSVM file numbers its columns

	// Headerless says that the numbers, though they have no names, are a table's columns and not an array.
	Headerless bool

	// Format2 says that package load read the table with [ReadOptions.Format2].
	Format2 bool

	// Formats says how the numeric columns that are not plain numbers are written, by their names.
	Formats map[string]Format

	// LeftOut lists the columns that the reader found to be no use as features. Counters are the
	// places of the numeric ones, such as a row counter, from 0 among the file's numeric columns.
	LeftOut  []LeftOut
	Counters []int

	// Identifiers are the names of the texts and categories that seem to be names or codes, and that no
	// option chose. Package load leaves them out unless they help to tell the rows' classes.
	Identifiers []string

	Categories []TextColumn // each value is one of a few; "" marks a gap
	Texts      []TextColumn // free text

	// HasImages says that Texts is one column, of the paths of images. Package load makes them absolute. If
	// IDsArePaths, the rows had no other ids. A row's image in Decoded, if it has one, takes the place of its file.
	HasImages, IDsArePaths bool
	Decoded                []image.Image

	Lines []int    // the line on which each row starts; nil unless the file is text
	Notes []string // what the reader guessed or left out, to tell the user

	Warnings []string // what may make the results misleading

	origin []int // in a subset, each row's index in the file
}

// TextColumn is a column of strings.
type TextColumn struct {
	Name   string
	Values []string
}

// LeftOut is a column that is not used as a feature.
type LeftOut struct {
	Name   string // or its number from 1, if it has none
	Reason string // such as "empty"
}

// Len returns the number of rows.
func (t *Table) Len() int {
	switch {
	case t.Numbers != nil:
		rows, _ := t.Numbers.Dims()
		return rows
	case t.Sparse != nil:
		rows, _ := t.Sparse.Dims()
		return rows
	case t.OnDisk != nil:
		rows, _ := t.OnDisk.Dims()
		return rows
	case len(t.Categories) > 0:
		return len(t.Categories[0].Values)
	case len(t.Texts) > 0:
		return len(t.Texts[0].Values)
	}
	return len(t.Labels)
}

// Schema describes t's columns.
func (t *Table) Schema() Schema {
	s := Schema{
		Label: t.LabelColumn, LabelSeparator: t.LabelSeparator, Columns: t.Columns, Counters: t.Counters,
		Array: t.Array, Base: t.Base, Categories: names(t.Categories), Texts: names(t.Texts),
		Group: t.GroupColumn, Time: t.TimeColumn, Formats: t.Formats, Images: t.HasImages,
	}
	for _, column := range t.LeftOut {
		if number, err := strconv.Atoi(column.Name); err == nil && t.Columns == nil {
			s.Skipped = append(s.Skipped, number)
		}
	}
	if t.Numbers != nil {
		_, s.Numbers = t.Numbers.Dims()
	} else if t.Sparse != nil {
		_, s.Numbers = t.Sparse.Dims()
	} else if t.OnDisk != nil {
		_, s.Numbers = t.OnDisk.Dims()
	}
	return s
}

// Close closes the file behind t.OnDisk, if there is one. A subset shares that
// file, and closing the subset does nothing.
func (t *Table) Close() error {
	if file, ok := t.OnDisk.(io.Closer); ok {
		return file.Close()
	}
	return nil
}

func names(columns []TextColumn) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

// GlobalIDs returns ids that also tell t's rows from those of other tables, as a collection needs.
// They are t.IDs, except that the files of a folder, and images without ids, go by their absolute paths.
func (t *Table) GlobalIDs() []string {
	if t.IDsArePaths {
		return slices.Clone(t.Texts[0].Values)
	}
	if t.Folder == "" || t.IDs == nil {
		return t.IDs
	}
	ids := make([]string, len(t.IDs))
	for i, id := range t.IDs {
		ids[i] = path.Join(filepath.ToSlash(t.Folder), id)
	}
	return ids
}

// Text returns the texts of row i, joined by spaces.
func (t *Table) Text(i int) (text string) {
	for k, column := range t.Texts {
		if k > 0 {
			text += " "
		}
		text += column.Values[i]
	}
	return text
}

// Where says where row i is in its file, as "a.csv: line 7" or "a.npy: row 6".
// Both count from 1.
func (t *Table) Where(i int) string {
	if t.Lines != nil {
		return fmt.Sprintf("%s: line %d", t.Source, t.Lines[i])
	}
	if t.origin != nil {
		i = t.origin[i]
	}
	return fmt.Sprintf("%s: row %d", t.Source, i+1)
}

// Subset returns a copy of the given rows, in that order, with the pairs that
// lie within them. Rows on disk stay there.
func (t *Table) Subset(rows []int) *Table {
	s := *t
	s.IDs, s.Keys, s.Labels = slice.Pick(t.IDs, rows), slice.Pick(t.Keys, rows), slice.Pick(t.Labels, rows)
	s.Pairs, s.Decoded = pickPairs(t.Pairs, rows), slice.Pick(t.Decoded, rows)
	s.Judgements = pickJudgements(t.Judgements, rows)
	s.Lines, s.origin = slice.Pick(t.Lines, rows), slice.Pick(t.origin, rows)
	s.Groups, s.Times = slice.Pick(t.Groups, rows), slice.Pick(t.Times, rows)
	if t.origin == nil {
		s.origin = append([]int{}, rows...)
	}
	s.Categories, s.Texts = pickColumns(t.Categories, rows), pickColumns(t.Texts, rows)
	if width := t.Schema().Numbers; t.Sparse != nil {
		s.Sparse = mat.NewCSR[float32](width)
		for _, i := range rows {
			s.Sparse.AppendRow(t.Sparse.Row(i))
		}
	} else if t.Numbers != nil {
		s.Numbers = mat.New[float32](len(rows), width)
		for k, i := range rows {
			copy(s.Numbers.Row(k), t.Numbers.Row(i))
		}
	} else if t.OnDisk != nil {
		s.OnDisk = subsetRows{t.OnDisk, slices.Clone(rows)}
	}
	return &s
}

func pickColumns(columns []TextColumn, rows []int) (picked []TextColumn) {
	for _, column := range columns {
		picked = append(picked, TextColumn{column.Name, slice.Pick(column.Values, rows)})
	}
	return picked
}
