package load

// This file reads the files that name rows of a table of records: judged pairs, candidates and true clusters.

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/delimited"
)

// Clusters reads the name of the true cluster of each of t's rows. The file has a row for each of them, with their
// ids or numbers if they are in another order, and one further column.
func Clusters(path string, t *data.Table) ([]string, error) {
	r, err := RecordsFile(path, data.ReadOptions{Verbatim: true})
	if err != nil {
		return nil, err
	}
	if len(r.Written) > 2 || r.Len() != t.Len() {
		return nil, fmt.Errorf("%s: %w", path, check.Malformed("it has %d rows of %d columns; "+
			"give each of the %d rows of %s an id and a cluster", r.Len(), len(r.Written), t.Len(), t.Source))
	} else if len(r.Written) == 1 {
		return r.Written[0].Values, nil
	}
	namings := [][]string{t.RowNames()}
	if t.RowNames() == nil {
		numbers := make([]string, t.Len()+1)
		for i := range numbers {
			numbers[i] = strconv.Itoa(i)
		}
		namings = [][]string{numbers[1:], numbers[:t.Len()]}
	}
	var missing string
	for j, named := range r.Written { // The ids may be in either column.
		clusters := map[string]string{}
		for i, id := range named.Values {
			clusters[id] = r.Written[1-j].Values[i]
		}
		for _, ids := range namings {
			if i := slices.IndexFunc(ids, func(id string) bool { _, ok := clusters[id]; return !ok }); i >= 0 {
				missing = cmp.Or(missing, ids[i])
				continue
			}
			found := make([]string, len(ids))
			for i, id := range ids {
				found[i] = clusters[id]
			}
			return found, nil
		}
	}
	if t.RowNames() == nil {
		return r.Written[1].Values, nil
	}
	return nil, fmt.Errorf("%s: %w", path, check.Malformed("it has no row for the id %.40q", missing))
}

// Pairs reads a file that names two rows on each line, as [Options.PairsFile] does. They are a row of left and one
// of right, or two rows of left if right is nil. Without a column of verdicts, all are similar. It also returns what
// the user should know of the file.
//
// A list for review has a column "left_record". It names rows by id, or else by number from 1, whatever base says.
func Pairs(path string, left, right *data.Table, base data.Base) (pairs []data.Pair, notes []string, err error) {
	f, err := openPairs(path, left, right, base)
	if err != nil {
		return nil, nil, err
	}
	return f.read(f.text)
}

// Candidates is like [Pairs], but all also has the pairs whose cell under the heading "match" is blank.
func Candidates(
	path string, left, right *data.Table, base data.Base,
) (all, judged []data.Pair, notes []string, err error) {
	f, err := openPairs(path, left, right, base)
	if err != nil {
		return nil, nil, nil, err
	}
	judged, notes, err = f.read(f.text)
	lefts, rights := f.columns["left"], f.columns["right"]
	if err != nil || lefts == nil || rights == nil || !slices.ContainsFunc(f.columns["match"], isBlankCell) {
		return judged, judged, notes, err
	}
	lines := [][]string{{"left", "right", "match"}}
	for i := range lefts {
		lines = append(lines, []string{lefts[i], rights[i], "1"})
	}
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(lines); err != nil {
		return nil, nil, nil, err
	}
	all, notes, err = f.read(text.Bytes())
	return all, judged, notes, err
}

// A pairsFile is a file of pairs, with the tables whose rows it names.
type pairsFile struct {
	path        string
	text        []byte
	columns     map[string][]string // by their headings in lower case; empty unless the file is a plain table
	left, right *data.Table
	base        data.Base
}

func openPairs(path string, left, right *data.Table, base data.Base) (*pairsFile, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := &pairsFile{path, text, map[string][]string{}, left, right, base}
	headed := data.ReadOptions{Verbatim: true, Header: data.WithHeader}
	if r, err := ReadRecords(bytes.NewReader(text), path, headed); err == nil {
		for _, c := range r.Written {
			f.columns[strings.ToLower(c.Name)] = c.Values
		}
	}
	if f.columns["left_record"] != nil {
		f.base = ""
		if left.RowNames() == nil && cmp.Or(right, left).RowNames() == nil {
			f.base = data.OneBased
		}
	}
	return f, nil
}

// read returns the pairs in a text. A spreadsheet saves the id 007 as 7, so ids are also tried without their zeros.
func (f *pairsFile) read(text []byte) (pairs []data.Pair, notes []string, err error) {
	t, err := f.addTo(text, func(t data.Table) *data.Table { return &t })
	if errors.Is(err, delimited.ErrUnjudged) {
		return nil, []string{err.Error()}, nil
	} else if err != nil {
		var again error
		t, again = f.addTo(text, withoutLeadingZeros)
		if again != nil {
			return nil, nil, err
		}
	}
	if f.right == nil {
		pairs = t.Pairs
	}
	for _, j := range t.Judgements {
		pairs = append(pairs, data.Pair{A: j.Query, B: j.Document, Similar: j.Grade > 0})
	}
	return pairs, append(t.Notes, t.Warnings...), nil
}

// addTo returns a copy of the right table, or of the only one, that holds the pairs in a text.
func (f *pairsFile) addTo(text []byte, copyOf func(data.Table) *data.Table) (*data.Table, error) {
	in, err := newInput(bytes.NewReader(text), f.path)
	if err != nil {
		return nil, err
	}
	t := copyOf(*cmp.Or(f.right, f.left))
	t.Notes, t.Warnings, t.Queries = nil, nil, nil
	if f.right != nil {
		t.Queries = copyOf(*f.left)
	}
	return t, delimited.AddPairs(in, f.path, t, f.base)
}

func withoutLeadingZeros(t data.Table) *data.Table {
	t.IDs = slices.Clone(t.RowNames())
	for i, id := range t.IDs {
		if number, err := strconv.ParseUint(id, 10, 64); err == nil {
			t.IDs[i] = strconv.FormatUint(number, 10)
		}
	}
	return &t
}
