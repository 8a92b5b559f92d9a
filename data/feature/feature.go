// Package feature turns a table's columns into feature vectors, in a way that
// is learned from the training table and saved with the model.
//
// Numbers alone pass through unchanged, dense or sparse as they came. Text
// becomes sparse tf-idf rows of unit length. A mixed table gives sparse rows:
// first the numbers, standardized, then a feature for each value of each
// categorical column, and then the words. With k numeric and categorical
// columns, each is divided by √k, so that together they weigh as much as the text.
package feature

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/mat"
)

// DefaultVocabulary is the number of [WordTokens] kept when [Options] does not say.
// With n-grams it is four times as many, and for [RichTokens] twelve times.
const DefaultVocabulary = 5000

const maxNGrams = 16

// Errors about a value, which transforms wrap.
var (
	// ErrMissing reports a gap that the pipeline was not asked to fill.
	ErrMissing = errors.New("a value is missing")
	// ErrNotFinite reports a value that is infinite, or too large for float32.
	ErrNotFinite = mat.ErrNotFinite
)

// Options controls [Fit]. The zero value is the default.
type Options struct {
	// Tokens says what to count in a text. The default here is [WordTokens], but
	// package dml gives a metric [RichTokens].
	Tokens Tokens

	// Vocabulary is how many of the commonest terms to keep. [DefaultVocabulary] gives the default.
	Vocabulary int

	// WordsFirst keeps every single word before any pair of words, however rare it
	// is. A search needs the rare words most.
	WordsFirst bool

	// NGrams, if not 0, is the length of the character n-grams to count, such as 3.
	// WordTokens otherwise have none, and RichTokens have those of 2 to 5.
	NGrams int

	// TextSeparator, if not "", makes a text a list of tags with this between them.
	// Each tag counts as one word, spaces and all. To read tags from JSON lists,
	// give [data.ReadOptions] the same.
	TextSeparator string

	// Counts gives each word's count in place of its tf-idf weight.
	Counts bool

	// Vectors, if not nil, gives each text further features after its words': the
	// mean of the vectors of those that are in the vocabulary.
	Vectors *wordvec.Vectors

	// FillMissing replaces a gap with its column's training mean. Otherwise a gap is an error.
	FillMissing bool

	// DropUnused leaves out the columns that no training row uses, if the table is sparse,
	// has over 131,072 columns, and uses at most half. Package dml always sets it.
	DropUnused bool
}

// VocabularySize returns o.Vocabulary, or else its default.
func (o Options) VocabularySize() int {
	switch {
	case o.Vocabulary != 0:
		return o.Vocabulary
	case o.Tokens == RichTokens:
		return 12 * DefaultVocabulary
	case o.NGrams > 0:
		return 4 * DefaultVocabulary
	}
	return DefaultVocabulary
}

// check returns an error if an option is out of range, or conflicts with another.
func (o Options) check() error {
	switch {
	case tokenizers[o.Tokens] == "":
		return fmt.Errorf("the tokens are %q, but must be %q or %q", o.Tokens, WordTokens, RichTokens)
	case o.Vocabulary < 0:
		return fmt.Errorf("a vocabulary cannot have %d words", o.Vocabulary)
	case o.NGrams < 0 || o.NGrams > maxNGrams:
		return fmt.Errorf("an n-gram may have up to %d characters, such as 3, not %d", maxNGrams, o.NGrams)
	case (o.NGrams > 0 || o.Tokens == RichTokens) && o.TextSeparator != "":
		return errors.New("tags are kept whole, so they have no n-grams")
	}
	return nil
}

// Pipeline turns rows of a table into feature vectors. It never changes, and is
// safe for concurrent use.
type Pipeline struct {
	schema data.Schema
	fill   bool
	kept   []int32     // the numeric columns that are features, ascending; nil if all are
	means  []float32   // the training mean of each of those columns
	scales []float32   // the factor for each numeric column of a mixed table
	levels [][]string  // the values of each categorical column
	words  *vocabulary // nil without text
}

// Identity returns the pipeline for width unnamed numeric columns. Having seen
// no data, it takes their means to be zero.
func Identity(width int) *Pipeline {
	return &Pipeline{schema: data.Schema{Numbers: width}, means: make([]float32, width)}
}

// Fit learns a pipeline from a training table.
func Fit(t *data.Table, opts Options) (*Pipeline, error) {
	p, _, err := FitTransform(t, opts)
	return p, err
}

