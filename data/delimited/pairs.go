package delimited

// This file reads a file of pairs: similar and dissimilar rows of one table, or relevance
// judgements (qrels) of documents for queries.

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/data/internal/verdict"
)

// ReadPairs reads pairs of t's rows from delimited text, with or without a
// header. A line names two rows and gives a verdict, such as 1 or 0, yes or no,
// same or different. Without a column of verdicts, all the pairs are similar.
// A pair that is given both verdicts is dropped.
//
// Rows are named by their ids. They are named by number if t has none, or if base
// says what the first row's number is; failing that it is 1, unless a 0 occurs.
// The notes tell of each guess. source names the text in errors.
func ReadPairs(
	r io.Reader, source string, t *data.Table, base data.Base,
) (pairs []data.Pair, notes []string, err error) {
	copied := *t
	copied.Queries, copied.Notes, copied.Warnings = nil, nil, nil
	if err := AddPairs(r, source, &copied, base); err != nil {
		return nil, nil, err
	}
	return copied.Pairs, append(copied.Notes, copied.Warnings...), nil
}

// AddPairs is [ReadPairs], but puts the pairs, the notes and the warnings in t.
//
// If t has queries, it sets t.Judgements. A line then names a query and a row of t,
// and its verdict may be a grade: a whole number, which is above 0 for a relevant row.
// The qrels of BEIR and of TREC are such files. As those may be for a larger
// collection, their lines that name an unknown id are left out, with a warning.
func AddPairs(r io.Reader, source string, t *data.Table, base data.Base) error {
	p := &pairReader{
		in:           lines.New(r),
		names:        newRowNames(t, base),
		places:       map[[2]int]int{},
		contradicted: map[int]bool{},
	}
	p.queries = p.names
	if t.Queries != nil {
		p.queries = newRowNames(t.Queries, base)
	}
	err := p.read()
	if p.in.Err != nil { // a failure to read the text is the cause of any other
		err = p.in.Err
	}
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	for _, note := range p.notes {
		t.Notes = append(t.Notes, fmt.Sprintf("in %s, %s", source, note))
	}
	for _, warning := range []dropped{p.contradictions, p.unknown} {
		if warning.count > 0 {
			t.Warnings = append(t.Warnings,
				fmt.Sprintf("in %s, %s: %d; the first is %s", source, warning.what, warning.count, warning.first))
		}
	}
	if t.Queries != nil {
		t.Judgements = p.pairs
		return nil
	}
	t.Pairs = make([]data.Pair, len(p.pairs))
	for k, j := range p.pairs {
		t.Pairs[k] = data.Pair{A: j.Query, B: j.Document, Similar: j.Grade > 0}
	}
	return nil
}

// pairReader holds the state of reading a file of pairs.
type pairReader struct {
	layout
	in *lines.Reader

	// queries resolves the names in column a, and names those in column b. For pairs within
	// one table, they are the same.
	queries, names *rowNames
	a, b, verdict  int  // the indices of the columns; verdict is -1 if there is none
	isQrels        bool // the file is in BEIR's or TREC's format

	pairs        []data.Judgement // within one table, the lower row stands as the query
	places       map[[2]int]int   // the index in pairs of each pair of rows
	contradicted map[int]bool     // the indices of the pairs that were given both verdicts

	contradictions, unknown dropped
	notes                   []string
}

// dropped counts the pairs that are left out for one reason.
type dropped struct {
	count       int
	what, first string
}

func (d *dropped) add(what, first string) {
	d.count, d.what, d.first = d.count+1, what, cmp.Or(d.first, first)
}

func (p *pairReader) hasQueries() bool { return p.queries != p.names }

func (p *pairReader) mayName(cell string) bool {
	return p.names.mayName(cell) || p.queries.mayName(cell)
}

// example returns a line that the file might have.
func (p *pairReader) example() string {
	return fmt.Sprintf("%.60q", p.queries.name(0)+","+p.names.name(p.names.table.Len()-1)+",same")
}

// sources names the tables whose rows are paired.
func (p *pairReader) sources() string {
	if p.hasQueries() {
		return p.queries.table.Source + " and " + p.names.table.Source
	}
	return p.names.table.Source
}

// grade reads a verdict.
func (p *pairReader) grade(cell string) (grade int, ok bool) {
	if number, err := strconv.Atoi(numeral.Whole(cell)); err == nil && p.hasQueries() {
		return max(number, 0), true
	}
	similar, ok := verdict.Parse(cell)
	if similar {
		grade = 1
	}
	return grade, ok
}

func (p *pairReader) read() error {
	p.findRows(p.in.Sample())
	if len(p.rows) == 0 {
		return check.Malformed("no line names two rows of %s; write a pair a line, such as %s",
			p.sources(), p.example())
	}
	if err := p.findColumns(); err != nil {
		return err
	}
	// A line of two mistyped ids looks like a header, unless its verdict is unlike any other.
	hasHeading := p.verdict >= 0 && p.verdict < len(p.header)
	isHeader := hasHeading && !slices.Contains(cellsOf(p.rows, p.verdict), p.header[p.verdict]) ||
		slices.ContainsFunc(p.header, isQueryHeading)
	if n := len(p.titles); n > 1 || n == 1 && !isHeader {
		p.notes = append(p.notes,
			fmt.Sprintf("the pairs are taken to begin at line %d, since no line above it names a row", p.rows[0].line))
	}
	p.names.choose(p.rows[0].cells[p.b])
	p.queries.choose(p.rows[0].cells[p.a])
	for r := (record{}); p.dialect.read(p.in, &r); {
		if r.line < p.rows[0].line || p.isComment(r) {
			continue
		}
		if err := p.add(r); err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
	}
	return p.finish()
}

