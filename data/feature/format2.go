package feature

// This file holds the rules by which models of formats 1 and 2 split text, "words-1" and "rich-1".
// Their vocabularies depend on these rules, which therefore never change.

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// eachWord calls use with each word of text, in lower case, building it in buffer.
//
// In most scripts a word is a run of two or more letters, digits and
// underscores, as in scikit-learn's pattern \b\w\w+\b, with any accents and
// vowel signs that follow them. Chinese, Japanese, Thai and some others put no
// spaces between words, and Korean joins its particles to them. There, without
// a dictionary, every two neighbouring characters count as a word, and so does
// each Chinese character.
//
// If nGrams is not 0, each word of the first kind also gives all its n-grams of
// that many characters, with its ends marked: "cat" gives "#<ca", "#cat" and
// "#at>". A misspelt word keeps most of these.
func eachWord(text string, nGrams int, buffer []byte, use func(word []byte)) {
	word, length := append(buffer[:0], "#<"...), 0
	var previous rune // the character before, if its script has no spaces
	for i := 0; i <= len(text); {
		r, size := rune(' '), 1 // ends the last word
		if i < len(text) {
			r = rune(text[i])
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRuneInString(text[i:])
				r = toHalfWidth(r)
			}
		}
		i += size
		unspaced := r >= firstUnspaced && isUnspaced(r)
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '_':
			word, length, previous = append(word, byte(r)), length+1, 0
			continue
		case 'A' <= r && r <= 'Z':
			word, length, previous = append(word, byte(r)+'a'-'A'), length+1, 0
			continue
		case r >= utf8.RuneSelf && !unspaced && isWordCharacter(r, length > 0):
			word, length, previous = utf8.AppendRune(word, unicode.ToLower(r)), length+1, 0
			continue
		}
		if length >= 2 {
			use(word[2:])
			if nGrams > 0 {
				word = append(word, '>')
				eachNGram(word, nGrams, nGrams, use)
			}
		}
		word, length = append(word[:0], "#<"...), 0
		if !unspaced {
			previous = 0
			continue
		}
		if previous != 0 {
			use(utf8.AppendRune(utf8.AppendRune(word, previous), r)[2:])
		}
		if unicode.Is(unicode.Han, r) {
			use(utf8.AppendRune(word, r)[2:])
		}
		previous = r
	}
}

// isWordCharacter reports whether r belongs in a word. A combining mark cannot start one.
func isWordCharacter(r rune, inWord bool) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || inWord && unicode.IsMark(r)
}

// toHalfWidth turns the full-width letters and digits of East Asian text into ASCII.
func toHalfWidth(r rune) rune {
	if '！' <= r && r <= '～' {
		return r - '！' + '!'
	}
	return r
}

// split cuts a text by the rules of rich-1.
func (s *splitter) split(text string, term, piece func([]byte)) {
	s.folded = appendFolded1(s.folded[:0], text)
	s.cut(tokenizer{analyzer{tokens: RichTokens}, true}, s.folded, term, piece)
}

// appendFolded1 is the appendFolded of rich-1, which does not normalize. Letter case is folded through the
// capitals, and half-width katakana is widened.
func appendFolded1(b []byte, text string) []byte {
	for text != "" {
		r, size := rune(text[0]), 1
		if r >= utf8.RuneSelf {
			r, size = foldNonASCII(text)
		} else if 'A' <= r && r <= 'Z' {
			r += 'a' - 'A'
		}
		text = text[size:]
		if r == 'ß' {
			b = append(b, "ss"...)
		} else if r != invisible {
			b = utf8.AppendRune(b, r)
		}
	}
	return b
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
