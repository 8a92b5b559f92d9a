package feature

// This file chooses the vocabulary: it counts the terms of the training texts, keeps the
// commonest, and finds their idf.

import (
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// shards returns how many shards to divide rows into, one for each thread. What
// is computed from them does not depend on the division.
func shards(rows int) int { return max(1, min(runtime.GOMAXPROCS(0), 8, rows/64)) }

// shard returns the bounds of the kth of n shards of consecutive rows.
func shard(k, n, rows int) (from, to int) { return k * rows / n, (k + 1) * rows / n }

// A tally counts terms.
type tally struct {
	places map[string]int
	terms  []termCount
}

type termCount struct {
	term  string
	count int
}

func (c *tally) add(term []byte, count int) {
	place, ok := c.places[string(term)]
	if !ok {
		if c.places == nil {
			c.places = map[string]int{}
		}
		name := string(term)
		place = len(c.terms)
		c.places[name] = place
		c.terms = append(c.terms, termCount{term: name})
	}
	c.terms[place].count += count
}

// merge adds the counts of other tallies to c.
func (c *tally) merge(others []tally) {
	for _, other := range others {
		for _, entry := range other.terms {
			c.add([]byte(entry.term), entry.count)
		}
	}
}

// countTerms returns how often each term occurs in t's texts.
func countTerms(t *data.Table, r analyzer) []termCount {
	rows := t.Len()
	n := shards(rows)
	terms, pieces := make([]tally, n), make([]tally, n)
	parallel.For(n, parallel.Func(func(k int) {
		var s splitter
		addTerm := func(term []byte) { terms[k].add(term, 1) }
		addPiece := func(piece []byte) { pieces[k].add(piece, 1) }
		for i, to := shard(k, n, rows); i < to; i++ {
			r.each(t.Text(i), &s, addTerm, addPiece)
		}
	}))
	// One task merges the shards' terms. The other merges their pieces, and then counts the
	// n-grams of each distinct piece once.
	var nGrams tally
	parallel.For(2, parallel.Func(func(task int) {
		if task == 0 {
			terms[0].merge(terms[1:])
			return
		}
		pieces[0].merge(pieces[1:])
		for _, piece := range pieces[0].terms {
			r.eachNGram([]byte(piece.term), func(nGram []byte) { nGrams.add(nGram, piece.count) })
		}
	}))
	if r.tokens == WordTokens && r.separator == "" {
		for word := range strings.FieldsSeq(stopWords) {
			if place, ok := terms[0].places[word]; ok {
				terms[0].terms[place].count = 0
			}
		}
	}
	return slices.DeleteFunc(append(terms[0].terms, nGrams.terms...), func(c termCount) bool { return c.count == 0 })
}

// chooseTerms returns up to size terms, in byte order. Each group's commonest terms fill
// half of the places, and any that the other group cannot fill.
func chooseTerms(all []termCount, size int, r analyzer) []string {
	var groups [2][]termCount
	for _, c := range all {
		g := r.group(c.term)
		groups[g] = append(groups[g], c)
	}
	nGrams := min(len(groups[nGramGroup]), max(size/2, size-len(groups[wordGroup])))
	terms := append(commonest(groups[wordGroup], size-nGrams), commonest(groups[nGramGroup], nGrams)...)
	slices.Sort(terms)
	return terms
}

// favourWords raises the counts of single words above those of all pairs of words.
func favourWords(all []termCount, r analyzer) {
	most := 0
	for _, c := range all {
		most = max(most, c.count)
	}
	for k, c := range all {
		if r.group(c.term) == wordGroup && !strings.Contains(c.term, " ") {
			all[k].count += most
		}
	}
}

// commonest returns the size commonest terms, the first in byte order winning a tie.
// Most terms are rare, so it finds the count that they need before it compares any strings.
func commonest(all []termCount, size int) (terms []string) {
	if size == 0 || len(all) == 0 {
		return nil
	}
	counts := make([]int, len(all))
	for k, c := range all {
		counts[k] = c.count
	}
	slices.Sort(counts)
	least := counts[max(0, len(counts)-size)]
	var tied []string
	for _, c := range all {
		if c.count > least {
			terms = append(terms, c.term)
		} else if c.count == least {
			tied = append(tied, c.term)
		}
	}
	slices.Sort(tied)
	return append(terms, tied[:min(len(tied), size-len(terms))]...)
}

// fitVocabulary returns the vocabulary of the given terms, with their idf in t's
// texts. It also returns each text's bag.
func fitVocabulary(t *data.Table, terms []string, r analyzer) (*vocabulary, []bag) {
	v, rows := newVocabulary(terms, make([]float32, len(terms)), r), t.Len()
	bags, n := make([]bag, rows), shards(rows)
	parallel.For(n, parallel.Func(func(k int) {
		c := counter{pieces: map[string][]int32{}}
		for i, to := shard(k, n, rows); i < to; i++ {
			bags[i] = slices.Clone(c.count(v, t.Text(i)))
		}
	}))
	texts := make([]int, len(terms))
	for _, b := range bags {
		for _, entry := range b {
			texts[entry.term]++
		}
	}
	for j, f := range texts {
		v.idf[j] = float32(1 + math.Log(float64(1+rows)/float64(1+f)))
	}
	return v, bags
}

// maxNewTerms is how many terms [Pipeline.WithTermsOf] may add.
const maxNewTerms = 10000

// WithTermsOf returns a pipeline like p that also knows the terms of t's texts that
// p lacks, or the 10,000 commonest of them. Their features follow those of p's
// terms, and their idf is that in t.
func (p *Pipeline) WithTermsOf(t *data.Table) (*Pipeline, error) {
	old := p.words
	if old == nil {
		return p, nil
	}
	t, err := p.matched(t)
	if err != nil {
		return nil, err
	}
	unknown := slices.DeleteFunc(countTerms(t, old.analyzer), func(c termCount) bool {
		_, known := old.index[c.term]
		return known
	})
	added, _ := fitVocabulary(t, chooseTerms(unknown, maxNewTerms, old.analyzer), old.analyzer)
	grown := *p
	grown.words = newVocabulary(slices.Concat(old.words, added.words), slices.Concat(old.idf, added.idf), old.analyzer)
	if old.vectors != nil {
		grown.words.vectors = mat.New[float32](len(grown.words.words), old.width())
		copy(grown.words.vectors.Data(), old.vectors.Data())
	}
	return &grown, nil
}
