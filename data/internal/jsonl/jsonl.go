// Package jsonl reads a table from JSON Lines, which has an object on each line,
// or from one JSON list of such objects:
//
//	{"id": 7, "label": "tea", "embedding": [0.25, 2.75]}
//
// Fields are the columns, and a list of numbers is a run of them. A nested field
// is named by its dotted path, such as data.0.embedding. The first records show which
// fields there are, and fields.go says how they get their roles. A record that
// is only a list is taken for an embedding.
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
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/column"
)

// opening matches the start of the kinds of JSON that can be read.
var opening = regexp.MustCompile(`^\x{feff}?\s*(` +
	`(\[\s*)?\{\s*"([^"\\]|\\.)*"\s*:|` + // an object, or a list of them
	`\[[-\d\s.eE+]+,[-\d\s.eE+,]*(\]\s*($|\[)|$)|` + // a list of numbers
	`\[\s*\[\s*(-?[\d.][-\d.eE+]*|null|NaN)\s*(,|\]\s*,))`) // a list of such lists

// Detect reports whether a file that begins with start is JSON.
func Detect(start []byte) bool { return opening.Match(start) }

// Read reads a table from UTF-8 text. source names it in errors.
func Read(r io.Reader, source string, opts data.ReadOptions) (*data.Table, error) {
	b, err := read(newRecords(r), opts)
	if err != nil {
		return check.In(source, nil, err)
	}
	return b.Finish(source)
}

func read(in *records, opts data.ReadOptions) (*builder, error) {
	sample := in.sample()
	if in.err != nil {
		return nil, in.err
	}
	f, err := findFields(sample)
	if err != nil {
		return nil, err
	}
	r, err := f.assignRoles(opts)
	if err != nil {
		return nil, err
	}
	b := &builder{fields: f}
	if b.Builder, err = r.Builder(true); err != nil {
		return nil, err
	}
	b.labelSeparator, b.textSeparator = check.Separators(opts)
	for rec, ok := in.next(); ok; rec, ok = in.next() {
		if err := b.add(rec); err != nil {
			return nil, fmt.Errorf("%s: %w", rec.where(), err)
		}
	}
	b.Table.LabelSeparator = cmp.Or(opts.LabelSeparator, b.Table.LabelSeparator)
	return b, in.err
}

// object is a line's fields, not yet decoded.
type object map[string]json.RawMessage

// notJSON matches the strings of a line, so as to skip them, and the words that
// Python writes for numbers that are not finite.
var notJSON = regexp.MustCompile(`"([^"\\]|\\.)*"|NaN|Infinity`)

