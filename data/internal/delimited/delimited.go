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
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/internal/slice"
)

// Read reads a table from UTF-8 text. source names it in errors.
func Read(r io.Reader, source string, opts data.ReadOptions) (*data.Table, error) {
	b, err := read(lines.New(r), opts)
	if err != nil {
		return check.In(source, nil, err)
	}
	t, err := b.Finish(source)
	if err == nil && !opts.Format2 && endsWithTotal(t) {
		last := t.Len() - 1
		t.Notes = append(t.Notes, fmt.Sprintf("line %d is the total of the other rows, and is skipped", t.Lines[last]))
		t = t.Subset(slice.UpTo(last))
	}
	return t, err
}

func read(in *lines.Reader, opts data.ReadOptions) (*builder, error) {
	l := findLayout(in.Sample(), opts)
	var row record
	for range l.titles {
		l.read(in, &row)
	}
	if l.header != nil {
		l.read(in, &row)
	}
	hasRows := in.Err == nil && l.read(in, &row)
	if in.Err != nil {
		return nil, in.Err
	}
	if !hasRows {
		return nil, check.ErrNoRows
	}
	b, err := newBuilder(l, opts)
	if err != nil {
		return nil, err
	}
	for more := true; more; more = l.read(in, &row) {
		if row.comment {
			b.comments++
		} else if err := b.add(row); err != nil {
			return nil, fmt.Errorf("line %d: %w", row.line, err)
		}
	}
	b.noteSkipped()
	return b, in.Err
}

// builder adds records to a table.
type builder struct {
	*column.Builder
	*layout
	row []float64

	formats []format // of each of the Numbers
	noted   bool     // a note already says that a decimal mark is a guess

	comments, empty int // lines that were skipped between the rows
}

func newBuilder(l *layout, opts data.ReadOptions) (*builder, error) {
	r, err := assignRoles(l, opts)
	if err != nil {
		return nil, err
	}
	b := &builder{layout: l}
	if b.Builder, err = r.Builder(l.header != nil); err != nil {
		return nil, err
	}
	if l.isPlainLines() && len(r.Texts) == 1 {
		b.Table.Texts[0].Name = "text"
	}
	b.findFormats()
	return b, nil
}

func (b *builder) add(r record) (err error) {
	t := b.Table
	if err := b.checkWidth(r); err != nil {
		return err
	}
	if t.Lines != nil {
		b.empty += r.empty
	}
	t.Lines = append(t.Lines, r.line)
	if b.Label >= 0 && r.cells[b.Label] == "" && b.Options.Labels == data.LabelsRequired {
		return check.Malformed("column %s has no label; give the row one, or remove it", b.Quoted(b.Label))
	}
	row, columns := b.row[:0], b.Columns
	for k, j := range b.Numbers {
		cell := r.cells[j]
		if columns[j].Kind == column.Vector {
			if row, err = column.AppendVector(row, cell, columns[j].Width); err != nil {
				return fmt.Errorf("column %s: %w", b.Quoted(j), err)
			}
			continue
		}
		value, err := b.number(cell, j, &b.formats[k], r.line)
		if err != nil {
			return err
		}
		row = append(row, value)
	}
	b.row = row
	return b.Add(row, func(j int) string { return r.cells[j] })
}

// noteSkipped notes how many comments were skipped. With a model it also notes the empty
// rows, since the results will have no row for them.
func (b *builder) noteSkipped() {
	t := b.Table
	if b.comments > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("lines that begin with # are skipped: %d", b.comments))
	}
	if b.empty > 0 && b.Options.Schema != nil {
		t.Notes = append(t.Notes,
			fmt.Sprintf("empty rows between the others are skipped, and have no place in the results: %d", b.empty))
	}
}

// endsWithTotal reports whether the last row is a spreadsheet's sum of the others: it alone
// has such a label, and one of its numbers is the sum of its column.
func endsWithTotal(t *data.Table) bool {
	last := len(t.Labels) - 1
	if last < 2 || t.Numbers == nil {
		return false
	}
	label := t.Labels[last]
	saysTotal := slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.ToLower(label))
	if !saysTotal || slices.Index(t.Labels, label) < last {
		return false
	}
	for j, total := range t.Numbers.Row(last) {
		sum := 0.0
		for i := range last {
			if v := float64(t.Numbers.At(i, j)); !math.IsNaN(v) {
				sum += v
			}
		}
		if math.Abs(sum-float64(total)) < 1e-3*math.Abs(sum) {
			return true
		}
	}
	return false
}

// checkWidth refuses a row with too few cells, or with too many that are not empty.
func (l *layout) checkWidth(r record) error {
	switch n := len(r.cells); {
	case n >= l.width && strings.Join(r.cells[l.width:], "") == "":
		return nil
	case l.twoCells:
		return check.Malformed("there is no tab; write each row on one line, as a label, a tab and a text")
	default:
		return check.Malformed("it has %d cells and other rows have %d; "+
			"complete or remove the row, and quote any cell that holds %q", n, l.width, l.separator)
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
		err = l.checkWidth(row)
		if err == nil {
			err = check.Size(int64(len(labels)), 1)
			labels = append(labels, strings.Clone(row.cells[j]))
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
