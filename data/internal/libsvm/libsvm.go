// Package libsvm reads the sparse text format of LIBSVM and SVMlight:
//
//	label qid:7 index:value index:value # comment
//
// The query id and the comment are optional, and ignored. Indices may come in
// any order. The file does not say how wide it is, or whether it counts columns
// from 0 or from 1, so a model's schema settles both. Without one, a file is
// zero-based if it uses index 0, and as wide as its largest index needs.
//
// A row may have several labels, with commas between them, and then others may
// have none. The Extreme Classification Repository's files begin with a line of
// three counts, of rows, columns and labels, and number their columns from 0.
package libsvm

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
)

// Detect reports whether a file that begins with start is in this format,
// judging by the start of its first row that has more than a label.
func Detect(start []byte) bool {
	text := strings.TrimPrefix(string(start), "\ufeff")
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if label, pairs := split(line); len(pairs) > 0 && !countLine.MatchString(line) {
			for _, pair := range pairs[:min(len(pairs), 3)] {
				if _, err := parseEntry(pair); err != nil && !errors.Is(err, data.ErrLimit) {
					return false
				}
			}
			// A row of a CSV file can end in a time of day.
			return strings.Trim(label, "0123456789,.+-") == "" || !strings.ContainsAny(label, ",;")
		}
	}
	return false
}

// countLine matches a line that gives the numbers of rows, columns and labels.
var countLine = regexp.MustCompile(`^\s*(\d{1,9})\s+(\d{1,9})\s+\d+\s*$`)

// split returns a line's label, if it has one, and its index:value pairs.
func split(line string) (label string, pairs []string) {
	line, _, _ = strings.Cut(line, "#")
	pairs = strings.Fields(line)
	if len(pairs) > 0 && !strings.Contains(pairs[0], ":") {
		label, pairs = pairs[0], pairs[1:]
	}
	if len(pairs) > 0 && strings.HasPrefix(pairs[0], "qid:") {
		pairs = pairs[1:]
	}
	return label, pairs
}

func parseEntry(pair string) (array.Entry, error) {
	before, after, _ := strings.Cut(pair, ":")
	index, indexErr := strconv.ParseUint(before, 10, 62)
	value, valueErr := strconv.ParseFloat(after, 32)
	if errors.Is(indexErr, strconv.ErrSyntax) || errors.Is(valueErr, strconv.ErrSyntax) {
		return array.Entry{}, check.Malformed("%.40q is not an index and a value, such as 7:0.5", pair)
	}
	return array.Entry{Column: int32(index), Value: float32(value)}, check.SparseSize(0, int64(index), 0)
}

// canonical spells a number one way, so that 1, +1 and 1.0 are one class.
// Several labels, which the format separates with commas, are joined by separator.
func canonical(label, separator string) string {
	parts := strings.Split(label, ",")
	for k, part := range parts {
		if n, err := strconv.ParseInt(part, 10, 64); err == nil {
			parts[k] = strconv.FormatInt(n, 10)
		} else if v, err := strconv.ParseFloat(part, 64); err == nil && v == 0 {
			parts[k] = "0"
		} else if err == nil && math.Abs(v) < 1<<53 { // beyond that, distinct labels could merge
			parts[k] = strconv.FormatFloat(v, 'f', -1, 64)
		}
	}
	return strings.Join(parts, separator)
}

// Read reads a sparse table from UTF-8 text. source names it in errors.
func Read(r io.Reader, source string, opts data.ReadOptions) (*data.Table, error) {
	t, err := read(lines.New(r), opts)
	return check.In(source, t, err)
}

// builder collects the rows, with their indices as the file gives them.
type builder struct {
	table   data.Table
	entries []array.Entry
	ends    []int             // where each row ends in entries
	labels  map[string]string // the canonical form of each spelling

	separator string // between a row's labels
	hasTags   bool   // some row has several

	rows, columns int // as a line of counts gives them, or 0
}

