package data

// This file draws the minibatches for metric learning, in which most rows must meet a similar
// row.

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	// runLength is how many rows of one group are drawn together, when rows are drawn in runs.
	runLength = 4

	// minPartnered is the fraction of a batch's rows that should have another of their group
	// in the batch. If independent draws would give less, rows are drawn in runs.
	minPartnered = 0.75
)

// Sampler draws batches of distinct rows in which rare classes get more than
// their share.
//
// A row's probability is proportional to its group's size to the power −balance. At 0
// all rows are equally likely, and at 1 all groups are. With hundreds of groups, rows
// drawn one by one would seldom meet a similar row. The sampler then draws them
// in short runs from one group, going round the groups and round each group's
// rows in shuffled order, so that none is missed.
//
// From [Pairs] it draws whole pairs, similar and dissimilar in turn.
type Sampler struct {
	rng    *rand.Rand
	groups [][]int // copies, which are shuffled
	size   int
	batch  []int
	drawn  []bool // whether each row is in the batch

	cumulative []float64 // the running sum of the groups' weights

	// schedule is nil unless rows are drawn in runs. It lists each group a number of times
	// that is proportional to its weight.
	schedule []int
	nextRun  int   // the next position in schedule
	cursor   []int // the next position in each group, or in each list of pairs

	pairs [][][]int // for Pairs, the similar ones and the dissimilar ones, without an empty list
}

// NewSampler returns a sampler of batches of the given size, or of all the rows
// if there are no more. It draws only rows that are in one of s's groups or pairs.
func NewSampler(s Similarity, size int, balance float64, seed uint64) *Sampler {
	sampler := &Sampler{rng: rand.New(rand.NewPCG(seed, 0x5a)), drawn: make([]bool, s.Len())}
	if pairs, ok := s.(*Pairs); ok {
		sampler.usePairs(pairs, size)
		return sampler
	}
	var weights []float64
	total := 0.0
	for _, group := range s.Groups() {
		if len(group) == 0 {
			continue
		}
		weight := math.Pow(float64(len(group)), 1-balance)
		total += weight
		weights = append(weights, weight)
		sampler.cumulative = append(sampler.cumulative, total)
		sampler.groups = append(sampler.groups, slices.Clone(group))
		for _, row := range group {
			sampler.add(row)
		}
	}
	sampler.size = min(size, len(sampler.batch))

	partnered := 0.0 // the expected fraction, under independent draws
	for _, weight := range weights {
		partnered += weight / total * (1 - math.Pow(1-weight/total, float64(size-1)))
	}
	if partnered < minPartnered {
		for g, weight := range weights {
			run := min(len(sampler.groups[g]), runLength)
			runs := max(1, int(math.Round(runLength*weight/float64(run))))
			sampler.schedule = append(sampler.schedule, slices.Repeat([]int{g}, runs)...)
		}
		sampler.cursor = make([]int, len(weights))
	}
	return sampler
}

func (s *Sampler) usePairs(p *Pairs, size int) {
	for _, kind := range [][][]int{p.similar, p.dissimilar} {
		if len(kind) > 0 {
			s.pairs = append(s.pairs, slices.Clone(kind))
			s.cursor = append(s.cursor, 0)
		}
		for _, pair := range kind {
			s.add(pair[0])
			s.add(pair[1])
		}
	}
	s.size = min(size, len(s.batch))
}

// Next returns a batch, which is valid until the next call.
func (s *Sampler) Next() []int {
	for _, row := range s.batch {
		s.drawn[row] = false
	}
	s.batch = s.batch[:0]
	for draw := 0; len(s.batch) < s.size; draw++ {
		if s.pairs != nil {
			kind := draw % len(s.pairs)
			pair := cycle(s.rng, s.pairs[kind], &s.cursor[kind])
			s.add(pair[0])
			if len(s.batch) < s.size {
				s.add(pair[1])
			}
			continue
		}
		if s.schedule == nil {
			g, _ := slices.BinarySearch(s.cumulative, s.rng.Float64()*s.cumulative[len(s.cumulative)-1])
			s.add(s.groups[g][s.rng.IntN(len(s.groups[g]))])
			continue
		}
		g := cycle(s.rng, s.schedule, &s.nextRun)
		for range min(runLength, len(s.groups[g]), s.size-len(s.batch)) {
			s.add(cycle(s.rng, s.groups[g], &s.cursor[g]))
		}
	}
	return s.batch
}

func (s *Sampler) add(row int) {
	if !s.drawn[row] {
		s.drawn[row] = true
		s.batch = append(s.batch, row)
	}
}

// cycle draws an item without replacement, by one step of a Fisher–Yates shuffle at
// position *next. Once all the items have been drawn, it starts again.
func cycle[E any](rng *rand.Rand, items []E, next *int) E {
	i := *next
	j := i + rng.IntN(len(items)-i)
	items[i], items[j] = items[j], items[i]
	*next = (i + 1) % len(items)
	return items[i]
}
