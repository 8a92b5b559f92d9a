// Package wordvec learns word vectors, and reads them from text as GloVe, word2vec
// and fastText write them: a word and its numbers on each line, perhaps under a
// line that gives the numbers of words and dimensions. It also reads word2vec's
// binary form, and either one compressed with gzip or bzip2.
//
// The count line, or else the first vector, fixes the width. Numbers are
// then counted from the end of a line, so a word may hold spaces.
package wordvec

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/lines"
	"github.com/evenness/evenness/data/internal/unpack"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/mat"
)

// MaxWidth is the length of the longest vector that is read.
const MaxWidth = 1 << 14

// Vectors holds a vector for each of some words.
type Vectors struct {
	Words  []string            // distinct, and in the file's order
	Values *mat.Dense[float32] // a row for each word
}

// Load is [Read] for the file at path, which its errors name.
func Load(ctx context.Context, path string, keep func(word string) bool) (*Vectors, error) {
	return fromfile.Read(path, func(r io.Reader) (*Vectors, error) { return Read(ctx, r, keep) })
}

// Read reads the vectors of the words that keep accepts, or of all if it is nil.
// The other words' numbers are counted, but neither parsed nor stored. Of a
// repeated word, the first vector counts. Errors in the text wrap
// [data.ErrFormat] or [data.ErrLimit].
func Read(ctx context.Context, r io.Reader, keep func(word string) bool) (*Vectors, error) {
	p := parser{keep: keep, declared: -1, seen: map[string]bool{}}
	contents, _, err := unpack.Reader(r)
	if err != nil {
		return nil, err
	}
	in := bufio.NewReaderSize(contents, startBytes)
	start, err := in.Peek(startBytes)
	switch {
	case err != nil && err != io.EOF:
	case isBinary(start):
		err = p.readBinary(ctx, in)
	default:
		err = p.readText(ctx, lines.New(in))
	}
	switch {
	case err != nil:
		return nil, err
	case p.declared >= 0 && p.declared != p.count:
		return nil, fmt.Errorf("%w: the first line promises %d words, but %d follow; "+
			"fetch the file again, or delete that line if you cut the file on purpose",
			data.ErrFormat, p.declared, p.count)
	case p.count == 0:
		return nil, fmt.Errorf("%w: there are no word vectors in it", data.ErrFormat)
	}
	return &Vectors{p.words, mat.FromSlice(len(p.words), p.width, p.values)}, nil
}

// separators lie between the fields of a line. Other kinds of space occur inside words.
const separators = " \t"

type parser struct {
	keep     func(string) bool
	width    int
	declared int64 // the number of words that the count line gives, or -1
	count    int64
	seen     map[string]bool
	words    []string
	values   []float32
	fields   []string
}

func (p *parser) readText(ctx context.Context, in *lines.Reader) error {
	for line, ok := in.Next(); ok; line, ok = in.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := p.add(strings.Trim(line, separators)); err != nil {
			return fmt.Errorf("line %d: %w", in.Number, err)
		}
	}
	if errors.Is(in.Err, lines.ErrNotText) {
		return fmt.Errorf("%w; of binary formats, only word2vec's is read, so for fastText take the .vec file", in.Err)
	}
	return in.Err
}

// admit counts a word, and reports whether its vector is to be stored next.
func (p *parser) admit(word string) (bool, error) {
	p.count++
	if p.seen[word] || p.keep != nil && !p.keep(word) {
		return false, nil
	}
	if len(p.values) > data.MaxValues-p.width {
		return false, fmt.Errorf("%w: the vectors may hold %d numbers", data.ErrLimit, data.MaxValues)
	}
	word = strings.Clone(word) // so that the line can be freed
	p.seen[word] = true
	p.words = append(p.words, word)
	return true, nil
}

// add reads a line that has no separators around it.
func (p *parser) add(line string) error {
	switch {
	case line == "":
		return nil
	case strings.ContainsRune(line, '\r'):
		return fmt.Errorf("%w: a carriage return stands inside it; save the file with LF or CRLF line endings",
			data.ErrFormat)
	case p.width == 0:
		err := p.readWidth(line)
		if err != nil || p.declared >= 0 { // a count line holds no vector
			return err
		}
	}

	word := line
	for i := p.width - 1; i >= 0; i-- {
		word, p.fields[i] = cutLast(word)
		if word == "" {
			return fmt.Errorf("%w: expected a word and %d numbers, but the line has %d fields; is the file cut short?",
				data.ErrFormat, p.width, p.width-i)
		}
	}
	// "route 66" is a word, but "route 0.66" is a vector that is too long.
	if rest, last := cutLast(word); rest != "" && strings.Contains(last, ".") && isNumber(last) {
		return fmt.Errorf("%w: it has more than the %d numbers that the first line calls for", data.ErrFormat, p.width)
	}
	admitted, err := p.admit(word)
	if !admitted {
		return err
	}
	for _, field := range p.fields {
		x, err := strconv.ParseFloat(field, 32)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return fmt.Errorf("%w: %.40q is not a finite number such as -0.25; the word should have %d",
				data.ErrFormat, field, p.width)
		}
		p.values = append(p.values, float32(x))
	}
	return nil
}

// readWidth finds the width from the first line, which is a count line or a vector.
func (p *parser) readWidth(line string) error {
	rest, last := cutLast(line)
	words, err1 := strconv.ParseUint(rest, 10, 63)
	width, err2 := strconv.ParseUint(last, 10, 63)
	if err1 == nil && err2 == nil {
		p.declared = int64(words)
	} else {
		for width = 0; rest != "" && isNumber(last); width++ {
			rest, last = cutLast(rest)
		}
	}
	switch {
	case width == 0:
		return fmt.Errorf("%w: expected a word and its numbers with spaces between, "+
			"such as \"the 0.4 -0.25\", not %.40q", data.ErrFormat, line)
	case width > MaxWidth:
		return fmt.Errorf("%w: a vector may have %d numbers, not %d", data.ErrLimit, MaxWidth, width)
	}
	p.width, p.fields = int(width), make([]string, width)
	return nil
}

// cutLast takes the last field off s.
func cutLast(s string) (rest, last string) {
	i := strings.LastIndexAny(s, separators)
	return strings.TrimRight(s[:i+1], separators), s[i+1:]
}

func isNumber(s string) bool {
	_, err := strconv.ParseFloat(s, 32)
	return !errors.Is(err, strconv.ErrSyntax)
}
