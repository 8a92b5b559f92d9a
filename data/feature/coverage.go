package feature

// This file measures how much of a text a vocabulary knows.
//
// A text's features are scaled to unit length, whatever part of it they count. So a text on another
// subject, of which only a few common n-grams are known, gives as long a row as any. Its coverage tells it
// apart: the share of its squared length that known terms have, if each unknown term weighs as the rarest.

import (
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
)

// Coverage returns the share of a text that p knows, from 0 to 1. It is 0 if p has no text.
func (p *Pipeline) Coverage(text string) float32 { return p.coverage(text, false) }

// HeldOutCoverage is [Pipeline.Coverage] for one of the texts that p was fitted on, as it would have been
// without that text. The rarest terms then count as unknown, since they would not have been kept.
func (p *Pipeline) HeldOutCoverage(text string) float32 { return p.coverage(text, true) }

type coverageScratch struct{ splitter }

func (p *Pipeline) coverage(text string, heldOut bool) float32 {
	v := p.words
	if v == nil {
		return 0
	}
	s := parallel.Get[coverageScratch]()
	defer parallel.Put(s)
	var known, all float32
	rarest := v.rarest()
	add := func(term []byte) {
		j, ok := v.index[string(term)]
		switch {
		case j == noFeature:
		case !ok || heldOut && v.idf[j] == rarest:
			all += rarest * rarest
		default:
			known, all = known+v.idf[j]*v.idf[j], all+v.idf[j]*v.idf[j]
		}
	}
	v.each(text[:min(len(text), coveredBytes)], &s.splitter, add, func(piece []byte) { v.eachNGram(piece, add) })
	return known / max(all, 1)
}

// coveredBytes is how much of a text is measured.
const coveredBytes = 1000

// rarestIDF returns the idf of the rarest terms that are kept, apart from the stems of rare words.
func (v *vocabulary) rarestIDF() (rarest float32) {
	for k, word := range v.words {
		if !v.isStem(word) {
			rarest = max(rarest, v.idf[v.hashed+k])
		}
	}
	return rarest
}

// textRows are the features of a table that has text.
type textRows struct {
	data.Rows
	table *data.Table
}

// TextsOf returns a function that gives the text of each of some rows, if they came from a pipeline that
// has text. Otherwise it returns nil.
func TextsOf(rows data.Rows) func(row int) string {
	if r, ok := rows.(textRows); ok {
		return r.table.Text
	}
	return nil
}
