package match

// This file turns a row's cells into the words and terms by which it is compared and found.

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/evenness/evenness/data/cell"
	"github.com/evenness/evenness/internal/unitext"
)

// maxWords and maxLetters bound what is compared of a cell and of a word.
const maxWords, maxLetters = 200, 64

// A record is a row in the form in which it is compared.
type record struct {
	// letters has a byte for each letter and digit of the row. Outside ASCII it is a hash, so that a typo costs
	// the same in any alphabet.
	letters []byte
	words   []word
	ends    []uint16   // where each column's words end
	values  []float64  // each column's number or day, or NaN; nil if no column has those
	ranks   [][2]int32 // how many of an index's values are below each, and how many are not above it
	terms   []uint32   // hashes of the words, of their pairs and of trigrams; sorted and distinct
	vector  []float32  // the encoder's, or nil
	digest  uint64     // the same for records that differ only in case, accents and punctuation
}

type word struct {
	term      uint32
	weight    float32 // its idf, once the record has met an index
	start     uint16  // in the record's letters
	alphabet  uint32  // a bit for each of its letters
	length    uint8
	hasDigits bool
}

func (r *record) spelling(w word) []byte { return r.letters[w.start:][:w.length] }

// column returns the words of one column, and their letters.
func (r *record) column(c int) (words []word, letters []byte) {
	words = r.words[r.start(c):r.ends[c]]
	if len(words) == 0 {
		return nil, nil
	}
	last := words[len(words)-1]
	return words, r.letters[words[0].start : int(last.start)+int(last.length)]
}

func (r *record) start(c int) int {
	if c == 0 {
		return 0
	}
	return int(r.ends[c-1])
}

// wordsOf returns the runs of letters and digits in a text, without their case or Latin accents. A point between
// digits stays, as in a version's number. Each character of a script that has no spaces is a word.
func wordsOf(text string) (words []string) {
	text = unitext.Fold(unitext.NFKD(text))
	var run []rune
	end := func() {
		if len(run) > 0 {
			words, run = append(words, string(run)), run[:0]
		}
	}
	for i, r := range text {
		switch {
		case len(words) >= maxWords:
			return words
		case 0x300 <= r && r < 0x370, r == '\'', r == '’':
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			end()
			words = append(words, string(r))
		case unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.IsMark(r),
			r == '.' && i > 0 && i+1 < len(text) && isDigit(text[i-1]) && isDigit(text[i+1]):
			if len(run) < maxLetters {
				run = append(run, r)
			}
		default:
			end()
		}
	}
	end()
	return words
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// wordsIn returns the words of a cell whose number or day is value. However that is written, it has one spelling.
func (k Kind) wordsIn(text string, value float64) []string {
	switch {
	case cell.IsGap(text):
		return nil
	case k == Text || math.IsNaN(value) || math.Abs(value) > 1e15:
		return wordsOf(text)
	case k == Number && value != 0 && math.Abs(value) < 1e-15: // Its zeros alone might fill a word.
		return []string{strconv.FormatFloat(value, 'e', -1, 64)}
	case k == Number:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	}
	// The lesser of month and day comes first, since tables differ in their order, and may not show it.
	when := time.Unix(int64(math.Round(value*24*60*60)), 0).UTC()
	month, day := int(when.Month()), when.Day()
	words := []string{fmt.Sprintf("%04d%02d%02d", when.Year(), min(month, day), max(month, day))}
	if value != math.Floor(value) {
		words = append(words, when.Format("150405"))
	}
	return words
}

// newRecord returns the record of a row. cells gives each column's text and its value.
func newRecord(columns []Column, cells func(c int) (string, float64)) record {
	r := record{ends: make([]uint16, len(columns))}
	letters, words, terms := make([]byte, 0, 256), make([]word, 0, 64), make([]uint32, 0, 256)
	var previous uint64
	for c, column := range columns {
		text, value := cells(c)
		if column.Kind != Text {
			if r.values == nil {
				r.values = make([]float64, len(columns))
			}
			r.values[c] = value
		}
		first := len(letters)
		for _, spelling := range column.Kind.wordsIn(text, value) {
			if len(letters) > math.MaxUint16-maxLetters {
				break
			}
			w := word{start: uint16(len(letters)), hasDigits: strings.ContainsAny(spelling, "0123456789")}
			for _, letter := range spelling {
				if letter > unicode.MaxASCII {
					letter = 128 + letter%127
				}
				if w.length < maxLetters {
					letters, w.length, w.alphabet = append(letters, byte(letter)), w.length+1, w.alphabet|1<<(letter%32)
				}
			}
			// A word may have strayed from another column. But a short one or a number means nothing there.
			hash := hashOf(0, spelling)
			if len(spelling) < 3 || column.Kind != Text {
				hash = mix(hash, uint64(c))
			}
			w.term, r.digest = uint32(hash), mix(r.digest, hash)
			words, terms = append(words, w), append(terms, w.term)
			if previous != 0 {
				terms = append(terms, uint32(mix(previous, hash)))
			}
			previous = hash
		}
		r.ends[c], r.digest = uint16(len(words)), mix(r.digest, math.Float64bits(value))
		if text := letters[first:]; len(text) > 2 {
			trigram := uint64(text[0])
			for _, letter := range text[1:] {
				trigram = (trigram<<8 | uint64(letter)) & 0xffffff
				terms = append(terms, uint32(mix(1, trigram))|trigramBit)
			}
			terms = append(terms, uint32(mix(1, trigram<<8&0xffffff))|trigramBit)
		}
	}
	slices.Sort(terms)
	r.letters, r.words, r.terms = slices.Clone(letters), slices.Clone(words), slices.Clone(slices.Compact(terms))
	return r
}

// trigramBit is set in the terms that are parts of words. mix leaves it clear.
const trigramBit = 1

func hashOf(hash uint64, text string) uint64 {
	for i := range len(text) {
		hash = (hash + uint64(text[i])) * 1099511628211
	}
	return mix(hash, uint64(len(text)))
}

// mix returns a hash of two numbers.
func mix(a, b uint64) uint64 {
	x := (a ^ a>>29 + 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>31 + b) * 0x94d049bb133111eb
	x = (x ^ x>>32) * 0xbf58476d1ce4e5b9
	return (x ^ x>>32) &^ trigramBit
}
