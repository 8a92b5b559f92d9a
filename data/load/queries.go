package load

// This file reads the queries that go with a table of documents, from a file or from a folder
// in BEIR's layout.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
)

// Queries reads a table of queries for some documents. If the documents have text, the
// queries may call theirs by other names, and need have none of the other columns.
// opts are those with which the documents were read.
func Queries(path string, documents *data.Table, opts Options) (*data.Table, error) {
	queryOpts := Options{ReadOptions: opts.ReadOptions}
	queryOpts.Labels, queryOpts.Schema, queryOpts.ImageFolder = data.LabelsOptional, opts.QuerySchema, ""
	if queryOpts.Schema.ReadsAnyText() {
		queries, err := File(path, queryOpts)
		if errors.Is(err, data.ErrColumns) { // The options may name columns that only the documents have.
			queryOpts.ReadOptions = data.ReadOptions{
				Schema: opts.QuerySchema, Labels: data.LabelsOptional, Header: opts.Header,
			}
			return File(path, queryOpts)
		}
		return queries, err
	}
	if queryOpts.Schema != nil {
		queryOpts.Text = nil // the model names them
		return File(path, queryOpts)
	}
	schema := documents.Schema()
	queryOpts.Schema = &schema
	queries, err := File(path, queryOpts)
	if err == nil || schema.Texts == nil {
		return queries, err
	}
	// The queries lack the documents' columns, so try reading them on their own terms.
	queryOpts.Labels, queryOpts.Schema, queryOpts.Text, queryOpts.Ignore = data.LabelsIfNamed, nil, nil, nil
	renamed, retryErr := File(path, queryOpts)
	if retryErr != nil || renamed.Texts == nil {
		return nil, err
	}
	return renamed, nil
}

// readQueries gives t the queries of opts.QueriesFile.
func (opts Options) readQueries(t *data.Table) (err error) {
	if opts.PairsFile == "" {
		return check.Errorf("%s: queries need Options.PairsFile, which says what documents answer them",
			opts.QueriesFile)
	}
	t.Queries, err = Queries(opts.QueriesFile, t, opts)
	if err != nil || opts.Schema != nil || opts.anyText {
		return err
	}
	if q := t.Queries.Schema(); q.Texts != nil && !sameFeatures(q, t.Schema()) {
		keepTexts(t)
		keepTexts(t.Queries)
	}
	return nil
}

// sameFeatures reports whether two tables have the same columns, apart from their texts.
func sameFeatures(a, b data.Schema) bool {
	hasAll := func(have, want []string) bool { return !slices.Contains(data.MatchColumns(have, want), -1) }
	return a.Numbers == b.Numbers && len(a.Categories) == len(b.Categories) &&
		hasAll(a.Columns, b.Columns) && hasAll(a.Categories, b.Categories)
}

// keepTexts makes texts of a table's categories, and drops its numbers.
func keepTexts(t *data.Table) {
	if t.Categories != nil || t.Numbers != nil {
		t.Notes = append(t.Notes,
			"the queries and the documents have different columns, so categories are read as text, "+
				"and numbers are not used")
	}
	t.Texts, t.Categories = append(t.Texts, t.Categories...), nil
	t.Numbers, t.Columns, t.Array = nil, nil, ""
}

// The files of a folder in BEIR's layout.
const (
	beirCorpus  = "corpus.jsonl"
	beirQueries = "queries.jsonl"
	beirQrels   = "qrels"
)

func isBEIR(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, beirCorpus))
	return err == nil
}

// readBEIR reads the corpus, and if there must be supervision, the queries and their judgements.
func (opts Options) readBEIR(folder string) (*data.Table, error) {
	corpus := filepath.Join(folder, beirCorpus)
	if opts.Labels != data.LabelsRequired && opts.PairsFile == "" {
		return File(corpus, opts)
	}
	opts.QueriesFile = cmp.Or(opts.QueriesFile, filepath.Join(folder, beirQueries))
	if opts.PairsFile != "" {
		return File(corpus, opts)
	}
	name := cmp.Or(opts.Split, "train") + ".tsv"
	entries, err := os.ReadDir(filepath.Join(folder, beirQrels))
	if err != nil {
		return nil, fmt.Errorf("%s has a %s, but no judgements: %w", folder, beirCorpus, err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if !slices.Contains(names, name) {
		return nil, check.Errorf("%s has no %s, only [%.200s]; name the one to use with Options.PairsFile",
			filepath.Join(folder, beirQrels), name, strings.Join(names, " "))
	}
	opts.PairsFile = filepath.Join(folder, beirQrels, name)
	return File(corpus, opts)
}
