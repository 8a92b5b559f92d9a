package partition

// This file recognizes strays: queries that are like rows that no cell suits well.
//
// A query is a stray if it is much farther from its home cell's centroid than that cell's rows are. But
// such rows may also gather in the loosest cells, where they do not stand out one by one. They do as a
// group, since rows of a new kind tend to arrive together. So the index marks each run of rows that
// lie farther from their centroids than usual, and a query is also a stray if it finds one of those.
// Where they are so sparse that its neighbours are all ordinary rows, it is known by being far by the
// standard of all the rows. That test waits for a loose run, since it also slows hard ordinary queries.

import (
	"slices"

	"github.com/evenness/evenness/dml/internal/nearest"
)

const (
	strayInCell = 2    // a stray's squared distance from its centroid is this many times its cell's spread,
	strayInAll  = 1.55 // or this many times that of all the rows
	runRows     = 256  // the length of a run
	looseRatio  = 1.15 // a run is loose if its spread is this many times that of all the rows so far
)

// runs says which runs of rows are loose.
type runs struct {
	isLoose    []bool // for each whole run
	anyIsLoose bool
	squares    float64 // the sum for the rows after the last whole run
}

// countInRun counts the row that was just added, which has the given squared distance from its centroid.
func (x *Index) countInRun(square float32) {
	x.runs.squares += float64(square)
	if x.rows%runRows == 0 {
		isLoose := x.runs.squares/runRows > looseRatio*x.Spread()
		x.runs = runs{isLoose: append(x.runs.isLoose, isLoose), anyIsLoose: x.runs.anyIsLoose || isLoose}
	}
}

// isStray reports whether the query in s is a stray, given the rows that it has found.
func (x *Index) isStray(s *scratch, found []nearest.Key) bool {
	isInLooseRun := func(key nearest.Key) bool {
		run := key.Row() / runRows
		return run < len(x.runs.isLoose) && x.runs.isLoose[run]
	}
	square := x.subtract(s, s.points.Row(0), s.home)
	return square > strayInCell*x.spreads[s.home] || slices.ContainsFunc(found, isInLooseRun) ||
		x.runs.anyIsLoose && float64(square) > strayInAll*x.Spread()
}
