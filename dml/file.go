package dml

// This file saves and loads models.

import (
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/internal/classify"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/internal/unitext"
)

// Kind returns the kind that the model's file records: "metric", "deep", or its family's name.
func (m *Model) Kind() string { return m.core.Kind }

// Save writes the model to path as a safetensors file, whose "weight" and "bias" suit
// PyTorch's nn.Linear if the model is linear. If it fails, any existing file is left intact.
func (m *Model) Save(path string) error { return m.file().Save(path) }

// Write writes to w what [Model.Save] writes to a file.
func (m *Model) Write(w io.Writer) error { return m.file().Write(w) }

func (m *Model) file() *modelfile.File {
	c := &m.core
	f := modelfile.New(c.Kind)
	c.Pipeline.Store(f)
	c.Map.Store(f)
	if c.Classifier != nil {
		c.Classifier.Store(f)
	}
	modelfile.SetFloats(f, "training.losses", c.Losses)
	f.Set("settings", c.Settings)
	f.Set("classes", c.Classes)
	if c.QueryTexts != nil {
		f.Set("query_texts", c.QueryTexts)
	}
	if c.FineTuning != nil {
		f.Set("fine_tuning", c.FineTuning)
	}
	if c.Check != nil {
		f.Set("check", c.Check)
	}
	return f
}

// Load is [Read] for the file at path, which its errors name.
func Load(path string) (*Model, error) { return fromfile.Read(path, Read) }

// Read reads what [Model.Write] wrote, such as the bytes of an embedded file. A
// model of a [Family] needs that family's package to be imported.
func Read(r io.Reader) (*Model, error) {
	f, err := modelfile.Read(r, "")
	if err != nil {
		return nil, err
	}
	return fromFile(f)
}

func restorePipeline(f *modelfile.File) (*feature.Pipeline, error) {
	encoder, err := transformer.Restore(f)
	if err != nil {
		return nil, err
	} else if encoder == nil {
		return feature.Restore(f)
	}
	return feature.RestoreWith(f, encoder)
}

func fromFile(f *modelfile.File) (_ *Model, err error) {
	if !layers.Knows(f.Kind()) {
		return nil, fmt.Errorf("%w: it is %.40q, which is neither a metric "+
			"nor a latent space model that this program imports", modelfile.ErrKind, f.Kind())
	}
	c := learn.Model{Kind: f.Kind()}
	if c.Pipeline, err = restorePipeline(f); err != nil {
		return nil, err
	}
	if c.Map, err = embedding.Restore(f, c.Pipeline.Width()); err != nil {
		return nil, err
	}
	if c.Classifier, err = classify.Restore(f, c.Map); err != nil {
		return nil, err
	}
	if c.Losses, err = modelfile.Floats[float64](f, "training.losses", -1); err != nil {
		return nil, err
	}
	optional := func(key string, value any) error {
		if !f.Has(key) {
			return nil
		}
		return f.Get(key, value)
	}
	err = errors.Join(f.Get("settings", &c.Settings), f.Get("classes", &c.Classes),
		optional("query_texts", &c.QueryTexts), optional("check", &c.Check), optional("fine_tuning", &c.FineTuning))
	if err != nil {
		return nil, err
	}
	for label, count := range maps.Clone(c.Classes) { // as the classifier's labels are
		delete(c.Classes, label)
		c.Classes[unitext.NFC(label)] += count
	}
	c.Map.Blend = c.Settings.Blend
	if c.Map.Blend < 0 || c.Map.Blend > 1 {
		return nil, fmt.Errorf("%w: its blend is %v", modelfile.ErrDamaged, c.Map.Blend)
	}
	return &Model{c}, nil
}
