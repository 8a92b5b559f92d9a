package data

// This file splits rows for validation without leakage from duplicates, groups or time.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/evenness/evenness/internal/slice"
)

// A Splitter divides labelled rows so that nothing leaks from one side to the other,
// which would inflate a score.
//
//   - Rows with the same features stay on one side, and only the first of them is held
//     out, so that held-out rows do not find their own copies either.
//   - Rows of one group, such as a patient's, stay on one side.
//   - If the rows have times, the latest are held out, less those whose copy or group
//     came before the cut, which are on neither side. Otherwise each class gives its share.
type Splitter struct {
	units   [][]int   // the sets of rows that stay together, in the order of their first rows
	strata  []string  // each unit's label, or "" if its rows have different labels
	times   []float64 // each row's time, or nil if there are none
	repeats []bool    // whether each row has the features of an earlier one
}

// Fold is one division of the rows, as ascending indices.
type Fold struct{ Train, Held []int }

// NewSplitter returns the splitter of rows that have the given labels. Each other
// argument has an entry for each row, or is nil: its [Fingerprints], its group,
// which may be blank, and its time.
func NewSplitter(labels []string, fingerprints []uint64, groups []string, times []float64) *Splitter {
	// Rows are joined by union-find, in which a set is named by its first row.
	parent := make([]int, len(labels))
	find := func(row int) int {
		for parent[row] != row {
			parent[row] = parent[parent[row]]
			row = parent[row]
		}
		return row
	}
	join := func(a, b int) {
		a, b = find(a), find(b)
		parent[max(a, b)] = min(a, b)
	}
	s := &Splitter{times: times, repeats: make([]bool, len(labels))}
	byFingerprint, byGroup := make(map[uint64]int, len(fingerprints)), map[string]int{}
	for row := range labels {
		parent[row] = row
		if fingerprints != nil {
			if other, seen := byFingerprint[fingerprints[row]]; seen {
				s.repeats[row] = true
				join(row, other)
			}
			byFingerprint[fingerprints[row]] = row
		}
		if groups != nil && groups[row] != "" {
			if other, seen := byGroup[groups[row]]; seen {
				join(row, other)
			}
			byGroup[groups[row]] = row
		}
	}

	unitOf := make([]int, len(labels))
	for row, label := range labels {
		if find(row) == row {
			unitOf[row] = len(s.units)
			s.units = append(s.units, nil)
			s.strata = append(s.strata, label)
		}
		u := unitOf[find(row)]
		s.units[u] = append(s.units[u], row)
		if s.strata[u] != label {
			s.strata[u] = ""
		}
	}
	return s
}

// Splitter returns the splitter of t's rows, by their [Table.Strata], features, groups and times.
func (t *Table) Splitter(ctx context.Context) (*Splitter, error) {
	fingerprints, err := t.fingerprints(ctx)
	if err != nil {
		return nil, err
	}
	return NewSplitter(t.Strata(), fingerprints, t.Groups, t.Times), nil
}

// Repeats returns the number of rows that have the features of an earlier one.
func (s *Splitter) Repeats() (count int) {
	for _, repeats := range s.repeats {
		if repeats {
			count++
		}
	}
	return count
}

// Split holds out about the given share of the rows. Where they have no repeats,
// groups or times, it is the function [Split].
func (s *Splitter) Split(share float64, seed uint64) (Fold, error) {
	if s.times != nil && share > 0 && share < 1 {
		return s.splitByTime(1-share, 1)
	}
	train, held, err := Split(s.strata, share, seed)
	if err != nil {
		return Fold{}, s.explain(err)
	}
	return s.rowsOf(train, held), nil
}

// Folds returns k folds that each hold out a k-th of every class, so that each row is
// held out once. A class's only row is never held out. Rows that have times are cut
// into k+1 periods instead, and each fold holds one out and trains on those before it.
func (s *Splitter) Folds(k int, seed uint64) ([]Fold, error) {
	random := rand.New(rand.NewPCG(seed, 0xf01d5))
	// foldOf is the fold that holds each unit out, or -1. Units are assigned in turn.
	foldOf, assigned := slices.Repeat([]int{-1}, len(s.units)), 0
	for _, class := range NewClasses(s.strata).Groups() {
		if len(class) < 2 {
			continue
		}
		for _, i := range random.Perm(len(class)) {
			foldOf[class[i]] = assigned % max(k, 1)
			assigned++
		}
	}
	if k < 2 || assigned < k {
		return nil, s.explain(fmt.Errorf("cannot make %d folds from %d rows that share a label with another",
			k, assigned))
	}
	folds := make([]Fold, k)
	for f := range folds {
		if s.times != nil {
			var err error
			if folds[f], err = s.splitByTime(float64(f+1)/float64(k+1), float64(f+2)/float64(k+1)); err != nil {
				return nil, err
			}
			continue
		}
		var train, held []int
		for u, h := range foldOf {
			if h == f {
				held = append(held, u)
			} else {
				train = append(train, u)
			}
		}
		folds[f] = s.rowsOf(train, held)
	}
	return folds, nil
}

// splitByTime trains on the rows before one quantile of time, and holds out those from
// there up to another. Rows that have the same time stay on one side.
func (s *Splitter) splitByTime(from, to float64) (Fold, error) {
	var sorted []float64
	for row, time := range s.times {
		if !s.repeats[row] {
			sorted = append(sorted, time)
		}
	}
	slices.Sort(sorted)
	n := float64(len(sorted))
	sorted = append(sorted, math.Inf(1))
	// after returns the earliest time that is later than the given one, or +Inf.
	after := func(time float64) float64 {
		return sorted[min(int(n), sort.Search(len(sorted), func(i int) bool { return sorted[i] > time }))]
	}
	start := max(sorted[int(math.Round(from*n))], after(sorted[0]))
	end := max(sorted[int(math.Round(to*n))], after(start))

	var f Fold
	for _, rows := range s.units {
		seen := slices.ContainsFunc(rows, func(row int) bool { return s.times[row] < start })
		for _, row := range rows {
			if s.times[row] < start {
				f.Train = append(f.Train, row)
			} else if s.times[row] < end && !seen && !s.repeats[row] {
				f.Held = append(f.Held, row)
			}
		}
	}
	if f.Train == nil || f.Held == nil {
		return Fold{}, errors.New("no rows can be held out by time: they have too few different times, " +
			"or the latest are all of earlier groups")
	}
	slices.Sort(f.Train)
	slices.Sort(f.Held)
	return f, nil
}

// rowsOf turns two lists of units into a fold.
func (s *Splitter) rowsOf(train, held []int) Fold {
	f := Fold{slices.Concat(slice.Pick(s.units, train)...), slices.Concat(slice.Pick(s.units, held)...)}
	f.Held = slices.DeleteFunc(f.Held, func(row int) bool { return s.repeats[row] })
	slices.Sort(f.Train)
	slices.Sort(f.Held)
	return f
}

// explain adds to an error about too few rows that some were counted together.
func (s *Splitter) explain(err error) error {
	if len(s.units) == len(s.repeats) {
		return err
	}
	return fmt.Errorf("%w; of the %d rows, those that have the same features or group count as one",
		err, len(s.repeats))
}
