package feature

// This file holds what a search needs to know of texts and pipelines.

import "bytes"

// A WordScanner finds the words by which a search matches texts exactly. The zero value is ready for use,
// by one goroutine at a time.
type WordScanner struct {
	splitter
	joined []byte
}

// Scan calls use with each of a text's [WordTokens], stop words included. A code that is written in parts,
// as KX-TG1032 is, also counts as one word without its marks, so that it matches KXTG1032. A word is valid
// only during the call.
func (s *WordScanner) Scan(text string, use func(word []byte)) {
	tokenizer{analyzer: analyzer{tokens: WordTokens}}.each(text, &s.splitter, use, func([]byte) {})
	isLetter := func(i int) bool { return i < len(s.folded) && asciiClasses[s.folded[i]] == letter }
	isMark := func(c byte) bool { return c == '-' || c == '/' || c == '.' }
	for i := 1; i < len(s.folded); i++ {
		if !isMark(s.folded[i]) || !isLetter(i-1) || !isLetter(i+1) {
			continue
		}
		for i > 0 && isLetter(i-1) {
			i--
		}
		for s.joined = s.joined[:0]; isLetter(i) || isLetter(i+1) && isMark(s.folded[i]); i++ {
			if isLetter(i) {
				s.joined = append(s.joined, s.folded[i])
			}
		}
		if bytes.ContainsAny(s.joined, "0123456789") {
			use(s.joined)
		}
	}
}

// IsStopWord reports whether a word from a [WordScanner] is an English function word, such as "the".
func IsStopWord(word string) bool { return stopList()[word] || word == "a" || word == "i" }

// ReadsQueries reports whether p's encoder reads texts as queries. See [Pipeline.ForQueries].
func (p *Pipeline) ReadsQueries() bool { return p.encoder != nil && p.encoder.forQueries }
