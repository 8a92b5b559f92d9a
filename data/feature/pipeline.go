package feature

// This file holds a fitted pipeline, and what it tells about its features.

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/evenness/evenness/data"
)

// Pipeline turns rows of a table into feature vectors. It never changes, and is
// safe for concurrent use.
type Pipeline struct {
	schema     data.Schema
	numbers    *numbers
	categories *categories
	gaps       gaps
	words      *vocabulary  // nil without text
	vectors    *wordVectors // nil without word vectors
	encoder    *pretrained  // nil without an encoder
}

// featurizers returns p's parts, in the order of their features.
func (p *Pipeline) featurizers() []featurizer {
	all := append(make([]featurizer, 0, 6), p.numbers, p.categories, &p.gaps)
	if p.words != nil {
		all = append(all, p.words)
	}
	if p.vectors != nil {
		all = append(all, p.vectors)
	}
	if p.encoder != nil {
		all = append(all, p.encoder)
	}
	return all
}

// Identity returns the pipeline for width unnamed numeric columns. Having seen
// no data, it takes their means to be zero.
func Identity(width int) *Pipeline {
	return &Pipeline{
		schema:     data.Schema{Numbers: width},
		numbers:    &numbers{columns: width, means: make([]float32, width)},
		categories: new(categories),
	}
}

// isMixed reports whether p reads anything but numbers.
func (p *Pipeline) isMixed() bool { return isMixed(p.schema) }

func isMixed(s data.Schema) bool { return len(s.Categories)+len(s.Texts) > 0 }

// columnWeight returns the weight of each numeric or categorical column of a mixed table.
func columnWeight(s data.Schema) float64 { return 1 / math.Sqrt(float64(s.Numbers+len(s.Categories))) }

// Width returns the number of features.
func (p *Pipeline) Width() (width int) {
	for _, f := range p.featurizers() {
		width += f.width()
	}
	return width
}

// HasText reports whether p counts the terms of a text, and so gives sparse rows.
func (p *Pipeline) HasText() bool { return p.words != nil }

// Schema returns the columns that p reads, for [data.ReadOptions].
func (p *Pipeline) Schema() *data.Schema {
	s := p.schema
	s.Columns, s.Categories, s.Texts = slices.Clone(s.Columns), slices.Clone(s.Categories), slices.Clone(s.Texts)
	s.Formats, s.Skipped = maps.Clone(s.Formats), slices.Clone(s.Skipped)
	return &s
}

// Names returns each feature's name: a column's name, its number from 1 if it has none, "column=value",
// "column=?" for a gap, a word, two words, a character n-gram after "#", a bucket of hashed terms
// after "?", "vector[1]" or "encoder[1]".
func (p *Pipeline) Names() []string {
	names := make([]string, 0, p.Width())
	for _, f := range p.featurizers() {
		names = f.appendNames(names)
	}
	return names
}

// firstTerm returns the feature of the vocabulary's first term.
func (p *Pipeline) firstTerm() int { return p.numbers.width() + p.categories.width() + p.gaps.width() }

// Term describes a feature that counts a term of a text. For any other, ok is false.
func (p *Pipeline) Term(feature int) (term Term, ok bool) {
	j := feature - p.firstTerm()
	if p.words == nil || j < 0 || j >= p.words.width() {
		return Term{}, false
	}
	return p.words.describe(j), true
}

// IsRun reports whether a feature is a character n-gram among [RichTokens], or a bucket of hashed terms.
// Neither says much to a reader.
func (p *Pipeline) IsRun(feature int) bool {
	term, ok := p.Term(feature)
	return ok && (term.Hashed || term.NGram > 0 && p.words.tokens == RichTokens)
}

// Recognizes reports whether a sparse row, which has the given columns, has any
// feature to go by. N-grams of under four characters do not count, unless they are a
// whole piece of the text, since any string of letters has some that are known.
func (p *Pipeline) Recognizes(columns []int32) bool {
	first := p.firstTerm()
	return slices.ContainsFunc(columns, func(feature int32) bool {
		j := int(feature) - first
		return p.words == nil || j < 0 || j >= p.words.width() || p.words.isTelling(j)
	})
}

// WithFillMissing returns a pipeline like p that fills gaps with the training means, even in an array.
func (p *Pipeline) WithFillMissing() *Pipeline {
	filling, numbers := *p, *p.numbers
	numbers.fill, filling.numbers = true, &numbers
	return &filling
}

// Fills reports whether p fills a gap in numeric column j. If not, a gap there is an error.
func (p *Pipeline) Fills(j int) bool { return j < p.numbers.columns && p.numbers.fills(j) }

// WithLabelsOf returns a pipeline like p that expects labels as t has them.
func (p *Pipeline) WithLabelsOf(t *data.Table) *Pipeline {
	changed := *p
	changed.schema.Label, changed.schema.LabelSeparator = t.LabelColumn, t.LabelSeparator
	return &changed
}

// WithTexts returns a pipeline like p that finds its text in the named columns. They
// are read as one text, so there may be any number. If p reads no text, or there
// are no names, it returns p.
func (p *Pipeline) WithTexts(columns []string) *Pipeline {
	if len(p.schema.Texts) == 0 || len(columns) == 0 || slices.Equal(columns, p.schema.Texts) {
		return p
	}
	changed := *p
	changed.schema.Texts = slices.Clone(columns)
	return &changed
}

// WithTermsOf returns a pipeline like p that also knows the terms of t's texts that p lacks, or the
// 10,000 commonest of them, less those that only one row has. Their features follow those of p's
// terms, and their idf is that in t.
func (p *Pipeline) WithTermsOf(t *data.Table) (*Pipeline, error) {
	if p.words == nil {
		return p, nil
	}
	t, err := p.matched(t)
	if err != nil {
		return nil, err
	}
	grown := *p
	if grown.words, err = p.words.withTermsOf(context.Background(), t); err != nil {
		return nil, err
	}
	if p.vectors != nil {
		grown.vectors = p.vectors.withRows(grown.words.width())
	}
	return &grown, nil
}

// Frequencies returns, for each feature that is a term, about the share of the
// training rows that have it. It is 0 for other features.
func (p *Pipeline) Frequencies() []float64 {
	shares := make([]float64, p.Width())
	if p.words != nil {
		terms := shares[p.firstTerm():]
		for j := range p.words.width() {
			terms[j] = p.words.frequency(j)
		}
	}
	return shares
}
