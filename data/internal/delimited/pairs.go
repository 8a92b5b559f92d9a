package delimited

// This file reads a file of pairs: similar and dissimilar rows of one table, or relevance
// judgements (qrels) of documents for queries.

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/data/internal/verdict"
)

// AddPairs reads pairs of t's rows, and puts them in t with its notes and warnings. A line names
// two rows and gives a verdict, such as 1 or 0, yes or no, same or different. Without a column of
// verdicts, all the pairs are similar. A pair that is given both verdicts is dropped.
//
// Rows go by their names. They go by number if t has none, or if base says what the first row's
// number is; failing that it is 1, unless a 0 occurs. source names the text in errors.
//
// If t has queries, it sets t.Judgements. A line then names a query and a row of t, and its
// verdict may be a grade: a whole number, which is above 0 for a relevant row. The qrels of BEIR
// and of TREC may be for a larger collection, so their lines that name an unknown id go in t.Absent.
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
	for _, warning := range []tally{p.contradictions, p.unknown, p.unjudged} {
		if warning.count > 0 {
			t.Warnings = append(t.Warnings,
				fmt.Sprintf("in %s, %s: %d; the first is %s", source, warning.what, warning.count, warning.first))
		}
	}
	if t.Queries != nil {
		t.Judgements, t.Absent = p.pairs, p.absent
		return nil
	}
	t.Pairs = make([]data.Pair, len(p.pairs))
	for k, j := range p.pairs {
		t.Pairs[k] = data.Pair{A: j.Query, B: j.Document, Similar: j.Grade > 0}
	}
	return nil
}

// ErrUnjudged reports a list of pairs for review in which no verdict is filled in.
var ErrUnjudged = check.Malformed(`no pair has a verdict; write 1 or 0 under "match"`)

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
	absent       []data.Judgement // as in [data.Table.Absent]; finish moves them here from pairs
	places       map[[2]int]int   // the index in pairs of each pair of rows
	contradicted map[int]bool     // the indices of the pairs that were given both verdicts

	contradictions, unknown, unjudged tally
	notes                             []string
}

// tally counts the pairs that have one fault.
type tally struct {
	count       int
	what, first string
}

func (d *tally) add(what, first string) {
	d.count, d.what, d.first = d.count+1, what, cmp.Or(d.first, first)
}

func (p *pairReader) hasQueries() bool { return p.queries != p.names }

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
	if err := p.findLayout(p.in.Sample()); err != nil {
		return err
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

// add records the pair on one line, or that it contradicts an earlier line.
func (p *pairReader) add(r record) (err error) {
	if len(r.cells) <= max(p.a, p.b, p.verdict) || len(r.cells) > p.width && strings.Join(r.cells[p.width:], "") != "" {
		return check.Malformed("it has %d cells and other lines have %d; complete or remove it", len(r.cells), p.width)
	}
	if p.isReview() && p.verdict >= 0 && r.cells[p.verdict] == "" {
		p.unjudged.add("pairs that have no verdict yet are skipped", fmt.Sprintf("on line %d", r.line))
		return nil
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
	if j.Query, err = p.queries.find(r.cells[p.a], p.isQrels); err != nil {
		return err
	}
	if j.Document, err = p.names.find(r.cells[p.b], p.isQrels); err != nil {
		return err
	}
	where := func() string { return fmt.Sprintf("%.40q and %.40q, on line %d", r.cells[p.a], r.cells[p.b], r.line) }
	if p.queries.isAbsent(j.Query) || p.names.isAbsent(j.Document) {
		p.unknown.add("pairs that name an unknown id teach nothing, and are scored as not found", where())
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

// finish drops the contradicted pairs, and makes the others count rows from 0.
func (p *pairReader) finish() error {
	first, note, err := firstRow(p.queries, p.names)
	if note != "" {
		p.notes = append(p.notes, note)
	}
	var kept []data.Judgement
	for k, j := range p.pairs {
		j.Query, j.Document = p.queries.row(j.Query, first), p.names.row(j.Document, first)
		switch {
		case p.contradicted[k]:
		case p.queries.isAbsent(j.Query) || p.names.isAbsent(j.Document):
			p.absent = append(p.absent, j)
		default:
			kept = append(kept, j)
		}
	}
	p.pairs = kept
	switch {
	case len(kept) > 0:
		return err
	case p.unjudged.count > 0:
		return ErrUnjudged
	case p.unknown.count > 0:
		return check.Malformed("no line names rows of %s, such as %s", p.sources(), p.unknown.first)
	case p.contradictions.count > 0:
		return check.Malformed("every pair is contradicted, such as %s", p.contradictions.first)
	}
	return check.Malformed("every row is paired with itself")
}
