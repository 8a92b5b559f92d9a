// Package fasttext reads the text format of fastText's classifier:
//
//	__label__baking __label__bread how long should dough rest
//
// Each line is a text, and any of its words that begins with __label__ is a
// label. Labels keep that prefix, as fastText's own output does.
package fasttext

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/numeral"
)

const prefix = "__label__"

// Detect reports whether a file that begins with start is in this format: its first line has
// a label, and its lines are not all rows of a table whose labels have that prefix.
func Detect(start []byte) bool {
	text := strings.TrimSpace(strings.TrimPrefix(string(start), "\ufeff"))
	sample := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(sample) == 0 {
		return false
	}
	if len(sample) > 8 {
		sample = sample[:len(sample)-1] // it may be cut short
	}
	labels, _ := split(sample[0])
	return labels != nil && slices.ContainsFunc(sample, isExample)
}

// isExample reports whether a line is labels and a text, and not the cells of a table.
func isExample(line string) bool {
	labels, text := split(line)
	isNumbers := text != "" && !slices.ContainsFunc(strings.Fields(text), func(s string) bool { return !numeral.Is(s) })
	firstCell, _, _ := strings.Cut(line, "\t")
	labelsInCell, textInCell := split(firstCell)
	hasCells := strings.Contains(text, "\t") && (labelsInCell == nil || textInCell == "")
	return labels != nil && !isNumbers && !hasCells && !strings.ContainsAny(strings.Join(labels, ""), `,;|"`) &&
		!strings.Contains(text, prefix)
}

// split returns the labels on a line, and the rest of it. Any white space ends a label.
func split(line string) (labels []string, text string) {
	var rest strings.Builder
	for line != "" {
		end := strings.IndexFunc(line, unicode.IsSpace)
		if end < 0 {
			end = len(line)
		}
		_, space := utf8.DecodeRuneInString(line[end:])
		if strings.HasPrefix(line, prefix) {
			labels = append(labels, line[:end])
		} else {
			rest.WriteString(line[:end+space])
		}
		line = line[end+space:]
	}
	return labels, strings.TrimSpace(rest.String())
}

// Read reads a table of one text column from UTF-8 text. source names it in errors.
func Read(r io.Reader, source string, opts data.ReadOptions) (*data.Table, error) {
	t, err := read(lines.New(r), opts)
	return check.In(source, t, err)
}

func read(in *lines.Reader, opts data.ReadOptions) (*data.Table, error) {
	if err := check.Plain(opts); err != nil {
		return nil, err
	}
	t := &data.Table{LabelColumn: "1"}
	separator, _ := check.Separators(opts)
	pool := lines.Pool{}
	var texts []string
	for line, ok := in.Next(); ok; line, ok = in.Next() {
		labels, text := split(line)
		switch {
		case labels == nil && text == "":
			continue
		case labels == nil && opts.Labels == data.LabelsRequired:
			return nil, fmt.Errorf("line %d: %w", in.Number,
				check.Malformed("no word begins with %s; give the row a label, or remove it", prefix))
		case len(labels) > 1:
			t.LabelSeparator = cmp.Or(opts.LabelSeparator, separator)
		}
		t.Labels, t.Lines = append(t.Labels, pool.Get(strings.Join(labels, separator))), append(t.Lines, in.Number)
		texts = append(texts, text)
		if err := check.Size(int64(len(texts)), 1); err != nil {
			return nil, err
		}
	}
	if in.Err != nil {
		return nil, in.Err
	}
	if texts == nil {
		return nil, check.ErrNoRows
	}
	t.Texts = []data.TextColumn{{Name: "text", Values: texts}}
	if opts.Schema != nil {
		check.Rename(t, *opts.Schema)
	}
	return t, nil
}
