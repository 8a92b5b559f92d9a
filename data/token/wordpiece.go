package token

// WordPiece splits a word by greedy longest match. It takes the longest piece that the word starts
// with, then the longest that the rest starts with, and so on. Pieces inside a word are marked in the
// vocabulary with a prefix:
//
//	unaffable = un + ##aff + ##able
//
// It never backtracks. If at some point no piece fits, or the word is very long, the whole word is one
// unknown token.

import "unicode/utf8"

type wordPiece struct {
	pieces   trie
	inside   int32 // the node that the prefix leads to, or none
	unknown  int32
	maxChars int
}

func newWordPiece(m *modelJSON) (model, error) {
	if m.UnkToken == nil || m.Prefix == nil || m.MaxChars == nil || m.Vocab.scores != nil {
		return nil, damaged("the WordPiece model is incomplete")
	}
	pieces := m.Vocab.pieces
	unknown := pieces.find(*m.UnkToken)
	if unknown == none {
		return nil, damaged("the unknown token %.40q is not in the vocabulary", *m.UnkToken)
	}
	return &wordPiece{pieces, pieces.walk(*m.Prefix), unknown, *m.MaxChars}, nil
}

func (w *wordPiece) appendIDs(ids []int32, word span) []int32 {
	if word.open {
		return ids // its next character could make it unknown
	}
	if len(word.text) > w.maxChars && utf8.RuneCountInString(word.text) > w.maxChars {
		return append(ids, w.unknown)
	}
	first, rest := len(ids), word.text
	for from := int32(root); rest != ""; from = w.inside {
		id, size := w.pieces.longest(from, rest)
		if size == 0 {
			return append(ids[:first], w.unknown)
		}
		ids, rest = append(ids, id), rest[size:]
	}
	return ids
}
