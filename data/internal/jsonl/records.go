package jsonl

// This file divides the text into records, which are either its lines or the items of one JSON
// list.

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
)

// record is the text of a row: a line, or an item of the list that the whole file is.
type record struct {
	text   string
	number int // the number of the line or the item, from 1
	inList bool
}

func (r record) where() string {
	if r.inList {
		return fmt.Sprintf("row %d", r.number)
	}
	return fmt.Sprintf("line %d", r.number)
}

// records yields the records of a file.
type records struct {
	ahead []record
	err   error // why they ended early

	lines *lines.Reader // nil if the file is a list
	list  *bufio.Reader // nil once the list has ended
	items int
}

// listOpening matches the start of a list of objects or lists, and captures it up to the first item.
var listOpening = regexp.MustCompile(`^(\x{feff}?\s*\[)\s*[\[{]`)

func newRecords(r io.Reader) *records {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(buffered.Size())
	if err != nil && err != io.EOF {
		return &records{err: err}
	}
	match := listOpening.FindSubmatch(start)
	if match == nil {
		return &records{lines: lines.New(buffered)}
	}
	_, err = buffered.Discard(len(match[1]))
	return &records{list: buffered, err: err}
}

// sample returns the first records, which next will then return again.
func (in *records) sample() (sample []record) {
	for size := 0; lines.IsShortSample(len(sample), size); {
		rec, ok := in.next()
		if !ok {
			break
		}
		sample, size = append(sample, rec), size+len(rec.text)
	}
	in.ahead = sample
	return sample
}

// next returns the next record that is not blank. It returns false at the end or on an error.
func (in *records) next() (rec record, ok bool) {
	switch {
	case len(in.ahead) > 0:
		rec, in.ahead = in.ahead[0], in.ahead[1:]
		return rec, true
	case in.lines != nil:
		for line, ok := in.lines.Next(); ok; line, ok = in.lines.Next() {
			line = strings.TrimSpace(line)
			if line != "" {
				return record{text: line, number: in.lines.Number}, true
			}
		}
		in.err = in.lines.Err
	case in.list != nil && in.err == nil:
		in.items++
		text, err := in.item()
		rec = record{string(bytes.TrimSpace(text)), in.items, true}
		if err == nil && !lines.IsText(text) {
			err = lines.ErrNotText
		}
		if err != nil {
			in.err = fmt.Errorf("%s: %w", rec.where(), err)
		}
		return rec, err == nil
	}
	return rec, false
}

// item reads up to the comma or bracket that ends an item. It only follows the
// nesting, since json.Decoder would refuse Python's NaN and has no limit on size.
func (in *records) item() (text []byte, err error) {
	var depth int
	var quoted, escaped bool
	for len(text) <= data.MaxLine {
		c, err := in.list.ReadByte()
		switch {
		case err != nil:
			return nil, check.CutShort(err)
		case escaped:
			escaped = false
		case c == '"':
			quoted = !quoted
		case quoted:
			escaped = c == '\\'
		case depth == 0 && c == ',':
			return text, nil
		case depth == 0 && c == ']':
			return text, in.end()
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
		text = append(text, c)
	}
	return nil, fmt.Errorf("%w: an item may have %d MiB", data.ErrLimit, data.MaxLine>>20)
}

// end checks that nothing follows the list.
func (in *records) end() error {
	rest, err := io.ReadAll(io.LimitReader(in.list, data.MaxLine))
	in.list = nil
	if err == nil && len(bytes.TrimSpace(rest)) > 0 {
		return check.Malformed("more follows the end of the list; " +
			"write one object a line, as jq -c '.[]' does for lists")
	}
	return err
}
