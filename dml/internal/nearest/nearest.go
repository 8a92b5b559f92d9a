// Package nearest orders rows by their distance from a query, and selects the nearest.
package nearest

import (
	"math"
	"math/bits"
	"slices"
)

// A Key holds a squared distance in its high 32 bits, and a row's index in the low. Non-negative floats are
// ordered as their bits are, so keys sort by distance and then by row, and no
// two are equal.
type Key uint64

// MakeKey returns the key of a row.
func MakeKey(squared float32, row int) Key {
	if !(squared > 0) { // rounding can leave a bound below zero
		squared = 0
	}
	return Key(math.Float32bits(squared))<<32 | Key(row)
}

// Squared returns the squared distance.
func (k Key) Squared() float32 { return math.Float32frombits(uint32(k >> 32)) }

// Distance returns the distance.
func (k Key) Distance() float32 { return float32(math.Sqrt(float64(k.Squared()))) }

// Row returns the row's index.
func (k Key) Row() int { return int(uint32(k)) }

// Beyond returns the least key whose [Key.Distance] is greater than limit, so
// that a limit prunes just what a comparison with the results would. A limit of
// 0 is none.
func Beyond(limit float64) Key {
	low, high := Key(0), MakeKey(float32(math.Inf(1)), 0)>>32
	for limit != 0 && low < high {
		if middle := (low + high) / 2; float64((middle << 32).Distance()) > limit {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return high << 32
}

// SelectSmallest moves the k smallest keys to the front, in no order. It
// partitions as quicksort does, but follows only the side that holds the
// boundary, so it takes linear time. After too many poor pivots it sorts.
func SelectSmallest(keys []Key, k int) {
	for tries := 2 * bits.Len(uint(len(keys))); 0 < k && k < len(keys); tries-- {
		if len(keys) < 8 || tries == 0 {
			slices.Sort(keys)
			return
		}
		a, b, c := keys[0], keys[len(keys)/2], keys[len(keys)-1]
		pivot := max(min(a, b), min(max(a, b), c)) // their median
		below := 0
		for i, v := range keys {
			// Swapping every time leaves no branch to mispredict.
			keys[i], keys[below] = keys[below], v
			var step int
			if v < pivot {
				step = 1
			}
			below += step
		}
		if k <= below {
			keys = keys[:below]
		} else {
			keys, k = keys[below:], k-below
		}
	}
}

// Best collects the k least keys that it is offered.
type Best struct {
	k     int
	limit Key
	heap  []Key // with the greatest first
}

// Reset empties b, keeping its memory. It will take only keys that are less than
// limit. k must be positive.
func (b *Best) Reset(k int, limit Key) { *b = Best{k, limit, b.heap[:0]} }

// Limit returns the key that an offer must be less than.
func (b *Best) Limit() Key { return b.limit }

// IsFull reports whether b holds k keys.
func (b *Best) IsFull() bool { return len(b.heap) == b.k }

// Offer keeps key if it is among the k least so far.
func (b *Best) Offer(key Key) {
	if key >= b.limit {
		return
	}
	i := 0
	if b.IsFull() {
		for child := 1; child < b.k; i, child = child, 2*child+1 {
			if child+1 < b.k && b.heap[child+1] > b.heap[child] {
				child++
			}
			if b.heap[child] < key {
				break
			}
			b.heap[i] = b.heap[child]
		}
	} else {
		b.heap = append(b.heap, key)
		for i = len(b.heap) - 1; i > 0 && b.heap[(i-1)/2] < key; i = (i - 1) / 2 {
			b.heap[i] = b.heap[(i-1)/2]
		}
	}
	b.heap[i] = key
	if b.IsFull() {
		b.limit = b.heap[0]
	}
}

// Sorted returns the keys in ascending order. b must be reset before it is used again.
func (b *Best) Sorted() []Key {
	slices.Sort(b.heap)
	return b.heap
}
