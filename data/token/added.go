package token

// Added tokens, such as [SEP], stand for themselves wherever they are typed. The search goes from left
// to right, and takes the longest token that starts at each place. The text between two of them goes on
// to the next stage as if it were a text of its own.

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type addedToken struct {
	Content    string
	SingleWord bool `json:"single_word"` // it counts only with no letter or digit on either side
	LStrip     bool // it takes in the white space before it
	RStrip     bool // and after it
	Normalized bool // it is sought in the normalized text
	id         int32
}

type addedTokens struct {
	tokens   []addedToken
	contents trie // gives places in tokens
	starts   [256]bool
	longest  int // in bytes
}

// addTokens numbers the added tokens as the reference does, whatever ids the file states: each has its
// id in the vocabulary, or else the next free one.
func (t *Tokenizer) addTokens(tokens []addedToken, v *vocabulary) error {
	t.rawTokens.contents, t.normalizedTokens.contents = newTrie(0), newTrie(0)
	ids, next := map[string]int32{}, int32(v.count)
	for _, token := range tokens {
		if _, repeated := ids[token.Content]; repeated || token.Content == "" {
			continue
		}
		token.id = v.pieces.find(token.Content)
		if token.id == none {
			token.id = next
		}
		ids[token.Content], next = token.id, max(next, token.id+1)

		set, content := &t.rawTokens, token.Content
		if token.Normalized && len(content) <= maxPieceBytes {
			set, content = &t.normalizedTokens, t.normalize(span{text: content}).text
		}
		if content == "" || len(content) > maxPieceBytes {
			return unsupported("the added token %.40q, of %d bytes once normalized,", token.Content, len(content))
		}
		if set.contents.find(content) == none {
			set.contents.add([]byte(content), int32(len(set.tokens)))
			set.tokens = append(set.tokens, token)
			set.starts[content[0]], set.longest = true, max(set.longest, len(content))
			t.size = max(t.size, int(token.id)+1)
		}
	}
	return nil
}

// pickOut hands the added tokens in s to addID, and the spans between them to next, in order.
func (a *addedTokens) pickOut(s span, addID func(int32), next func(span)) {
	if len(a.tokens) == 0 {
		next(s)
		return
	}
	text, done := s.text, 0
	horizon := len(text) // a token that starts before it is seen whole, with the character after it
	if s.open {
		horizon = runeStart(text, max(0, len(text)-a.longest))
	}
	for i := 0; i < horizon; {
		if !a.starts[text[i]] {
			i++
			continue
		}
		place, size := a.contents.longest(root, text[i:])
		start := i
		i += max(1, size)
		if size == 0 || a.tokens[place].SingleWord && touchesWord(text[:start], text[i:]) {
			continue
		}
		token, before := &a.tokens[place], text[done:start]
		if token.LStrip {
			before = trimRight(before)
		}
		if token.RStrip {
			i = len(text) - len(trimLeft(text[i:]))
		}
		next(span{text: before})
		addID(token.id)
		done = i
	}
	rest := text[done:max(done, horizon)]
	if s.open {
		rest = trimRight(rest) // a token further on may take it in
	}
	next(span{rest, s.open})
}

func touchesWord(before, after string) bool {
	left, _ := utf8.DecodeLastRuneInString(before)
	right, _ := utf8.DecodeRuneInString(after)
	return isWordChar(left) || isWordChar(right)
}

func trimLeft(text string) string  { return strings.TrimLeftFunc(text, unicode.IsSpace) }
func trimRight(text string) string { return strings.TrimRightFunc(text, unicode.IsSpace) }
