package lm

import (
	"fmt"
	"iter"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/internal/rare"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/lstm"
)

// The two tokens that every vocabulary begins with.
const (
	endID     = 0 // ends a line, and so also comes before the first token
	unknownID = 1 // stands for any token that is not in the vocabulary
)

// Text is plain text that has been checked and is ready to be split into tokens.
type Text struct {
	lines string // each ends with "\n"
}

// NewText accepts UTF-8 with any kind of line ending, with or without a
// byte-order mark. A text of nothing but space is an error.
func NewText(s string) (*Text, error) {
	s, err := clean(s)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(s) == "" {
		return nil, fmt.Errorf("%w: the text is empty", lstm.ErrData)
	}
	if !strings.HasSuffix(s, "\n") {
		s += "\n"
	}
	return &Text{s}, nil
}

// clean removes a byte-order mark and makes every line ending "\n".
func clean(s string) (string, error) {
	s = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(s, "\ufeff"))
	number := 0
	for line := range strings.Lines(s) {
		number++
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("%w: line %d is not UTF-8 text; "+
				"convert it, for example with iconv -f ENCODING -t utf-8", lstm.ErrData, number)
		}
	}
	return s, nil
}

// vocabulary turns text into numbers and back.
type vocabulary struct {
	characters bool
	tokens     []string
	ids        map[string]int32
}

// reserved returns the spellings of endID and unknownID.
func reserved(characters bool) []string {
	if characters {
		return []string{"\n", "\ufffd"}
	}
	return []string{"<eos>", "<unk>"}
}

// split yields the characters of s; or else its words, with "<eos>" for the
// end of each line that has any.
func split(s string, characters bool) iter.Seq[string] {
	if characters {
		return strings.SplitSeq(s, "")
	}
	end := reserved(false)[endID]
	return func(yield func(string) bool) {
		for line := range strings.Lines(s) {
			words := strings.Fields(line)
			if len(words) > 0 && strings.HasSuffix(line, "\n") {
				words = append(words, end)
			}
			for _, word := range words {
				if !yield(word) {
					return
				}
			}
		}
	}
}

// commonest returns the reserved tokens and then those of s, commonest first, up to limit in all.
// It leaves out those in except.
func commonest(s string, characters bool, limit int, except map[string]bool) []string {
	counts := map[string]int{}
	for token := range split(s, characters) {
		counts[token]++
	}
	tokens := reserved(characters)
	for _, token := range tokens {
		delete(counts, token)
	}
	maps.DeleteFunc(counts, func(token string, _ int) bool { return except[token] })
	rest := slice.CommonestFirst(maps.Keys(counts), counts)
	for _, token := range rest[:min(len(rest), limit-len(tokens))] {
		tokens = append(tokens, strings.Clone(token)) // so that a model does not keep its text alive
	}
	return tokens
}

// rareWords returns the words that only one line of s has, which may be secrets.
func rareWords(s string) map[string]bool {
	var lines [][]string
	for line := range strings.Lines(s) {
		lines = append(lines, strings.Fields(line))
	}
	return rare.Words(lines)
}

func newVocabulary(tokens []string, characters bool) *vocabulary {
	v := &vocabulary{characters, tokens, make(map[string]int32, len(tokens))}
	for id, token := range tokens {
		v.ids[token] = int32(id)
	}
	return v
}

// encode returns endID followed by the tokens of s, and how many of those are not in the vocabulary.
func (v *vocabulary) encode(s string) (ids []int32, unknown int) {
	ids = []int32{endID}
	for token := range split(s, v.characters) {
		id, ok := v.ids[token]
		if !ok {
			id = unknownID
			unknown++
		}
		ids = append(ids, id)
	}
	return ids, unknown
}

// spell returns the text that a token adds after the token before it.
func (v *vocabulary) spell(before, id int32) string {
	switch {
	case id == endID:
		return "\n"
	case v.characters || before == endID:
		return v.tokens[id]
	}
	return " " + v.tokens[id]
}
