package match

// This file finds a record's candidates: the few rows that are worth comparing with it. That is called blocking.
//
// An inverted index lists the rows that have each term. A search reads the lists of the record's rarest terms,
// until it has read a fixed number of entries, so its cost does not grow with the table. The rows that it met most
// are then ranked by the tf-idf cosine of all their terms. A typo spoils one word, but leaves the other words,
// and most of its own trigrams.

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

const (
	searchedEntries = 4000
	shortlisted     = 60 // rows, whose cosines are found
)

// An invertedIndex holds distinct records, and how rare each of their terms is.
type invertedIndex struct {
	records []record
	shift   int      // turns a term into its bucket
	starts  []uint32 // of each bucket's rows
	rows    []int32
	norms   []float32   // each record's reciprocal
	rarity  []float32   // by a bucket's size, for the small ones
	sorted  [][]float64 // each column's numbers or days, ascending
}

func newInvertedIndex(records []record, columns []Column) *invertedIndex {
	entries := 0
	for i := range records {
		entries += len(records[i].terms)
	}
	size := min(max(bits.Len(uint(entries))+2, 12), 25)
	x := &invertedIndex{records: records, shift: 32 - size, starts: make([]uint32, 1<<size+2)}
	for i := range records {
		for _, term := range records[i].terms {
			x.starts[term>>x.shift+2]++
		}
	}
	for b := 1; b < len(x.starts); b++ {
		x.starts[b] += x.starts[b-1]
	}
	x.rows = make([]int32, entries)
	for i := range records {
		for _, term := range records[i].terms {
			next := &x.starts[term>>x.shift+1]
			x.rows[*next] = int32(i)
			*next++
		}
	}
	x.rarity = make([]float32, len(records)+1)
	for count := range x.rarity {
		x.rarity[count] = x.surprise(count)
	}
	x.sorted = make([][]float64, len(columns))
	for c, column := range columns {
		for i := 0; column.Kind != Text && i < len(records); i++ {
			if value := records[i].values[c]; !math.IsNaN(value) {
				x.sorted[c] = append(x.sorted[c], value)
			}
		}
		slices.Sort(x.sorted[c])
	}
	x.norms = make([]float32, len(records))
	const chunk = 1024
	parallel.For((len(records)+chunk-1)/chunk, parallel.Func(func(k int) {
		for i := k * chunk; i < min(len(records), (k+1)*chunk); i++ {
			x.norms[i] = x.norm(&records[i])
			x.weigh(&records[i])
		}
	}))
	return x
}

// surprise returns the information, in nats, in something that so many of the records have: its idf. A table
// shows nothing to be rarer than a pair of rows, and a small one shows nothing to be very common.
func (x *invertedIndex) surprise(count int) float32 {
	return float32(math.Log(float64(len(x.records)+20) / float64(max(count, 2))))
}

func (x *invertedIndex) having(term uint32) []int32 {
	return x.rows[x.starts[term>>x.shift]:x.starts[term>>x.shift+1]]
}

// isCommon reports whether at least commonWord records have a term. Its bucket may hold other terms' rows too.
func (x *invertedIndex) isCommon(term uint32) bool {
	count, previous := 0, int32(-1)
	for _, row := range x.having(term) {
		if _, has := slices.BinarySearch(x.records[row].terms, term); has && row != previous {
			count, previous = count+1, row
			if count == commonWord {
				return true
			}
		}
	}
	return false
}

func (x *invertedIndex) weight(term uint32) float32 {
	return x.rarity[min(len(x.having(term)), len(x.records))]
}

// weigh sets the weights of a record's words, and the ranks of its values.
func (x *invertedIndex) weigh(r *record) {
	for k, w := range r.words {
		r.words[k].weight = x.weight(w.term)
	}
	r.ranks = make([][2]int32, len(r.values))
	for c, value := range r.values {
		sorted := x.sorted[c]
		r.ranks[c][0] = int32(sort.Search(len(sorted), func(i int) bool { return sorted[i] >= value }))
		r.ranks[c][1] = int32(sort.Search(len(sorted), func(i int) bool { return sorted[i] > value }))
	}
}

