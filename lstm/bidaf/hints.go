package bidaf

// Hints are this project's addition to BiDAF. Given hundreds of thousands of
// questions, a reader learns for itself to notice that two words are the same,
// or that an entity is mentioned often. Given a few thousand, it overfits the
// passages first. So each token can carry a few such facts beside its
// embedding. None of them depends on the answer or on an entity's name.

import (
	"slices"

	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/internal/slice"
)

// The hints of a token. The other text is the query for a token of the passage,
// and the reverse.
const (
	hintShared    = iota // the other text has this word
	hintStem             // or one that starts with the same stemLength bytes
	hintLeft             // it follows the word that the blank follows
	hintRight            // it precedes the word that the blank precedes
	hintCandidate        // it is an entity that the passage mentions
	hintShare            // that entity's number of mentions, over the greatest such number
	hintRank             // 1/k if that entity is the kth to appear
	numHints

	stemLength = 4
)

// hinter computes the hints of one question after another.
type hinter struct {
	texts        [2][]cloze.Token   // the passage and the query
	words, stems [2]map[string]bool // the words and the stems of each text
	left, right  string             // the blank's neighbours
	counts, rank []int              // by entity
	most         int
}

func stem(word string) string { return word[:min(len(word), stemLength)] }

// wordAt returns the word at i, or "" beyond either end.
func wordAt(text []cloze.Token, i int) string {
	if i < 0 || i >= len(text) {
		return ""
	}
	return text[i].Word
}

func (h *hinter) reset(q *cloze.Question) {
	h.texts = [2][]cloze.Token{q.Passage, q.Query}
	for side, text := range h.texts {
		if h.words[side] == nil {
			h.words[side], h.stems[side] = map[string]bool{}, map[string]bool{}
		}
		clear(h.words[side])
		clear(h.stems[side])
		for _, t := range text {
			h.words[side][t.Word] = true
			if !masked(q, t) {
				h.stems[side][stem(t.Word)] = true
			}
		}
	}
	blank := slices.IndexFunc(q.Query, func(t cloze.Token) bool { return t.Word == cloze.Blank })
	h.left, h.right = wordAt(q.Query, blank-1), wordAt(q.Query, blank+1)

	h.counts, h.rank = slice.Resize(h.counts, len(q.Entities)), slice.Resize(h.rank, len(q.Entities))
	clear(h.counts)
	appeared := 0
	for _, t := range q.Passage {
		if t.Entity != cloze.None {
			h.counts[t.Entity]++
			if h.counts[t.Entity] == 1 {
				appeared++
				h.rank[t.Entity] = appeared
			}
		}
	}
	h.most = slices.Max(h.counts)
}

// at returns the hints of token i of the passage (side 0) or the query (side 1).
func (h *hinter) at(side, i int) (hints [numHints]float32) {
	text := h.texts[side]
	t := text[i]
	for hint, holds := range [...]bool{
		hintShared: h.words[1-side][t.Word],
		hintStem:   h.stems[1-side][stem(t.Word)],
		hintLeft:   wordAt(text, i-1) == h.left,
		hintRight:  wordAt(text, i+1) == h.right,
	} {
		if holds {
			hints[hint] = 1
		}
	}
	if t.Entity != cloze.None && h.counts[t.Entity] > 0 {
		hints[hintCandidate] = 1
		hints[hintShare] = float32(h.counts[t.Entity]) / float32(h.most)
		hints[hintRank] = 1 / float32(h.rank[t.Entity])
	}
	return hints
}
