package feature

// This file holds the hash table of terms, where most of the time of fitting a vocabulary goes. It is
// quicker than a map because most terms fit in their slots, and are found without following a pointer.

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
)

// A termTable numbers distinct terms from 0, in the order in which they are added. The zero value is empty.
type termTable struct {
	slots []termSlot // a power of two of them, at most half in use, searched by linear probing
	text  []byte     // the terms, one after another
	ends  []int      // where each ends in text
}

type termSlot struct {
	key    uint64 // from keyOf, or 0 if the slot is free
	number int
}

// A term of up to maxShortTerm bytes is its own key. A longer one's key is a hash, with the bit longTerm set.
const maxShortTerm, longTerm = 7, 1 << 63

// These differ from run to run, so that no file is slow every time. The terms' numbers do not depend on them.
var (
	termSeed       = maphash.MakeSeed()
	slotMultiplier = maphash.String(termSeed, "slot") | 1
)

func keyOf(term []byte) uint64 {
	n := len(term)
	switch {
	case n > maxShortTerm:
		return maphash.Bytes(termSeed, term) | longTerm
	case cap(term) >= 8: // One load also takes the bytes after the term, and a mask clears them.
		return binary.LittleEndian.Uint64(term[:8])&(1<<(8*n)-1) | uint64(n+1)<<56
	}
	var padded [8]byte
	copy(padded[:], term)
	return binary.LittleEndian.Uint64(padded[:]) | uint64(n+1)<<56
}

// home returns the first slot to try for a key.
func (t *termTable) home(key uint64) int {
	high, low := bits.Mul64(key, slotMultiplier)
	const golden = 0x9e3779b97f4a7c15
	slot, _ := bits.Mul64((high^low)*golden, uint64(len(t.slots)))
	return int(slot)
}

// slotOf returns the slot that holds a term, or else the free one where it belongs.
func (t *termTable) slotOf(term []byte, key uint64) *termSlot {
	for i := t.home(key); ; i = (i + 1) & (len(t.slots) - 1) {
		s := &t.slots[i]
		if s.key == 0 || s.key == key && (key < longTerm || string(t.term(s.number)) == string(term)) {
			return s
		}
	}
}

func (t *termTable) len() int { return len(t.ends) }

// term returns the term that has the given number.
func (t *termTable) term(number int) []byte {
	if number == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[number-1]:t.ends[number]]
}

// add returns a term's number, which is t.len() before the call if the term is new.
func (t *termTable) add(term []byte) int {
	if 2*t.len() >= len(t.slots) {
		t.grow()
	}
	key := keyOf(term)
	s := t.slotOf(term, key)
	if s.key == 0 {
		*s = termSlot{key, t.len()}
		t.text = appendDoubling(t.text, term...)
		t.ends = appendDoubling(t.ends, len(t.text))
	}
	return s.number
}

// grow doubles the slots.
func (t *termTable) grow() {
	old := t.slots
	t.slots = make([]termSlot, max(16, 2*len(old)))
	for _, s := range old {
		if s.key == 0 {
			continue
		}
		i := t.home(s.key)
		for t.slots[i].key != 0 {
			i = (i + 1) & (len(t.slots) - 1)
		}
		t.slots[i] = s
	}
}

// appendDoubling is append that doubles the room even of a long slice, and so copies it less often.
func appendDoubling[T any](s []T, items ...T) []T {
	if len(s)+len(items) > cap(s) {
		s = slices.Grow(s, len(s)+len(items))
	}
	return append(s, items...)
}
