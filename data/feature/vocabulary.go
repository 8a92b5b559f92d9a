package feature

// This file chooses the vocabulary: it counts the terms of the training texts, keeps the
// commonest of those that several rows have, and finds their idf.

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/rare"
)

// fitVocabulary returns the vocabulary of t's texts, and each text's bag.
func fitVocabulary(ctx context.Context, t *data.Table, opts Options) (*vocabulary, []bag, error) {
	a := analyzer{opts.Tokens, opts.NGrams, opts.TextSeparator, opts.Counts}
	v := vocabulary{tokenizer: tokenizer{a, opts.Format2}, keepsRare: opts.KeepRare}
	terms, err := countTerms(ctx, t, v.tokenizer)
	if err != nil {
		return nil, nil, err
	}
	terms = slices.DeleteFunc(terms, func(c termCount) bool { return v.isStopWord(c.term, opts.WordsFirst) })
	size := opts.VocabularySize()
	switch {
	case opts.KeepRare:
	case opts.WordsFirst:
		v.buckets = v.bucketsFor(terms, size/2)
		terms, size = slices.DeleteFunc(terms, termCount.isRare), size-v.hashed
	default:
		terms = v.withStemsForRare(terms)
	}
	if opts.WordsFirst {
		favourWords(terms, v.tokenizer)
	} else if opts.Tokens == RichTokens && !opts.Format2 && hasShortTexts(t) {
		v.idfPower = dampedIDF
	}
	return v.measure(ctx, t, chooseTerms(terms, size, v.tokenizer))
}

// hasShortTexts reports whether t's texts are, in the mean, no longer than a sentence or so.
func hasShortTexts(t *data.Table) bool {
	const sentence = 120 // bytes
	var size int64
	for _, column := range t.Texts {
		for _, text := range column.Values {
			size += int64(len(text))
		}
	}
	return size <= sentence*int64(t.Len())
}

// maxNewTerms is how many terms [Pipeline.WithTermsOf] may add.
const maxNewTerms = 10000

// withTermsOf returns a vocabulary like v that also has terms of t.
func (v *vocabulary) withTermsOf(ctx context.Context, t *data.Table) (*vocabulary, error) {
	terms, err := countTerms(ctx, t, v.tokenizer)
	if err != nil {
		return nil, err
	}
	isKnown := func(c termCount) bool {
		_, known := v.index[c.term]
		return known || v.isStopWord(c.term, v.hashed > 0)
	}
	terms = slices.DeleteFunc(terms, isKnown)
	if !v.keepsRare {
		terms = slices.DeleteFunc(v.withStemsForRare(terms), isKnown)
	}
	added := chooseTerms(terms, maxNewTerms, v.tokenizer)
	grown, _, err := v.measure(ctx, t, slices.Concat(v.words, added))
	if err != nil {
		return nil, err
	}
	copy(grown.idf, v.idf)
	return grown, nil
}

// A tally counts terms.
type tally struct {
	places map[string]int
	terms  []termCount
}

type termCount struct {
	term  string
	count int
	owner rare.Owner
}

func (c termCount) isRare() bool { return c.owner != rare.Shared }

func (c *tally) add(term []byte, count int, owner rare.Owner) {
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
	entry := &c.terms[place]
	entry.count, entry.owner = entry.count+count, entry.owner.With(owner)
}

// merge adds the counts of other tallies to c.
func (c *tally) merge(others []tally) {
	for _, other := range others {
		for _, entry := range other.terms {
			c.add([]byte(entry.term), entry.count, entry.owner)
		}
	}
}

// countTerms returns how often each term occurs in t's texts, and which rows have it.
func countTerms(ctx context.Context, t *data.Table, r tokenizer) ([]termCount, error) {
	n, owners := shards(t.Len()), make([]rare.Owner, t.Len())
	terms, pieces := make([]tally, n), make([]tally, n)
	err := eachChunk(ctx, t.Len(), n, func(k, from, to int) error {
		var s splitter
		var owner rare.Owner
		addTerm := func(term []byte) { terms[k].add(term, 1, owner) }
		addPiece := func(piece []byte) { pieces[k].add(piece, 1, owner) }
		for i := from; i < to; i++ {
			folded := s.fold(t.Text(i))
			owner = rare.OwnerOfFolded(folded)
			owners[i] = owner
			if r.format2 || r.separator != "" {
				r.each(t.Text(i), &s, addTerm, addPiece)
			} else {
				s.cut(r, folded, addTerm, addPiece) // as each would, but without folding again
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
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
			r.eachNGram([]byte(piece.term), func(nGram []byte) { nGrams.add(nGram, piece.count, piece.owner) })
		}
	}))
	all, stock := append(terms[0].terms, nGrams.terms...), rare.StockPhrases(owners)
	for k, c := range all {
		if stock[c.owner] {
			all[k].owner = rare.Shared
		}
	}
	return all, nil
}

// chooseTerms returns up to size terms, in byte order. Each group's commonest terms fill
// half of the places, and any that the other group cannot fill.
func chooseTerms(all []termCount, size int, r tokenizer) []string {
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
func favourWords(all []termCount, r tokenizer) {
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

// measure returns a vocabulary like v that has the given terms, with their idf in t's texts. It
// also returns each text's bag.
func (v vocabulary) measure(ctx context.Context, t *data.Table, terms []string) (*vocabulary, []bag, error) {
	measured, rows := v.withTerms(terms, make([]float32, v.hashed+len(terms))), t.Len()
	bags, counters := make([]bag, rows), make([]*counter, shards(rows))
	for k := range counters {
		c := newCachingCounter()
		counters[k] = &c
	}
	err := eachChunk(ctx, rows, len(counters), func(k, from, to int) error {
		for i := from; i < to; i++ {
			bags[i] = slices.Clone(counters[k].count(measured, t.Text(i)))
		}
		return nil
	})
	texts := make([]int, measured.width())
	for _, b := range bags {
		for _, entry := range b {
			texts[entry.term]++
		}
	}
	for j, f := range texts {
		if j < v.hashed {
			f = 1 // The true number would tell which buckets the training rows used.
		}
		idf := 1 + math.Log(float64(1+rows)/float64(1+f))
		measured.idf[j] = float32(measured.boost(j) * math.Pow(idf, cmp.Or(v.idfPower, 1)))
	}
	return measured, bags, err
}
