package feature

// This file saves a pipeline in a model file, and restores it.

import (
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
)

const settingsKey = "features"

// settings is the part of a pipeline that is saved as JSON.
type settings struct {
	data.Schema
	FillMissing bool       `json:"fill_missing"`
	Tokenizer   string     `json:"tokenizer,omitempty"`
	NGrams      int        `json:"ngrams,omitempty"`
	Counts      bool       `json:"counts,omitempty"`
	Levels      [][]string `json:"levels,omitempty"`
	Gaps        []int      `json:"gaps,omitempty"`
	IDFPower    float64    `json:"idf_power,omitempty"`
	Buckets     []int      `json:"buckets,omitempty"`

	EncoderScale float32 `json:"encoder_scale,omitempty"`
}

// Store adds p to a model file, as the settings "features" and "vocabulary" and
// tensors whose names begin with "features.".
func (p *Pipeline) Store(f *modelfile.File) {
	s := settings{Schema: p.schema}
	for _, part := range p.featurizers() {
		part.store(f, &s)
	}
	f.Set(settingsKey, s)
}

// Restore returns the pipeline that [Pipeline.Store] added to f, if it has no encoder.
func Restore(f *modelfile.File) (*Pipeline, error) { return RestoreWith(f, nil) }

// RestoreWith is [Restore] for any pipeline, given its encoder, which that encoder's own package reads from f.
func RestoreWith(f *modelfile.File, e Encoder) (*Pipeline, error) {
	var s settings
	err := f.Get(settingsKey, &s)
	p := &Pipeline{schema: s.Schema}
	if err == nil {
		p.encoder, err = restorePretrained(f, &s, e)
	}
	if err == nil {
		p.numbers, err = restoreNumbers(f, &s)
	}
	if err == nil {
		p.categories, err = restoreCategories(&s)
	}
	if err == nil {
		p.gaps, err = restoreGaps(&s, p.numbers)
	}
	if err == nil && len(s.Texts) > 0 && (e == nil || s.Tokenizer != "") {
		p.words, err = restoreVocabulary(f, &s)
	}
	if err == nil && p.words != nil {
		p.vectors, err = restoreWordVectors(f, p.words.width())
	}
	if err != nil {
		return nil, err
	}
	if p.Width() == 0 {
		return nil, fmt.Errorf("%w: it has no features", modelfile.ErrDamaged)
	}
	return p, nil
}
