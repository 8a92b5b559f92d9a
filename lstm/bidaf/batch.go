package bidaf

import (
	"math/rand/v2"

	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/internal/slice"
)

// batch is some questions, as the layers read them. Its tokens are those of
// every passage in turn and then those of every query, with no padding.
type batch struct {
	questions []*cloze.Question
	words     []word  // W: the distinct words
	tokens    []token // N
	lengths   []int   // 2B: the passages' lengths, then the queries'
	starts    []int   // 2B+1: their running sums
	mentions  []mention
	firsts    []int // B+1: where each question's mentions start

	index  map[word]int
	hinter hinter
	ids    []int   // the id of each of one question's entities
	later  []token // the queries' tokens, until the passages are done
}

// word is all that the embedding layers know of a token.
type word struct {
	spelling string
	id       int // a masked entity's id, or cloze.None
}

// entitySpelling is the spelling of every masked entity, so that the character layer
// cannot read the number that the file gave it.
const entitySpelling = "@entity"

type token struct {
	word  int // an index into words
	hints [numHints]float32
}

// mention is a token of a passage that names an entity.
type mention struct{ token, entity int }

func (b *batch) len() int           { return len(b.questions) }
func (b *batch) passageTokens() int { return b.starts[b.len()] }

// passage and query return the range of tokens of one text.
func (b *batch) passage(question int) (from, to int) { return b.starts[question], b.starts[question+1] }
func (b *batch) query(question int) (from, to int)   { return b.passage(b.len() + question) }

// encode fills in the batch from its questions.
//
// Masked entities take ids from 0 to ids-1, which are shared if there are too
// few. In training, rng draws them anew at every reading, so that an id only
// shows which mentions are of the same entity. With a nil rng they go in order.
func (b *batch) encode(c Config, ids int, rng *rand.Rand) {
	if b.index == nil {
		b.index = map[word]int{}
	}
	clear(b.index)
	b.words, b.tokens, b.later, b.mentions = b.words[:0], b.tokens[:0], b.later[:0], b.mentions[:0]
	b.lengths, b.ids, b.firsts = slice.Resize(b.lengths, 2*b.len()), slice.Resize(b.ids, ids), append(b.firsts[:0], 0)
	for i, q := range b.questions {
		for k := range b.ids {
			b.ids[k] = k
		}
		for k := 0; rng != nil && k < min(ids, len(q.Entities)); k++ {
			other := k + rng.IntN(ids-k)
			b.ids[k], b.ids[other] = b.ids[other], b.ids[k]
		}
		if c.Hints {
			b.hinter.reset(q)
		}
		before := len(b.tokens)
		b.addPassage(c, q)
		for j := range q.Query {
			b.later = append(b.later, b.token(c, q, q.Query[j], 1, j))
		}
		b.lengths[i], b.lengths[b.len()+i] = len(b.tokens)-before, len(q.Query)
		b.firsts = append(b.firsts, len(b.mentions))
	}
	b.tokens = append(b.tokens, b.later...)
	b.starts = append(b.starts[:0], 0)
	for i, n := range b.lengths {
		b.starts = append(b.starts, b.starts[i]+n)
	}
}

// addPassage adds the tokens that lie in a window around some mention. Windows
// that overlap are joined, so no token is read twice.
func (b *batch) addPassage(c Config, q *cloze.Question) {
	reach := c.Window / 2
	if c.Window == 0 {
		reach = len(q.Passage)
	}
	next := 0 // the first token that may still be added
	for centre, t := range q.Passage {
		if t.Entity == cloze.None {
			continue
		}
		for next = max(next, centre-reach); next <= min(centre+reach, len(q.Passage)-1); next++ {
			if e := q.Passage[next].Entity; e != cloze.None {
				b.mentions = append(b.mentions, mention{len(b.tokens), e})
			}
			b.tokens = append(b.tokens, b.token(c, q, q.Passage[next], 0, next))
		}
	}
}

// token encodes t, which is at place i of the passage (side 0) or the query (side 1).
func (b *batch) token(c Config, q *cloze.Question, t cloze.Token, side, i int) (encoded token) {
	w := word{t.Word, cloze.None}
	if masked(q, t) {
		w = word{entitySpelling, b.ids[t.Entity%len(b.ids)]}
	}
	var seen bool
	encoded.word, seen = b.index[w]
	if !seen {
		encoded.word = len(b.words)
		b.index[w], b.words = encoded.word, append(b.words, w)
	}
	if c.Hints {
		encoded.hints = b.hinter.at(side, i)
	}
	return encoded
}
