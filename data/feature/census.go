package feature

// This file counts the terms of the training texts. It reads each text once, and keeps it as a list of
// numbers, from which the text's bag is made once the vocabulary has been chosen.

import (
	"context"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/rare"
)

// A tally counts terms, which its table numbers.
type tally struct {
	termTable
	uses []uses
}

// uses says how often a term occurs, and which rows have it.
type uses struct {
	count int
	owner rare.Owner
}

type termCount struct {
	term string
	uses
}

func (c termCount) isRare() bool { return c.owner != rare.Shared }

// count adds some uses of a term, and returns its number.
func (c *tally) count(term []byte, more uses) int32 {
	number := c.add(term)
	if number == len(c.uses) {
		c.uses = appendDoubling(c.uses, uses{})
	}
	u := &c.uses[number]
	u.count, u.owner = u.count+more.count, u.owner.With(more.owner)
	return int32(number)
}

// merge adds the counts of another tally to c, and returns the number in c of each of its terms.
func (c *tally) merge(other *tally) (numbers []int32) {
	numbers = make([]int32, other.len())
	for k, u := range other.uses {
		numbers[k] = c.count(other.term(k), u)
	}
	return numbers
}

// A census holds the counts of a table's terms, and of the pieces of text that its n-grams come from.
type census struct {
	terms, pieces, nGrams tally
	nGramsOf              lists // the n-grams of each piece

	shards []censusShard
	owners []rare.Owner // of each row
}

// A censusShard holds the texts of the consecutive rows that one thread read.
type censusShard struct {
	termsOf, piecesOf lists // of each row, by the shard's own numbers

	// These give the census's number for each of the shard's. They are nil in the first shard, which has the same.
	terms, pieces []int32
}

// lists holds lists of numbers, one after another.
type lists struct {
	items []int32
	ends  []int
}

func (l *lists) push(item int32) { l.items = appendDoubling(l.items, item) }
func (l *lists) endList()        { l.ends = append(l.ends, len(l.items)) }

func (l *lists) list(k int) []int32 {
	if k == 0 {
		return l.items[:l.ends[0]]
	}
	return l.items[l.ends[k-1]:l.ends[k]]
}

// takeCensus counts the terms of t's texts.
func takeCensus(ctx context.Context, t *data.Table, r tokenizer) (*census, error) {
	n := shards(t.Len())
	c := &census{shards: make([]censusShard, n), owners: make([]rare.Owner, t.Len())}
	terms, pieces := make([]tally, n), make([]tally, n)
	err := eachChunk(ctx, t.Len(), n, func(k, from, to int) error {
		// The thread works on copies, since its neighbours' are in the same cache lines.
		shard, ownTerms, ownPieces := c.shards[k], terms[k], pieces[k]
		var s splitter
		once := uses{count: 1}
		addTerm := func(term []byte) { shard.termsOf.push(ownTerms.count(term, once)) }
		addPiece := func(piece []byte) { shard.piecesOf.push(ownPieces.count(piece, once)) }
		for i := from; i < to; i++ {
			folded := s.fold(t.Text(i))
			once.owner = rare.OwnerOfFolded(folded)
			c.owners[i] = once.owner
			if r.format2 || r.separator != "" {
				r.each(t.Text(i), &s, addTerm, addPiece)
			} else {
				s.cut(r, folded, addTerm, addPiece) // as each would, but without folding again
			}
			shard.termsOf.endList()
			shard.piecesOf.endList()
		}
		c.shards[k], terms[k], pieces[k] = shard, ownTerms, ownPieces
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.terms, c.pieces = terms[0], pieces[0]
	parallel.For(2, parallel.Func(func(task int) {
		for k := 1; k < n; k++ {
			if task == 0 {
				c.shards[k].terms = c.terms.merge(&terms[k])
			} else {
				c.shards[k].pieces = c.pieces.merge(&pieces[k])
			}
		}
		if task == 1 {
			c.countNGrams(r)
		}
	}))
	return c, nil
}

// countNGrams cuts each distinct piece once.
func (c *census) countNGrams(r tokenizer) {
	var piece []byte
	for k, u := range c.pieces.uses {
		piece = append(piece[:0], c.pieces.term(k)...)
		r.eachNGram(piece, func(nGram []byte) { c.nGramsOf.push(c.nGrams.count(nGram, u)) })
		c.nGramsOf.endList()
	}
}

// termCounts returns how often each term occurs, and which rows have it.
func (c *census) termCounts() []termCount {
	all, stock := make([]termCount, 0, c.terms.len()+c.nGrams.len()), rare.StockPhrases(c.owners)
	for _, tally := range []*tally{&c.terms, &c.nGrams} {
		text, start := string(tally.text), 0
		for k, u := range tally.uses {
			if stock[u.owner] {
				u.owner = rare.Shared
			}
			all, start = append(all, termCount{text[start:tally.ends[k]], u}), tally.ends[k]
		}
	}
	return all
}

// features returns the feature in v of each of c's terms, or noFeature.
func (c *tally) features(ctx context.Context, v *vocabulary) ([]int32, error) {
	features := make([]int32, c.len())
	return features, eachChunk(ctx, c.len(), shards(c.len()), func(_, from, to int) error {
		for k := from; k < to; k++ {
			features[k] = noFeature
			if j, ok := v.find(c.term(k)); ok {
				features[k] = j
			}
		}
		return nil
	})
}

// bags returns each text's bag of v's terms.
func (c *census) bags(ctx context.Context, v *vocabulary) ([]bag, error) {
	ofTerm, err := c.terms.features(ctx, v)
	if err != nil {
		return nil, err
	}
	ofNGram, err := c.nGrams.features(ctx, v)
	if err != nil {
		return nil, err
	}
	var ofPiece lists
	for k := range c.pieces.len() {
		for _, nGram := range c.nGramsOf.list(k) {
			if j := ofNGram[nGram]; j != noFeature {
				ofPiece.push(j)
			}
		}
		ofPiece.endList()
	}
	rows, n := len(c.owners), len(c.shards)
	bags := make([]bag, rows)
	return bags, eachChunk(ctx, rows, n, func(k, from, to int) error {
		shard, first := &c.shards[k], k*rows/n
		var counts counter
		counts.resize(v.width())
		for i := from; i < to; i++ {
			for _, term := range shard.termsOf.list(i - first) {
				if j := ofTerm[renumber(shard.terms, term)]; j != noFeature {
					counts.add(j)
				}
			}
			for _, piece := range shard.piecesOf.list(i - first) {
				for _, j := range ofPiece.list(int(renumber(shard.pieces, piece))) {
					counts.add(j)
				}
			}
			bags[i] = append(bag{}, counts.takeBag()...)
		}
		return nil
	})
}

// renumber returns numbers[k], or k itself if numbers is nil.
func renumber(numbers []int32, k int32) int32 {
	if numbers == nil {
		return k
	}
	return numbers[k]
}
