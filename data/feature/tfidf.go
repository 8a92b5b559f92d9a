package feature

// This file counts the terms of a text, and weights them by tf-idf.

import (
	"math"
	"math/bits"

	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// vocabulary turns a text into its tf-idf vector. A term that occurs c times in
// the text, and in f of the n training texts, weighs
//
//	(1 + log c) · (1 + log((1 + n)/(1 + f)))
//
// and the vector is scaled to unit length. The first factor keeps a repeated
// term from dominating; the second, the idf, favours terms that few texts have.
// Among rich tokens, the character n-grams far outnumber the words. So each of
// the two groups is scaled on its own, to half of the squared length.
type vocabulary struct {
	words []string // all the terms
	idf   []float32
	analyzer
	index   map[string]int32
	groups  []uint8             // the group of each term
	vectors *mat.Dense[float32] // a row for each term, or nil
}

func newVocabulary(words []string, idf []float32, r analyzer) *vocabulary {
	v := &vocabulary{words, idf, r, make(map[string]int32, len(words)), make([]uint8, len(words)), nil}
	for j, word := range words {
		v.index[word], v.groups[j] = int32(j), uint8(r.group(word))
	}
	return v
}

// A bag is a bag of words: the known terms of a text with their counts, in ascending order of term.
type bag []occurrence

type occurrence struct{ term, count int32 }

// A counter makes bags, and keeps its memory between them.
type counter struct {
	splitter
	counts []int32  // the count of each term; all are zero between texts
	seen   []uint64 // a bit for each term, which gives them in order without a sort
	bag    bag

	// pieces, if not nil, caches the known n-grams of each piece of text.
	pieces map[string][]int32
}

// maxPieces is the most pieces that a counter caches.
const maxPieces = 1 << 17

// count returns a text's bag, which is valid until the next call.
func (c *counter) count(v *vocabulary, text string) bag {
	c.counts, c.seen = slice.Resize(c.counts, len(v.words)), slice.Resize(c.seen, (len(v.words)+63)/64)
	add := func(j int32) {
		c.counts[j]++
		c.seen[j/64] |= 1 << (j % 64)
	}
	lookUp := func(term []byte) {
		if j, ok := v.index[string(term)]; ok {
			add(j)
		}
	}
	v.each(text, &c.splitter, lookUp, func(piece []byte) {
		nGrams, ok := c.pieces[string(piece)]
		if !ok && (c.pieces == nil || len(c.pieces) == maxPieces) {
			v.eachNGram(piece, lookUp)
		} else if !ok {
			name := string(piece)
			v.eachNGram(piece, func(nGram []byte) {
				if j, ok := v.index[string(nGram)]; ok {
					nGrams = append(nGrams, j)
				}
			})
			c.pieces[name] = nGrams
		}
		for _, j := range nGrams {
			add(j)
		}
	})
	c.bag = c.bag[:0]
	for block, set := range c.seen {
		for ; set != 0; set &= set - 1 {
			j := int32(64*block + bits.TrailingZeros64(set))
			c.bag = append(c.bag, occurrence{j, c.counts[j]})
			c.counts[j] = 0
		}
	}
	clear(c.seen)
	return c.bag
}

// weigh appends to a sparse row the tf-idf vector of a bag. Term j goes in column offset+j.
func (v *vocabulary) weigh(columns []int32, values []float32, b bag, offset int) ([]int32, []float32) {
	first := len(values)
	var squares [2]float64
	for _, o := range b {
		weight := float64(v.idf[o.term])
		if v.counts {
			weight = float64(o.count)
		} else if o.count > 1 {
			weight *= 1 + math.Log(float64(o.count))
		}
		squares[v.groups[o.term]] += float64(weight * weight) // the conversion forbids a fused multiply-add
		columns, values = append(columns, int32(offset)+o.term), append(values, float32(weight))
	}
	if v.counts {
		return columns, values
	}
	if min(squares[0], squares[1]) > 0 {
		squares[0], squares[1] = 2*squares[0], 2*squares[1]
	}
	lengths := [2]float64{math.Sqrt(squares[0]), math.Sqrt(squares[1])}
	for k, o := range b {
		values[first+k] = float32(float64(values[first+k]) / lengths[v.groups[o.term]])
	}
	return columns, values
}
