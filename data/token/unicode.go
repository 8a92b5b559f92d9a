package token

// The reference's knowledge of Unicode is of several ages: its categories are those of version 8, its
// normalization that of version 9, and its letter cases those of version 16. A model was trained on what
// the reference gave, so this package follows it, and not the standard library. The larger sets of
// characters are recorded from it, in tables.go.

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/evenness/evenness/internal/unitext"
)

// A charSet lists ranges of characters in order: the first of each, and then the one after its last.
type charSet []rune

func (s charSet) has(char rune) bool {
	if char < s[0] {
		return false
	}
	boundsPassed, _ := slices.BinarySearch(s, char+1)
	return boundsPassed%2 == 1
}

const firstPrivatePlane = 0xf0000

// chinese is what BERT takes for Chinese characters.
var chinese = charSet{
	0x3400, 0x4dc0, 0x4e00, 0xa000, 0xf900, 0xfb00, 0x20000, 0x2a6e0, 0x2a700, 0x2b820, 0x2b920, 0x2ceb0,
	0x2f800, 0x2fa20,
}

// unicodeForm applies a normalization form, except to the characters that are too new for the reference.
func unicodeForm(form func(string) string) func(span) string {
	return func(s span) string {
		text := s.text
		if unitext.ASCIIPrefix(text) < len(text) {
			var out strings.Builder
			done := 0
			for i, char := range text {
				if tooNewToNormalize.has(char) {
					out.WriteString(form(text[done:i]))
					out.WriteRune(char)
					done = i + utf8.RuneLen(char)
				}
			}
			out.WriteString(form(text[done:]))
			text = out.String()
		}
		if s.open { // more marks may join the last letter, or be sorted among its marks
			text = strings.TrimRightFunc(text, unicode.IsMark)
			_, size := utf8.DecodeLastRuneInString(text)
			text = text[:len(text)-size]
		}
		return text
	}
}

// newCases are the capitals of Unicode 16.
var newCases = unicode.SpecialCase{
	lowerFrom(0x1c89, 0x1c89, 0x1c8a), lowerFrom(0xa7cb, 0xa7cb, 0x264), lowerFrom(0xa7cc, 0xa7cc, 0xa7cd),
	lowerFrom(0xa7da, 0xa7da, 0xa7db), lowerFrom(0xa7dc, 0xa7dc, 0x19b), lowerFrom(0x10d50, 0x10d65, 0x10d70),
}

func lowerFrom(first, last, lower rune) unicode.CaseRange {
	return unicode.CaseRange{Lo: uint32(first), Hi: uint32(last), Delta: [...]rune{0, lower - first, 0}}
}

// lowercase takes each character alone, so Σ becomes σ even at the end of a word. İ keeps its dot.
func lowercase(s span) string {
	if unitext.ASCIIPrefix(s.text) == len(s.text) {
		return strings.ToLower(s.text)
	}
	return strings.ToLowerSpecial(newCases, strings.ReplaceAll(s.text, "İ", "i\u0307"))
}

// isWordChar reports whether char matches \w in a Unicode regular expression.
func isWordChar(char rune) bool {
	return unicode.In(char, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc,
		unicode.Other_Alphabetic, unicode.Join_Control)
}

// prepended are the signs, such as the Arabic number sign, that join the character after them.
var prepended = charSet{
	0x600, 0x606, 0x6dd, 0x6de, 0x70f, 0x710, 0x890, 0x892, 0x8e2, 0x8e3, 0xd4e, 0xd4f, 0x110bd, 0x110be,
	0x110cd, 0x110ce, 0x111c2, 0x111c4, 0x113d1, 0x113d2, 0x1193f, 0x11940, 0x11941, 0x11942, 0x11a3a, 0x11a3b,
	0x11a84, 0x11a8a, 0x11d46, 0x11d47, 0x11f02, 0x11f03,
}

// clusterSize returns the size of the grapheme cluster that text starts with: a character and its marks,
// or CRLF. It leaves out the rules of Unicode Standard Annex 29 that join whole Hangul letters, Indic
// consonants, flags and emoji to each other.
func clusterSize(text string) int {
	if strings.HasPrefix(text, "\r\n") {
		return 2
	}
	last, size := utf8.DecodeRuneInString(text)
	for size < len(text) {
		char, n := utf8.DecodeRuneInString(text[size:])
		if !extenders.has(char) && !prepended.has(last) || standsAlone(last) || standsAlone(char) {
			break
		}
		last, size = char, size+n
	}
	return size
}

func standsAlone(char rune) bool {
	return unicode.In(char, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) &&
		!extenders.has(char) && !prepended.has(char)
}
