package load

// This file reads a table of records to match. Their cells stay as they are written, since a number that is
// really a code, such as a telephone's, would lose its last digits in float32, and its leading zeros.

import (
	"cmp"
	"errors"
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
// Columns, Ignore and Header. With Verbatim, every column is to be compared.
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
	if err := records.choose(opts); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return records, nil
}

// choose finds the ids, the labels and the columns to compare.
func (r *Records) choose(opts data.ReadOptions) error {
	columns := make([]column.Column, len(r.Written))
	for j, c := range r.Written {
		columns[j].Name = c.Name
	}
	roles := column.New("column", columns, opts)
	chosen, err := roles.FollowOptions()
	if err != nil {
		return err
	}
	roles.TakeIDs()
	if roles.ID >= 0 {
		r.IDs = r.Written[roles.ID].Values
	}
	if !areDistinct(r.IDs) {
		r.IDs, r.Notes = nil, append(r.Notes, fmt.Sprintf("some ids in %s repeat, so rows go by number", roles.Quoted(roles.ID)))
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
			if r.IDs == nil && (r.Keys == nil || column.NamesKey(c.Name)) {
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
		number, err := strconv.Atoi(digits)
		numbers[i] = float64(number)
		ascends = ascends && err == nil && number-i == int(numbers[0]) && numbers[0] <= 1
	}
	if ascends && len(numbers) > 1 || column.CountsRows(len(numbers), func(i int) float64 { return numbers[i] }) {
		return true
	}
	return hasKeyName && isFirst && areDistinct(c.Values)
}

func areDistinct(values []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
}

// Clusters reads the name of the true cluster of each of t's rows. The file has a row for each of them, with their
// ids if they are in another order, and one further column.
func Clusters(path string, t *data.Table) ([]string, error) {
	r, err := RecordsFile(path, data.ReadOptions{Verbatim: true})
	if err != nil {
		return nil, err
	}
	ids, last := t.RowNames(), r.Written[len(r.Written)-1]
	if len(r.Written) > 2 || len(last.Values) != t.Len() {
		return nil, fmt.Errorf("%s: %w", path, check.Malformed("it has %d rows of %d columns; "+
			"give each of the %d rows of %s an id and a cluster", len(last.Values), len(r.Written), t.Len(), t.Source))
	} else if len(r.Written) == 1 || ids == nil {
		return last.Values, nil
	}
	named := r.Written[0]
	if strings.EqualFold(last.Name, "id") {
		named, last = last, named
	}
	clusters, found := map[string]string{}, make([]string, len(ids))
	for i, id := range named.Values {
		clusters[id] = last.Values[i]
	}
	for i, id := range ids {
		var ok bool
		if found[i], ok = clusters[id]; !ok {
			return nil, fmt.Errorf("%s: %w", path, check.Malformed("it has no row for the id %.40q", id))
		}
	}
	return found, nil
}

// Pairs reads a file that names two rows on each line, as [Options.PairsFile] does. They are a row of left and one
// of right, or two rows of left if right is nil. Without a column of verdicts, all are similar. It also returns what the
// user should know of the file.
func Pairs(path string, left, right *data.Table, base data.Base) (pairs []data.Pair, notes []string, err error) {
	t := *cmp.Or(right, left)
	t.Notes, t.Warnings, t.Queries = nil, nil, nil
	if right != nil {
		t.Queries = left
	}
	if err := addPairs(path, &t, base); errors.Is(err, delimited.ErrUnjudged) {
		return nil, []string{err.Error()}, nil
	} else if err != nil {
		return nil, nil, err
	}
	if right == nil {
		pairs = t.Pairs
	}
	for _, j := range t.Judgements {
		pairs = append(pairs, data.Pair{A: j.Query, B: j.Document, Similar: j.Grade > 0})
	}
	return pairs, append(t.Notes, t.Warnings...), nil
}
