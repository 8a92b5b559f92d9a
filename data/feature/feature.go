// Package feature turns a table's columns into feature vectors, in a way that
// is learned from the training table and saved with the model.
//
// Numbers alone pass through unchanged, dense or sparse as they came. Text
// becomes sparse tf-idf rows of unit length. A mixed table gives sparse rows:
// first the numbers, standardized, then a feature for each value of each
// categorical column, and then the words. With k numeric and categorical
// columns, each is divided by √k, so that together they weigh as much as the text.
//
// A gap in a table's numeric column is given the training mean. Each column that had a gap in
// training has a further feature, before the words, that says whether its value is missing.
//
// A pipeline does not keep the words and categories that only one training row has.
package feature

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/evenness/evenness/data"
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
	// ErrMissing reports a gap in an array or a vector, which the pipeline was not asked to fill.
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

	// WordsFirst makes features for a search, which needs the rare terms most. Every single word
	// is kept before any pair of words, and the terms that are not kept are hashed, so that they
	// still match. A model that is to be shared must learn no weights for those: see [Term.Hashed].
	WordsFirst bool

	// KeepRare keeps the terms and categories that only one row has. They can then be read in a
	// saved pipeline, so it suits one that is never saved.
	KeepRare bool

	// Format2 fits the pipeline that model formats 1 and 2 had, with their tokenizers and with
	// KeepRare. Their checkpoints can only be resumed with those features.
	Format2 bool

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

	// Encoder, if not nil, ends each row's features with its vector of the text. If it reads images,
	// the text is a path, and has no terms. Package dml sets this from its own options.
	Encoder Encoder

	// FillMissing replaces every gap with its column's training mean, and adds no feature for it. Otherwise
	// a gap in a table's column is filled and has a feature, and one in an array or a vector is an error.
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

// Progress is told how many of a table's rows have been turned into features.
type Progress func(done, total int)

// Fit learns a pipeline from a training table.
func Fit(t *data.Table, opts Options) (*Pipeline, error) {
	p, _, err := FitTransform(t, opts)
	return p, err
}

// FitTransform is [Fit] followed by [Pipeline.Transform] on the same table, but quicker.
func FitTransform(t *data.Table, opts Options) (*Pipeline, data.Rows, error) {
	return FitTransformContext(context.Background(), t, opts, nil)
}

// FitTransformContext is [FitTransform] that stops when ctx is done. progress may be nil.
func FitTransformContext(
	ctx context.Context, t *data.Table, opts Options, progress Progress,
) (*Pipeline, data.Rows, error) {
	p := &Pipeline{schema: t.Schema()}
	opts.Tokens, opts.KeepRare = cmp.Or(opts.Tokens, WordTokens), opts.KeepRare || opts.Format2
	if err := opts.check(); err != nil {
		return nil, nil, fault.Errorf(fault.ErrOptions, "%w", err)
	}
	switch {
	case t.Len() == 0:
		return nil, nil, fault.Errorf(fault.ErrData, "%s: there are no rows to learn from", t.Source)
	case p.schema.Numbers == 0 && !p.isMixed():
		return nil, nil, fmt.Errorf("%s: %w: there is no column of features", t.Source, data.ErrColumns)
	}
	err := checkEncoder(t, opts.Encoder)
	if err != nil {
		return nil, nil, err
	}
	p.schema.Images = opts.Encoder != nil && opts.Encoder.ReadsImages()
	if p.numbers, err = fitNumbers(ctx, t, opts); err != nil {
		return nil, nil, err
	}
	p.categories, p.gaps = fitCategories(t, opts), fitGaps(t, opts)
	j := &job{table: t, progress: progress}
	if len(t.Texts) > 0 && !p.schema.Images {
		p.schema.TextSeparator = opts.TextSeparator
		if p.words, j.bags, err = fitVocabulary(ctx, t, opts); err != nil {
			return nil, nil, err
		}
	}
	if opts.Encoder != nil {
		if p.encoder, err = fitPretrained(ctx, j, opts.Encoder); err != nil {
			return nil, nil, err
		}
	}
	if p.Width() == 0 {
		return nil, nil, fault.Errorf(fault.ErrData, "%s: %s", t.Source, whyNoFeatures(t, opts))
	}
	if opts.Vectors != nil && p.words != nil {
		if p.vectors, err = fitWordVectors(t.Source, p.words, opts.Vectors); err != nil {
			return nil, nil, err
		}
	}
	rows, err := p.transform(ctx, j)
	if err != nil {
		return nil, nil, err
	}
	return p, rows, nil
}

// whyNoFeatures explains why the texts and categories of t give no feature.
func whyNoFeatures(t *data.Table, opts Options) string {
	if !opts.KeepRare {
		opts.KeepRare = true
		if _, err := Fit(t, opts); err == nil {
			return "no word, tag or category is in two different rows, and a model keeps none that only one row has"
		}
	}
	if opts.Tokens == RichTokens {
		return "every text is blank"
	}
	return "the columns have no words, apart from stop words"
}
