package transformer

// This file finds the words that a model wants before a query and before a document.

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"path"
	"slices"
	"strings"
)

const promptsFile = "config_sentence_transformers.json"

type prefixes struct {
	Query    string `json:"query"`
	Document string `json:"document"`
}

// Prefixes returns what is put before a query and before a document. Most models want nothing.
func (e *Encoder) Prefixes() (query, document string) {
	return e.labels.Prefixes.Query, e.labels.Prefixes.Document
}

// WithPrefixes returns an encoder like e that has other prefixes. The two share their weights.
func (e *Encoder) WithPrefixes(query, document string) (*Encoder, error) {
	changed := *e
	changed.labels.Prefixes = prefixes{query, document}
	return &changed, changed.checkPrefixes()
}

func (e *Encoder) checkPrefixes() error {
	switch {
	case e.labels.Prefixes == prefixes{}:
	case e.text == nil:
		return unsupported("it reads images, which take no prefix")
	case !e.text.poolsPrefix:
		return unsupported("it leaves its prefixes out of the pooling")
	}
	return nil
}

// readPrefixes returns the prefixes that a model's files give. The E5 models have theirs only in their
// descriptions, so those are known by their names, and the commonest by its weights too.
func (e *Encoder) readPrefixes(f *folder) (prefixes, error) {
	var file struct {
		Prompts map[string]string
		Default string `json:"default_prompt_name"`
	}
	if err := f.optional(promptsFile, &file); err != nil {
		return prefixes{}, err
	}
	given, usual := file.Prompts, file.Prompts[file.Default]
	found := prefixes{
		Query:    cmp.Or(given["query"], usual),
		Document: cmp.Or(given["document"], given["passage"], given["corpus"], usual),
	}

	const e5SmallV2 = 0x96c5f450 // the checksum of its first norm's bias
	name, _, _ := strings.Cut(strings.ToLower(e.Name()), "@")
	parts := strings.Split(path.Base(name), "-")
	isE5 := slices.Contains(parts, "e5") && len(parts) > 1 && !slices.Contains(parts, "instruct") ||
		crc32.ChecksumIEEE(e.tensors["embeddings.LayerNorm.bias"].Data) == e5SmallV2
	if found == (prefixes{}) && isE5 {
		return prefixes{"query: ", "passage: "}, nil
	}
	return found, nil
}

// file returns the prefixes as sentence-transformers reads them.
func (p prefixes) file() ([]byte, error) {
	return json.Marshal(map[string]any{"prompts": map[string]string{"query": p.Query, "document": p.Document}})
}