// FitTransform is [Fit] followed by [Pipeline.Transform] on the same table, but quicker.
func FitTransform(t *data.Table, opts Options) (*Pipeline, data.Rows, error) {
	p := &Pipeline{schema: t.Schema(), fill: opts.FillMissing}
	opts.Tokens = cmp.Or(opts.Tokens, WordTokens)
	if err := opts.check(); err != nil {
		return nil, nil, fault.Errorf(fault.ErrOptions, "%w", err)
	}
	switch {
	case t.Len() == 0:
		return nil, nil, fault.Errorf(fault.ErrData, "%s: there are no rows to learn from", t.Source)
	case p.schema.Numbers == 0 && !p.isMixed():
		return nil, nil, fmt.Errorf("%s: %w: there is no column of features", t.Source, data.ErrColumns)
	}
	for _, column := range t.Categories {
		p.levels = append(p.levels, fitLevels(column.Values))
	}
	var bags []bag
	if len(t.Texts) > 0 {
		p.schema.TextSeparator = opts.TextSeparator
		r := analyzer{opts.Tokens, opts.NGrams, opts.TextSeparator, opts.Counts}
		terms := countTerms(t, r)
		if opts.WordsFirst {
			favourWords(terms, r)
		}
		p.words, bags = fitVocabulary(t, chooseTerms(terms, opts.VocabularySize(), r), r)
	}
	if p.Width() == 0 && opts.Tokens == RichTokens {
		return nil, nil, fault.Errorf(fault.ErrData, "%s: every text is blank", t.Source)
	} else if p.Width() == 0 {
		return nil, nil, fault.Errorf(fault.ErrData,
			"%s: the columns have no words of two or more characters, apart from stop words", t.Source)
	}
	if opts.Vectors != nil && p.words != nil {
		if err := p.words.useVectors(t.Source, opts.Vectors); err != nil {
			return nil, nil, err
		}
	}
	if opts.DropUnused && t.Sparse != nil && !p.isMixed() {
		p.keepUsedColumns(t.Sparse)
	}
	if p.schema.Numbers > 0 {
		if err := p.fitNumbers(t); err != nil {
			return nil, nil, err
		}
	}
	rows, err := p.transform(t, bags)
	if err != nil {
		return nil, nil, err
	}
	return p, rows, nil
}

// fitNumbers finds the means and scales from the finite values.
func (p *Pipeline) fitNumbers(t *data.Table) error {
	width := p.numericFeatures()
	sums, gaps := make([]float64, width), make([]int, width)
	add := func(j int, v float32) {
		if isFinite(v) {
			sums[j] += float64(v)
		} else {
			gaps[j]++
		}
	}
	addRows := func(_ int, b *data.Batch[float32]) error {
		n, _ := b.Dims()
		for i := range n {
			if !b.IsSparse {
				row := b.Dense.Row(i)[:len(sums)]
				allFinite := isFinite(asm.Sum(row)) // a finite sum has only finite terms
				for j, v := range row {
					if allFinite {
						sums[j] += float64(v)
					} else {
						add(j, v)
					}
				}
				continue
			}
			columns, values := b.Sparse.Row(i)
			for k, column := range columns {
				j, _ := p.featureOf(int(column))
				add(j, values[k])
			}
		}
		return nil
	}
	var err error
	switch {
	case t.OnDisk != nil:
		err = data.EachBatch(context.Background(), t.OnDisk, addRows)
	case t.Sparse != nil:
		err = addRows(0, &data.Batch[float32]{IsSparse: true, Sparse: *t.Sparse})
	default:
		err = addRows(0, &data.Batch[float32]{Dense: *t.Numbers})
	}
	if err != nil {
		return err
	}
	p.means = make([]float32, width)
	for j := range width {
		if gaps[j] == t.Len() && t.Len() > 1 && !p.fill {
			return check.Errorf("%s: column %s: %w in every row; "+
				"remove the column, or leave it out with ReadOptions.Ignore",
				t.Source, p.quotedName(p.columnOf(j)), ErrMissing)
		}
		p.means[j] = float32(sums[j] / float64(max(1, t.Len()-gaps[j])))
	}
	if !p.isMixed() {
		return nil
	}
	squares := make([]float64, width)
	var scratch []float32
	for i := range t.Len() {
		for j, v := range denseRow(t, i, &scratch) {
			if d := float64(v) - float64(p.means[j]); isFinite(v) {
				squares[j] += float64(d * d)
			}
		}
	}
	p.scales = make([]float32, width)
	for j := range width {
		// A constant column keeps the scale 0.
		scale := float32(p.columnWeight() * math.Sqrt(float64(t.Len()-gaps[j])/squares[j]))
		if isFinite(scale) {
			p.scales[j] = scale
		}
	}
	return nil
}

