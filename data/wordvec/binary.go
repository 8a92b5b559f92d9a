package wordvec

// This file reads word2vec's binary form, which begins with the same count line as its text.
// Each word is followed by a space and its little-endian float32 values, and by most writers
// with a newline.

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/internal/lines"
)

// startBytes is enough to tell the two forms apart, and is the limit on a word in the binary one.
const startBytes = 1 << 16

// binaryOpening matches the count line and the first word.
var binaryOpening = regexp.MustCompile(`^\d+ (\d{1,9}) ?\n[^ \n]+ `)

// isBinary reports whether the bytes that would be the first vector hold anything but numerals.
func isBinary(start []byte) bool {
	match := binaryOpening.FindSubmatch(start)
	if match == nil {
		return false
	}
	width, _ := strconv.Atoi(string(match[1]))
	vector := start[len(match[0]):]
	vector = vector[:min(len(vector), 4*min(width, MaxWidth))]
	// In text, those bytes may run on into the next word, and end within a character.
	line, _, _ := bytes.Cut(vector, []byte("\n"))
	if len(bytes.Fields(line)) >= width && lines.IsText(line) {
		return false
	}
	return !lines.IsText(vector)
}

func (p *parser) readBinary(ctx context.Context, in *bufio.Reader) error {
	line, _ := in.ReadString('\n') // isBinary has seen it
	if err := p.readWidth(strings.TrimSpace(line)); err != nil {
		return err
	}
	vector := make([]byte, 4*p.width)
	for ctx.Err() == nil {
		spelled, err := in.ReadSlice(' ')
		word := strings.ToValidUTF8(strings.Trim(string(spelled), " \n"), "\ufffd") // word2vec cuts long words anywhere
		if err == io.EOF && word == "" {
			return nil
		}
		if err == nil {
			_, err = io.ReadFull(in, vector)
		}
		if err != nil {
			return fmt.Errorf("word %d: %w", p.count+1, check.CutShort(err))
		}
		if err := p.addBinary(word, vector); err != nil {
			return fmt.Errorf("word %d: %w", p.count, err)
		}
	}
	return ctx.Err()
}

func (p *parser) addBinary(word string, vector []byte) error {
	admitted, err := p.admit(word)
	if !admitted {
		return err
	}
	if word == "" || strings.ContainsAny(word, "\x00\t\r\n") {
		return check.Malformed("%.40q is not a word; does the first line give the right width?", word)
	}
	for b := range slices.Chunk(vector, 4) {
		x := math.Float32frombits(binary.LittleEndian.Uint32(b))
		if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
			return check.Malformed("the vector of %.40q is not finite", word)
		}
		p.values = append(p.values, x)
	}
	return nil
}