// norm returns the reciprocal of the length of a record's tf-idf vector.
func (x *invertedIndex) norm(r *record) float32 {
	sum := 1e-9
	for _, term := range r.terms {
		weight := x.weight(term)
		sum += float64(weight * weight)
	}
	return float32(1 / math.Sqrt(sum))
}

// A neighbour is one of an index's records, with its cosine to another.
type neighbour struct {
	row    int32
	cosine float32
}

func nearestFirst(a, b neighbour) int {
	if a.cosine != b.cosine {
		return int(math.Float32bits(b.cosine)) - int(math.Float32bits(a.cosine)) // Neither is negative.
	}
	return int(a.row - b.row)
}

// A query is a record that is ready for its cosines to others, with a search's scratch space.
type query struct {
	*record
	index   *invertedIndex
	squares []float32      // of each term's weight, over the record's length
	filter  [1 << 8]uint64 // a bit for each term
	order   []uint64
	scores  []float32 // all 0 between searches
	lists   [][]int32
	met     []neighbour
	fetched uint32 // the sum of what fetch loads, so that the compiler keeps those loads
}

func (q *query) set(x *invertedIndex, r *record) {
	q.index, q.record, q.squares = x, r, q.squares[:0]
	clear(q.filter[:])
	norm := x.norm(r)
	for _, term := range r.terms {
		weight := x.weight(term)
		q.squares = append(q.squares, weight*weight*norm)
		q.filter[term>>24] |= 1 << (term >> 18 % 64)
	}
}

// cosine returns that of the query and one of the index's records.
func (q *query) cosine(row int32) (sum float32) {
	k := 0
	for _, term := range q.index.records[row].terms {
		if q.filter[term>>24]&(1<<(term>>18%64)) == 0 {
			continue
		}
		for k < len(q.terms) && q.terms[k] < term {
			k++
		}
		if k < len(q.terms) && q.terms[k] == term {
			sum += q.squares[k]
		}
	}
	return sum * q.index.norms[row]
}

// fetch loads a record's terms into the cache.
func (r *record) fetch() (sum uint32) {
	for k := 0; k < len(r.terms); k += 16 {
		sum += r.terms[k]
	}
	return sum
}

// search returns the query's nearest records other than itself, the nearest first. They are valid until the next.
func (q *query) search(itself int32) []neighbour {
	x := q.index
	q.order, q.met, q.scores = q.order[:0], q.met[:0], slice.Resize(q.scores, len(x.records))
	for k, term := range q.terms {
		cost := uint64(len(x.having(term)))
		if term&trigramBit != 0 { // A word's trigrams say much the same as each other.
			cost *= 4
		}
		q.order = append(q.order, cost<<20|uint64(k))
	}
	slices.Sort(q.order)
	q.lists = q.lists[:0]
	for budget := searchedEntries; len(q.lists) < len(q.order); {
		k := q.order[len(q.lists)] % (1 << 20)
		rows, square := x.having(q.terms[k]), q.squares[k]
		if len(rows) > budget && searchedEntries-budget > len(q.lists)+shortlisted {
			break
		}
		rows = rows[:min(len(rows), searchedEntries)]
		budget, q.lists = budget-len(rows), append(q.lists, rows)
		for _, row := range rows {
			q.scores[row] += square
		}
	}

	// In a large table each row is a miss in the cache. Loops without branches let many such loads overlap.
	for _, rows := range q.lists {
		for _, row := range rows {
			q.met = append(q.met, neighbour{row, q.scores[row] * x.norms[row]})
			q.scores[row] = 0
		}
	}

	// Whenever the shortlist has doubled, it is cut back, and its worst score then turns most other rows away.
	best, floor := q.met[:0], float32(0)
	cut := func() {
		slices.SortFunc(best, nearestFirst)
		best = best[:min(len(best), shortlisted)]
	}
	for _, n := range q.met {
		if n.cosine > floor && n.row != itself {
			best = append(best, n)
			if len(best) == 2*shortlisted {
				cut()
				floor = best[shortlisted-1].cosine
			}
		}
	}
	cut()
	for _, n := range best {
		q.fetched += x.records[n.row].fetch()
	}
	for k := range best {
		best[k].cosine = q.cosine(best[k].row)
	}
	cut()
	return best
}
