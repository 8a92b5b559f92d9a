package nearest

// This file holds a bucket sort of keys.

import (
	"slices"

	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

type sortScratch struct {
	keys []Key
	ends []int32
}

// Sort puts keys in ascending order. Scoring sorts thousands for each query, and a
// comparison sort would then take longer than finding them. So it distributes them into as
// many buckets as there are keys, evenly spaced in distance, and sorts each bucket.
func Sort(keys []Key) {
	if len(keys) < 256 {
		slices.Sort(keys)
		return
	}
	first, last := keys[0], keys[0]
	for _, k := range keys {
		first, last = min(first, k), max(last, k)
	}
	low, high := first.Squared(), last.Squared()
	scale := float64(len(keys)-1) / float64(high-low)
	if high == low {
		scale = 0
	}
	bucket := func(k Key) int { return int(float64(k.Squared()-low) * scale) }
	s := parallel.Get[sortScratch]()
	defer parallel.Put(s)
	s.keys, s.ends = append(s.keys[:0], keys...), slice.Resize(s.ends, len(keys))
	clear(s.ends)
	for _, k := range s.keys {
		s.ends[bucket(k)]++
	}
	start, crowded := int32(0), false
	for b, count := range s.ends {
		s.ends[b] = start
		start += count
		crowded = crowded || count > 32
	}
	for _, k := range s.keys {
		b := bucket(k)
		keys[s.ends[b]] = k
		s.ends[b]++
	}
	if crowded {
		start = 0
		for _, end := range s.ends {
			if end-start > 32 {
				slices.Sort(keys[start:end])
			}
			start = end
		}
	}
	// Every key is now within a few places of its own, which suits an insertion sort.
	for i, k := range keys {
		for ; i > 0 && keys[i-1] > k; i-- {
			keys[i] = keys[i-1]
		}
		keys[i] = k
	}
}
