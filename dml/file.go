package dml

import (
	"cmp"
	"fmt"
	"io"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/mat"
)

const linearKind = "metric"

// Kind returns what the model's file calls itself: "metric", or its family's name.
func (m *Model) Kind() string {
	if m.encoder != nil {
		return m.settings.Method
	}
	return linearKind
}

// Save writes the model to path as a safetensors file, whose "weight" and "bias"
// suit PyTorch's nn.Linear. A failure leaves any file that was there whole.
func (m *Model) Save(path string) error { return m.file().Save(path) }

// Write writes to w what [Model.Save] writes to a file.
func (m *Model) Write(w io.Writer) error { return m.file().Write(w) }

func (m *Model) file() *modelfile.File {
	d, components := m.Dims()
	f := modelfile.New(m.Kind())
	if m.encoder != nil {
		m.encoder.Store(f)
	} else {
		modelfile.SetFloats(f, "weight", m.weights.T().Clone().Data(), components, d)
		modelfile.SetFloats(f, "training.mean", m.mean)
		modelfile.SetFloats(f, "training.scale", m.scale)
	}
	modelfile.SetFloats(f, "bias", m.bias)
	modelfile.SetFloats(f, "training.covariance", m.covariance.Data(), components, components)
	modelfile.SetFloats(f, "training.losses", m.losses)
	f.Set("raw_scale", m.rawScale)
	f.Set("normalize", m.normalize)
	f.Set("settings", m.settings)
	f.Set("classes", m.classes)
	m.saveMeans(f)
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
	family := families[f.Kind()]
	if family == nil && f.Kind() != linearKind {
		return nil, fmt.Errorf("%w: it is %.40q, which is neither a metric nor a latent space model that this program imports", modelfile.ErrKind, f.Kind())
	}
	m = new(Model)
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
	var covariance []float64
	var errs [3]error
	if family == nil {
		errs[0] = m.loadWeights(f, d)
	} else if m.encoder, errs[0] = family.Restore(f, d); errs[0] == nil && m.encoder.Width() != components {
		errs[0] = fmt.Errorf("%w: its codes have %d numbers, and its bias %d", modelfile.ErrDamaged, m.encoder.Width(), components)
	}
	covariance, errs[1] = modelfile.Floats[float64](f, "training.covariance", components, components)
	m.losses, errs[2] = modelfile.Floats[float64](f, "training.losses", -1)
	if err = cmp.Or(cmp.Or(errs[:]...), f.Get("normalize", &m.normalize), f.Get("raw_scale", &m.rawScale),
		f.Get("settings", &m.settings), f.Get("classes", &m.classes), m.loadMeans(f)); err != nil {
		return nil, err
	}
	if blend := m.settings.Blend; blend < 0 || blend > 1 {
		return nil, fmt.Errorf("%w: its blend is %v", modelfile.ErrDamaged, blend)
	}
	m.covariance = mat.FromSlice(components, components, covariance)
	return m, nil
}

func (m *Model) loadWeights(f *modelfile.File, d int) error {
	weight, err := modelfile.Floats[float32](f, "weight", len(m.bias), d)
	if err != nil {
		return err
	}
	m.weights = mat.FromSlice(len(m.bias), d, weight).T().Clone()
	if m.mean, err = modelfile.Floats[float32](f, "training.mean", d); err == nil {
		m.scale, err = modelfile.Floats[float32](f, "training.scale", d)
	}
	return err
}
