// Package unitext gives the forms of a Unicode text that the standard library lacks: the four
// normalization forms of Unicode Standard Annex 15, and full case folding.
//
// A text that is already in the form asked for is returned as it is, with no allocation, and bytes
// that are not UTF-8 pass through unchanged. ASCII never touches the table.
package unitext

// Normalization has three steps. Each character is replaced by its decomposition, as é is by e and
// an acute accent. Each run of combining marks is sorted by combining class, since the order of a
// mark above and a mark below means nothing. In the composed forms, each mark then joins the letter
// before it, if there is a character for the two.
//
// Most characters are starters (of class 0) that no step changes or joins to what precedes them.
// So a text is cut before each of these, and only the segments that may change go through the steps.

import (
	"slices"
	"unicode/utf8"
)

// NFC returns s with canonical equivalents, such as the two encodings of é, in their composed form.
func NFC(s string) string { return nfc.normalize(s) }

// NFD returns s with canonical equivalents in their decomposed form.
func NFD(s string) string { return nfd.normalize(s) }

// NFKC is like [NFC], and also replaces ligatures, full-width letters and other compatibility characters.
func NFKC(s string) string { return nfkc.normalize(s) }

// NFKD is like [NFD], and also replaces compatibility characters.
func NFKD(s string) string { return nfkd.normalize(s) }

// A form is a normalization form, or a set of them.
type form uint8

const (
	nfc form = 1 << iota
	nfd
	nfkc
	nfkd
)

func (f form) normalize(s string) string {
	first := ASCIIPrefix(s)
	if first == len(s) {
		return s
	}
	t := loadTable()
	var out []byte
	runes := make([]rune, 0, 32)
	done := 0 // out is the normal form of s[:done]
	for from := max(0, first-1); ; {
		start, end := t.nextSegment(s, from, f)
		if start == end {
			break
		}
		runes = runes[:0]
		for _, r := range s[start:end] {
			runes = t.decompose(runes, r, f)
		}
		t.sortMarks(runes)
		if f&(nfc|nfkc) != 0 {
			runes = t.compose(runes)
		}
		if out == nil {
			out = make([]byte, 0, len(s)+len(s)/8+utf8.UTFMax)
		}
		out = append(out, s[done:start]...)
		for _, r := range runes {
			out = utf8.AppendRune(out, r)
		}
		from, done = end, end
	}
	if string(out) == s[:done] {
		return s
	}
	return string(append(out, s[done:]...))
}

// ASCIIPrefix returns the number of ASCII characters at the start of s.
func ASCIIPrefix(s string) int {
	rest := s
	for len(rest) >= 8 && (rest[0]|rest[1]|rest[2]|rest[3]|rest[4]|rest[5]|rest[6]|rest[7]) < utf8.RuneSelf {
		rest = rest[8:]
	}
	for len(rest) > 0 && rest[0] < utf8.RuneSelf {
		rest = rest[1:]
	}
	return len(s) - len(rest)
}

// nextSegment returns the bounds of the first segment of s[from:] that f may change. They are
// equal if there is none. A segment is valid UTF-8.
func (t *table) nextSegment(s string, from int, f form) (start, end int) {
	start, mayChange, lastClass := from, false, uint8(0)
	for i := from; i < len(s); {
		r, size := rune(s[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(s[i:])
		}
		c := t.lookUp(r)
		switch {
		case c.changedBy&f != 0 || c.class != 0 && c.class < lastClass:
			mayChange = true
		case c.class != 0:
		case mayChange:
			return start, i
		case r == utf8.RuneError && size == 1:
			start = i + 1
		default:
			start = i
		}
		i, lastClass = i+size, c.class
	}
	if !mayChange {
		start = len(s)
	}
	return start, len(s)
}

// A Hangul syllable is a leading consonant, a vowel and perhaps a trailing consonant, and
// Unicode numbers the syllables in that order. Trailing consonant 0 stands for none.
const (
	firstSyllable, syllables = 0xac00, leadings * vowels * trailings
	firstLeading, leadings   = 0x1100, 19
	firstVowel, vowels       = 0x1161, 21
	noTrailing, trailings    = 0x11a7, 28
)

func within(r, first, count rune) bool { return first <= r && r < first+count }

// decompose appends the full decomposition of r to runes.
func (t *table) decompose(runes []rune, r rune, f form) []rune {
	if within(r, firstSyllable, syllables) {
		n := r - firstSyllable
		runes = append(runes, firstLeading+n/trailings/vowels, firstVowel+n/trailings%vowels)
		if n%trailings != 0 {
			runes = append(runes, noTrailing+n%trailings)
		}
		return runes
	}
	c := t.lookUp(r)
	if c.decomposition == 0 || c.compatibility && f&(nfkc|nfkd) == 0 {
		return append(runes, r)
	}
	for _, part := range t.texts[c.decomposition] {
		runes = t.decompose(runes, part, f)
	}
	return runes
}

// sortMarks sorts each run of combining marks by class.
func (t *table) sortMarks(runes []rune) {
	for start := 0; start < len(runes); start++ {
		end := start
		for end < len(runes) && t.lookUp(runes[end]).class != 0 {
			end++
		}
		slices.SortStableFunc(runes[start:end], func(a, b rune) int {
			return int(t.lookUp(a).class) - int(t.lookUp(b).class)
		})
		start = end
	}
}

// compose joins each character to the last starter, in place, if the two have a composite and no
// character between them has as high a class.
func (t *table) compose(runes []rune) []rune {
	out, starter, lastClass := runes[:0], -1, uint8(0)
	for _, r := range runes {
		class := t.lookUp(r).class
		if starter >= 0 && (starter == len(out)-1 || lastClass < class) {
			if joined := t.composite(out[starter], r); joined != 0 {
				out[starter] = joined
				continue
			}
		}
		if class == 0 {
			starter = len(out)
		}
		out, lastClass = append(out, r), class
	}
	return out
}

// composite returns the character that stands for a followed by b, or 0.
func (t *table) composite(a, b rune) rune {
	isOpenSyllable := within(a, firstSyllable, syllables) && (a-firstSyllable)%trailings == 0
	switch {
	case within(a, firstLeading, leadings) && within(b, firstVowel, vowels):
		return firstSyllable + ((a-firstLeading)*vowels+b-firstVowel)*trailings
	case isOpenSyllable && within(b, noTrailing+1, trailings-1):
		return a + b - noTrailing
	}
	return t.composites[[2]rune{a, b}]
}
