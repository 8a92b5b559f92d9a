package textsearch

// This file scores rows by the words that they share with a query, with BM25 (see package retrieval).
//
// A word counts half as itself and half as its stem, which is just its first five letters. So "boundary" partly
// matches "boundaries", in any language that changes its words' endings.
//
// The inverted index lists each word's rows with its counts in them, and only grows. What depends on the
// other rows, which is a word's rarity and the mean length, is worked out from those that are alive when a
// query comes. So after any changes, the scores are those of a new index.

import (
	"bytes"
	"context"
	"math"
	"slices"
	"sort"
	"sync"
	"unicode/utf8"

	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/internal/parallel"
)

// Rarity returns BM25's weight for a word that is in some of all the rows.
func Rarity(some, all int) float64 {
	return math.Log1p((float64(all-some) + 0.5) / (float64(some) + 0.5))
}

// Weight returns what a word adds to the score of a row whose length is the given multiple of the mean.
func Weight(rarity, count, length float64) float64 {
	const saturation, lengthShare = 1.2, 0.75 // the customary k₁ and b
	return rarity * count * (saturation + 1) / (count + saturation*(1-lengthShare+lengthShare*length))
}

// appendStem appends a word's stem, after a mark that no word has. A short word, or one with a digit, has none.
func appendStem(dst, word []byte) []byte {
	const letters = 5
	end := 0
	for range letters {
		_, size := utf8.DecodeRune(word[end:])
		if size == 0 {
			return dst
		}
		end += size
	}
	if hasDigit(word) {
		return dst
	}
	return append(append(dst, ' '), word[:end]...)
}

func hasDigit(word []byte) bool { return bytes.ContainsAny(word, "0123456789") }

type posting struct{ row, count int32 }

// An Index lists the rows that have each word. The zero value is empty. It is safe for concurrent use.
type Index struct {
	mu      sync.RWMutex
	lists   map[string][]posting
	lengths []int32 // of the rows, in words
}

// Len returns the number of rows that have been indexed.
func (x *Index) Len() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.lengths)
}

// Words are the first rows of an index, of which some count.
type Words struct {
	index      *Index
	lengths    []int32
	counts     func(row int) bool
	rows       int // that count
	meanLength float64
}

// Words returns the words of n rows, and first indexes those that x lacks. A row's text must never change.
func (x *Index) Words(ctx context.Context, n int, text func(row int) string, counts func(int) bool) (*Words, error) {
	lengths, err := x.extend(ctx, n, text)
	if err != nil {
		return nil, err
	}
	w, total := &Words{index: x, lengths: lengths, counts: counts}, 0.0
	for row, length := range lengths {
		if counts(row) {
			w.rows, total = w.rows+1, total+float64(length)
		}
	}
	w.meanLength = total / float64(max(1, w.rows))
	return w, nil
}

// blockRows is how many rows a thread indexes at a time.
const blockRows = 2048

// extend indexes the rows up to n, and returns their lengths.
func (x *Index) extend(ctx context.Context, n int, text func(row int) string) ([]int32, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.lists == nil {
		x.lists = map[string][]posting{}
	}
	for first := len(x.lengths); first < n; first = len(x.lengths) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		blocks := make([]block, min(parallel.Threads(), (n-first-1)/blockRows+1))
		parallel.For(len(blocks), parallel.Func(func(b int) {
			blocks[b] = newBlock(first+b*blockRows, min(n, first+(b+1)*blockRows), text)
		}))
		for _, b := range blocks {
			for word, list := range b.lists {
				if list != nil {
					x.lists[word] = append(x.lists[word], *list...)
				}
			}
			x.lengths = append(x.lengths, b.lengths...)
		}
	}
	return x.lengths[:n], nil
}

// A block is the index of some rows.
type block struct {
	lists   map[string]*[]posting // nil for a stop word
	lengths []int32
}

func newBlock(from, to int, text func(row int) string) block {
	b := block{map[string]*[]posting{}, make([]int32, to-from)}
	var scanner feature.WordScanner
	var row int32
	var stem []byte
	count := func(word []byte) (counted bool) {
		list, isKnown := b.lists[string(word)]
		if !isKnown {
			if !feature.IsStopWord(string(word)) {
				list = new([]posting)
			}
			b.lists[string(word)] = list
		}
		if list == nil {
			return false
		}
		if len(*list) == 0 || (*list)[len(*list)-1].row != row {
			*list = append(*list, posting{row: row})
		}
		(*list)[len(*list)-1].count++
		return true
	}
	add := func(word []byte) {
		if !count(word) {
			return
		}
		b.lengths[int(row)-from]++
		stem = appendStem(stem[:0], word)
		if len(stem) > 0 {
			count(stem)
		}
	}
	for row = int32(from); int(row) < to; row++ {
		scanner.Scan(text(int(row)), add)
	}
	return b
}

// matches are the rows that share a word with a query.
type matches struct {
	rows   []int32
	scores []float32 // of every row; 0 for all the others

	// codes is the share of the query's rarity that is in words with a digit, among the words that are found.
	codes float64
}

// match returns a query's matches, which the caller must release.
func (w *Words) match(text string) *matches {
	m := parallel.Get[matches]()
	m.scores = slices.Grow(m.scores[:0], len(w.lengths))[:len(w.lengths)]
	var codes, all float64
	add := func(word []byte, share float64) {
		list, found := w.list(word), 0
		for _, p := range list {
			if w.counts(int(p.row)) {
				found++
			}
		}
		if found == 0 {
			return
		}
		rarity := share * Rarity(found, w.rows)
		all += rarity
		if hasDigit(word) {
			codes += rarity
		}
		for _, p := range list {
			if !w.counts(int(p.row)) {
				continue
			}
			if m.scores[p.row] == 0 {
				m.rows = append(m.rows, p.row)
			}
			m.scores[p.row] += float32(Weight(rarity, float64(p.count), float64(w.lengths[p.row])/w.meanLength))
		}
	}
	new(feature.WordScanner).Scan(text, func(word []byte) {
		if stem := appendStem(nil, word); stem != nil && !feature.IsStopWord(string(word)) {
			add(word, 0.5)
			add(stem, 0.5)
		} else {
			add(word, 1)
		}
	})
	m.codes = codes / max(all, math.SmallestNonzeroFloat64)
	return m
}

func (w *Words) list(word []byte) []posting {
	w.index.mu.RLock()
	defer w.index.mu.RUnlock()
	list := w.index.lists[string(word)]
	return list[:sort.Search(len(list), func(i int) bool { return int(list[i].row) >= len(w.lengths) })]
}

func (m *matches) release() {
	for _, row := range m.rows {
		m.scores[row] = 0
	}
	m.rows = m.rows[:0]
	parallel.Put(m)
}
