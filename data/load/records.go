package load

// This file reads a table of records to match. Their cells stay as they are written, since a number that is
// really a code, such as a telephone's, would lose its last digits in float32, and its leading zeros.

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/delimited"
	"github.com/evenness/evenness/data/internal/jsonl"
)

// Records is a table that package dml/match can compare, with the rest of its file.
type Records struct {
	// Table has the columns to compare as its Texts. Those that only name or count the rows are left out.
	*data.Table

	Written []data.TextColumn // every column of the file, in order
}

// RecordsFile reads records from a file of delimited text or JSON. Of the options it takes ID, Label,
// Columns, Ignore and Header. With Verbatim, every column is to be compared, until [ChooseColumns] is called.
func RecordsFile(path string, opts data.ReadOptions) (*Records, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadRecords(f, path, opts)
}

// ReadRecords is [RecordsFile] for a stream. source names it in errors.
func ReadRecords(r io.Reader, source string, opts data.ReadOptions) (*Records, error) {
	in, err := newInput(r, source)
	if err != nil {
		return nil, err
	}
	read := delimited.Read
	if remedy := in.unsupportedFormat(); remedy != "" {
		return nil, fmt.Errorf("%s: %w", source, check.Malformed("%s", remedy))
	} else if jsonl.Detect(in.start) {
		read = jsonl.Read
	}
	verbatim := opts
	verbatim.Verbatim, verbatim.Labels, verbatim.Schema = true, data.LabelsOptional, nil
	t, err := read(in, source, verbatim)
	if err != nil {
		return nil, err
	}
	records := &Records{t, t.Texts}
	if opts.Verbatim {
		return records, nil
	}
	if err := ChooseColumns(opts, records); err != nil {
		return nil, err
	}
	return records, nil
}

// ChooseColumns applies one set of options to tables that were read with Verbatim. Their columns may differ, so a name
// need only be in one of them, and Options.ID may give several names with commas between them.
func ChooseColumns(opts data.ReadOptions, tables ...*Records) error {
	isInAny := func(name string) bool {
		return slices.ContainsFunc(tables, func(r *Records) bool { return r.roles(opts).Find(name) >= 0 })
	}
	ids := []string{opts.ID}
	if len(tables) > 1 && !isInAny(opts.ID) {
		ids = strings.Split(opts.ID, ",")
	}
	for _, r := range tables {
		own, roles := opts, r.roles(opts)
		mine := func(names []string) []string {
			return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
				return roles.Find(name) < 0 && isInAny(name)
			})
		}
		own.ID, own.Ignore = cmp.Or(mine(ids)...), mine(opts.Ignore)
		if columns := mine(opts.Columns); len(columns) > 0 {
			own.Columns = columns
		}
		if err := r.choose(r.roles(own)); err != nil {
			return fmt.Errorf("%s: %w", r.Source, err)
		}
	}
	return nil
}

func (r *Records) roles(opts data.ReadOptions) *column.Roles {
	columns := make([]column.Column, len(r.Written))
	for j, c := range r.Written {
		columns[j].Name = c.Name
	}
	return column.New("column", columns, opts)
}

// choose finds the ids, the labels and the columns to compare.
func (r *Records) choose(roles *column.Roles) error {
	chosen, err := roles.FollowOptions()
	if err != nil {
		return err
	}
	roles.TakeIDs()
	if roles.ID >= 0 {
		r.IDs = r.Written[roles.ID].Values
	}
	if !areNames(r.IDs) {
		r.IDs = nil
		r.Notes = append(r.Notes,
			fmt.Sprintf("some ids in %s repeat or are blank, so rows go by number", roles.Quoted(roles.ID)))
	}
	if roles.Label >= 0 {
		r.Labels, r.LabelColumn = r.Written[roles.Label].Values, roles.Name(roles.Label)
	}
	r.Texts = nil
	for j, c := range r.Written {
		switch {
		case slices.Contains(chosen, j):
			r.Texts = append(r.Texts, c)
		case !slices.Contains(roles.Left(), j):
		case isKey(c, j == 0):
			r.LeftOut = append(r.LeftOut, data.LeftOut{Name: c.Name, Reason: "only names the rows"})
			if r.IDs == nil && areNames(c.Values) && (r.Keys == nil || column.NamesKey(c.Name)) {
				r.Keys = c.Values
			}
		case chosen == nil:
			r.Texts = append(r.Texts, c)
		}
	}
	if r.Texts == nil {
		return roles.Errorf("there is no column to compare; name some with Options.Columns")
	}
	return nil
}

// isKey reports whether a column says which row is which, and nothing else. A distinct value for each row is
// not enough, since two tables may well be linked by a passport's number.
func isKey(c data.TextColumn, isFirst bool) bool {
	hasKeyName := column.NamesKey(c.Name)
	if !hasKeyName && !isFirst {
		return false
	}
	numbers, ascends := make([]float64, len(c.Values)), true
	for i, value := range c.Values {
		digits := strings.TrimLeftFunc(value, func(r rune) bool { return unicode.IsLetter(r) || r == '-' || r == '_' })
		number, err := strconv.ParseInt(digits, 10, 64)
		numbers[i] = float64(number)
		ascends = ascends && err == nil && float64(number-int64(i)) == numbers[0] && numbers[0] <= 1
	}
	if ascends && len(numbers) > 1 || column.CountsRows(len(numbers), func(i int) float64 { return numbers[i] }) {
		return true
	}
	return hasKeyName && isFirst && areDistinct(c.Values)
}

// areNames reports whether each row can be called by its value.
func areNames(values []string) bool {
	return areDistinct(values) && !slices.ContainsFunc(values, isBlankCell)
}

func isBlankCell(cell string) bool { return strings.TrimSpace(cell) == "" }

func areDistinct(values []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
}
