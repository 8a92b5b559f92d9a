package data

// This file divides a table into a training table and a test table.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/evenness/evenness/internal/slice"
)

// A Holdout is a table divided into a part to learn from and a part to test on.
type Holdout struct {
	Train, Test *Table

	// Repeats is [Splitter.Repeats] if it was the rows that were divided, and otherwise 0.
	Repeats int

	// Blank counts the rows that are in neither part, because they are blank and so match nothing.
	Blank int
}

// HoldOut sets aside about the given share of what t teaches, chosen by seed.
//
// If t has queries, it divides them as [Table.SplitPairs] does. If it has pairs of its own
// rows, it holds out that share of the similar pairs and of the dissimilar ones, and both
// parts keep every row. Otherwise it divides the rows that are not blank, as a [Splitter] does.
// Under t.Format2 it divides the blank ones too.
func (t *Table) HoldOut(ctx context.Context, share float64, seed uint64) (Holdout, error) {
	switch {
	case t.Queries != nil:
		return t.holdOutQueries(share, seed)
	case t.Pairs != nil:
		return t.holdOutPairs(share, seed)
	}
	kept := slices.DeleteFunc(slice.UpTo(t.Len()), func(i int) bool { return !t.Format2 && t.IsBlank(i) })
	blank := t.Len() - len(kept)
	if len(kept) == 0 {
		return Holdout{}, errors.New("every row is blank")
	} else if blank > 0 {
		t = t.Subset(kept)
	}
	splitter, err := t.Splitter(ctx)
	if err != nil {
		return Holdout{}, err
	}
	fold, err := splitter.Split(share, seed)
	if err != nil {
		return Holdout{}, err
	}
	train, test := t.Subset(fold.Train), t.Subset(fold.Held)
	return Holdout{Train: train, Test: test, Repeats: splitter.Repeats(), Blank: blank}, nil
}

func (t *Table) holdOutQueries(share float64, seed uint64) (Holdout, error) {
	train, test := t.SplitPairs(0, share, seed)
	isRelevant := func(j Judgement) bool { return j.Grade > 0 }
	if !slices.ContainsFunc(train.Judgements, isRelevant) || !slices.ContainsFunc(test.Judgements, isRelevant) {
		return Holdout{}, fmt.Errorf("there are too few queries to hold out %v of them", share)
	}
	return Holdout{Train: train, Test: test}, nil
}

func (t *Table) holdOutPairs(share float64, seed uint64) (Holdout, error) {
	kinds := make([]string, len(t.Pairs))
	for k, pair := range t.Pairs {
		kinds[k] = strconv.FormatBool(pair.Similar)
	}
	kept, held, err := Split(kinds, share, seed)
	if err != nil {
		return Holdout{}, err
	}
	train, test := *t, *t
	train.Pairs, test.Pairs = slice.Pick(t.Pairs, kept), slice.Pick(t.Pairs, held)
	return Holdout{Train: &train, Test: &test}, nil
}
