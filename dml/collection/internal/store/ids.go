package store

// This file finds rows by id, in a hash table with linear probing.

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

// A slot is an entry of the hash table, and holds an id's latest row. The zero slot is empty.
type slot struct{ hash, rowFromOne uint32 }

// slotsFor returns a hash table with t's entries, which the given number of rows fill at most three quarters.
func (t *Table) slotsFor(rows int) []slot {
	if rows+rows/3 < len(t.slots) {
		return t.slots
	}
	slots := make([]slot, 1<<bits.Len(uint(rows+rows/3)))
	for _, s := range t.slots {
		if s.rowFromOne != 0 {
			*probe(slots, s.hash, func(int) bool { return false }) = s
		}
	}
	return slots
}

func (t *Table) hash(id []byte) uint32 { return uint32(maphash.Bytes(t.seed, id)) }

// probe returns the slot with the given hash whose row matches, or else the empty one that such a row would take.
func probe(slots []slot, hash uint32, matches func(row int) bool) *slot {
	mask := uint32(len(slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		if s := &slots[i]; s.rowFromOne == 0 || s.hash == hash && matches(int(s.rowFromOne-1)) {
			return s
		}
	}
}

func (t *Table) slotOf(id []byte) *slot {
	return probe(t.slots, t.hash(id), func(row int) bool { return bytes.Equal(t.Row(row).id, id) })
}

// Find returns the live row that has an id, if there is one.
func (v *View) Find(id string) (row int, ok bool) {
	t := v.table
	t.mu.RLock()
	defer t.mu.RUnlock()
	row = int(t.slotOf([]byte(id)).rowFromOne) - 1
	for row >= v.Len() {
		row = int(t.replaced[int32(row)]) - 1
	}
	return row, row >= 0 && v.IsAlive(row)
}
