package fuzz

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
	"github.com/evenness/evenness/dml/retrieval/gallery"
)

const savedCollections = "../internal/compat/testdata/collection1"

// mendChecksums makes the records of a collection's file pass their checksums, so
// that a change to a payload reaches the code that reads it.
func mendChecksums(b []byte) {
	const fileHeader, seal, header = 24, 12, 28
	le, table := binary.LittleEndian, crc32.MakeTable(crc32.Castagnoli)
	at := fileHeader
	if len(b) > 8 && b[8] > 1 { // the format's version
		at += seal
	}
	for at+header <= len(b) {
		h, length := b[at:at+header], le.Uint32(b[at+8:])
		if uint64(length) > uint64(len(b)-at-header) {
			return
		}
		le.PutUint32(h[20:], crc32.Checksum(b[at+header:][:length], table))
		le.PutUint32(h[24:], crc32.Checksum(le.AppendUint64(slices.Concat(h[:24], b[12:20]), uint64(at)), table))
		at += header + int(length)
	}
}

// FuzzCollection checks that any file is refused with a reason, or else gives a collection that works.
func FuzzCollection(f *testing.F) {
	paths, _ := filepath.Glob("../internal/compat/testdata/collection*/*/collection.data")
	for _, path := range paths {
		b, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(b, true)
		f.Add(b[:len(b)-40], false)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, b []byte, mend bool) {
		b = slices.Clone(b)
		if mend {
			mendChecksums(b)
		}
		if err := os.WriteFile(filepath.Join(dir, "collection.data"), b, 0o600); err != nil {
			t.Fatal(err)
		}
		c, err := collection.Open(dir, collection.Options{ReadOnly: true})
		if err != nil {
			reasons := []error{collection.ErrDamaged, collection.ErrVersion, modelfile.ErrKind, modelfile.ErrVersion}
			if !slices.ContainsFunc(reasons, func(reason error) bool { return errors.Is(err, reason) }) {
				t.Fatal(err)
			}
			// Whatever is recovered from it must open.
			recovered := t.TempDir()
			r, err := collection.Recover(t.Context(), dir, recovered)
			if err != nil {
				return
			}
			c, err = collection.Open(recovered, collection.Options{ReadOnly: true})
			if err != nil || c.Len() != r.Items {
				t.Fatalf("after recovering %+v: %v", r, err)
			}
		}
		count := 0
		for item := range c.All() {
			count++
			if got, err := c.Get(item.ID); err != nil || got.Text != item.Text {
				t.Fatalf("%q is %+v, %v", item.ID, got, err)
			}
			query := collection.Query{Text: item.Text, Vector: item.Vector, Meta: item.Meta, K: 1}
			hits, err := c.Search(t.Context(), query)
			mayBeBlank := c.Model() != nil && len(hits) == 0 && err == nil
			if len(hits) != 1 && !mayBeBlank && !errors.Is(err, collection.ErrInvalid) {
				t.Fatalf("%q finds %v, %v", item.ID, hits, err)
			}
		}
		if count != c.Len() {
			t.Fatalf("%d items of %d", count, c.Len())
		}
	})
}

// FuzzEmbeddingsRecord checks that any record is refused with a reason, or else verifies the file.
func FuzzEmbeddingsRecord(f *testing.F) {
	saved, path := filepath.Join(savedCollections, "embeddings.npy"), filepath.Join(f.TempDir(), "z.npy")
	model, modelErr := dml.Load("../internal/compat/testdata/format1/metric-mixed-blended.safetensors")
	embeddings, embeddingsErr := os.ReadFile(saved)
	record, recordErr := os.ReadFile(gallery.RecordPath(saved))
	if err := errors.Join(modelErr, embeddingsErr, recordErr, os.WriteFile(path, embeddings, 0o600)); err != nil {
		f.Fatal(err)
	}
	f.Add(record)
	f.Add([]byte(`{"format_version":1}`))
	f.Fuzz(func(t *testing.T, record []byte) {
		if err := os.WriteFile(gallery.RecordPath(path), record, 0o600); err != nil {
			t.Fatal(err)
		}
		g, err := gallery.Load(t.Context(), path, model, gallery.Options{})
		isUnexpected := err != nil && !errors.Is(err, gallery.ErrMismatch) && !errors.Is(err, data.ErrFormat)
		if err == nil && !g.Verified || isUnexpected {
			t.Fatalf("%+v, %v", g, err)
		}
	})
}