func read(in *lines.Reader, opts data.ReadOptions) (*data.Table, error) {
	if err := check.Plain(opts); err != nil {
		return nil, err
	}
	b := builder{labels: map[string]string{}}
	b.separator, _ = check.Separators(opts)
	unlabelled := 0 // the first line that has no label
	for line, ok := in.Next(); ok; line, ok = in.Next() {
		if len(b.ends) == 0 && b.rows == 0 && countLine.MatchString(line) {
			match := countLine.FindStringSubmatch(line)
			b.rows, _ = strconv.Atoi(match[1]) // nine digits cannot overflow
			b.columns, _ = strconv.Atoi(match[2])
			continue
		}
		label, pairs := split(line)
		if label == "" && len(pairs) == 0 {
			continue
		}
		if label == "" && unlabelled == 0 {
			unlabelled = in.Number
		}
		if err := b.add(label, pairs); err != nil {
			return nil, fmt.Errorf("line %d: %w", in.Number, err)
		}
		b.table.Lines = append(b.table.Lines, in.Number)
	}
	if in.Err != nil {
		return nil, in.Err
	}
	if len(b.ends) == 0 || len(b.entries) == 0 && opts.Schema == nil {
		return nil, check.ErrNoRows
	}
	if b.rows > 0 && b.rows != len(b.ends) {
		return nil, check.Malformed("the first line promises %d rows, but %d follow; "+
			"fetch the file again, or correct that line",
			b.rows, len(b.ends))
	}
	model := cmp.Or(opts.Schema, &data.Schema{})
	takesTags := b.hasTags || cmp.Or(opts.LabelSeparator, model.LabelSeparator, data.NoSeparator) != data.NoSeparator
	if unlabelled > 0 && opts.Labels == data.LabelsRequired && (!takesTags || len(b.labels) == 1) {
		return nil, check.Errorf("line %d: %w: the row has no label; give it one, or give Options.LabelsFile",
			unlabelled, data.ErrFormat)
	}
	if b.hasTags && (unlabelled > 0 || b.rows > 0) {
		b.table.LabelSeparator = b.separator
	}
	if _, none := b.labels[""]; none && len(b.labels) == 1 {
		b.table.Labels = nil
	}
	return b.finish(opts.Schema)
}

func (b *builder) add(label string, pairs []string) error {
	start := len(b.entries)
	for _, pair := range pairs {
		e, err := parseEntry(pair)
		if err != nil {
			return err
		}
		b.entries = append(b.entries, e)
	}
	row := b.entries[start:]
	array.SortRow(row)
	for k := 1; k < len(row); k++ {
		if row[k].Column == row[k-1].Column {
			return check.Malformed("index %d appears twice; keep one value", row[k].Column)
		}
	}
	class, ok := b.labels[label]
	if !ok {
		label = strings.Clone(label)
		class = canonical(label, b.separator)
		b.labels[label] = class
		b.hasTags = b.hasTags || strings.Contains(label, ",")
	}
	b.table.Labels, b.ends = append(b.table.Labels, class), append(b.ends, len(b.entries))
	return check.SparseSize(int64(len(b.ends)), 0, int64(len(b.entries)))
}

// finish settles the base and the width.
func (b *builder) finish(model *data.Schema) (*data.Table, error) {
	t := &b.table
	zero := slices.IndexFunc(b.entries, func(e array.Entry) bool { return e.Column == 0 }) // the first use of index 0
	largest := 0
	for _, e := range b.entries {
		largest = max(largest, int(e.Column))
	}
	t.Base = data.OneBased
	if zero >= 0 || largest < b.columns {
		t.Base = data.ZeroBased
	}
	if model != nil {
		t.Base = cmp.Or(model.Base, t.Base)
	}
	base := 0
	if t.Base == data.OneBased {
		base = 1
	}
	width := largest + 1 - base
	switch {
	case b.columns > 0 && largest > b.columns:
		return nil, check.Malformed("the first line promises %d columns, but index %d occurs; correct that line",
			b.columns, largest)
	case model == nil:
		width = max(width, b.columns)
		if err := check.SparseSize(0, int64(b.columns), 0); err != nil {
			return nil, err
		}
	case zero >= 0 && base == 1:
		row, _ := slices.BinarySearch(b.ends, zero+1)
		err := check.Unmatched("it uses index 0, and the model's training file never did; " +
			"number both files' columns from 1")
		return nil, fmt.Errorf("line %d: %w", t.Lines[row], err)
	case model.Numbers == 0:
		return nil, check.Unmatched("the model reads no numbers")
	case width > model.Numbers:
		t.Notes = append(t.Notes, fmt.Sprintf("indices above %d are ignored, since the model has no such features",
			model.Numbers-1+base))
		b.drop(model.Numbers + base)
	case model.Base == "" && base == 1 && width < model.Numbers:
		t.Notes = append(t.Notes, "no row uses index 0, so the indices are taken to start at 1")
	}
	if model != nil {
		width = model.Numbers
	}
	t.Sparse = array.Sparse(b.entries, b.ends, base, width)
	return t, nil
}

// drop removes the entries whose index is limit or more.
func (b *builder) drop(limit int) {
	kept, start := b.entries[:0], 0
	for i, end := range b.ends {
		for _, e := range b.entries[start:end] {
			if int(e.Column) < limit {
				kept = append(kept, e)
			}
		}
		b.ends[i], start = len(kept), end
	}
	b.entries = kept
}
