package dml

// This file saves and loads models.

import (
	"errors"
	"fmt"
	"io"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/mat"
)

// Kind returns the kind that the model's file records: "metric", "deep", or its family's name.
func (m *Model) Kind() string { return m.kind }

// Save writes the model to path as a safetensors file, whose "weight" and "bias" suit
// PyTorch's nn.Linear if the model is linear. If it fails, any existing file is left intact.
func (m *Model) Save(path string) error { return m.file().Save(path) }

// Write writes to w what [Model.Save] writes to a file.
func (m *Model) Write(w io.Writer) error { return m.file().Write(w) }

func (m *Model) file() *modelfile.File {
	components := len(m.bias)
	f := modelfile.New(m.kind)
	storeEncoder(f, m.encoder)
	modelfile.SetFloats(f, "bias", m.bias)
	modelfile.SetFloats(f, "training.covariance", m.covariance.Data(), components, components)
	modelfile.SetFloats(f, "training.losses", m.losses)
	f.Set("raw_scale", m.rawScale)
	f.Set("normalize", m.normalize)
	f.Set("settings", m.settings)
	f.Set("classes", m.classes)
	m.saveClasses(f)
	m.storeQuerySide(f)
	if m.terms != nil {
		m.terms.store(f)
	}
	if m.check != nil {
		f.Set("check", m.check)
	}
	m.pipeline.Store(f)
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

func fromFile(f *modelfile.File) (m *Model, err error) {
	if _, known := restorers[f.Kind()]; !known {
		return nil, fmt.Errorf("%w: it is %.40q, which is neither a metric "+
			"nor a latent space model that this program imports", modelfile.ErrKind, f.Kind())
	}
	m = &Model{kind: f.Kind()}
	if m.pipeline, err = feature.Restore(f); err != nil {
		return nil, err
	}
	if m.bias, err = modelfile.Floats[float32](f, "bias", -1); err != nil {
		return nil, err
	}
	d, components := m.pipeline.Width(), len(m.bias)
	if d == 0 || components == 0 {
		return nil, fmt.Errorf("%w: it has %d features and %d components", modelfile.ErrDamaged, d, components)
	}
	if m.encoder, err = restoreEncoder(f, d, components); err != nil {
		return nil, err
	}
	if m.terms, err = restoreTerms(f, d); err != nil {
		return nil, err
	}
	if err := m.restoreQuerySide(f); err != nil {
		return nil, err
	}
	if f.Has("check") {
		if err := f.Get("check", &m.check); err != nil {
			return nil, err
		}
	}
	covariance, err := modelfile.Floats[float64](f, "training.covariance", components, components)
	if err != nil {
		return nil, err
	}
	if m.losses, err = modelfile.Floats[float64](f, "training.losses", -1); err != nil {
		return nil, err
	}
	err = errors.Join(
		f.Get("normalize", &m.normalize),
		f.Get("raw_scale", &m.rawScale),
		f.Get("settings", &m.settings),
		f.Get("classes", &m.classes),
	)
	if err != nil {
		return nil, err
	}
	if blend := m.settings.Blend; blend < 0 || blend > 1 {
		return nil, fmt.Errorf("%w: its blend is %v", modelfile.ErrDamaged, blend)
	}
	m.covariance = mat.FromSlice(components, components, covariance)
	if err := m.loadClasses(f); err != nil {
		return nil, err
	}
	return m, nil
}
