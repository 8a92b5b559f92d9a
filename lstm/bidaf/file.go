package bidaf

import (
	"fmt"
	"io"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fromfile"
)

// kind marks a model file as a reader's.
const kind = "cloze"

// Save writes the model to a safetensors file. Its LSTMs are under the prefixes
// "contextual." and "modelling.", with PyTorch's names. A failure leaves any file
// that was there whole.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes to w what [Model.Save] writes to a file.
func (m *Model) Write(w io.Writer) error {
	f := modelfile.New(kind)
	f.Set("settings", m.settings)
	f.Set("config", m.config)
	f.Set("vocabulary", m.words)
	f.Set("entity_ids", m.ids)
	n := m.network()
	n.Store(f)
	for _, r := range n.lstms {
		r.layer.Store(f, r.name)
	}
	return f.Write(w)
}

// Load is [Read] for the file at path, which its errors name.
func Load(path string) (*Model, error) { return fromfile.Read(path, Read) }

// Read reads what [Model.Write] wrote.
func Read(r io.Reader) (*Model, error) {
	f, err := modelfile.Read(r, kind)
	if err != nil {
		return nil, err
	}
	var (
		c     Config
		words []string
		ids   int
	)
	if err := f.Get("config", &c); err != nil {
		return nil, err
	}
	if err := f.Get("vocabulary", &words); err != nil {
		return nil, err
	}
	if err := f.Get("entity_ids", &ids); err != nil {
		return nil, err
	}
	// The file holds at most this many weights. Its settings alone must not cause a large allocation.
	var stored int64
	for _, name := range f.Names() {
		t, _ := f.Tensor(name)
		stored += int64(len(t.Data) / 4)
	}
	if ids < 1 || int64(ids) > stored {
		return nil, fmt.Errorf("%w: it claims %d entity ids", modelfile.ErrDamaged, ids)
	}
	m, err := newModel(c, words, ids, stored)
	if err != nil {
		return nil, fmt.Errorf("%w: %v", modelfile.ErrDamaged, err)
	}
	if len(m.rowOf) != len(words) {
		return nil, fmt.Errorf("%w: its vocabulary repeats a word", modelfile.ErrDamaged)
	}
	if err := f.Get("settings", &m.settings); err != nil {
		return nil, err
	}
	n := m.network()
	if err := n.Restore(f); err != nil {
		return nil, err
	}
	for _, r := range n.lstms {
		if err := r.layer.Restore(f, r.name); err != nil {
			return nil, err
		}
	}
	return m, nil
}
