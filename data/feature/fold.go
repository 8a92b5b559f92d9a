package feature

// This file folds letter case and character width, so that all the forms of a letter count as
// one.

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// folded yields the characters of text in one spelling for all their forms.
//
// Lower case alone would not do, since several small letters may share a capital:
// σ and ς have Σ, and Turkish ı has I. Taking the capital first joins them. Full-width
// letters and half-width katakana become the usual ones, and invisible formatting,
// such as a soft hyphen, is left out.
func folded(text string) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for rest := text; rest != ""; {
			r, size := rune(rest[0]), 1
			if r >= utf8.RuneSelf {
				r, size = foldNonASCII(rest)
			} else if 'A' <= r && r <= 'Z' {
				r += 'a' - 'A'
			}
			rest = rest[size:]
			if r == 'ß' { // whose capital is SS
				r = 's'
				if !yield(r) {
					return
				}
			}
			if r != invisible && !yield(r) {
				return
			}
		}
	}
}

// invisible stands for a character that is left out.
const invisible = -1

// foldNonASCII folds the first character of text, which is not ASCII. It also returns
// the number of bytes that it used.
func foldNonASCII(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case '｡' <= r && r <= 'ﾟ':
		return widenKana(fullWidthKana[r-'｡'], size, text[size:])
	case r == '‘' || r == '’':
		return '\'', size
	case r == '“' || r == '”':
		return '"', size
	case r == '\u200b': // a space of no width
		return ' ', size
	case r == '\u0307' || unicode.Is(unicode.Cf, r): // the first is the dot that İ keeps in lower case
		return invisible, size
	}
	return unicode.ToLower(unicode.ToUpper(toHalfWidth(r))), size
}

// fullWidthKana holds the usual forms of U+FF61 to U+FF9F.
var fullWidthKana = []rune("。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン゛゜")

// widenKana joins a kana to the sound mark that may follow it in half-width text.
// Unicode puts the marked forms straight after the plain one.
func widenKana(kana rune, size int, rest string) (rune, int) {
	const voiced, plosive = "ﾞ", "ﾟ"
	switch {
	case strings.HasPrefix(rest, voiced) && kana == 'ウ':
		return 'ヴ', size + len(voiced)
	case strings.HasPrefix(rest, voiced) && strings.ContainsRune("カキクケコサシスセソタチツテトハヒフヘホ", kana):
		return kana + 1, size + len(voiced)
	case strings.HasPrefix(rest, plosive) && strings.ContainsRune("ハヒフヘホ", kana):
		return kana + 2, size + len(plosive)
	}
	return kana, size
}
