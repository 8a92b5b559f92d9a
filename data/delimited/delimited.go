// Package delimited reads tables from text: CSV and TSV with or without a
// header, lines of label<TAB>text, and one text a line.
//
// Such files do not describe themselves, so reading takes three steps. The
// first lines show the layout: the separator, any title, the header and the
// kind of each column (layout.go, header.go). Those and the options give each column a
// role (roles.go). Then the whole file streams through once, and any row that
// does not fit is an error.
package delimited

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/numeral"
)

// Read reads a table from UTF-8 text. source names it in errors.
func Read(r io.Reader, source string, opts data.ReadOptions) (*data.Table, error) {
	t, err := read(lines.New(r), opts)
	return check.In(source, t, err)
}

func read(in *lines.Reader, opts data.ReadOptions) (*data.Table, error) {
	sample := in.Sample()
	if in.Err != nil {
		return nil, in.Err
	}
	l := findLayout(sample, opts)
	var row record
	for range l.titles {
		l.read(in, &row)
	}
	if l.header != nil {
		l.read(in, &row)
	}
	if !l.read(in, &row) {
		if in.Err != nil {
			return nil, in.Err
		}
		return nil, check.ErrNoRows
	}
	roles, err := assignRoles(l, opts)
	if err != nil {
		return nil, err
	}
	b := newBuilder(roles)
	for more := true; more; more = l.read(in, &row) {
		if row.comment {
			b.comments++
		} else if err := b.add(row); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
	}
	b.noteSkipped()
	b.noteTotal()
	b.table.Numbers = b.blocks.Matrix(len(b.numbers))
	return b.table, in.Err
}

// builder adds records to a table.
type builder struct {
	*roles
	table  *data.Table
	pool   lines.Pool
	row    []float32
	blocks array.Blocks

	mark byte
	sure bool // of the mark, or else the doubt has been noted

	comments, empty int // lines that were skipped between the rows
}

func newBuilder(r *roles) *builder {
	t := &data.Table{}
	for _, title := range r.titles {
		t.Notes = append(t.Notes, fmt.Sprintf("line %d is taken for a title, and skipped", title.line))
	}
	for _, note := range []string{r.doubt, r.reading} {
		if note != "" {
			t.Notes = append(t.Notes, note)
		}
	}
	if t.Notes = append(t.Notes, r.notes...); len(t.Notes) > maxNotes {
		t.Notes = append(t.Notes[:maxNotes], fmt.Sprintf("and %d more notes like these", len(t.Notes)-maxNotes))
	}
	if r.label >= 0 {
		t.LabelColumn = r.name(r.label)
	}
	for _, j := range r.categories {
		t.Categories = append(t.Categories, data.TextColumn{Name: r.name(j)})
	}
	for _, j := range r.texts {
		name := r.name(j)
		if r.isBare() && len(r.texts) == 1 {
			name = "text"
		}
		t.Texts = append(t.Texts, data.TextColumn{Name: name})
	}
	if r.header != nil {
		for _, j := range r.numbers {
			t.Columns = append(t.Columns, r.header[j])
		}
	}
	check.Rename(t, r.model)
	var marks numeral.Marks
	for _, j := range r.numbers {
		marks.Add(column(r.rows, j))
	}
	b := &builder{roles: r, table: t, pool: lines.Pool{}, row: make([]float32, len(r.numbers))}
	b.mark, b.sure = marks.Decimal(r.separator)
	return b
}

const maxNotes = 20

func (b *builder) add(r record) error {
	t := b.table
	if err := b.checkWidth(r); err != nil {
		return err
	}
	if err := check.Size(int64(len(t.Lines)+1), int64(len(b.numbers))); err != nil {
		return err
	}
	if t.Lines != nil {
		b.empty += r.empty
	}
	t.Lines = append(t.Lines, r.line)
	if b.id >= 0 {
		t.IDs = append(t.IDs, strings.Clone(r.cells[b.id]))
	}
	if b.label >= 0 {
		if r.cells[b.label] == "" && b.opts.Labels == data.LabelsRequired {
			return check.Malformed("column %s has no label; give the row one, or remove it", b.quoted(b.label))
		}
		t.Labels = append(t.Labels, b.pool.Get(r.cells[b.label]))
	}
	for k, j := range b.categories {
		t.Categories[k].Values = append(t.Categories[k].Values, b.pool.Get(r.cells[j]))
	}
	for k, j := range b.texts {
		t.Texts[k].Values = append(t.Texts[k].Values, r.cells[j])
	}
	for k, j := range b.numbers {
		value, ok := numeral.Parse(r.cells[j], b.mark)
		if !ok {
			return check.Malformed("column %s should hold numbers, but here it has %.40q; write a plain number such as 1234%c5, or leave the cell empty",
				b.quoted(j), r.cells[j], b.mark)
		}
		if !b.sure && numeral.Ambiguous(r.cells[j]) {
			b.sure, t.Notes = true, append(t.Notes, fmt.Sprintf("line %d, column %s: %s", r.line, b.quoted(j), numeral.Doubt(r.cells[j])))
		}
		b.row[k] = float32(value)
	}
	b.blocks.Add(b.row)
	return nil
}

// noteSkipped counts the comments, and the empty rows where a model's output would lack them.
func (b *builder) noteSkipped() {
	t := b.table
	if b.comments > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("lines that begin with # are skipped: %d", b.comments))
	}
	if b.empty > 0 && b.opts.Schema != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("empty rows between the others are skipped, and have no place in the results: %d", b.empty))
	}
}

// noteTotal points out a last row that looks like a spreadsheet's sum of the others.
func (b *builder) noteTotal() {
	t := b.table
	last := len(t.Labels) - 1
	if last > 0 && slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.ToLower(t.Labels[last])) && slices.Index(t.Labels, t.Labels[last]) == last {
		t.Notes = append(t.Notes, fmt.Sprintf("line %d, labelled %q, is read as data; remove it if it sums the other rows", t.Lines[last], t.Labels[last]))
	}
}

// checkWidth refuses a row with too few cells, or with too many that are not empty.
func (l *layout) checkWidth(r record) error {
	switch n := len(r.cells); {
	case n >= l.width && strings.Join(r.cells[l.width:], "") == "":
		return nil
	case l.pair:
		return check.Malformed("there is no tab; write each row on one line, as a label, a tab and a text")
	default:
		return check.Malformed("it has %d cells and other rows have %d; complete or remove the row, and quote any cell that holds %q", n, l.width, l.separator)
	}
}

// ReadLabels reads one label a line, skipping blank lines and a first line
// that says "label", or the column of that name in a table. source names the
// text in errors.
func ReadLabels(r io.Reader, source string) (labels []string, err error) {
	in := lines.New(r)
	l := findLayout(in.Sample(), data.ReadOptions{})
	j := data.MatchColumns(l.header, []string{"label"})[0]
	if j < 0 {
		l, j = &layout{width: 1}, 0
	}
	var row record
	for range l.titles {
		l.read(in, &row)
	}
	for err == nil && l.read(in, &row) {
		if row.comment {
			continue
		}
		if err = l.checkWidth(row); err == nil {
			labels, err = append(labels, strings.Clone(row.cells[j])), check.Size(int64(len(labels)), 1)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: line %d: %w", source, row.line, err)
	}
	if in.Err != nil {
		return nil, fmt.Errorf("%s: %w", source, in.Err)
	}
	if len(labels) > 0 && strings.EqualFold(labels[0], "label") && !slices.Contains(labels[1:], labels[0]) {
		labels = labels[1:]
	}
	return labels, nil
}
