package feature

// This file cuts a text into word tokens.

import (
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

const firstUnspaced = 0x0e00 // the start of Thai

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// isUnspaced reports whether r is a letter of a script whose words cannot be found by spaces.
func isUnspaced(r rune) bool {
	isLongVowelMark := r == 'ー' || r == 'ｰ' // both kana share it, so it is in neither script
	return unicode.In(r, unspacedScripts...) && !unicode.IsPunct(r) || isLongVowelMark
}
