package load

// This file reads queries and documents from one table of paired texts.
//
// sentence-transformers keeps a pair in each row: a text, another that matches it,
// and perhaps some that do not; or two texts and a verdict. It goes by the order of
// the columns, but that would make pairs of any table with two texts. So here the
// columns must have their customary names. The first column's distinct texts become
// the queries, and those of the others the documents.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/jsonl"
	"github.com/evenness/evenness/data/internal/verdict"
)

// pairNames are the customary names of a query's column and a document's.
var pairNames = [][2]string{
	{"anchor", "positive"}, {"query", "positive"}, {"question", "positive"},
	{"query", "answer"}, {"question", "answer"},
	{"sentence1", "sentence2"}, {"text1", "text2"}, {"question1", "question2"},
}

var (
	negativeName = regexp.MustCompile(`^negative(_?\d+)?$`)
	jsonKey      = regexp.MustCompile(`[{,]\s*"(\w+)"\s*:`)
)

// pairColumns are the columns of a table of paired texts.
type pairColumns struct {
	texts   []string // the query, the document, and any documents that do not match
	verdict string   // the column that says whether they match, or ""
}

// pairColumns returns nil unless the input is a table of paired texts, and the
// options neither say what its columns are nor bring supervision of their own.
func (opts Options) pairColumns(in *input) *pairColumns {
	if opts.mainFileOptions().Labels != data.LabelsRequired || opts.Text != nil || opts.Columns != nil {
		return nil
	}
	for _, names := range in.possibleHeaders() {
		for _, pair := range pairNames {
			isClassifier := opts.Schema != nil && data.MatchColumns(opts.Schema.Texts, pair[:1])[0] >= 0
			if !slices.Contains(names, pair[0]) || !slices.Contains(names, pair[1]) || isClassifier {
				continue
			}
			c := &pairColumns{texts: pair[:], verdict: opts.Label}
			for _, name := range names {
				if negativeName.MatchString(name) && !slices.Contains(c.texts, name) {
					c.texts = append(c.texts, name)
				} else if c.verdict == "" && slices.Contains([]string{"label", "score", "is_duplicate"}, name) {
					c.verdict = name
				}
			}
			if c.verdict != "" && pair[1] == "answer" { // its label is as likely to be a class
				return nil
			}
			return c
		}
	}
	return nil
}

// possibleHeaders returns, in lower case, the keys at the start of JSON, or else the cells of each of the first lines.
func (in *input) possibleHeaders() (headers [][]string) {
	head := strings.ToLower(string(in.head))
	if jsonl.Detect(in.start) {
		var keys []string
		for _, match := range jsonKey.FindAllStringSubmatch(head, -1) {
			keys = append(keys, match[1])
		}
		return [][]string{keys}
	}
	const titleLines = 8
	lines := strings.FieldsFunc(head, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range lines[:min(len(lines), titleLines)] {
		cells := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\t;,|", r) })
		for k, cell := range cells {
			cells[k] = strings.Trim(cell, "\ufeff\u00a0\" ")
		}
		headers = append(headers, cells)
	}
	return headers
}

// readTextPairs returns the documents of a table of paired texts, with their queries and judgements.
func (opts Options) readTextPairs(in *input, c *pairColumns) (*data.Table, error) {
	rows, err := in.table(data.ReadOptions{
		Text: c.texts, Label: c.verdict, Labels: data.LabelsIfNamed, Header: data.WithHeader, Ignore: opts.Ignore,
	})
	if err != nil {
		return nil, err
	}
	if rows.Len() == 0 {
		return check.In(rows.Source, nil, check.ErrNoRows)
	}
	queries, documents := newTextSet(rows, opts.QuerySchema), newTextSet(rows, opts.Schema)
	var judgements []data.Judgement
	grades, contradicted := map[[2]int]int{}, map[[2]int]bool{}
	for i := range rows.Len() {
		similar, ok := true, true
		if c.verdict != "" {
			similar, ok = verdict.Parse(rows.Labels[i])
		}
		if !ok {
			err := check.Malformed("%.40q does not say whether the two texts match; "+
				"write 1 or 0, or to learn the labels as classes, name the texts with Options.Text", rows.Labels[i])
			return nil, fmt.Errorf("%s: %w", rows.Where(i), err)
		}
		for k, column := range rows.Texts[:len(c.texts)] {
			if k < 2 && strings.TrimSpace(column.Values[i]) == "" {
				err := check.Malformed("it has no %s; complete or remove it", c.texts[k])
				return nil, fmt.Errorf("%s: %w", rows.Where(i), err)
			} else if k == 0 || column.Values[i] == "" {
				continue
			}
			j := data.Judgement{Query: queries.place(0, i), Document: documents.place(k, i)}
			if similar && k == 1 {
				j.Grade = 1
			}
			key := [2]int{j.Query, j.Document}
			if grade, seen := grades[key]; !seen {
				grades[key] = j.Grade
				judgements = append(judgements, j)
			} else if grade != j.Grade {
				contradicted[key] = true
			}
		}
	}
	t := documents.table
	t.Queries = queries.table
	isContradicted := func(j data.Judgement) bool { return contradicted[[2]int{j.Query, j.Document}] }
	t.Judgements = slices.DeleteFunc(judgements, isContradicted)
	for text, query := range queries.places { // a text is no answer to itself, unless a row says so
		document, ok := documents.places[text]
		if _, judged := grades[[2]int{query, document}]; ok && !judged {
			t.Judgements = append(t.Judgements, data.Judgement{Query: query, Document: document, Grade: data.Excluded})
		}
	}
	slices.SortStableFunc(t.Judgements, func(a, b data.Judgement) int { return a.Query - b.Query })
	t.Notes = append(t.Notes, fmt.Sprintf("each row is read as a pair, with %q as the query and %q as the document",
		c.texts[0], c.texts[1]))
	if len(contradicted) > 0 {
		t.Warnings = []string{fmt.Sprintf("contradictory pairs are dropped: %d", len(contradicted))}
	}
	return t, nil
}

// A textSet gathers the distinct texts of some of a table's cells, as a table of one column.
type textSet struct {
	from, table *data.Table
	places      map[string]int
}

// newTextSet names the column as the model does, if there is one and it has only one.
func newTextSet(from *data.Table, model *data.Schema) textSet {
	name := "text"
	if model != nil && len(model.Texts) == 1 {
		name = model.Texts[0]
	}
	return textSet{from, &data.Table{Source: from.Source, Texts: []data.TextColumn{{Name: name}}}, map[string]int{}}
}

// place returns the row that has the text of a cell, which it adds if it is new.
func (s textSet) place(column, row int) int {
	text := s.from.Texts[column].Values[row]
	if _, ok := s.places[text]; !ok {
		s.places[text] = len(s.places)
		s.table.Texts[0].Values = append(s.table.Texts[0].Values, text)
		if s.from.Lines != nil {
			s.table.Lines = append(s.table.Lines, s.from.Lines[row])
		}
	}
	return s.places[text]
}
