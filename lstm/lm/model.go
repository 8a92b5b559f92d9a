// Package lm trains LSTM language models on plain text, scores text with them,
// and samples from them.
//
// A model predicts words or characters. Words are whatever lies between spaces,
// with their case and punctuation, and "<eos>" ends each line that has any. A
// token that is not in the vocabulary becomes "<unk>", or U+FFFD for characters.
package lm

import (
	"fmt"
	"io"
	"slices"

	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fromfile"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/train"
)

// kind marks a model file as a language model's.
const kind = "lm"

// Model is a trained language model. It is safe for concurrent use.
type Model struct {
	vocabulary *vocabulary
	shape      shape
	weights    []float32
	settings   train.Settings
}

// Characters reports whether the model's tokens are characters rather than words.
func (m *Model) Characters() bool { return m.vocabulary.characters }

// Vocabulary returns the number of tokens that the model knows.
func (m *Model) Vocabulary() int { return len(m.vocabulary.tokens) }

// Layer returns the model's LSTM, which shares its weights.
func (m *Model) Layer() *lstm.Layer[float32] { return m.network().layer }

// network returns a network for inference, with working memory of its own.
func (m *Model) network() *network[float32] {
	return newNetwork(m.shape, m.weights, nil)
}

// Save writes the model to path. Its tensors are the state_dict of a PyTorch
// module with an nn.Embedding, an nn.LSTM and an nn.Linear that are named
// embedding, lstm and output. A tied model has the same matrix under both names,
// as in PyTorch. A failure leaves any file that was there whole.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes to w what [Model.Save] writes to a file.
func (m *Model) Write(w io.Writer) error {
	f, n := modelfile.New(kind), m.network()
	f.Set("settings", m.settings)
	f.Set("characters", m.Characters())
	f.Set("vocabulary", m.vocabulary.tokens)
	modelfile.SetFloats(f, "embedding.weight", n.embedding.Data(), m.Vocabulary(), m.shape.config.Inputs)
	n.layer.Store(f, "lstm.")
	n.output.Store(f, "output.")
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
		characters bool
		tokens     []string
	)
	c, err := lstm.StoredConfig(f, "lstm.")
	if err != nil {
		return nil, err
	}
	if err := f.Get("characters", &characters); err != nil {
		return nil, err
	}
	if err := f.Get("vocabulary", &tokens); err != nil {
		return nil, err
	}
	weights, _ := size(len(tokens), c)
	if len(tokens) < 2 || !slices.Equal(tokens[:2], reserved(characters)) || c.Bidirectional || weights > maxWeights {
		return nil, fmt.Errorf("%w: %d tokens and an LSTM %+v are not a language model",
			modelfile.ErrDamaged, len(tokens), c)
	}
	embedding, err := modelfile.Floats[float32](f, "embedding.weight", len(tokens), c.Inputs)
	if err != nil {
		return nil, err
	}
	m := &Model{vocabulary: newVocabulary(tokens, characters), shape: shape{tokens: len(tokens), config: c}}
	m.weights = make([]float32, m.shape.weightCount())
	n := m.network()
	copy(n.embedding.Data(), embedding)
	if err := f.Get("settings", &m.settings); err != nil {
		return nil, err
	}
	if err := n.layer.Restore(f, "lstm."); err != nil {
		return nil, err
	}
	if err := n.output.Restore(f, "output."); err != nil {
		return nil, err
	}
	return m, nil
}
