package feature

// This file holds the tokenizer, which cuts a folded text into words and pieces.
//
// A word is a run of letters, digits and underscores, with their accents and vowel signs. A
// symbol such as an emoji is a word too. A word that ends in + or #, as C++ does, counts both with
// and without them. Chinese, Japanese, Thai and some others put no spaces between words, and Korean
// joins its particles to them. There, without a dictionary, each character counts as a word.
//
// Word tokens are those words. Rich tokens are for short texts, where every word may matter: "on"
// and "off" may be the only difference between two commands. They describe a text three times:
//
//   - by its words, with no stop list;
//   - by each two words in a row, such as "turn off", which keep some of the order;
//   - by the n-grams of 2 to 5 characters in each piece between spaces, with the
//     piece's ends marked: "cat" gives "#<c", "#<ca", "#<cat", "#<cat>", "#ca" and so
//     on. These match across typos, inflections and compounds in any language.

import (
	"bytes"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These are the lengths of the n-grams, unless an option gives another.
const shortestNGram, longestNGram = 2, 5

// nGramMark begins the name of a character n-gram. No word begins with it.
const nGramMark = '#'

// A class says what part a character plays in a text.
type class uint8

const (
	punctuation class = iota
	space
	letter // or a digit, an underscore or a combining mark
	unspaced
	symbol
)

// asciiClasses gives the class of a byte that is ASCII. Any other is not a letter.
var asciiClasses = func() (classes [256]class) {
	for r := range utf8.RuneSelf {
		classes[r] = classOf(rune(r))
	}
	return classes
}()

func classOf(r rune) class {
	switch {
	case unicode.IsSpace(r) || unicode.IsControl(r):
		return space
	case r >= firstUnspaced && isUnspaced(r):
		return unspaced
	case unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) || r == '_':
		return letter
	case unicode.Is(unicode.So, r) && r != utf8.RuneError:
		return symbol
	}
	return punctuation
}

// classAt returns the class and the size of the character at text[i:]. The end counts as a space.
func classAt(text []byte, i int) (class, int) {
	if i == len(text) {
		return space, 1
	} else if text[i] < utf8.RuneSelf {
		return asciiClasses[text[i]], 1
	}
	r, size := utf8.DecodeRune(text[i:])
	return characterOf(r).class, size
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

// A tokenizer is an analyzer with a version of the rules.
type tokenizer struct {
	analyzer
	format2 bool // the rules are those of format2.go
}

// name returns the name by which a model file knows the rules. A changed rule needs a new one.
func (t tokenizer) name() string {
	if t.format2 {
		return tokenizers[t.tokens]
	}
	return string(t.tokens) + "-2"
}

// each calls term with each term of text, except its character n-grams. For those it calls piece.
// A piece has the same n-grams wherever it occurs, so the caller may cache what eachNGram gives.
func (t tokenizer) each(text string, s *splitter, term, piece func([]byte)) {
	switch {
	case t.format2:
		t.analyzer.each(text, s, term, piece)
	case t.separator != "":
		for tag := range strings.SplitSeq(text, t.separator) {
			if name := bytes.TrimSpace(s.fold(tag)); len(name) > 0 {
				term(name)
			}
		}
	default:
		s.cut(t, s.fold(text), term, piece)
	}
}

// A splitter is a tokenizer's scratch space, for a folded text, a pair of words and a piece.
type splitter struct{ folded, pair, piece []byte }

// fold returns the folded text, which is valid until the next call.
func (s *splitter) fold(text string) []byte {
	s.folded = appendFolded(s.folded[:0], text)
	return s.folded
}

// cut calls term with each word of a folded text and each pair of words that counts, and piece
// with each piece whose n-grams count, in the form that eachNGram takes.
func (s *splitter) cut(t tokenizer, text []byte, term, piece func([]byte)) {
	rich := t.tokens == RichTokens
	pair := func(first []byte, between string, second []byte) {
		s.pair = append(append(append(s.pair[:0], first...), between...), second...)
		term(s.pair)
	}
	emitPiece := func(p []byte) {
		s.piece = append(append(append(s.piece[:0], nGramMark, '<'), p...), '>')
		piece(s.piece)
	}
	var previous []byte // the last word
	previousEnd, previousClass := 0, space
	for i, pieceStart := 0, 0; i <= len(text); {
		start, c, size := i, space, 1
		if i < len(text) && text[i] < utf8.RuneSelf {
			c = asciiClasses[text[i]]
		} else {
			c, size = classAt(text, i)
		}
		i += size
		if c == space {
			if rich && pieceStart < start {
				emitPiece(text[pieceStart:start])
			}
			pieceStart = i
		}
		if c == space || c == punctuation || c == symbol && t.format2 {
			continue
		}
		if c == letter {
			i = endOfWord(text, i)
		}
		word := text[start:i]
		switch {
		case rich:
			term(word)
			if previous != nil {
				pair(previous, " ", word)
			}
		case c == unspaced:
			adjoins := previousClass == unspaced && previousEnd == start
			if adjoins {
				pair(previous, "", word)
			}
			if next, _ := classAt(text, i); isSyllable(word) || !adjoins && next != unspaced {
				term(word)
			}
		case len(word) == 1 && previousEnd == start-1 && previous != nil && text[start-1] == '\'':
			// The s of "it's" is no word.
		default:
			term(word)
			if t.nGrams > 0 {
				emitPiece(word)
			}
		}
		if i < len(text) && (text[i] == '+' || text[i] == '#') && c == letter && !t.format2 {
			end := len(text) - len(bytes.TrimLeft(text[i:], "+#"))
			if next, _ := classAt(text, end); next != letter || end > i+1 { // not "a+b"
				term(text[start:end])
			}
		}
		previous, previousEnd, previousClass = word, i, c
	}
}

// endOfWord returns the end of the run of letters that starts at text[i:].
func endOfWord(text []byte, i int) int {
	for {
		for i < len(text) && asciiClasses[text[i]] == letter {
			i++
		}
		if i == len(text) || text[i] < utf8.RuneSelf {
			return i
		}
		c, size := classAt(text, i)
		if c != letter {
			return i
		}
		i += size
	}
}

// isSyllable reports whether a character of an unspaced script says something alone, as Chinese and
// Korean ones do. A kana or a Thai letter seldom does.
func isSyllable(word []byte) bool {
	r, _ := utf8.DecodeRune(word)
	return unicode.In(r, unicode.Han, unicode.Hangul)
}

// eachNGram calls use with every n-gram of the given lengths in piece[1:], prefixed with
// nGramMark. To avoid a copy, it writes the mark over the byte before each n-gram in turn.
func eachNGram(piece []byte, shortest, longest int, use func(nGram []byte)) {
	for start := 1; start < len(piece); {
		piece[start-1] = nGramMark
		for end, length := start, 1; end < len(piece) && length <= longest; length++ {
			end += runeLength(piece[end])
			if length >= shortest {
				use(piece[start-1 : end])
			}
		}
		start += runeLength(piece[start])
	}
}

// runeLength returns the length of the valid UTF-8 sequence that has the given first byte.
func runeLength(first byte) int { return max(1, bits.LeadingZeros8(^first)) }
