package modelfile

// This file serves models that are too large to copy freely.

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// Decode is [Read] for a file's bytes. The result shares them, so they must not change.
func Decode(b []byte, kind string) (*File, error) { return decode(b, kind) }

// Digest returns the hexadecimal SHA-256 of f's kind, settings and tensors. It copies nothing, and does not
// depend on the format's version.
func (f *File) Digest() string {
	h := sha256.New()
	fmt.Fprintf(h, "%d:%s", len(f.kind), f.kind)
	for _, key := range slices.Sorted(maps.Keys(f.settings)) {
		fmt.Fprintf(h, "setting %d:%s%d:%s", len(key), key, len(f.settings[key]), f.settings[key])
	}
	for _, name := range f.Names() {
		t := f.tensors[name]
		fmt.Fprintf(h, "tensor %d:%s%s%d%d:", len(name), name, t.DType, t.Shape, len(t.Data))
		h.Write(t.Data)
	}
	return hex.EncodeToString(h.Sum(nil))
}
