package partition

// This file measures how many rows a typical search must read.
//
// That varies a hundredfold with the data: a few cells if the rows lie near a manifold of low
// dimension, and most of the cells if they are noise. So the budget is measured on some
// queries whose true neighbours are known. For each neighbour, count the rows that its query
// reads before it reaches that neighbour's cell. The budget is the 95th percentile of those
// counts.

import (
	"slices"

	"github.com/evenness/evenness/dml/internal/nearest"
)

// leastCells of average size are read however easy the sample was, since real queries may be harder.
const leastCells = 8

// Calibrate returns a copy of x, which has no rows yet, with the cells' spreads and the
// default budget set to suit the rows that entries encodes. neighbours holds each query's true
// neighbours among those rows.
func (x *Index) Calibrate(entries []uint32, queries [][]float32, neighbours [][]nearest.Key) *Index {
	tuned, size := *x, 1+x.words()
	tuned.spreads = make([]float32, len(x.lists))
	rows, counts := len(entries)/size, make([]int, len(x.lists))
	for entry := range slices.Chunk(entries, size) {
		cell := entry[0]
		counts[cell]++
		tuned.spreads[cell] += (squareOf(entry[1:]) - tuned.spreads[cell]) / float32(counts[cell])
	}
	needed := []int{0} // which is all there is if the rows are blank
	before, s := make([]int, len(x.lists)), new(scratch)
	for i, query := range queries {
		tuned.scoreCells(s, query)
		slices.Sort(s.order)
		read := 0
		for _, key := range s.order {
			before[key.Row()] = read
			read += counts[key.Row()]
		}
		for _, key := range neighbours[i] {
			needed = append(needed, before[entries[key.Row()*size]])
		}
	}
	slices.Sort(needed)
	budget := max(needed[len(needed)*95/100]+1, leastCells*rows/len(x.lists))
	tuned.share = min(1, float32(budget)/float32(rows))
	return &tuned
}
