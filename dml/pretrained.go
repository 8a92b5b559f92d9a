package dml

// This file holds what a model has to do with a pretrained encoder.

import (
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/transformer"
)

// Pretrained returns the model that has learned nothing: its embeddings are the encoder's own. It serves
// wherever a model does, except to classify.
func Pretrained(e *transformer.Encoder) *Model { return &Model{*learn.Pretrained(e)} }

// Pretrained returns the pretrained encoder that m holds, or nil.
func (m *Model) Pretrained() *transformer.Encoder { return learn.EncoderOf(m.core.Pipeline) }

// ReadsImages reports whether m holds a pretrained encoder of images.
func (m *Model) ReadsImages() bool { return m.Pretrained() != nil && m.Pretrained().ReadsImages() }

// Remembering returns a model like m whose pretrained encoder, if it has one, embeds each input only once.
// See [transformer.Encoder.Remembering].
func (m *Model) Remembering() *Model {
	remembering := m.core
	if e := m.Pretrained(); e != nil {
		remembering.Pipeline = remembering.Pipeline.WithEncoder(e.Remembering())
	}
	return &Model{remembering}
}

// hasSidedPrefixes reports whether m's encoder puts other words before a query than before a document.
func (m *Model) hasSidedPrefixes() bool {
	if m.Pretrained() == nil {
		return false
	}
	query, document := m.Pretrained().Prefixes()
	return query != document
}
