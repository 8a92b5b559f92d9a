package unitext

// This file unpacks the generated lists of characters into a table for quick look-up. That happens
// when the first text that is not ASCII arrives.

//go:generate go run ./gen /usr/share/unicode characters.go

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A character holds the properties of one code point.
type character struct {
	decomposition, folding uint16 // places in table.texts, or 0 for none
	class                  uint8  // the canonical combining class
	compatibility          bool   // whether only NFKC and NFKD use the decomposition
	changedBy              form   // the forms that may replace it, or join it to an earlier character
}

const blockSize = 256

type table struct {
	blocks     [0x30000 / blockSize]*[blockSize]character // nil where no character has a property
	texts      []string
	composites map[[2]rune]rune
}

func (t *table) lookUp(r rune) character {
	if b := uint32(r) / blockSize; int(b) < len(t.blocks) && t.blocks[b] != nil {
		return t.blocks[b][uint32(r)%blockSize]
	}
	return character{}
}

func (t *table) edit(r rune) *character {
	if t.blocks[r/blockSize] == nil {
		t.blocks[r/blockSize] = new([blockSize]character)
	}
	return &t.blocks[r/blockSize][r%blockSize]
}

func (t *table) addText(s string) uint16 {
	t.texts = append(t.texts, s)
	return uint16(len(t.texts) - 1)
}

// records yields the records of a generated list: a character, and the rest of its line.
func records(list string) iter.Seq2[rune, string] {
	return func(yield func(rune, string) bool) {
		for line := range strings.Lines(list) {
			r, size := utf8.DecodeRuneInString(line)
			if !yield(r, line[size:len(line)-1]) {
				return
			}
		}
	}
}

var loadTable = sync.OnceValue(func() *table {
	t := &table{texts: []string{""}, composites: map[[2]rune]rune{}}
	for r, class := range records(combiningClasses) {
		n, _ := utf8.DecodeRuneInString(class)
		t.edit(r).class = uint8(n - classOffset)
	}
	for r, text := range records(caseFoldings) {
		t.edit(r).folding = t.addText(text)
	}
	for r, text := range records(compatibilityDecompositions) {
		c := t.edit(r)
		c.decomposition, c.compatibility, c.changedBy = t.addText(text), true, nfkc|nfkd
	}
	for r, text := range records(oneWayDecompositions) {
		c := t.edit(r)
		c.decomposition, c.changedBy = t.addText(text), nfc|nfd|nfkc|nfkd
	}
	for r, text := range records(compositions) {
		pair := [2]rune([]rune(text))
		t.composites[pair] = r
		c := t.edit(r)
		c.decomposition = t.addText(text)
		c.changedBy |= nfd | nfkd
		t.edit(pair[1]).changedBy |= nfc | nfkc
	}
	for r := range records(compositions) { // NFKC changes ẛ, because it changes the ſ within it
		if !slices.Equal(t.decompose(nil, r, nfd), t.decompose(nil, r, nfkd)) {
			t.edit(r).changedBy |= nfkc
		}
	}
	for n := range rune(syllables) {
		t.edit(firstSyllable + n).changedBy = nfd | nfkd
	}
	for n := range rune(vowels) {
		t.edit(firstVowel + n).changedBy = nfc | nfkc
	}
	for n := range rune(trailings - 1) {
		t.edit(noTrailing + 1 + n).changedBy = nfc | nfkc
	}
	return t
})
