package delimited

// This file finds where the pairs begin in a file of them, and what each of its columns holds.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/numeral"
	"github.com/evenness/evenness/data/internal/verdict"
)

const maxPairColumns = 64

// The headings of a column of queries and of one of grades. A word for a verdict, such as
// "similar", heads a column of grades too.
var (
	queryHeading = regexp.MustCompile(`^(queries|(query|topic)([-_ ]?id)?|q_?id)$`)
	gradeHeading = regexp.MustCompile(`^(label|grade|score|rel|relevanc[ey]|judge?ment|verdict|target|y)$`)
)

// findLayout finds the rows of a sample, and their columns.
func (p *pairReader) findLayout(sample []string) error {
	p.findRows(sample, " ")
	if p.header == nil && p.isTREC(numeral.Is) {
		p.a, p.b, p.verdict, p.isQrels = 0, 2, 3, true
		return nil
	}
	p.findRows(sample, "\t;,| ")
	switch {
	case len(p.rows) == 0:
		return check.Malformed("no line names two rows of %s; write a pair a line, such as %s",
			p.sources(), p.example())
	case p.width > maxPairColumns && !slices.Contains(p.header, "left"):
		return fmt.Errorf("%w: a file of pairs may have %d columns; is this the table of rows?",
			data.ErrLimit, maxPairColumns)
	case p.isTREC(func(cell string) bool { return cell == "0" }) && !p.headsGrades(1):
		p.a, p.b, p.verdict, p.isQrels = 0, 2, 3, true
		return nil
	}
	if err := p.findColumns(); err != nil {
		return err
	}
	// A line of two mistyped ids looks like a header, unless it has a known heading.
	isHeader := p.header != nil && (p.verdict >= 0 || queryHeading.MatchString(p.heading(p.a)))
	if n := len(p.titles); n > 1 || n == 1 && !isHeader {
		p.notes = append(p.notes,
			fmt.Sprintf("the pairs are taken to begin at line %d, since no line above it names a row", p.rows[0].line))
	}
	return nil
}

// isTREC reports whether most lines are a query, an iteration, a document and a grade.
// The iteration means nothing. It is Q0, or passes the test.
func (p *pairReader) isTREC(isIteration func(string) bool) bool {
	return p.hasQueries() && p.width == 4 && len(p.rows) > 0 && p.share(func(r record) bool {
		return (isIteration(r.cells[1]) || strings.EqualFold(r.cells[1], "Q0")) && numeral.Is(r.cells[3])
	}) > 0.9
}

func (p *pairReader) mayName(cell string) bool {
	return p.names.mayName(cell) || p.queries.mayName(cell)
}

// isComment reports whether r is a comment: it begins with a # that is not part of an id, or of
// a spreadsheet's error, such as #N/A, which must not be skipped in silence.
func (p *pairReader) isComment(r record) bool {
	first := r.cells[0]
	isError := strings.HasSuffix(first, "!") || strings.HasSuffix(first, "?") || first == "#N/A"
	return r.comment || strings.HasPrefix(first, "#") && !p.mayName(first) && !isError
}

// findRows finds the separator, which is the first to divide a good part of the
// lines, and where the pairs begin: at the first line that names any row.
func (p *pairReader) findRows(sample []string, separators string) {
	isPair := func(r record) bool { return len(r.cells) > 1 && slices.ContainsFunc(r.cells, p.mayName) }
	var records []record
	p.layout = layout{}
	most := 0
	for _, separator := range []byte(separators) {
		d, in, divided := dialect{separator: separator}, &lines.Reader{Ahead: sample}, 0
		var read []record
		for r := (record{}); d.read(in, &r); r = (record{}) {
			for r.cells[len(r.cells)-1] == "" {
				r.cells = r.cells[:len(r.cells)-1]
			}
			if p.isComment(r) {
				continue
			}
			read = append(read, r)
			if isPair(r) {
				divided++
			}
		}
		if divided > 2*most {
			p.dialect, records, most = d, read, divided
		}
	}
	first := max(0, slices.IndexFunc(records, isPair))
	p.titles, p.rows = records[:first], records[first:]
	for _, r := range p.rows {
		p.width = max(p.width, len(r.cells))
	}
	if first > 0 && len(p.titles[first-1].cells) > 1 {
		p.header = p.titles[first-1].cells
		if len(p.header) == p.width-1 && len(p.rows[0].cells) == p.width && p.width > 3 {
			p.header = slices.Insert(p.header, 0, "") // R writes no name above its row names
		}
		if len(p.header) < p.width { // it is a title
			p.header = nil
		}
		p.width = max(p.width, len(p.header))
	}
	for i, r := range p.rows {
		missing := min(p.width, maxPairColumns) - min(len(r.cells), maxPairColumns)
		p.rows[i].cells = append(r.cells, make([]string, missing)...)
	}
}

