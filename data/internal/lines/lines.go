// Package lines reads UTF-8 text a line at a time, for the text formats.
package lines

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/data"
)

// Reader yields the lines of a text, starting with any in Ahead. The zero value
// has no others.
type Reader struct {
	Ahead  []string // the lines to return before reading any more
	Number int      // the number, from 1, of the line returned last
	Err    error    // why the text ended early

	r      *bufio.Reader
	ending byte
	long   []byte // a line that did not fit in r's buffer
}

// New returns a Reader of r.
func New(r io.Reader) *Reader {
	l := &Reader{r: bufio.NewReaderSize(r, 1<<16), ending: '\n'}
	// Some Macintosh spreadsheets end lines with a bare carriage return. The
	// first line's ending decides, so that elsewhere one can be part of a text.
	b, err := l.r.Peek(1 << 16)
	if err != nil && err != io.EOF {
		l.Err = err
	}
	if i := bytes.IndexAny(b, "\r\n"); i >= 0 {
		if rest := bytes.TrimLeft(b[i:], "\r"); len(rest) > 0 && rest[0] != '\n' {
			l.ending = '\r'
		}
	}
	return l
}

// Next returns the next line, without its ending or a byte-order mark. It
// returns false at the end of the text or on an error.
func (l *Reader) Next() (line string, ok bool) {
	if len(l.Ahead) > 0 {
		line, l.Ahead = l.Ahead[0], l.Ahead[1:]
		l.Number++
		return line, true
	}
	if l.r == nil || l.Err != nil {
		return "", false
	}
	b, err := l.r.ReadSlice(l.ending)
	if err == bufio.ErrBufferFull {
		l.long = append(l.long[:0], b...)
		for err == bufio.ErrBufferFull && len(l.long) <= data.MaxLine {
			b, err = l.r.ReadSlice(l.ending)
			l.long = append(l.long, b...)
		}
		b = l.long
	}
	switch {
	case len(b) > data.MaxLine:
		l.Err = fmt.Errorf("line %d: %w: a line may have %d MiB", l.Number+1, data.ErrLimit, data.MaxLine>>20)
	case err != nil && err != io.EOF:
		l.Err = err
	case !IsText(b):
		l.Err = fmt.Errorf("line %d: %w", l.Number+1, ErrNotText)
	case len(b) > 0:
		l.Number++
		for len(b) > 0 && (b[len(b)-1] == '\n' || b[len(b)-1] == '\r') {
			b = b[:len(b)-1]
		}
		return strings.TrimPrefix(string(b), "\ufeff"), true
	}
	return "", false
}

// ErrNotText is the error for a line that fails [IsText].
var ErrNotText = fmt.Errorf("%w: it is not UTF-8 text, or has a zero byte; "+
	"unpack an archive, save the file as UTF-8, or convert it with "+
	"iconv -f ENCODING -t UTF-8 (often WINDOWS-1252 or UTF-16)", data.ErrFormat)

// IsText reports whether b is UTF-8 with no zero byte.
func IsText(b []byte) bool { return utf8.Valid(b) && bytes.IndexByte(b, 0) < 0 }

// A sample has sampleLines lines that are not blank, or fewer, but at least
// minSampleLines, if they are long.
const (
	sampleLines    = 1000
	minSampleLines = 8
	sampleBytes    = 256 << 10
)

// IsShortSample reports whether a sample of count lines and size bytes needs another line.
func IsShortSample(count, size int) bool {
	return count < minSampleLines || count < sampleLines && size < sampleBytes
}

// Sample returns the first lines of the text, which Next will then return again.
func (l *Reader) Sample() (sample []string) {
	for count, size := 0, 0; IsShortSample(count, size); {
		line, ok := l.Next()
		if !ok {
			break
		}
		sample = append(sample, line)
		if line != "" || len(sample) > 100*sampleLines { // endless blank lines must end the sample too
			count, size = count+1, size+len(line)
		}
	}
	l.Ahead, l.Number = sample, 0
	return sample
}

// Pool keeps one copy of each distinct string, so that a label does not keep
// its whole line in memory.
type Pool map[string]string

// Get returns the pool's copy of s.
func (p Pool) Get(s string) string {
	kept, ok := p[s]
	if !ok {
		kept = strings.Clone(s)
		p[kept] = kept
	}
	return kept
}
