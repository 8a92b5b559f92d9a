package feature

// This file saves a pipeline in a model file, and restores it.

import (
	"fmt"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

// A pipeline's names in a model file.
const (
	settingsKey   = "features"
	vocabularyKey = "vocabulary"
	columnsTensor = "features.columns"
	meanTensor    = "features.mean"
	scaleTensor   = "features.scale"
	vectorTensor  = "features.vectors"
	idfTensor     = "features.idf"
)

// settings is the part of a pipeline that is saved as JSON.
type settings struct {
	data.Schema
	FillMissing bool       `json:"fill_missing"`
	Tokenizer   string     `json:"tokenizer,omitempty"`
	NGrams      int        `json:"ngrams,omitempty"`
	Counts      bool       `json:"counts,omitempty"`
	Levels      [][]string `json:"levels,omitempty"`
}

// Store adds p to a model file, as the settings "features" and "vocabulary" and
// tensors whose names begin with "features.".
func (p *Pipeline) Store(f *modelfile.File) {
	s := settings{Schema: p.schema, FillMissing: p.fill, Levels: p.levels}
	if p.schema.Numbers > 0 {
		modelfile.SetFloats(f, meanTensor, p.means)
	}
	if p.kept != nil {
		storeColumns(f, p.kept)
	}
	if p.scales != nil {
		modelfile.SetFloats(f, scaleTensor, p.scales)
	}
	if p.words != nil {
		s.Tokenizer, s.NGrams, s.Counts = tokenizers[p.words.tokens], p.words.nGrams, p.words.counts
		f.Set(vocabularyKey, p.words.words)
		modelfile.SetFloats(f, idfTensor, p.words.idf)
		if p.words.vectors != nil {
			modelfile.SetFloats(f, vectorTensor, p.words.vectors.Data(), len(p.words.words), p.words.width())
		}
	}
	f.Set(settingsKey, s)
}

// Restore returns the pipeline that [Pipeline.Store] added to f.
func Restore(f *modelfile.File) (*Pipeline, error) {
	var s settings
	if err := f.Get(settingsKey, &s); err != nil {
		return nil, err
	}
	if s.Numbers < 0 || s.Columns != nil && len(s.Columns) != s.Numbers {
		return nil, fmt.Errorf("%w: it has %d names for %d columns", modelfile.ErrDamaged, len(s.Columns), s.Numbers)
	}
	isUnsorted := func(levels []string) bool { return !slices.IsSorted(levels) }
	if len(s.Levels) != len(s.Categories) || slices.ContainsFunc(s.Levels, isUnsorted) {
		return nil, fmt.Errorf("%w: its categories do not fit their columns", modelfile.ErrDamaged)
	}
	p := &Pipeline{schema: s.Schema, fill: s.FillMissing, levels: s.Levels}
	var err error
	if len(s.Texts) > 0 {
		p.words, err = loadVocabulary(f, s)
	}
	if _, ok := f.Tensor(columnsTensor); ok && !p.isMixed() {
		p.kept, err = loadColumns(f, s.Numbers)
	}
	if err == nil && s.Numbers > 0 {
		p.means, err = modelfile.Floats[float32](f, meanTensor, p.numericFeatures())
	}
	if err == nil && s.Numbers > 0 && p.isMixed() {
		p.scales, err = modelfile.Floats[float32](f, scaleTensor, s.Numbers)
	}
	if err != nil {
		return nil, err
	}
	if p.Width() == 0 {
		return nil, fmt.Errorf("%w: it has no features", modelfile.ErrDamaged)
	}
	return p, nil
}

func loadVocabulary(f *modelfile.File, s settings) (*vocabulary, error) {
	r := analyzer{WordTokens, s.NGrams, s.TextSeparator, s.Counts}
	if s.Tokenizer == tokenizers[RichTokens] {
		r.tokens = RichTokens
	}
	if s.Tokenizer != tokenizers[r.tokens] || s.NGrams < 0 || s.NGrams > maxNGrams {
		return nil, fmt.Errorf("%w: its tokenizer %q is unknown; upgrade", modelfile.ErrVersion, s.Tokenizer)
	}
	var words []string
	if err := f.Get(vocabularyKey, &words); err != nil {
		return nil, err
	}
	idf, err := modelfile.Floats[float32](f, idfTensor, len(words))
	if err != nil {
		return nil, err
	}
	v := newVocabulary(words, idf, r)
	if len(v.index) != len(words) || slices.ContainsFunc(idf, func(w float32) bool { return w <= 0 }) {
		return nil, fmt.Errorf("%w: its vocabulary repeats a word, or has an idf that is not positive",
			modelfile.ErrDamaged)
	}
	if _, ok := f.Tensor(vectorTensor); ok && len(words) > 0 {
		values, err := modelfile.Floats[float32](f, vectorTensor, len(words), -1)
		if err != nil {
			return nil, err
		}
		v.vectors = mat.FromSlice(len(words), len(values)/len(words), values)
	}
	return v, nil
}
