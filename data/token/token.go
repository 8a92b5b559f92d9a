// Package token turns a text into the ids of subwords, as a pretrained network expects them. It reads
// the tokenizer.json of a Hugging Face model, and gives the ids that the tokenizers library gives,
// which comments here call the reference.
//
// A text goes through five stages, each with a file of its own:
//
//  1. Added tokens that are typed in the text, such as [SEP], are picked out (added.go).
//  2. The rest is normalized: put in lower case, say (normalize.go, charmap.go).
//  3. It is split into words (split.go).
//  4. Each word is split into pieces of the vocabulary, by WordPiece (wordpiece.go) or Unigram (unigram.go).
//  5. Special tokens are put before and after the ids (template.go).
//
// A file that asks for anything else, such as byte-pair encoding, is refused.
package token

// A network reads only the start of a long text, so only the start should be paid for. To that end
// every stage can be given an open text, one that is a prefix of the real one, and then gives only the
// output that no continuation could change. Encode tries longer prefixes until it has enough ids.

import (
	"strings"
	"unicode/utf8"
)

// A Tokenizer turns texts into ids. It never changes, and is safe for concurrent use.
type Tokenizer struct {
	rawTokens        addedTokens // those sought before normalization
	normalizedTokens addedTokens // and after it
	normalizers      []normalizer
	splitters        []splitter
	model            model
	before, after    []int32 // the special tokens around a text
	size             int
}

// A span is a part of a text. It is open if the real part may go on past its end.
type span struct {
	text string
	open bool
}

// A model splits words into pieces of its vocabulary.
type model interface {
	appendIDs(ids []int32, word span) []int32
}

// Size returns one more than the greatest id that Encode can give.
func (t *Tokenizer) Size() int { return t.size }

// Encode returns the ids of text, between the model's special tokens. If there are more than limit,
// counting the special ones, it drops the text's last ids and reports the cut. The special tokens are
// always kept. A limit of 0 means none. Bytes that are not UTF-8 are read as U+FFFD.
func (t *Tokenizer) Encode(text string, limit int) (ids []int32, cut bool) {
	e := t.newEncoder()
	if limit <= 0 {
		e.ids = make([]int32, 0, len(text)/4+t.specials())
		e.ids = append(e.ids, t.before...)
		e.encode(span{text: text})
		return append(e.ids, t.after...), false
	}

	room := max(0, limit-t.specials())
	e.ids = make([]int32, 0, min(len(text)/3, 2*min(room, len(text)))+t.specials())
	const bytesPerToken, margin = 6, 64 // enough for most texts at the first try
	for n := scaleUpTo(room, bytesPerToken, len(text)); ; n = scaleUpTo(n+margin, 4, len(text)) {
		end := runeStart(text, n+min(margin, len(text)-n))
		e.ids = append(e.ids[:0], t.before...)
		e.encode(span{text[:end], end < len(text)})
		if len(e.ids)-len(t.before) > room {
			return append(e.ids[:len(t.before)+room], t.after...), true
		}
		if end == len(text) {
			return append(e.ids, t.after...), false
		}
	}
}

func (t *Tokenizer) specials() int { return len(t.before) + len(t.after) }

// scaleUpTo returns the lesser of n*factor and most, without overflow.
func scaleUpTo(n, factor, most int) int {
	if n > most/factor {
		return most
	}
	return n * factor
}

// runeStart moves i back to the start of the character that it is in.
func runeStart(text string, i int) int {
	for j := i; j >= 0 && j > i-utf8.UTFMax && j < len(text); j-- {
		if utf8.RuneStart(text[j]) {
			return j
		}
	}
	return i
}

// An encoder is the stages joined up, each handing its spans to the next, and the ids so far.
type encoder struct {
	ids    []int32
	encode func(span)
}

// newEncoder joins the stages, from the last to the first.
func (t *Tokenizer) newEncoder() *encoder {
	e := new(encoder)
	addID := func(id int32) { e.ids = append(e.ids, id) }
	split := func(word span) { e.ids = t.model.appendIDs(e.ids, word) }
	for i := len(t.splitters) - 1; i >= 0; i-- {
		next := split
		split = func(s span) { t.splitters[i](s, next) }
	}
	normalize := func(s span) { t.normalizedTokens.pickOut(t.normalize(s), addID, split) }
	e.encode = func(s span) {
		if !utf8.ValidString(s.text) {
			s.text = strings.ToValidUTF8(s.text, string(utf8.RuneError))
		}
		t.rawTokens.pickOut(s, addID, normalize)
	}
	return e
}

func (t *Tokenizer) normalize(s span) span {
	for _, n := range t.normalizers {
		s.text = n.apply(s)
	}
	return s
}
