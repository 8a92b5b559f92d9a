package feature

// This file chooses the vocabulary: it keeps the commonest of the terms that several training
// rows have, and finds their idf.

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
)

// fitVocabulary returns the vocabulary of t's texts, and each text's bag.
func fitVocabulary(ctx context.Context, t *data.Table, opts Options) (*vocabulary, []bag, error) {
	a := analyzer{opts.Tokens, opts.NGrams, opts.TextSeparator, opts.Counts}
	v := vocabulary{tokenizer: tokenizer{a, opts.Format2}, keepsRare: opts.KeepRare}
	counted, err := takeCensus(ctx, t, v.tokenizer)
	if err != nil {
		return nil, nil, err
	}
	isStopWord := func(c termCount) bool { return v.isStopWord(c.term, opts.WordsFirst) }
	terms := slices.DeleteFunc(counted.termCounts(), isStopWord)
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
	return v.measure(ctx, counted, chooseTerms(terms, size, v.tokenizer))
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
	counted, err := takeCensus(ctx, t, v.tokenizer)
	if err != nil {
		return nil, err
	}
	isKnown := func(c termCount) bool {
		_, known := v.index[c.term]
		return known || v.isStopWord(c.term, v.hashed > 0)
	}
	terms := slices.DeleteFunc(counted.termCounts(), isKnown)
	if !v.keepsRare {
		terms = slices.DeleteFunc(v.withStemsForRare(terms), isKnown)
	}
	added := chooseTerms(terms, maxNewTerms, v.tokenizer)
	grown, _, err := v.measure(ctx, counted, slices.Concat(v.words, added))
	if err != nil {
		return nil, err
	}
	copy(grown.idf, v.idf)
	return grown, nil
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
	for k, term := range terms {
		terms[k] = strings.Clone(term) // so that the others can be freed
	}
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

// measure returns a vocabulary like v that has the given terms, with their idf in the counted
// texts. It also returns each text's bag.
func (v vocabulary) measure(ctx context.Context, counted *census, terms []string) (*vocabulary, []bag, error) {
	measured := v.withTerms(terms, make([]float32, v.hashed+len(terms)))
	bags, err := counted.bags(ctx, measured)
	rows := len(bags)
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
