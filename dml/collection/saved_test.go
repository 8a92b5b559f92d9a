package collection

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/evenness/evenness/dml/collection/internal/journal"
	"github.com/evenness/evenness/dml/collection/internal/store"
	"github.com/evenness/evenness/internal/compat"
)

// Package compat checks what saved collections answer. This test checks that their
// codes still mean the same, since a search of so few rows might hide a change.
func TestSavedCodesAreThoseOfToday(t *testing.T) {
	for version := 1; version <= Version; version++ {
		checkCodes(t, filepath.Join("../../internal/compat/testdata", fmt.Sprint("collection", version), "vectors"))
	}
}

func checkCodes(t *testing.T, dir string) {
	if !Exists(dir) && *compat.Record {
		items := cloud{5, 4, 1, 0, 1}.items(rand.New(rand.NewPCG(1, 2)), 70)
		c := must(open(dir, Options{Width: 5}, thresholds{partitionRows: 60, unindexedRows: 4, deadBytes: 1 << 20}))
		check(c.Put(t.Context(), items[:60]...))
		check(c.Compact(t.Context()))
		check(c.Delete(t.Context(), "3"))
		check(c.Put(t.Context(), items[59:]...))
		check(c.Close())
		check(os.Remove(filepath.Join(dir, "collection.lock")))
	}
	var saved []byte
	check(journal.Read(dir, func(batch []journal.Record) error {
		for _, r := range batch {
			if r.Kind == kindCodes {
				saved = append(saved, r.Payload...)
			}
		}
		return nil
	}))
	s := openFor(t, dir, Options{ReadOnly: true}, defaultThresholds).snapshot()
	want, got := store.Words[uint32](saved), must(s.index.Encode(t.Context(), 0, s.rows.Len(), s.rows.Dense))
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%d words, and %d were saved", len(got), len(want))
	}
	differences := 0
	for i := range got {
		if got[i] != want[i] {
			differences++
		}
	}
	if differences > len(got)/50 { // another processor may round a few the other way
		t.Errorf("%d of %d words differ from those saved", differences, len(got))
	}
}