// finish drops the contradicted pairs, and makes the others count rows from 0.
func (p *pairReader) finish() error {
	first, note, err := firstRow(p.queries, p.names)
	if note != "" {
		p.notes = append(p.notes, note)
	}
	var kept []data.Judgement
	for k, j := range p.pairs {
		if !p.contradicted[k] {
			j.Query, j.Document = p.queries.row(j.Query, first), p.names.row(j.Document, first)
			kept = append(kept, j)
		}
	}
	p.pairs = kept
	switch {
	case len(kept) > 0:
		return err
	case p.unknown.count > 0:
		return check.Malformed("no line names rows of %s, such as %s", p.sources(), p.unknown.first)
	case p.contradictions.count > 0:
		return check.Malformed("every pair is contradicted, such as %s", p.contradictions.first)
	}
	return check.Malformed("every row is paired with itself")
}

// isComment reports whether r is a comment. A space must follow the #, or a spreadsheet's
// #N/A would be skipped in silence.
func (p *pairReader) isComment(r record) bool {
	if r.comment && slices.ContainsFunc(r.cells, p.mayName) {
		return true
	}
	return strings.HasPrefix(r.cells[0]+" ", "# ") && !p.mayName(r.cells[0])
}

// findRows finds the separator, which is the first to divide a good part of the
// lines, and where the pairs begin: at the first line that names any row.
func (p *pairReader) findRows(sample []string) {
	var records []record
	most := 0
	for _, separator := range []byte("\t;,| ") {
		d, in, divided := dialect{separator: separator}, &lines.Reader{Ahead: sample}, 0
		var read []record
		for r := (record{}); d.read(in, &r); r = (record{}) {
			for r.cells[len(r.cells)-1] == "" {
				r.cells = r.cells[:len(r.cells)-1]
			}
			read = append(read, r)
			if len(r.cells) > 1 && slices.ContainsFunc(r.cells, p.mayName) && !p.isComment(r) {
				divided++
			}
		}
		if divided > 2*most {
			p.dialect, records, most = d, read, divided
		}
	}
	for _, r := range records {
		switch {
		case p.isComment(r):
		case p.rows != nil || len(r.cells) > 1 && slices.ContainsFunc(r.cells, p.mayName):
			p.rows, p.width = append(p.rows, r), max(p.width, len(r.cells))
		default:
			p.titles = append(p.titles, r)
		}
	}
	if n := len(p.titles); n > 0 && len(p.titles[n-1].cells) > 1 {
		p.header, p.width = p.titles[n-1].cells, max(p.width, len(p.titles[n-1].cells))
		// R writes no name above its row names.
		if len(p.header) == p.width-1 && len(p.rows[0].cells) == p.width && p.width > 3 {
			p.header = slices.Insert(p.header, 0, "")
		}
	}
	for i, r := range p.rows {
		missing := min(p.width, maxPairColumns) - min(len(r.cells), maxPairColumns)
		p.rows[i].cells = append(r.cells, make([]string, missing)...)
	}
}

const maxPairColumns = 64

