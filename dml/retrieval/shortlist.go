package retrieval

// Selecting the k nearest rows
//
// A heap of the best k costs log k unpredictable branches for each row that
// enters it, and k can be thousands. A shortlist instead lets candidates pile
// up, and now and then keeps the best k by quickselect, at a constant cost for
// each. The worst that it kept is then a threshold, which a vector kernel
// compares with sixteen scores at a time. In a gallery of n rows in random
// order, only about k·log(n/k) rows ever pass.
//
// A candidate may arrive with only a lower bound on its distance. The k most
// promising are then measured first. That tightens the threshold so far that
// nearly all the others are refused on their bounds, unmeasured.

import (
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/mat"
)

type key = nearest.Key

// pileFactor times k candidates pile up between selections. A larger pile means
// fewer measurements, but a staler threshold.
const pileFactor = 6

// shortlist collects the k rows nearest to one query.
type shortlist struct {
	k    int
	skip int // a row to leave out, or -1

	// If gallery is not nil, the pile's distances are lower bounds, and the true
	// ones are between query and gallery's rows.
	gallery  *mat.Dense[float32]
	query    []float32
	measured int // how many true distances have been found so

	pile  []key
	best  []key // with true distances, in no order
	worst key   // the largest of best once that holds k, and the limit before
}

// reset empties s, keeping its memory. It will take only keys that are less than limit.
func (s *shortlist) reset(k, skip int, limit key) {
	*s = shortlist{k: k, skip: skip, pile: s.pile[:0], best: s.best[:0], worst: limit}
}

// offer shows s the rows first, first+1, …, whose squared distances or their
// bounds are base − 2·scores[j]. Rows must come in ascending order, so that one
// which only ties with the threshold has lost.
func offer[T asm.Float](s *shortlist, first int, base T, scores []T) {
	if s.k == 0 {
		return
	}
	limit := leastScore(s, base)
	for j := 0; j < len(scores); j++ {
		if !(scores[j] > limit) {
			j += asm.FirstAbove(scores[j:], limit)
			if j == len(scores) {
				return
			}
		}
		if first+j == s.skip {
			continue
		}
		s.pile = append(s.pile, nearest.MakeKey(float32(base-2*scores[j]), first+j))
		if len(s.pile)/pileFactor >= s.k {
			s.settle()
			limit = leastScore(s, base)
		}
	}
}

// leastScore returns the score that a row must exceed. A limit on distance may be
// too small to show beside base, so until best is full there is room for rounding.
func leastScore[T asm.Float](s *shortlist, base T) T {
	if len(s.best) < s.k {
		base -= base*0x1p-22 + underflow
	}
	return (base - T(s.worst.Squared())) / 2
}

// settle moves the pile's winners into best.
func (s *shortlist) settle() {
	promising := len(s.pile) // if most are needed anyway, it is quicker to measure all, in the gallery's order
	if s.k < promising/2 {
		promising = s.k
		nearest.SelectSmallest(s.pile, promising)
	}
	s.admit(s.pile[:promising])
	s.admit(s.pile[promising:])
	s.pile = s.pile[:0]
}

// admit measures the candidates that may beat the threshold, and keeps the best k.
func (s *shortlist) admit(candidates []key) {
	before := len(s.best)
	for _, c := range candidates {
		if c >= s.worst {
			continue
		}
		if s.gallery != nil {
			c = nearest.MakeKey(asm.SquaredDistance(s.query, s.gallery.Row(c.Row())), c.Row())
			s.measured++
		}
		if c < s.worst {
			s.best = append(s.best, c)
		}
	}
	if len(s.best) > before && len(s.best) >= s.k {
		nearest.SelectSmallest(s.best, s.k)
		s.best = s.best[:s.k]
		s.worst = slices.Max(s.best)
	}
}
