package partition

// This file recognizes strays: rows and queries that are far from every centroid.
//
// A query is a stray if it is much farther from its home cell's centroid than that cell's rows are. But rows
// of a kind that no cell suits gather in the loosest cells, where they do not stand out. So once the index
// has taken a run of rows in which many are far by the standard of all the rows, that standard applies to
// queries too. Until then it would only slow the hardest of the ordinary queries.

const (
	strayInCell = 2.0  // a stray's squared distance from its centroid is this many times its cell's spread,
	strayInAll  = 1.55 // or this many times that of all the rows
	runRows     = 256  // the length of a run
	manyStrays  = runRows / 8
)

// strayCount watches the rows that are added for a run with many strays.
type strayCount struct {
	inRun   int
	hasMany bool
}

// countStray counts the row that was just added, which has the given squared distance from its centroid.
func (x *Index) countStray(square float32) {
	if x.rows%runRows == 0 {
		x.strays.inRun = 0
	}
	if float64(square) > strayInAll*x.Spread() {
		x.strays.inRun++
	}
	x.strays.hasMany = x.strays.hasMany || x.strays.inRun >= manyStrays
}

// isStray reports whether a query is a stray, given its squared distance from its home cell's centroid.
func (x *Index) isStray(square float32, home int) bool {
	return square > strayInCell*x.spreads[home] || x.strays.hasMany && float64(square) > strayInAll*x.Spread()
}
