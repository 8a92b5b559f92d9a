// Package jsonl reads a table from JSON Lines, which has an object on each line:
//
//	{"id": 7, "label": "tea", "embedding": [0.25, 2.75]}
//
// Fields are the columns, and an array of numbers is a run of them. The first
// lines show which fields there are, and fields.go says how they get their
// roles. A line that is only an array is taken for an embedding.
package jsonl

import (
	"bytes"
	"cmp"
	"encoding/json"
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

var opening = regexp.MustCompile(`^\x{feff}?\s*(\[\s*)?\{\s*"([^"\\]|\\.)*"\s*:|^\x{feff}?\s*\[[-\d\s.eE+]+,[-\d\s.eE+,]*(\]\s*($|\[)|$)`)

// Detect reports whether a file that begins with start is JSON.
func Detect(start []byte) bool { return opening.Match(start) }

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
	fields, err := findFields(sample)
	if err != nil {
		return nil, err
	}
	r, err := assignRoles(fields, opts)
	if err != nil {
		return nil, err
	}
	b := &builder{roles: r, table: r.emptyTable(), pool: lines.Pool{}, needLabel: opts.Labels == data.LabelsRequired}
	b.labelSeparator, b.textSeparator = check.Separators(opts)
	if err := check.Array(b.table, opts); err != nil {
		return nil, err
	}
	if opts.Schema != nil {
		check.Rename(b.table, *opts.Schema)
	}
	late := newLateFields(fields)
	for line, ok := in.Next(); ok; line, ok = in.Next() {
		o, err := parse(line)
		if err == nil && o != nil {
			b.table.Lines = append(b.table.Lines, in.Number)
			err = b.add(o)
			late.note(b.table, o, in.Number)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", in.Number, err)
		}
	}
	b.table.LabelSeparator = cmp.Or(opts.LabelSeparator, b.table.LabelSeparator)
	b.table.Numbers = b.blocks.Matrix(len(b.row))
	return b.table, in.Err
}

// object is a line's fields, not yet decoded.
type object map[string]json.RawMessage

// notJSON matches the strings of a line, so as to skip them, and the words that
// Python writes for numbers that are not finite.
var notJSON = regexp.MustCompile(`"([^"\\]|\\.)*"|NaN|Infinity`)

// standard returns line as a JSON object, if it is nearly one.
func standard(line string) []byte {
	if strings.HasPrefix(line, "[") {
		line = `{"embedding":` + line + "}"
	}
	if strings.Contains(line, "NaN") || strings.Contains(line, "Infinity") {
		line = notJSON.ReplaceAllStringFunc(line, func(s string) string {
			if standard, ok := map[string]string{"NaN": "null", "Infinity": "1e999"}[s]; ok {
				return standard
			}
			return s
		})
	}
	return []byte(line)
}

// parse returns the object on a line, or nil if the line is blank.
func parse(line string) (o object, err error) {
	if line = strings.TrimSpace(line); line == "" {
		return nil, nil
	}
	if err := json.Unmarshal(standard(line), &o); err != nil || o == nil {
		return nil, check.Malformed("%.40q is not a whole JSON object; write one object a line, as jq -c '.[]' does for a list", line)
	}
	return o, nil
}

// builder adds objects to a table.
type builder struct {
	*roles
	table     *data.Table
	needLabel bool
	pool      lines.Pool
	row       []float32
	blocks    array.Blocks

	labelSeparator, textSeparator string // between the items of a list
}

// lateFields finds the fields that the sample did not show.
type lateFields struct {
	seen  map[string]bool
	notes int
}

const maxLateNotes = 10

func newLateFields(sampled []*field) *lateFields {
	l := &lateFields{seen: map[string]bool{}}
	for _, f := range sampled {
		l.seen[f.name] = true
	}
	return l
}

func (l *lateFields) note(t *data.Table, o object, line int) {
	var late []*field
	for name := range o {
		if !l.seen[name] && l.notes < maxLateNotes {
			l.seen[name], late = true, append(late, &field{name: name})
		}
	}
	if late != nil {
		slices.SortFunc(late, func(a, b *field) int { return strings.Compare(a.name, b.name) })
		l.notes++
		t.Notes = append(t.Notes, fmt.Sprintf("line %d is the first with %s, which is too late to be used; give a field a value in the first row", line, list(late)))
	}
}

// maxAbsent bounds the fields that a row may leave out, because each takes
// memory though it takes no room in the file.
const maxAbsent = 100

func (b *builder) add(o object) (err error) {
	t := b.table
	if absent := len(b.numbers) + len(b.categories) + len(b.texts) - len(o); absent > maxAbsent {
		return fmt.Errorf("%w: a row may leave out %d fields; write them as null", data.ErrLimit, maxAbsent)
	}
	if b.id != nil {
		t.IDs = append(t.IDs, spell(o[b.id.name], " "))
	}
	if b.label != nil {
		value := o[b.label.name]
		label := spell(value, b.labelSeparator)
		if bytes.HasPrefix(value, []byte("[")) && strings.Contains(label, b.labelSeparator) {
			t.LabelSeparator = b.labelSeparator
		}
		if label == "" && b.needLabel {
			return check.Malformed("field %.60q has no label; give the row one, or remove it", b.label.name)
		}
		t.Labels = append(t.Labels, b.pool.Get(label))
	}
	for k, f := range b.categories {
		t.Categories[k].Values = append(t.Categories[k].Values, b.pool.Get(spell(o[f.name], "|")))
	}
	for k, f := range b.texts {
		t.Texts[k].Values = append(t.Texts[k].Values, spell(o[f.name], b.textSeparator))
	}
	b.row = b.row[:0]
	for _, f := range b.numbers {
		if b.row, err = f.appendNumbers(b.row, string(o[f.name])); err != nil {
			return fmt.Errorf("field %.60q: %w", f.name, err)
		}
	}
	b.blocks.Add(b.row)
	return check.Size(int64(len(t.Lines)), int64(len(b.row)))
}

// spell returns a value as text: a string's contents, a number's digits as
// written, or a list's items with separator between them.
func spell(value json.RawMessage, separator string) string {
	var items []json.RawMessage
	if len(value) == 0 || value[0] != '[' || json.Unmarshal(value, &items) != nil {
		items = []json.RawMessage{value}
	}
	texts := make([]string, len(items))
	for k, item := range items {
		if len(item) > 0 && json.Unmarshal(item, &texts[k]) != nil {
			texts[k] = string(item)
		}
	}
	return strings.TrimSpace(strings.Join(texts, separator))
}

// appendNumbers appends the numbers of value, which is valid JSON or absent.
func (f *field) appendNumbers(row []float32, value string) ([]float32, error) {
	if f.kind == vector {
		list, ok := strings.CutPrefix(value, "[")
		if !ok || strings.Count(list, ",")+1 != f.width || strings.TrimSpace(list) == "]" {
			return nil, check.Malformed("it should be a list of %d numbers, as in the first rows, but is %.40q", f.width, value)
		}
		value = list[:len(list)-1]
	}
	for item := range strings.SplitSeq(value, ",") {
		item = strings.TrimSpace(item)
		v, err := strconv.ParseFloat(item, 32)
		switch {
		case item == "" || item == "null":
			v = math.NaN()
		case item == "true":
			v = 1
		case item != "false" && errors.Is(err, strconv.ErrSyntax):
			return nil, check.Malformed("it should hold numbers, but has %.40s; write a number without quotes, or null", item)
		}
		row = append(row, float32(v))
	}
	return row, nil
}
