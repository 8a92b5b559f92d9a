package transformer

// This file reads config.json, which gives the network's kind and sizes.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/fault"
)

// ErrUnsupported is wrapped by the error for a model that needs something that this package lacks.
var ErrUnsupported = errors.ErrUnsupported

func unsupported(format string, args ...any) error {
	return fault.Errorf(ErrUnsupported, "the model is not supported: "+format, args...)
}

// A family is a kind of network. They differ in little but the names of a layer's tensors.
type family struct {
	images                              bool
	padding                             int32 // see [words]
	query, key, value, output, up, down string
	attention, feedForward              blockNames
}

type blockNames struct{ norm, scale string }

var families = map[string]*family{
	"bert": {
		padding: -1, query: "attention.self.query", key: "attention.self.key", value: "attention.self.value",
		output: "attention.output.dense", up: "intermediate.dense", down: "output.dense",
		attention: blockNames{norm: "attention.output.LayerNorm"}, feedForward: blockNames{norm: "output.LayerNorm"},
	},
	"mpnet": {
		padding: 1, query: "attention.attn.q", key: "attention.attn.k", value: "attention.attn.v",
		output: "attention.attn.o", up: "intermediate.dense", down: "output.dense",
		attention: blockNames{norm: "attention.LayerNorm"}, feedForward: blockNames{norm: "output.LayerNorm"},
	},
	"vit": {
		images: true,
		query:  "attention.attention.query", key: "attention.attention.key", value: "attention.attention.value",
		output: "attention.output.dense", up: "intermediate.dense", down: "output.dense",
		attention: blockNames{norm: "layernorm_before"}, feedForward: blockNames{norm: "layernorm_after"},
	},
	"dinov2": {
		images: true,
		query:  "attention.attention.query", key: "attention.attention.key", value: "attention.attention.value",
		output: "attention.output.dense", up: "mlp.fc1", down: "mlp.fc2",
		attention:   blockNames{"norm1", "layer_scale1.lambda1"},
		feedForward: blockNames{"norm2", "layer_scale2.lambda1"},
	},
}

// maxTokens bounds a sequence, whose attention takes time and memory in proportion to its square.
const maxTokens = 8192

type config struct {
	Type          string   `json:"model_type"`
	Architectures []string `json:"architectures"`
	Width         int      `json:"hidden_size"`
	Layers        int      `json:"num_hidden_layers"`
	Heads         int      `json:"num_attention_heads"`
	Hidden        int      `json:"intermediate_size"`
	Epsilon       float64  `json:"layer_norm_eps"`
	Activation    string   `json:"hidden_act"`

	Vocabulary   int    `json:"vocab_size"`
	Positions    int    `json:"max_position_embeddings"`
	Types        int    `json:"type_vocab_size"`
	PositionKind string `json:"position_embedding_type"`
	Decoder      bool   `json:"is_decoder"`

	ImageSize   int     `json:"image_size"`
	Patch       int     `json:"patch_size"`
	HiddenRatio float64 `json:"mlp_ratio"`
	Gated       bool    `json:"use_swiglu_ffn"`

	// These come from the model's other files.
	family  *family
	pooling pooling
	image   *imageReader
}

func readConfig(f *folder) (*config, error) {
	var kind struct {
		Type string `json:"model_type"`
	}
	if err := f.decode(configFile, &kind); err != nil {
		return nil, err
	}
	// These are the values that Python gives to what a file leaves out.
	c := &config{family: families[kind.Type], Activation: "gelu", Epsilon: 1e-12, Types: 2, PositionKind: "absolute"}
	if c.family == nil {
		return nil, unsupported("its type is %.40q, and must be bert, mpnet, vit or dinov2", kind.Type)
	} else if kind.Type == "dinov2" {
		c.Epsilon, c.HiddenRatio = 1e-6, 4
	}
	if err := f.decode(configFile, c); err != nil {
		return nil, err
	}
	if c.Type == "dinov2" {
		c.Hidden = int(float64(c.Width) * min(c.HiddenRatio, 64))
	}
	return c, c.check()
}

func (c *config) check() error {
	smallest, largest := min(c.Width, c.Layers, c.Heads, c.Hidden), max(c.Width, c.Layers, c.Hidden)
	if c.family.images {
		smallest, largest = min(smallest, c.Patch, c.ImageSize-c.Patch+1), max(largest, c.ImageSize)
	} else {
		smallest = min(smallest, c.Vocabulary, c.Positions, c.Types)
	}
	switch {
	case c.Activation != "gelu":
		return unsupported("its activation is %.40q, and must be gelu", c.Activation)
	case c.Gated:
		return unsupported("its activation is SwiGLU, and must be gelu")
	case c.PositionKind != "absolute":
		return unsupported("its position embeddings are %.40q, and must be absolute", c.PositionKind)
	case c.Decoder:
		return unsupported("it is a decoder")
	case smallest < 1 || largest > 1<<15 || c.Width%c.Heads != 0 || !(c.Epsilon > 0):
		return fmt.Errorf("%s: %w: a size is missing or impossible", configFile, data.ErrFormat)
	case c.Positions > maxTokens+2:
		return fmt.Errorf("%s: %w: it has %d positions, and the limit is %d",
			configFile, data.ErrLimit, c.Positions, maxTokens)
	}
	return nil
}

// scoresPairs reports whether the model was trained to score a text or a pair of them, as a reranker is.
func (c *config) scoresPairs() bool {
	return len(c.Architectures) > 0 && strings.HasSuffix(c.Architectures[0], "ForSequenceClassification")
}
