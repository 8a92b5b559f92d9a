package dml

// This file divides a fit's rows into the training and held-out parts that its check uses
// (check.go).

import (
	"context"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/internal/slice"
)

const (
	// heldShare is the greatest share of the rows that a fold holds out.
	heldShare = 0.2

	// A check aims to hold out maxQueries rows in all. Small data is split up to maxFolds times to
	// approach that number if the budget allows, and to approach fewQueries in any case. With
	// fewer than minQueries held-out rows there is no check.
	minQueries, fewQueries, maxQueries = 25, 200, 2000
	maxFolds                           = 5

	// maxGallery is the greatest number of training rows that the held-out rows search.
	maxGallery = 10000
)

// A fold is one division of a fit's rows.
type fold struct {
	*fitting         // of the training part, without progress or checkpoints
	test     Test    // the held-out rows, with some of the training part as their gallery
	own      [][]int // each held-out row's classes
}

// groupSubset is a similarity whose groups have lost some rows, so that training never draws those.
type groupSubset struct {
	data.Similarity
	groups [][]int
}

func (s groupSubset) Groups() [][]int { return s.groups }

// newChecker divides the rows for a check. It returns nil if there is to be none.
func (f *fitting) newChecker(ctx context.Context) (*checker, error) {
	named, hasLabels := f.similarity.(interface{ Names() []string })
	if _, descends := f.options.method().(descent); !descends || !hasLabels || f.options.NoCheck || f.Paper {
		return nil, nil
	}
	n, names, groups := f.similarity.Len(), named.Names(), f.similarity.Groups()
	classes, labels, strata := make([][]int, n), make([][]string, n), make([]string, n)
	for class, group := range groups {
		for _, row := range group {
			classes[row] = append(classes[row], class)
			labels[row] = append(labels[row], names[class])
		}
	}
	// The split is stratified by each row's largest class.
	for row, own := range classes {
		if own != nil {
			strata[row] = names[slices.MaxFunc(own, func(a, b int) int { return len(groups[a]) - len(groups[b]) })]
		}
	}

	prints, err := data.Fingerprints(ctx, f.x.rows)
	if err != nil {
		return nil, err
	}
	splitter := data.NewSplitter(strata, prints, f.groups, f.times)
	c := &checker{fitting: f}
	if err := c.setBudget(); err != nil {
		return nil, err
	}
	share := min(heldShare, maxQueries/float64(n))
	affordable := int(c.budget / (plannedTrials * float64(f.Steps) * c.stepWork))
	var partners []int // for each held-out row, how many gallery rows share its class
	held := share * float64(n)
	folds := min(maxFolds, int(maxQueries/held), max(affordable, int(fewQueries/held)))
	if folds < 1 || f.times != nil {
		folds = 1
	}
	for k := range folds {
		split, err := splitter.Split(share, f.Seed+uint64(k)<<32)
		if err != nil {
			return nil, nil // there are too few rows
		}
		fold, found := f.newFold(split.Train, split.Held, classes, labels)
		if len(found) > 0 && len(fold.similarity.Groups()) > 1 {
			c.folds, partners = append(c.folds, fold), append(partners, found...)
		}
	}
	if len(partners) < minQueries {
		return nil, nil
	}
	slices.Sort(partners)
	c.pairedTest, c.k = newPairedTest(c.folds), min(retrieval.DefaultK, partners[len(partners)/2])
	for _, fold := range c.folds {
		if fold.sharedStart, err = fold.linearStart(ctx); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// newFold returns the fold that holds the given rows out, and how many rows of the
// gallery each of its queries can find.
func (f *fitting) newFold(kept, held []int, classes [][]int, labels [][]string) (_ fold, partners []int) {
	groups := make([][]int, len(f.similarity.Groups()))
	for _, row := range kept {
		for _, class := range classes[row] {
			groups[class] = append(groups[class], row)
		}
	}
	// A class may have had all its rows held out, if they have other labels too. The
	// classes that are left are numbered afresh.
	number := make([]int, len(groups))
	for class := range len(groups) - 1 {
		number[class+1] = number[class] + min(1, len(groups[class]))
	}
	gallery, sizes := slice.Pick(kept, sample(len(kept), maxGallery, f.Seed)), make([]int, len(groups))
	for _, row := range gallery {
		for _, class := range classes[row] {
			sizes[class]++
		}
	}
	var queries []int
	var own [][]int
	for _, row := range held {
		findable := slices.DeleteFunc(slices.Clone(classes[row]), func(class int) bool { return sizes[class] == 0 })
		if len(findable) > 0 {
			queries = append(queries, row)
			own = append(own, slice.Pick(number, findable))
			partners = append(partners, slices.Max(slice.Pick(sizes, findable)))
		}
	}

	part := *f
	part.options = f.options.forTrials()
	nonEmpty := slices.DeleteFunc(groups, func(group []int) bool { return group == nil })
	part.similarity = groupSubset{f.similarity, nonEmpty}
	set := func(rows []int) *retrieval.Set {
		return &retrieval.Set{Rows: data.Subset(f.x.rows, rows), Labels: slice.Pick(labels, rows)}
	}
	test := Test{Queries: *set(queries), Gallery: set(gallery), Options: retrieval.Options{Shallow: true}}
	return fold{&part, test, own}, partners
}
