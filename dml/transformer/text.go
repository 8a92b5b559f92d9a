package transformer

// This file turns a text into token ids, as the files of sentence-transformers say to.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/token"
)

type textReader struct {
	tokenizer *token.Tokenizer
	Limit     int  `json:"max_seq_length"` // the most tokens that are read, the special ones included
	Lower     bool `json:"do_lower_case"`

	poolsPrefix bool
}

func readText(f *folder, c *config) (*textReader, error) {
	r := &textReader{poolsPrefix: true}
	if err := r.readModules(f, c); err != nil {
		return nil, err
	}
	var usual struct {
		Limit float64 `json:"model_max_length"` // which may be 1e30
	}
	if err := errors.Join(f.optional("sentence_bert_config.json", r), f.optional(tokenizerConfig, &usual)); err != nil {
		return nil, err
	}
	most := c.Positions - int(c.family.padding) - 1
	r.Limit = min(cmp.Or(r.Limit, int(min(usual.Limit, maxTokens)), most), most)

	text, err := f.read(tokenizerFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unsupported("it has no %s; save its fast tokenizer from Python", tokenizerFile)
	} else if err != nil {
		return nil, err
	}
	if r.tokenizer, err = token.Parse(text); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	if special, _ := r.tokenizer.Encode("", 0); r.Limit <= len(special) || r.tokenizer.Size() > c.Vocabulary {
		return nil, fmt.Errorf("%w: a tokenizer of %d tokens does not suit a network of %d, which reads %d at a time",
			data.ErrFormat, r.tokenizer.Size(), c.Vocabulary, r.Limit)
	}
	return r, nil
}

// readModules reads the steps that follow the network. A model that lists none has mean pooling.
func (r *textReader) readModules(f *folder, c *config) error {
	var modules []struct{ Path, Type string }
	if err := f.optional("modules.json", &modules); err != nil {
		return err
	}
	if modules == nil && c.scoresPairs() {
		return unsupported("it is a classifier or a reranker, which was not trained to embed")
	}
	pooled := modules == nil
	for i, m := range modules {
		switch kind := strings.TrimPrefix(path.Ext(m.Type), "."); {
		case i == 0 && kind == "Transformer" && m.Path == "", i == 2 && kind == "Normalize":
		case i == 1 && kind == "Pooling":
			pooled = true
			if err := r.readPooling(f, c, path.Join(m.Path, configFile)); err != nil {
				return err
			}
		default:
			return unsupported("it has the module %.60q, where only Transformer, Pooling and Normalize may be", m.Type)
		}
	}
	if !pooled {
		return unsupported("it has no Pooling module")
	}
	return nil
}

func (r *textReader) readPooling(f *folder, c *config, name string) error {
	settings := map[string]any{"pooling_mode_mean_tokens": true}
	if err := f.decode(name, &settings); err != nil {
		return err
	}
	var modes []string
	for key, value := range settings {
		if mode, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			modes = append(modes, mode)
		}
	}
	if mode := settings["pooling_mode"]; mode != nil {
		modes = []string{fmt.Sprint(mode)}
	}
	r.poolsPrefix = settings["include_prompt"] != false
	switch slices.Sort(modes); strings.Join(modes, " and ") {
	case "mean_tokens", "mean":
		c.pooling = meanPooling
	case "cls_token", "cls":
		c.pooling = classTokenPooling
	default:
		return unsupported("its pooling is %.80q, and must be the mean or the class token", modes)
	}
	return nil
}

// tokens returns a text's ids, and whether they leave out its end.
func (r *textReader) tokens(prefix, text string) (ids []int32, cut bool) {
	return r.tokenizer.Encode(r.prepare(prefix+text), r.Limit)
}

func (r *textReader) prepare(text string) string {
	text = strings.TrimFunc(text, func(c rune) bool { return unicode.IsSpace(c) || c >= 0x1c && c <= 0x1f })
	if r.Lower {
		return strings.ToLower(text)
	}
	return text
}

// MaxTokens returns how many tokens of a text e reads, or 0 if it reads images. A token is a word or a
// piece of one, and 100 English words have about 130.
func (e *Encoder) MaxTokens() int {
	if e.text == nil {
		return 0
	}
	return e.text.Limit
}

// Fits reports whether [Encoder.Embed] reads all of a text.
func (e *Encoder) Fits(text string) bool {
	if e.text == nil {
		return true
	}
	_, cut := e.text.tokens(e.labels.Prefixes.Document, text)
	return !cut
}

// Passages splits a document into overlapping parts, each of which [Encoder.Fits]. A document that fits is
// its only passage.
func (e *Encoder) Passages(text string) []string {
	if e.Fits(text) {
		return []string{text}
	}
	special, _ := e.text.tokens("", "")
	prefix, _ := e.text.tokens(e.labels.Prefixes.Document, "")
	limit := max(e.text.Limit-len(prefix), 1) + len(special)
	return e.text.tokenizer.Passages(text, limit, limit/6)
}