// findColumns finds the verdicts, by their heading or else in the last column
// that holds little else, and then the two columns that name rows.
func (p *pairReader) findColumns() error {
	if p.width > maxPairColumns {
		return fmt.Errorf("%w: a file of pairs may have %d columns; is this the table of rows?",
			data.ErrLimit, maxPairColumns)
	}
	if p.isTREC() {
		p.a, p.b, p.verdict, p.isQrels = 0, 2, 3, true
		return nil
	}
	// holds returns a test of whether at least the given share of a column's cells pass a test.
	holds := func(share float64, test func(string) bool) func(int) bool {
		return func(j int) bool { return p.share(func(r record) bool { return test(r.cells[j]) }) >= share }
	}
	heading := func(j int) string {
		if j >= len(p.header) {
			return "?"
		}
		return strings.TrimPrefix(strings.ToLower(p.header[j]), "is_")
	}
	// A column with an empty heading is pandas' index, and one that is mostly empty holds remarks.
	isMostlyFilled := holds(0.5, func(cell string) bool { return cell != "" })
	var columns []int
	for j := range p.width {
		if heading(j) != "" && isMostlyFilled(j) {
			columns = append(columns, j)
		}
	}
	p.verdict = -1
	if len(columns) > 2 || p.width > 2 && heading(0) != "" {
		backward := slices.Clone(columns)
		slices.Reverse(backward)
		isVerdict := func(cell string) bool { _, ok := p.grade(cell); return ok }
		named := func(j int) bool {
			return slices.Contains([]string{"label", "score", "grade", "relevance"}, heading(j)) ||
				len(heading(j)) > 1 && isVerdict(heading(j))
		}
		p.verdict = p.width - 1
		if k := slices.IndexFunc(backward, named); k >= 0 && len(columns) > 2 {
			p.verdict = backward[k]
		} else if k := slices.IndexFunc(backward, holds(0.9, isVerdict)); k >= 0 && len(columns) > 2 {
			p.verdict = backward[k]
		}
		if similar, ok := verdict.Parse(heading(p.verdict)); ok && !similar {
			return check.Unmatched("under the heading %q it is not clear what a yes means; "+
				"call the column \"similar\", with 1 for a similar pair", p.header[p.verdict])
		}
	}
	columns = slices.DeleteFunc(columns, func(j int) bool { return j == p.verdict })
	if len(columns) > 2 {
		columns = slices.DeleteFunc(columns, func(j int) bool {
			return !holds(0.5, p.mayName)(j) || slices.Contains([]string{"id", "pair", "pair_id", "index"}, heading(j))
		})
	}
	if len(columns) != 2 {
		return check.Unmatched("two columns should name rows of %s, and %d do; "+
			"keep only those two and the verdict, as in %s",
			p.sources(), len(columns), p.example())
	}
	p.a, p.b = columns[0], columns[1]
	p.isQrels = p.hasQueries() && heading(p.a) == "query-id" && heading(p.b) == "corpus-id"

	// The query comes first, unless the headings or the ids say that it comes second.
	fit := func(a, b int) float64 {
		return p.share(func(r record) bool { return p.queries.has(r.cells[a]) && p.names.has(r.cells[b]) })
	}
	isQuery := func(j int) bool { return isQueryHeading(heading(j)) }
	if p.hasQueries() && !isQuery(p.a) && (isQuery(p.b) || fit(p.a, p.b) < 0.5 && fit(p.b, p.a) > 0.5) {
		p.a, p.b = p.b, p.a
	}
	return nil
}

func isQueryHeading(name string) bool {
	headings := []string{"query", "queries", "query-id", "query_id", "query id", "queryid", "qid"}
	return slices.Contains(headings, strings.ToLower(name))
}

// isTREC reports whether the lines are a query, an iteration, a document and a grade.
// The iteration means nothing, and is nearly always 0 or Q0.
func (p *pairReader) isTREC() bool {
	isIteration := func(r record) bool { return r.cells[1] == "0" || strings.EqualFold(r.cells[1], "Q0") }
	return p.hasQueries() && p.width == 4 && (p.header == nil && p.separator == ' ' || p.share(isIteration) == 1)
}

// add records the pair on one line, or that it contradicts an earlier line.
func (p *pairReader) add(r record) (err error) {
	if len(r.cells) <= max(p.b, p.verdict) || len(r.cells) > p.width && strings.Join(r.cells[p.width:], "") != "" {
		return check.Malformed("it has %d cells and other lines have %d; complete or remove it", len(r.cells), p.width)
	}
	j, ok := data.Judgement{Grade: 1}, true
	if p.verdict >= 0 {
		j.Grade, ok = p.grade(r.cells[p.verdict])
	}
	if !ok && p.hasQueries() {
		return check.Malformed("%.40q is not a grade; write a whole number, which is 0 for an irrelevant document",
			r.cells[p.verdict])
	} else if !ok {
		return check.Malformed("%.40q does not say whether the rows are similar; "+
			"write 1 or 0, yes or no, or same or different",
			r.cells[p.verdict])
	}
	where := func() string { return fmt.Sprintf("%.40q and %.40q, on line %d", r.cells[p.a], r.cells[p.b], r.line) }
	if p.isQrels && (p.queries.lacks(r.cells[p.a]) || p.names.lacks(r.cells[p.b])) {
		p.unknown.add("pairs that name an unknown id are left out", where())
		return nil
	}
	if j.Query, err = p.queries.find(r.cells[p.a]); err != nil {
		return err
	}
	if j.Document, err = p.names.find(r.cells[p.b]); err != nil {
		return err
	}
	if !p.hasQueries() {
		j.Query, j.Document = min(j.Query, j.Document), max(j.Query, j.Document)
	}
	isSelf := !p.hasQueries() && j.Query == j.Document
	switch k, seen := p.places[[2]int{j.Query, j.Document}]; {
	case isSelf && j.Grade == 0:
		return check.Malformed("it says that %.40q differs from itself; correct or remove it", r.cells[p.a])
	case isSelf, seen && p.contradicted[k]:
	case !seen:
		p.places[[2]int{j.Query, j.Document}] = len(p.pairs)
		p.pairs = append(p.pairs, j)
	case (j.Grade > 0) != (p.pairs[k].Grade > 0):
		p.contradicted[k] = true
		p.contradictions.add("contradictory pairs are dropped", where())
	default:
		p.pairs[k].Grade = max(p.pairs[k].Grade, j.Grade)
	}
	if len(p.pairs) > data.MaxRows {
		return fmt.Errorf("%w: there may be %d pairs", data.ErrLimit, data.MaxRows)
	}
	return nil
}
