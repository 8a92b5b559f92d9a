package textsearch

// This file ranks documents by their best row.
//
// A hybrid search puts two scores on a scale from 0 to 1, and takes a weighted mean of them:
//
//	meaning = exp(−(d² − least d²) / spread)
//	words   = BM25 / greatest BM25
//	score   = (1 − share)·meaning + share·words
//
// The spread is how much d² grows from the nearest row to the hundredth, so it does not matter how close
// together an encoder puts its vectors. Unlike a fusion of ranks, this keeps the margins: a row that is far
// ahead by one score stays ahead. And meaning never falls below 0, so a match of words cannot be cancelled by a
// large distance.
//
// An encoder knows ordinary words, and tells one part number from another poorly. So the share rises with the
// weight that words with digits have in the query.
//
// A row that is not among the nearest has less meaning than the last of those. That bounds its score, and so
// few other rows need their distance measured. The ranking is exact if the list of the nearest is.

import (
	"cmp"
	"math"
	"slices"

	"github.com/evenness/evenness/dml/internal/nearest"
)

// Depth is how many of the nearest rows set the scale of the distances.
const Depth = 100

// These were chosen on the training queries of cranfield and abt-buy. Nearby values do about as well.
const (
	wordShare = 0.45 // for a query of ordinary words
	codeShare = 0.8  // for one whose words all have digits
)

// leastSpread is the smallest spread, as a part of d². It keeps small differences small among a few rows, or
// many copies.
const leastSpread = 0.2

// A Search is one query's search among rows, each of which is a passage of some document.
type Search struct {
	K     int         // the most documents to find
	Limit nearest.Key // no row is found unless its key is less

	// Nearest returns the n nearest rows that may be found, in order, or all if there are fewer.
	Nearest  func(n int) ([]nearest.Key, error)
	Document func(row int) int

	// If Words is nil, rows are ranked by distance alone, and the fields below it are not used.
	Words   *Words
	Text    string
	Passes  func(row int) bool    // reports whether a row may be found
	Squared func(row int) float32 // returns a row's squared distance from the query
}

// A Hit is a document's best row.
type Hit struct {
	nearest.Key
	Score float32 // from 0 to 1; always 0 without words
}

// Rank returns the best documents, best first.
func (s *Search) Rank() ([]Hit, error) {
	depth := s.K
	if s.Words != nil {
		depth = max(depth, Depth)
	}
	for ; ; depth *= 4 { // One long document may have all of the nearest rows.
		keys, err := s.Nearest(depth)
		if err != nil || len(keys) == 0 {
			return nil, err
		}
		hits := make([]Hit, len(keys))
		for i, key := range keys {
			hits[i].Key = key
		}
		hits = s.best(hits)
		switch {
		case len(hits) < s.K && len(keys) == depth && keys[depth-1] < s.Limit:
		case s.Words == nil:
			return hits, nil
		default:
			return s.fuse(keys), nil
		}
	}
}

// best returns the best row of each of the K best documents. It reorders hits.
func (s *Search) best(hits []Hit) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Key, b.Key))
	})
	best, isFound := hits[:0], map[int]bool{}
	for _, hit := range hits {
		if document := s.Document(hit.Row()); len(best) < s.K && hit.Key < s.Limit && !isFound[document] {
			best, isFound[document] = append(best, hit), true
		}
	}
	return best
}

// fuse ranks by meaning and words together, given the nearest rows.
func (s *Search) fuse(keys []nearest.Key) []Hit {
	m := s.Words.match(s.Text)
	defer m.release()
	var most float32
	for _, row := range m.rows {
		if m.scores[row] > most && s.Passes(int(row)) {
			most = m.scores[row]
		}
	}
	least, far := float64(keys[0].Squared()), float64(keys[min(len(keys), Depth)-1].Squared())
	spread := max(far-least, leastSpread*far, math.SmallestNonzeroFloat32)
	share := wordShare + (codeShare-wordShare)*math.Sqrt(m.codes)
	meaning := func(key nearest.Key) float64 {
		return (1 - share) * math.Exp(-max(0, float64(key.Squared())-least)/spread)
	}
	words := func(row int) float64 { return share * float64(m.scores[row]/cmp.Or(most, 1)) }
	hit := func(key nearest.Key) Hit { return Hit{key, float32(meaning(key) + words(key.Row()))} }

	hits := make([]Hit, len(keys))
	for i, key := range keys {
		hits[i] = hit(key)
	}
	hits = s.best(hits)
	var needed float32
	if len(hits) == s.K {
		needed = hits[s.K-1].Score
	}
	farthest := meaning(keys[len(keys)-1])
	for _, row := range m.rows {
		if row := int(row); float32(farthest+words(row)) >= needed && s.Passes(row) {
			if h := hit(nearest.MakeKey(s.Squared(row), row)); h.Score >= needed {
				hits = append(hits, h)
			}
		}
	}
	return s.best(hits)
}
