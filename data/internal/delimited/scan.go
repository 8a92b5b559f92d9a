package delimited

// This file divides lines into cells, with or without quoting.

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/lines"
)

// dialect is a way of dividing a line into cells.
type dialect struct {
	separator byte // a space stands for any run of spaces and tabs, and 0 for none
	twoCells  bool // only the first separator divides the line
	literal   bool // quotes are ordinary characters
}

// record is a row of the file.
type record struct {
	line  int
	cells []string

	comment bool // it began with "# " among spaces, as a remark or numpy.savetxt's header does
	empty   int  // the rows of only empty cells just above it
}

// read replaces r with the next record that is not blank. It returns false at
// the end of the text or on an error, which is then in l.Err.
func (d dialect) read(l *lines.Reader, r *record) bool {
	r.empty = 0
	for {
		line, ok := l.Next()
		if !ok {
			return false
		}
		r.line, r.cells = l.Number, r.cells[:0]
		if d.separator == ' ' {
			line, r.comment = strings.CutPrefix(strings.TrimSpace(strings.ReplaceAll(line, "\t", " ")), "# ")
		}
		for more := true; more && l.Err == nil; {
			var cell string
			cell, line, more = d.cut(l, line, d.twoCells && len(r.cells) == 1)
			r.cells = append(r.cells, cell)
			if len(r.cells) > data.MaxColumns {
				l.Err = fmt.Errorf("line %d: %w: a table may have %d columns", r.line, data.ErrLimit, data.MaxColumns)
			}
		}
		if l.Err != nil {
			return false
		}
		for _, cell := range r.cells {
			if cell != "" {
				return true
			}
		}
		if len(r.cells) > 1 || d.separator == 0 {
			r.empty++
		}
	}
}

// cut returns the first cell of line, without the spaces around it, and what
// follows its separator if it has one. A last cell runs to the end of the line.
func (d dialect) cut(l *lines.Reader, line string, last bool) (cell, rest string, more bool) {
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	if !d.literal && len(line) > 0 && line[0] == '"' {
		if cell, rest, ok := d.unquote(l, line[1:], last); ok {
			return strings.TrimSpace(cell), rest[min(1, len(rest)):], rest != ""
		}
	}
	if i := strings.IndexByte(line, d.separator); i >= 0 && !last {
		cell = line[:i]
		if i > 0 && (mayBeSpace(cell[0]) || mayBeSpace(cell[i-1])) { // this test is quicker than TrimSpace
			cell = strings.TrimSpace(cell)
		}
		return cell, line[i+1:], true
	}
	return strings.TrimSpace(line), "", false
}

func mayBeSpace(b byte) bool { return b <= ' ' || b >= utf8.RuneSelf }

// unquote reads a quoted cell, as in RFC 4180, from just after its opening
// quote. It returns false if the quote turns out to be part of the text, as in
// `"Hello" he said`. Tab-separated files are often written with no quoting at
// all, so there a quote left open never swallows the lines below.
func (d dialect) unquote(l *lines.Reader, line string, last bool) (cell, rest string, ok bool) {
	var text strings.Builder
	opened := l.Number
	for text.Len() <= data.MaxLine {
		before, after, found := strings.Cut(line, `"`)
		text.WriteString(before)
		if !found {
			if d.separator == '\t' {
				return "", "", false
			}
			next, more := l.Next()
			if !more {
				break
			}
			line = next
			text.WriteByte('\n')
		} else if strings.HasPrefix(after, `"`) { // a doubled quote
			line = after[1:]
			text.WriteByte('"')
		} else {
			if d.separator != ' ' {
				after = strings.TrimLeft(after, " ")
			}
			endsCell := after == "" || after[0] == d.separator && !last
			if endsCell || l.Number == opened {
				return text.String(), after, endsCell
			}
			break
		}
	}
	if l.Err == nil {
		l.Err = fmt.Errorf(`line %d: %w: a quote opens here and is not closed; `+
			`write a quote inside a quoted cell as ""`, opened, data.ErrFormat)
	}
	return "", "", false
}
