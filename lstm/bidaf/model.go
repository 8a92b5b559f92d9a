package bidaf

import (
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/train"
)

// maxSize is the limit on Hidden, Embedding and Filters.
const maxSize = 2048

// Config is the shape of a reader.
type Config struct {
	Hidden    int `json:"hidden"`    // units in each direction of each LSTM
	Embedding int `json:"embedding"` // the length of a word's own embedding
	Filters   int `json:"filters"`   // the number of filters in the character layer

	// Window, unless it is 0, is an odd number of tokens. Only the windows of that
	// size around the mentions of entities are read. The original has 19.
	Window int `json:"window"`

	// Hints gives each token a few facts beside its embedding, such as whether the
	// query has the same word. They are not part of the original reader.
	Hints bool `json:"hints"`
}

func (c Config) check() error {
	switch {
	case min(c.Hidden, c.Embedding, c.Filters) < 1 || max(c.Hidden, c.Embedding, c.Filters) > maxSize:
		return fmt.Errorf("%w: the hidden size, embedding size and number of filters are %d, %d and %d, "+
			"but each must be from 1 to %d",
			lstm.ErrOptions, c.Hidden, c.Embedding, c.Filters, maxSize)
	case c.Window != 0 && c.Window%2 != 1:
		return fmt.Errorf("%w: the window is %d, but must be an odd number of tokens, or 0 for whole passages",
			lstm.ErrOptions, c.Window)
	}
	return nil
}

// Model is a trained reader. It is safe for concurrent use.
type Model struct {
	layout
	weights  []float32
	settings train.Settings
}

// layout is all of a reader but its weights.
type layout struct {
	config Config
	words  []string
	rowOf  map[string]int // each word's row in the table of embeddings
	ids    int            // the number of ids for masked entities
}

// newModel returns a model whose weights are zero, unless they would be more than limit.
func newModel(c Config, words []string, ids int, limit int64) (*Model, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	m := &Model{layout: layout{config: c, words: words, rowOf: make(map[string]int, len(words)), ids: ids}}
	for i, w := range words {
		m.rowOf[w] = 1 + i
	}
	size := m.network().Size
	if size > limit {
		return nil, fmt.Errorf("%w: the reader would have %d weights, and the limit is %d", data.ErrLimit, size, limit)
	}
	m.weights = make([]float32, size)
	return m, nil
}

// Config returns the reader's shape.
func (m *Model) Config() Config { return m.config }

// Vocabulary returns the number of words that have an embedding of their own.
func (m *Model) Vocabulary() int { return len(m.words) }

// network returns a network for inference, with working memory of its own.
func (m *Model) network() *network[float32] { return newNetwork(&m.layout, m.weights, nil) }
