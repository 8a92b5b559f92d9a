package feature

// This file gives all the ways of writing a text one spelling.

import (
	"encoding/binary"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/evenness/evenness/internal/unitext"
)

// fold returns text in Unicode's form NFKC, with full case folding, and without the characters
// that only style others. Accents are kept.
func fold(text string) string {
	text = unitext.Fold(unitext.NFKD(strings.Map(simplify, text)))
	// Turkish has the pairs İ and i, I and ı, and other languages I and i. So all four are one letter.
	return unitext.NFC(strings.ReplaceAll(strings.ReplaceAll(text, "i\u0307", "i"), "ı", "i"))
}

// appendFolded appends fold(text) to b. Most texts can be folded a character at a time, which is far quicker.
func appendFolded(b []byte, text string) []byte {
	start := len(b)
	for rest := text; rest != ""; {
		ascii := unitext.ASCIIPrefix(rest)
		b, rest = append(b, rest[:ascii]...), rest[ascii:]
		for rest != "" && rest[0] >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(rest)
			folded := characterOf(r).folded
			if folded == 0 {
				return append(b[:start], fold(text)...)
			}
			b, rest = utf8.AppendRune(b, folded), rest[size:]
		}
	}
	lowerASCII(b[start:])
	return b
}

// lowerASCII puts the ASCII letters of b in lower case, eight bytes at a time.
func lowerASCII(b []byte) {
	const ones = 0x0101010101010101
	for ; len(b) >= 8; b = b[8:] {
		x := binary.LittleEndian.Uint64(b)
		low := x & (0x7f * ones)
		fromA, pastZ := low+(0x80-'A')*ones, low+(0x7f-'Z')*ones // as the top bit of each byte
		binary.LittleEndian.PutUint64(b, x|(fromA&^pastZ&^x&(0x80*ones))>>2)
	}
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
}

// A character holds what the tokenizer needs to know of a code point.
type character struct {
	folded rune // 0 unless it folds to one character, whatever comes before it
	class  class
}

// characters caches those of each block of 256 code points, from when a text first has one.
var characters [(unicode.MaxRune + 1) / 256]atomic.Pointer[[256]character]

func characterOf(r rune) character {
	block := characters[r/256].Load()
	if block == nil {
		block = newBlock(r - r%256)
		characters[r/256].Store(block)
	}
	return block[r%256]
}

func newBlock(first rune) *[256]character {
	// Only combining marks and the parts of Korean syllables move, or join the character before them.
	joins := func(r rune) bool { return unicode.IsMark(r) || 0x1100 <= r && r <= 0x11ff }
	block := new([256]character)
	for k := range block {
		r := first + rune(k)
		block[k].class = classOf(r)
		if folded := []rune(fold(string(r))); len(folded) == 1 && !joins(r) && !joins(folded[0]) {
			block[k].folded = folded[0]
		}
	}
	return block
}

// simplify returns the plain form of a character that normalization would keep or mangle, or -1
// if it is to be left out.
func simplify(r rune) rune {
	switch {
	case r < '\u00ad':
		return r
	case r == '‘' || r == '’' || r == '´':
		return '\''
	case r == '“' || r == '”':
		return '"'
	case r == '\u200b' || r == '™' || r == '℠': // a space of no width, and signs that would become letters
		return ' '
	case firstSkinTone <= r && r <= lastSkinTone, unicode.Is(unicode.Cf, r), unicode.Is(unicode.Variation_Selector, r):
		return -1
	}
	return r
}

const firstSkinTone, lastSkinTone = 0x1f3fb, 0x1f3ff
