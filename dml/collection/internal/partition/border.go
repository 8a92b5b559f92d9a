package partition

// This file decides which cells a search reads after the nearest.
//
// No fixed number suits every query. One that is unlike most rows, or whose filter passes only far
// ones, needs many more than the rest. So it is decided for each query, by a rule that assumes nothing of how the
// rows lie in their cells, and so holds for rows of a new kind too.
//
// Let h be the centroid nearest to the query q, that of its home cell. Every row of another
// cell is nearer to that cell's centroid c than to h, so it lies beyond the plane halfway between
// them. That border's distance from the query is
//
//	b = (‖q − c‖² − ‖q − h‖²) / (2·‖c − h‖)
//
// A row that would be among the best lies within R of the query, where R is the kth best distance so far.
// So an exact search could skip only the cells with b > R, which in many dimensions is hardly any. But the
// step from the query to a neighbour seldom points straight at a border. Its part in that direction is
// about normal, with a standard deviation of R·cos, where cos is the root mean square cosine between such
// steps and the directions c − h. A cell is read if b is within a few of those deviations.
//
// If the rows fill all d dimensions, cos is 1/√d. Real ones fill fewer, and how many varies from place to
// place, so cos is measured for each query, between the neighbours that it has found and the nearest cells
// of its own kind.
//
// That rule is safe, but where the rows are lumpy, as those of text are, it passes several times more cells
// than are needed. So they are read nearest first, in rounds that each double the rows read, until a round
// finds no more neighbours. That is poor evidence in three cases, each of which has a guard:
//
//   - After only a few rows, the round may have been unlucky. The first round goes on to leastRows.
//   - Cells that are far tighter than the home cell hold another kind of row, and may all come before the
//     next cell of the query's own kind. Their rows are not counted.
//   - If the query is a stray (strays.go), the rows like it are scattered thinly over many cells. It reads
//     every cell that the rule passes.

import (
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/internal/slice"
)

// The benchmark suite "collection" measures these, and the collection's tests hold them to a recall.
const (
	borderMargin = 2.2    // the margin for a border, in standard deviations
	leastRows    = 20_000 // their codes are read in about a tenth of a millisecond
	tightRatio   = 4      // a cell is far tighter than the home cell if its spread is this many times less
	cosineRows   = 6      // cos is measured between this many neighbours
	cosineCells  = 12     // and this many cells
	farCells     = 32     // after this many cells have failed the rule, the rest are tested before they are sorted
)

// A border decides whether cells are near enough to a query to be read.
type border struct {
	scores  []float32 // each cell's −½‖q − c‖², plus a constant
	between []float32 // each cell's ‖c − h‖
	least   float32   // the home cell's score, less what rounding may have added
	reach   float32   // the greatest b/R of a cell that is read
}

// isFar reports whether a cell is unlikely to hold a row within the given distance of the query.
func (b *border) isFar(cell int, radius float32) bool {
	return b.least-b.scores[cell] > b.reach*radius*b.between[cell]
}

// readBorderCells reads those of the cells that may hold a neighbour, after rows have been read in
// others. It returns false to end the search.
func (x *Index) readBorderCells(r *Search, s *scratch, cells *queue, rows int) bool {
	home := s.home
	b := border{
		scores: s.scores.Row(0), between: x.distancesFrom(home), least: s.homeScore,
		reach: float32(min(1, max(0, borderMargin+math.Log(r.Effort)/2)*x.cosine(r, s))),
	}
	skipped := 0
	for goal := max(2*float64(rows), leastRows*r.Effort); len(cells.keys) > 0; goal = 2 * float64(rows) {
		s.before = append(s.before[:0], r.Found()...)
		for len(cells.keys) > 0 && float64(rows) <= goal {
			cell, radius := cells.pop(), r.Best.Limit().Distance()
			if b.isFar(cell, radius) {
				skipped++
				if skipped == farCells {
					cells.remove(func(cell int) bool { return b.isFar(cell, radius) })
				}
				continue
			}
			if ok := x.read(r, s, cell); !ok {
				return false
			}
			if !x.isFarTighter(cell, home) {
				rows += len(x.lists[cell].rows)
			}
		}
		if ok := r.rerank(s); !ok {
			return false
		}
		if found := r.Found(); isSettled(s.before, found) && !x.isStray(s, found) {
			break
		}
	}
	return true
}

func (x *Index) isFarTighter(cell, home int) bool {
	return tightRatio*x.spreads[cell] < x.spreads[home]
}

// isSettled reports whether at most one in twenty of the best rows is new. Both lists are in order.
func isSettled(before, now []nearest.Key) bool {
	if len(now) == 0 {
		return true
	}
	kept, _ := slices.BinarySearch(before, now[len(now)-1]+1)
	return len(now)-kept <= len(now)/20
}

// cosine measures cos. The nearest cells must be first in s.order.
func (x *Index) cosine(r *Search, s *scratch) float64 {
	home, point, between := s.home, s.points.Row(0)[:x.padded], x.distancesFrom(s.home)
	s.step = slice.Resize(s.step, x.padded+1)
	cells := make([]int, 0, cosineCells)
	for i := 0; i < len(s.order) && len(cells) < cosineCells; i++ {
		if cell := s.order[i].Row(); !x.isFarTighter(cell, home) {
			cells = append(cells, cell)
		}
	}
	var sum, count float64
	found := r.Found()
	for _, key := range found[:min(len(found), cosineRows)] {
		x.transform(s, s.step, r.Vectors(key.Row()))
		step := s.step[:x.padded]
		asm.Axpy(-1, point, step)
		length, alongHome := sqrt(asm.Dot(step, step)), asm.Dot(step, x.centroids.Row(home))
		for _, cell := range cells {
			if lengths := float64(length) * float64(between[cell]); lengths > 0 {
				cos := float64(asm.Dot(step, x.centroids.Row(cell))-alongHome) / lengths
				sum, count = sum+cos*cos, count+1
			}
		}
	}
	return math.Sqrt(max(sum/max(1, count), 1/float64(len(x.centre))))
}

// distancesFrom returns each centroid's distance from that of a cell. It keeps them for the next query there.
func (q *quantizer) distancesFrom(cell int) []float32 {
	if known := q.between[cell].Load(); known != nil {
		return *known
	}
	distances := make([]float32, q.cells())
	for other := range distances {
		distances[other] = sqrt(asm.SquaredDistance(q.centroids.Row(cell), q.centroids.Row(other)))
	}
	q.between[cell].Store(&distances)
	return distances
}
