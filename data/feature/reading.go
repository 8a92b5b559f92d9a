package feature

// This file chooses how a text is cut into terms. The rules are in split.go, and those of
// model formats 1 and 2 in format2.go.

import (
	"cmp"
	"slices"
	"strings"
)

// Tokens names a way to cut a text into the terms that are counted.
type Tokens string

const (
	// WordTokens are the words, less English stop words.
	WordTokens Tokens = "words"

	// RichTokens are all words, all pairs of words, and character n-grams of length 2 to 5.
	RichTokens Tokens = "rich"
)

// tokenizers holds the names by which model files know the rules of format2.go.
var tokenizers = map[Tokens]string{WordTokens: "words-1", RichTokens: "rich-1"}

// An analyzer says how a text is cut into terms, and how those are weighted.
type analyzer struct {
	tokens    Tokens
	nGrams    int    // as Options.NGrams
	separator string // as Options.TextSeparator
	counts    bool   // as Options.Counts
}

// each calls term with each term of text, except the character n-grams of rich tokens.
// For those it calls piece with each piece of text between spaces. A piece has the same
// n-grams wherever it occurs, so the caller may cache what [analyzer.eachNGram] gives.
func (a analyzer) each(text string, s *splitter, term, piece func([]byte)) {
	switch {
	case a.separator != "":
		for tag := range strings.SplitSeq(strings.ToLower(text), a.separator) {
			tag = strings.TrimSpace(tag)
			if tag != "" {
				s.pair = append(s.pair[:0], tag...)
				term(s.pair)
			}
		}
	case a.tokens == RichTokens:
		s.split(text, term, piece)
	default:
		s.pair = slices.Grow(s.pair[:0], 64)
		eachWord(text, a.nGrams, s.pair, term)
	}
}

// eachNGram calls term with each character n-gram of a piece, which it overwrites.
func (a analyzer) eachNGram(piece []byte, term func([]byte)) {
	eachNGram(piece, cmp.Or(a.nGrams, shortestNGram), cmp.Or(a.nGrams, longestNGram), term)
}

// Terms fall into two groups, which get equal shares of the vocabulary and of the
// squared length of a text's vector.
const (
	wordGroup  = iota // every other term
	nGramGroup        // the character n-grams of rich tokens
)

// group returns the group that a term is in.
func (a analyzer) group(term string) int {
	if a.tokens == RichTokens && term != "" && term[0] == nGramMark {
		return nGramGroup
	}
	return wordGroup
}
