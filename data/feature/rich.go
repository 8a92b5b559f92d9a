package feature

// This file cuts a text into rich tokens: words, word bigrams and character n-grams.

import (
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// A short text has few words, and every one may matter: "on" and "off" may be the only
// difference between two commands. So there is no stop list, and a text is described three times:
//
//   - by its words, which are runs of letters, digits and underscores;
//   - by each two words in a row, such as "turn off", which keep some of the order;
//   - by the n-grams of 2 to 5 characters in each piece between spaces, with the
//     piece's ends marked: "cat" gives "#<c", "#<ca", "#<cat", "#<cat>", "#ca" and so
//     on. These match across typos, inflections and compounds in any language.
//
// In scripts that put no spaces between words, each character counts as a word.

// These are the lengths of the n-grams, unless an option gives another.
const shortestNGram, longestNGram = 2, 5

// nGramMark begins the name of a character n-gram. No word has it.
const nGramMark = '#'

// A splitter cuts texts into rich tokens, and keeps its memory between them.
type splitter struct {
	piece []byte // "#<", and then the piece so far
	pair  []byte // the word before, a space, and the word so far
	start int    // where in pair that word starts
}

// split calls term with each word and pair of words of text, and piece with each
// piece, which is in the form that eachNGram takes.
func (s *splitter) split(text string, term, piece func([]byte)) {
	s.piece, s.pair, s.start = append(s.piece[:0], nGramMark, '<'), s.pair[:0], 0
	endWord := func() {
		if len(s.pair) == s.start {
			return
		}
		word := s.pair[s.start:]
		term(word)
		if s.start > 0 {
			term(s.pair)
		}
		s.pair = append(s.pair[:copy(s.pair, word)], ' ')
		s.start = len(s.pair)
	}
	endPiece := func() {
		endWord()
		if len(s.piece) > 2 {
			s.piece = append(s.piece, '>')
			piece(s.piece)
			s.piece = append(s.piece[:0], nGramMark, '<')
		}
	}
	for r := range folded(text) {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9', r == '_':
			s.pair = append(s.pair, byte(r))
		case unicode.IsSpace(r) || unicode.IsControl(r):
			endPiece()
			continue
		case r >= firstUnspaced && isUnspaced(r):
			endWord()
			s.pair = utf8.AppendRune(s.pair, r)
			endWord()
		case r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)):
			s.pair = utf8.AppendRune(s.pair, r)
		default:
			endWord()
		}
		s.piece = utf8.AppendRune(s.piece, r)
	}
	endPiece()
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
