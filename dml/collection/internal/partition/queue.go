package partition

import (
	"slices"

	"github.com/evenness/evenness/dml/internal/nearest"
)

// A queue gives out cells in the order of their keys. Most are never reached, so they are sorted a run at a time.
type queue struct {
	keys   []nearest.Key
	sorted int // the number of keys at the front that are in their places
	run    int // the length of the next run
}

// first returns the least key. The queue must not be empty.
func (q *queue) first() nearest.Key {
	if q.sorted == 0 {
		q.sorted, q.run = min(q.run, len(q.keys)), 2*q.run
		nearest.SelectSmallest(q.keys, q.sorted)
		slices.Sort(q.keys[:q.sorted])
	}
	return q.keys[0]
}

// pop removes the cell with the least key, and returns it.
func (q *queue) pop() (cell int) {
	cell = q.first().Row()
	q.keys, q.sorted = q.keys[1:], q.sorted-1
	return cell
}

// remove removes the cells that are unwanted.
func (q *queue) remove(isUnwanted func(cell int) bool) {
	q.keys, q.sorted = slices.DeleteFunc(q.keys, func(key nearest.Key) bool { return isUnwanted(key.Row()) }), 0
}