// toStandardJSON wraps a bare list in an object, and replaces Python's NaN and Infinity.
func toStandardJSON(line string) []byte {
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

// parse returns the object in a record.
func parse(line string) (o object, err error) {
	err = json.Unmarshal(toStandardJSON(line), &o)
	if err != nil || o == nil {
		return nil, check.Malformed("%.40q is not a whole JSON object; "+
			"write one object a line or one list of them, as jq -c '.data[]' does for a list under \"data\"", line)
	}
	return o, nil
}

// at returns the value at a path of keys and indices, or nil if there is none.
func (o object) at(path []string) json.RawMessage {
	value := o[path[0]]
	for _, key := range path[1:] {
		parent := value
		value = nil
		for name, member := range members(parent) {
			if name == key {
				value = member
			}
		}
	}
	return value
}

// builder adds records to a table.
type builder struct {
	*column.Builder
	*fields
	row       []float64
	lateNotes int

	labelSeparator, textSeparator string // between the items of a list
}

// maxAbsent bounds the fields that a row may leave out, because each takes
// memory though it takes no room in the file.
const maxAbsent = 100

func (b *builder) add(rec record) error {
	t := b.Table
	o, err := parse(rec.text)
	if err != nil {
		return err
	}
	if !rec.inList {
		t.Lines = append(t.Lines, rec.number)
	}
	b.noteLate(o, rec)
	if absent := len(b.Numbers) + len(b.Categories) + len(b.Texts) + len(b.Undecided) - len(o); absent > maxAbsent {
		return fmt.Errorf("%w: a row may leave out %d fields; write them as null", data.ErrLimit, maxAbsent)
	}
	if b.Label >= 0 {
		value := o.at(b.paths[b.Label])
		label, isList := asText(value, b.labelSeparator), bytes.HasPrefix(value, []byte("["))
		if isList && (label == "" || strings.Contains(label, b.labelSeparator)) {
			t.LabelSeparator = b.labelSeparator
		} else if label == "" && b.Options.Labels == data.LabelsRequired {
			return check.Malformed("field %s has no label; give the row one, or remove it", b.Quoted(b.Label))
		}
	}
	b.row = b.row[:0]
	for _, j := range b.Numbers {
		value := o.at(b.paths[j])
		if b.Columns[j].Kind != column.Vector && bytes.HasPrefix(value, []byte(`"`)) {
			f, isFormatted := b.ModelFormat(j)
			if v, ok := column.Parse(asText(value, ""), f); ok && (isFormatted || math.IsNaN(v)) {
				b.row = append(b.row, v)
				continue
			}
		}
		if b.row, err = appendNumbers(b.row, b.Columns[j], value); err != nil {
			return fmt.Errorf("field %s: %w", b.Quoted(j), err)
		}
	}
	return b.Add(b.row, func(j int) string {
		separator := "|"
		switch {
		case j == b.Label:
			separator = b.labelSeparator
		case j == b.ID:
			separator = " "
		case slices.Contains(b.Texts, j):
			separator = b.textSeparator
		}
		return asText(o.at(b.paths[j]), separator)
	})
}

// maxLateNotes is the most notes about fields that first appear after the sample.
const maxLateNotes = 10

// noteLate adds a note about any fields that the sample did not show.
func (b *builder) noteLate(o object, rec record) {
	var late []string
	for name := range o {
		if _, seen := b.index[name]; !seen && b.lateNotes < maxLateNotes {
			b.index[name], late = -1, append(late, name)
		}
	}
	if late != nil {
		b.lateNotes++
		b.Table.Notes = append(b.Table.Notes, fmt.Sprintf(
			"%s is the first with %.60q, which is too late to be used; give a field a value in the first row",
			rec.where(), slices.Min(late)))
	}
}

// asText returns a value as text: a string's contents, a number's digits as
// written, or a list's items with separator between them.
func asText(value json.RawMessage, separator string) string {
	items := []json.RawMessage{value}
	if bytes.HasPrefix(value, []byte("[")) {
		var list []json.RawMessage
		if err := json.Unmarshal(value, &list); err == nil {
			items = list
		}
	}
	texts := make([]string, len(items))
	for k, item := range items {
		if err := json.Unmarshal(item, &texts[k]); err != nil { // it is not a string, or is absent
			texts[k] = string(item)
		}
	}
	return strings.TrimSpace(strings.Join(texts, separator))
}

// appendNumbers appends the numbers of value, which is valid JSON or absent.
func appendNumbers(row []float64, c column.Column, value json.RawMessage) ([]float64, error) {
	items := string(value)
	if c.Kind == column.Vector {
		if strings.HasPrefix(items, `"`) {
			return column.AppendVector(row, asText(value, ""), c.Width)
		}
		list, ok := strings.CutPrefix(items, "[")
		if !ok || strings.Count(list, ",")+1 != c.Width || strings.TrimSpace(list) == "]" {
			return nil, check.Malformed("it should be a list of %d numbers, as in the first rows, but is %.40q",
				c.Width, items)
		}
		items = list[:len(list)-1]
	}
	for item := range strings.SplitSeq(items, ",") {
		item = strings.TrimSpace(item)
		v, err := strconv.ParseFloat(item, 64)
		switch {
		case item == "" || item == "null":
			v = math.NaN()
		case item == "true":
			v = 1
		case item != "false" && errors.Is(err, strconv.ErrSyntax):
			return nil, check.Malformed(
				"it should hold numbers, but has %.40s; write a number without quotes, or null", item)
		}
		row = append(row, v)
	}
	return row, nil
}
