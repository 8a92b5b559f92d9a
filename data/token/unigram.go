package token

// Unigram gives each piece a score, its log probability, and splits a word into the pieces with the
// greatest total. The Viterbi algorithm finds them. With best(j) as the greatest total for word[:j],
//
//	best(0) = 0,    best(j) = max of best(i) + score(word[i:j]) over the pieces word[i:j].
//
// One pass from left to right offers each piece that starts at i to its end j, which remembers the size
// of the winner. The sizes then lead back from the word's end to its start. A character that is not a
// piece counts as one with a very low score, and a run of those becomes one unknown token.

import (
	"slices"
	"unicode/utf8"
)

const unknownPenalty = 10 // how far an unknown character's score is below the lowest

type unigram struct {
	pieces       trie
	scores       []float64 // by id
	unknown      int32
	unknownScore float64
}

func newUnigram(m *modelJSON) (model, error) {
	scores := m.Vocab.scores
	switch {
	case m.ByteFallback:
		return nil, unsupported("Unigram with byte_fallback")
	case m.UnkID == nil:
		return nil, unsupported("Unigram with no unk_id")
	case *m.UnkID < 0 || int(*m.UnkID) >= len(scores):
		return nil, damaged("unk_id %d is not in the vocabulary", *m.UnkID)
	}
	return &unigram{m.Vocab.pieces, scores, *m.UnkID, slices.Min(scores) - unknownPenalty}, nil
}

func (u *unigram) appendIDs(ids []int32, word span) []int32 {
	var short [64]uint8
	sizes := short[:]
	if len(word.text) >= len(short) {
		sizes = make([]uint8, len(word.text)+1)
	}
	first := len(ids)
	for end := u.viterbi(word, sizes); end > 0; end -= int(sizes[end]) {
		id := u.pieces.find(word.text[end-int(sizes[end]) : end])
		if id == none {
			id = u.unknown
		}
		if id != u.unknown || len(ids) == first || ids[len(ids)-1] != u.unknown {
			ids = append(ids, id)
		}
	}
	slices.Reverse(ids[first:])
	return ids
}

// viterbi sets sizes[j] to the size of the last piece in the best split of word[:j], and returns the
// place to lead back from. In an open word that is the last place which no piece can straddle, since
// every split passes through it.
func (u *unigram) viterbi(word span, sizes []uint8) (end int) {
	var best [maxPieceBytes + 1]float64 // a ring, since no piece reaches further ahead
	reach := 0                          // the furthest end of any piece so far
	offer := func(i, j int, score float64) {
		total := best[uint8(i)] + score
		if sizes[j] == 0 || total > best[uint8(j)] {
			best[uint8(j)], sizes[j] = total, uint8(j-i)
		}
		reach = max(reach, j)
	}
	for i, first := range word.text {
		if reach == i {
			end = i
		}
		at, known := int32(root), false
		for offset, char := range word.text[i:] {
			at = u.pieces.child(at, char)
			if at == none {
				break
			}
			if id := u.pieces.nodes[at].id; id != none {
				offer(i, i+offset+utf8.RuneLen(char), u.scores[id])
				known = known || offset == 0
			}
		}
		if word.open && at != none {
			return end // a piece that starts here may go on past the end
		}
		if !known {
			offer(i, i+utf8.RuneLen(first), u.unknownScore)
		}
	}
	return len(word.text)
}