// heading returns column j's heading in lower case, or "?" if there is no header.
func (p *pairReader) heading(j int) string {
	if p.header == nil {
		return "?"
	}
	return strings.TrimPrefix(strings.ToLower(p.header[j]), "is_")
}

// isReview reports whether the file is headed as the matcher's lists of pairs are.
func (p *pairReader) isReview() bool {
	return p.width > 1 && p.heading(p.a) == "left" && p.heading(p.b) == "right"
}

// headsGrades reports whether the heading of column j says that it holds grades.
func (p *pairReader) headsGrades(j int) bool {
	_, isVerdict := verdict.Parse(p.heading(j))
	return gradeHeading.MatchString(p.heading(j)) || isVerdict && len(p.heading(j)) > 1
}

// holds reports whether at least the given share of column j's cells pass a test.
func (p *pairReader) holds(j int, share float64, test func(string) bool) bool {
	return p.share(func(r record) bool { return test(r.cells[j]) }) >= share
}

// findColumns finds the grades, and the two columns that name rows. Under a header, only a
// heading makes a column the grades. Without one, they are the last column that can hold them.
func (p *pairReader) findColumns() error {
	places := data.MatchColumns(p.header, []string{"left", "right", "match", "probability"})
	if places[0] >= 0 && places[1] >= 0 && max(places[2], places[3]) >= 0 {
		p.a, p.b, p.verdict = places[0], places[1], places[2]
		return nil
	}
	var columns []int
	for j := range p.width {
		// An empty heading is pandas' index, and a column that is mostly empty holds remarks.
		isFilled := p.holds(j, 0.5, func(cell string) bool { return cell != "" })
		if p.heading(j) != "" && (isFilled || p.headsGrades(j) || p.header == nil && j == 2) {
			columns = append(columns, j)
		}
	}
	isGrade := func(cell string) bool { _, ok := p.grade(cell); return ok }
	p.verdict = -1
	if len(columns) > 2 {
		if p.header == nil {
			p.verdict = columns[len(columns)-1]
		}
		for _, j := range columns {
			if p.headsGrades(j) || p.header == nil && p.holds(j, 0.9, isGrade) {
				p.verdict = j
			}
		}
		columns = slices.DeleteFunc(columns, func(j int) bool { return j == p.verdict })
	}
	if p.verdict >= 0 {
		if similar, ok := verdict.Parse(p.heading(p.verdict)); ok && !similar {
			return check.Unmatched("under the heading %q it is not clear what a yes means; "+
				`call the column "similar", with 1 for a similar pair`, p.header[p.verdict])
		}
	}
	// Columns that cannot name rows are set aside, by ever stricter tests, until two are left.
	named := slices.Clone(columns)
	for _, mayNameRows := range []func(j int) bool{
		func(j int) bool { return p.holds(j, 0.5, p.mayName) },
		func(j int) bool { return !slices.Contains([]string{"id", "pair", "pair_id", "index"}, p.heading(j)) },
		func(j int) bool { return p.holds(j, 0.5, p.queries.has) || p.holds(j, 0.5, p.names.has) },
	} {
		if kept := slices.DeleteFunc(slices.Clone(named), func(j int) bool { return !mayNameRows(j) }); len(kept) >= 2 {
			named = kept
		}
	}
	for _, j := range slices.Backward(columns) {
		mayBeGrades := p.holds(j, 0.5, func(cell string) bool { return isGrade(cell) || numeral.Is(cell) })
		if p.verdict < 0 && len(columns) > 2 && mayBeGrades && (len(named) > 2 || !slices.Contains(named, j)) {
			return check.Unmatched("it is not clear whether column %.60q says how well a pair matches; "+
				`if it does, call it "grade", and otherwise remove it`, p.header[j])
		}
	}
	if len(named) != 2 {
		return check.Unmatched("two columns should name rows of %s, and %d do; "+
			"keep only those two and the verdict, as in %s",
			p.sources(), len(named), p.example())
	}
	if p.verdict < 0 && len(columns) > 2 {
		p.notes = append(p.notes, `no column is called "grade", so every pair is taken for a match`)
	}
	p.a, p.b = named[0], named[1]
	if p.hasQueries() && !queryHeading.MatchString(p.heading(p.a)) && queryHeading.MatchString(p.heading(p.b)) {
		p.a, p.b = p.b, p.a
	}
	p.isQrels = p.hasQueries() && p.heading(p.a) == "query-id" && p.heading(p.b) == "corpus-id"
	return nil
}
