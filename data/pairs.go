package data

// This file implements Similarity for a list of pairs, which is a graph whose vertices are
// rows and whose edges are marked similar or dissimilar.

import (
	"cmp"
	"fmt"
	"slices"
)

// A Pair says that two rows, counted from 0, are similar or that they are not.
type Pair struct {
	A, B    int
	Similar bool
}

// Pairs is the [Similarity] of a list of pairs. The relation of any other pair is unknown.
//
// A list with no dissimilar pair, such as one of known duplicates, would be
// best met by putting all rows in one place. Any two rows are then taken to be
// dissimilar, unless a chain of similar pairs joins them.
type Pairs struct {
	similar, dissimilar [][]int  // the pairs of each kind, as two rows each
	links               [][]link // each row's edges, in ascending order of the other row

	// component numbers each row's connected component. It is nil if any pair is dissimilar.
	component []int
}

type link struct {
	row      int
	relation Relation
}

func compareLinks(a, b link) int { return cmp.Compare(a.row, b.row) }

// NewPairs returns the similarity of n rows. It ignores a row paired with itself,
// and of a pair listed twice takes the first. It panics if a row is out of range.
func NewPairs(n int, pairs []Pair) *Pairs {
	p := &Pairs{links: make([][]link, n)}
	seen := make(map[[2]int]bool, len(pairs))
	for _, pair := range pairs {
		a, b := min(pair.A, pair.B), max(pair.A, pair.B)
		if a < 0 || b >= n {
			panic(fmt.Sprintf("data: the pair (%d, %d) among %d rows", pair.A, pair.B, n))
		}
		if a == b || seen[[2]int{a, b}] {
			continue
		}
		seen[[2]int{a, b}] = true
		relation, list := Dissimilar, &p.dissimilar
		if pair.Similar {
			relation, list = Similar, &p.similar
		}
		*list = append(*list, []int{a, b})
		p.links[a] = append(p.links[a], link{b, relation})
		p.links[b] = append(p.links[b], link{a, relation})
	}
	for _, links := range p.links {
		slices.SortFunc(links, compareLinks)
	}
	if p.dissimilar == nil {
		p.findComponents()
	}
	return p
}

// findComponents numbers the connected components, from 1, by depth-first search.
func (p *Pairs) findComponents() {
	p.component = make([]int, len(p.links))
	var stack []int
	for start := range p.links {
		stack = append(stack, start)
		for len(stack) > 0 {
			row := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if p.component[row] == 0 {
				p.component[row] = start + 1
				for _, l := range p.links[row] {
					stack = append(stack, l.row)
				}
			}
		}
	}
}

// Len returns the number of rows.
func (p *Pairs) Len() int { return len(p.links) }

// Groups returns the similar pairs.
func (p *Pairs) Groups() [][]int { return p.similar }

// Dissimilar returns the pairs that were listed as dissimilar. The caller must not change them.
func (p *Pairs) Dissimilar() [][]int { return p.dissimilar }

// Relate sets dst[k] to the relation of row to others[k].
func (p *Pairs) Relate(dst []Relation, row int, others []int) {
	links := p.links[row]
	for k, other := range others {
		if p.component != nil && p.component[row] != p.component[other] {
			dst[k] = Dissimilar
		} else if at, ok := slices.BinarySearchFunc(links, link{row: other}, compareLinks); ok {
			dst[k] = links[at].relation
		} else {
			dst[k] = Unknown
		}
	}
}

// pickPairs returns the pairs that lie within the given rows. Each row is renumbered
// by its position in that list.
func pickPairs(pairs []Pair, rows []int) []Pair {
	if pairs == nil {
		return nil
	}
	place := make(map[int]int, len(rows))
	for k, i := range rows {
		place[i] = k
	}
	picked := []Pair{}
	for _, pair := range pairs {
		a, hasA := place[pair.A]
		b, hasB := place[pair.B]
		if hasA && hasB {
			picked = append(picked, Pair{a, b, pair.Similar})
		}
	}
	return picked
}