// isMixed reports whether p reads anything but numbers.
func (p *Pipeline) isMixed() bool { return len(p.schema.Categories)+len(p.schema.Texts) > 0 }

// columnWeight returns the weight of each numeric or categorical column of a mixed table.
func (p *Pipeline) columnWeight() float64 {
	return 1 / math.Sqrt(float64(p.schema.Numbers+len(p.schema.Categories)))
}

func isFinite(v float32) bool { return v-v == 0 }

// Width returns the number of features.
func (p *Pipeline) Width() int {
	width := p.numericFeatures()
	for _, levels := range p.levels {
		width += len(levels)
	}
	if p.words != nil {
		width += len(p.words.words) + p.words.width()
	}
	return width
}

// HasText reports whether p reads text, and so gives sparse rows.
func (p *Pipeline) HasText() bool { return p.words != nil }

// Schema returns the columns that p reads, for [data.ReadOptions].
func (p *Pipeline) Schema() *data.Schema {
	s := p.schema
	s.Columns, s.Categories, s.Texts = slices.Clone(s.Columns), slices.Clone(s.Categories), slices.Clone(s.Texts)
	return &s
}

// Names returns each feature's name: a column's name, its number from 1 if it
// has none, "column=value", a word, two words, a character n-gram after "#", or "vector[1]".
func (p *Pipeline) Names() []string {
	names := make([]string, p.numericFeatures(), p.Width())
	for j := range names {
		names[j] = p.columnName(p.columnOf(j))
	}
	for k, levels := range p.levels {
		for _, level := range levels {
			names = append(names, p.schema.Categories[k]+"="+level)
		}
	}
	if p.words != nil {
		names = append(names, p.words.words...)
	}
	for k := range p.words.width() {
		names = append(names, "vector["+strconv.Itoa(k+1)+"]")
	}
	return names
}

// IsRun reports whether a feature is one of the character n-grams among [RichTokens].
func (p *Pipeline) IsRun(feature int) bool {
	if p.words == nil {
		return false
	}
	j := feature - p.firstTerm()
	return j >= 0 && j < len(p.words.groups) && p.words.groups[j] == nGramGroup
}

// Recognizes reports whether a sparse row, which has the given columns, has any
// feature to go by. N-grams of under four characters do not count, unless they are a
// whole piece of the text, since any string of letters has some that are known.
func (p *Pipeline) Recognizes(columns []int32) bool {
	return slices.ContainsFunc(columns, func(j int32) bool {
		if !p.IsRun(int(j)) {
			return true
		}
		nGram := p.words.words[int(j)-p.firstTerm()][1:]
		isWholePiece := strings.HasPrefix(nGram, "<") && strings.HasSuffix(nGram, ">")
		return isWholePiece || utf8.RuneCountInString(nGram) >= cmp.Or(p.words.nGrams, 4)
	})
}

// firstTerm returns the feature of the vocabulary's first term.
func (p *Pipeline) firstTerm() int { return p.Width() - p.words.width() - len(p.words.words) }

func (p *Pipeline) columnName(j int) string {
	if p.schema.Columns == nil {
		return strconv.Itoa(j + 1)
	}
	return p.schema.Columns[j]
}

// WithFillMissing returns a pipeline like p that fills gaps with the training means.
func (p *Pipeline) WithFillMissing() *Pipeline {
	filling := *p
	filling.fill = true
	return &filling
}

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
	if p.words == nil || len(columns) == 0 || slices.Equal(columns, p.schema.Texts) {
		return p
	}
	changed := *p
	changed.schema.Texts = slices.Clone(columns)
	return &changed
}

// Frequencies returns, for each feature that is a word, about the share of the
// training rows that have it. It is 0 for other features.
func (p *Pipeline) Frequencies() []float64 {
	shares := make([]float64, p.Width())
	if p.words != nil {
		for j, idf := range p.words.idf {
			shares[p.firstTerm()+j] = math.Exp(1 - float64(idf))
		}
	}
	return shares
}
