package token

// This file reads tokenizer.json, and hands each of its sections to the stage that it describes.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/evenness/evenness/internal/fault"
)

// ErrDamaged reports a file that is not a sound tokenizer.json.
var ErrDamaged = fault.ErrDamaged

// These limits are far above what real files need. They bound the memory that Parse takes, and the work
// that Encode does for each byte of text.
const (
	maxFileBytes    = 64 << 20
	maxSectionBytes = 2 << 20 // of each section but the model
	maxSectionItems = 1 << 17
	maxID           = 1 << 21
	maxNodes        = 1 << 22 // in the vocabulary's trie
	maxPieceBytes   = 255
	maxNormalizers  = 16
	maxGrowth       = 1024
	maxSplitters    = 4
	maxSpecials     = 64
)

type fileJSON struct {
	AddedTokens   section[[]addedToken]    `json:"added_tokens"`
	Normalizer    section[*normalizerJSON] `json:"normalizer"`
	PreTokenizer  section[*splitterJSON]   `json:"pre_tokenizer"`
	PostProcessor section[*templateJSON]   `json:"post_processor"`
	Model         modelJSON
}

type modelJSON struct {
	Type         string
	Vocab        vocabulary
	UnkToken     *string `json:"unk_token"`
	Prefix       *string `json:"continuing_subword_prefix"`
	MaxChars     *int    `json:"max_input_chars_per_word"`
	UnkID        *int32  `json:"unk_id"`
	ByteFallback bool    `json:"byte_fallback"`
	Merges       presence
}

// A section is a part of the file that is decoded only if it is small.
type section[T any] struct{ value T }

func (s *section[T]) UnmarshalJSON(data []byte) error {
	if len(data) > maxSectionBytes || bytes.Count(data, []byte(",")) > maxSectionItems {
		return unsupported("a section of over %d bytes or %d items", maxSectionBytes, maxSectionItems)
	}
	return json.Unmarshal(data, &s.value)
}

// A presence records only that its key is in the file.
type presence bool

func (p *presence) UnmarshalJSON([]byte) error {
	*p = true
	return nil
}

// Parse reads the contents of a tokenizer.json, apart from its truncation and padding. An error wraps
// [errors.ErrUnsupported] if the file is too large or asks for something that this package lacks,
// which it names, and otherwise [ErrDamaged].
func Parse(tokenizerJSON []byte) (*Tokenizer, error) {
	if len(tokenizerJSON) > maxFileBytes {
		return nil, unsupported("a file of over %d MiB", maxFileBytes>>20)
	}
	var file fileJSON
	err := json.Unmarshal(bytes.TrimPrefix(tokenizerJSON, []byte("\ufeff")), &file)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	if err != nil {
		return nil, damaged("%v", err)
	}

	t := &Tokenizer{size: file.Model.Vocab.size}
	t.model, err = newModel(&file.Model)
	if j := file.Normalizer.value; err == nil && j != nil {
		err = t.addNormalizer(j)
	}
	if j := file.PreTokenizer.value; err == nil && j != nil {
		err = t.addSplitter(j)
	}
	if j := file.PostProcessor.value; err == nil && j != nil {
		err = t.setTemplate(j)
	}
	if err == nil {
		err = t.addTokens(file.AddedTokens.value, &file.Model.Vocab)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

func newModel(m *modelJSON) (model, error) {
	kind := m.kind()
	switch {
	case kind != "WordPiece" && kind != "Unigram" && kind != "":
		return nil, unsupported("the model %.40q", kind)
	case m.Vocab.err != nil:
		return nil, m.Vocab.err
	case m.Vocab.count == 0:
		return nil, damaged("there is no vocabulary")
	case kind == "Unigram":
		return newUnigram(m)
	}
	return newWordPiece(m)
}

// kind returns the model's type, which older files show only by their other keys.
func (m *modelJSON) kind() string {
	switch {
	case m.Type != "":
		return m.Type
	case bool(m.Merges):
		return "BPE"
	case m.Vocab.scores != nil:
		return "Unigram"
	case m.MaxChars != nil:
		return "WordPiece"
	case m.UnkToken != nil:
		return "WordLevel"
	}
	return ""
}

func valueOr(setting *bool, otherwise bool) bool {
	if setting == nil {
		return otherwise
	}
	return *setting
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("tokenizer: %w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

func unsupported(format string, args ...any) error {
	return fault.Errorf(errors.ErrUnsupported, "tokenizer: %s is not supported", fmt.Sprintf(format, args...))
}
