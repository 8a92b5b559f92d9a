package retrieval

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"
)

// OneEach returns labels in the form that allows several a row. The result
// shares labels' memory.
func OneEach(labels []string) [][]string {
	rows := make([][]string, len(labels))
	for i := range labels {
		rows[i] = labels[i : i+1 : i+1]
	}
	return rows
}

// classes numbers labels in the order that it meets them.
type classes struct {
	names   []string
	numbers map[string]int32
}

// number returns each row's classes, ascending and without repeats.
func (c *classes) number(labels [][]string) [][]int32 {
	rows, all := make([][]int32, len(labels)), make([]int32, 0, len(labels))
	for i, row := range labels {
		start := len(all)
		for _, name := range row {
			class, ok := c.numbers[name]
			if !ok {
				class = int32(len(c.names))
				c.numbers[name], c.names = class, append(c.names, name)
			}
			all = append(all, class)
		}
		slices.Sort(all[start:])
		rows[i] = slices.Compact(all[start:])
	}
	return rows
}

// relevance knows which gallery rows share a label with which queries.
type relevance struct {
	names            []string  // of the classes
	queries, gallery [][]int32 // each row's classes
	members          [][]int32 // each class's gallery rows
	relevant         []int     // R, for each query
}

func newRelevance(queries, gallery [][]string, self bool) *relevance {
	c := classes{numbers: map[string]int32{}}
	r := &relevance{queries: c.number(queries), gallery: c.number(gallery), relevant: make([]int, len(queries))}
	r.names, r.members = c.names, make([][]int32, len(c.names))
	for row, own := range r.gallery {
		for _, class := range own {
			r.members[class] = append(r.members[class], int32(row))
		}
	}
	// R is the size of a union of classes, found once for each distinct set of them.
	unions := map[string]int{}
	countedFor := slices.Repeat([]int{-1}, len(gallery))
	var set []byte
	for i, own := range r.queries {
		set, _ = binary.Append(set[:0], binary.LittleEndian, own) // cannot fail for int32s
		size, known := unions[string(set)]
		if !known {
			for _, class := range own {
				for _, row := range r.members[class] {
					if countedFor[row] != i {
						countedFor[row] = i
						size++
					}
				}
			}
			unions[string(set)] = size
		}
		if self && size > 0 {
			size--
		}
		r.relevant[i] = size
	}
	return r
}

func (r *relevance) isRelevant(query, row int) bool { return r.firstShared(query, row) >= 0 }

// firstShared returns the first class that a query and a gallery row both have, or -1.
func (r *relevance) firstShared(query, row int) int32 {
	for _, class := range r.queries[query] {
		if slices.Contains(r.gallery[row], class) {
			return class
		}
	}
	return -1
}

// galleryCounts returns the number of gallery rows that have each label.
func (r *relevance) galleryCounts() map[string]int {
	counts := make(map[string]int, len(r.names))
	for class, name := range r.names {
		counts[name] = len(r.members[class])
	}
	return counts
}

// SmallestHead returns the size of the smallest head class, given each class's
// size or share: that at which the running total, largest class first, reaches
// half of the whole. It is 1 if every class is empty.
func SmallestHead[N int | float64](classes iter.Seq[N]) N {
	sizes := slices.Sorted(classes)
	var total, running N
	for _, size := range sizes {
		total += size
	}
	for _, size := range slices.Backward(sizes) {
		if running += size; running >= total-running && size > 0 {
			return size
		}
	}
	return 1
}

// Candidate is a label that some of a query's neighbours have.
type Candidate struct {
	Label string
	Share float64 // of the neighbours' votes, from 0 to 1
}

// Vote returns the labels of a query's neighbours, likeliest first. neighbours
// must be nearest first, and labels holds each gallery row's labels.
//
// A neighbour's vote goes to each of its labels, and weighs the inverse of its
// distance, so that a close row of a rare class can beat several far ones of a
// common class. If any are at distance zero, they alone vote. Of two labels with
// equal shares, the one with the nearer row comes first.
func Vote(neighbours []Neighbour, labels [][]string) []Candidate {
	var candidates []Candidate
	at := map[string]int{}
	total := 0.0
	for _, n := range neighbours {
		weight := 1.0
		if n.Distance > 0 {
			weight = float64(neighbours[0].Distance) / float64(n.Distance)
		}
		if weight == 0 {
			break
		}
		total += weight
		for k, label := range labels[n.Row] {
			if slices.Contains(labels[n.Row][:k], label) {
				continue
			}
			if _, ok := at[label]; !ok {
				at[label], candidates = len(candidates), append(candidates, Candidate{Label: label})
			}
			candidates[at[label]].Share += weight
		}
	}
	for i := range candidates {
		candidates[i].Share /= total
	}
	slices.SortStableFunc(candidates, func(a, b Candidate) int { return cmp.Compare(b.Share, a.Share) })
	return candidates
}
