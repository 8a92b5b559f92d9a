package token

// A trie holds strings as a tree with one character on each edge, so that one walk along a text meets
// every string that the text starts with. Some nodes have thousands of children and most have one, so
// the edges of all nodes share one hash table, keyed by parent and character, with linear probing.

import (
	"math/bits"
	"math/rand/v2"
	"unicode/utf8"
)

const (
	root = 0
	none = -1 // in place of a node or an id
)

type trie struct {
	nodes []node
	slots []int32 // a node each, or 0 if free. Their number is a power of two, and at most half are taken.
	seed  uint64  // random, so that no file can be made to collide
}

type node struct {
	parent int32
	char   rune
	id     int32 // of the string that ends here, or none
}

// newTrie returns an empty trie with room for the given number of nodes.
func newTrie(nodes int) trie {
	return trie{
		nodes: append(make([]node, 0, nodes+1), node{parent: none, id: none}),
		slots: make([]int32, 2<<bits.Len(uint(nodes))),
		seed:  rand.Uint64(),
	}
}

// slot returns the place in the table that the edge has, or would be given.
func (t *trie) slot(parent int32, char rune) *int32 {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(uint64(parent)<<32^uint64(char)^t.seed, odd)
	for i := (high ^ low) * odd >> 32; ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if n := &t.nodes[*slot]; *slot == 0 || n.parent == parent && n.char == char {
			return slot
		}
	}
}

// child returns the node that char leads to from parent, or none.
func (t *trie) child(parent int32, char rune) int32 {
	if n := *t.slot(parent, char); n != 0 {
		return n
	}
	return none
}

// add gives text an id, in place of any that it had.
func (t *trie) add(text []byte, id int32) {
	at := int32(root)
	for len(text) > 0 {
		char, size := utf8.DecodeRune(text)
		if 2*len(t.nodes) >= len(t.slots) {
			t.grow()
		}
		slot := t.slot(at, char)
		if *slot == 0 {
			*slot = int32(len(t.nodes))
			t.nodes = append(t.nodes, node{at, char, none})
		}
		at, text = *slot, text[size:]
	}
	t.nodes[at].id = id
}

func (t *trie) grow() {
	t.slots = make([]int32, 2*len(t.slots))
	for i, n := range t.nodes[1:] {
		*t.slot(n.parent, n.char) = int32(i + 1)
	}
}

// walk returns the node that text leads to from the root, or none.
func (t *trie) walk(text string) int32 {
	at := int32(root)
	for _, char := range text {
		at = t.child(at, char)
		if at == none {
			break
		}
	}
	return at
}

// find returns the id of text, or none.
func (t *trie) find(text string) int32 {
	if at := t.walk(text); at != none {
		return t.nodes[at].id
	}
	return none
}

// longest returns the id and size of the longest prefix of text that leads from the node at to a
// string's end. The size is 0 if there is no such prefix.
func (t *trie) longest(at int32, text string) (id int32, size int) {
	for i, char := range text {
		at = t.child(at, char)
		if at == none {
			break
		}
		if t.nodes[at].id != none {
			id, size = t.nodes[at].id, i+utf8.RuneLen(char)
		}
	}
	return id, size
}
