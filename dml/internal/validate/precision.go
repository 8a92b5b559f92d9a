package validate

// This file scores a metric by the precision of held-out rows' nearest neighbours.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/slice"
)

// A rowScorer scores one fold of labelled rows.
type rowScorer struct {
	validator *Validator
	aim       Aim

	// These describe all the rows.
	labels [][]string
	groups []string
	counts map[string]int

	held, unseen []int // the rows of the training classes, and any of other classes
	gallery      []int // the training rows that they search; nil if they search each other
}

// searchTraining makes a split's held-out rows search its training rows. It leaves out those that
// have nothing to find there.
func (s *rowScorer) searchTraining(split data.Fold, plan Plan) {
	s.gallery = slice.Pick(split.Train, slice.Sample(len(split.Train), cmp.Or(plan.Gallery, math.MaxInt), plan.Seed))
	for i, partners := range s.partners(split.Held) {
		if partners > 0 {
			s.held = append(s.held, split.Held[i])
		}
	}
}

// partners returns, for each of some held-out rows, the most rows of one of its classes that it can find.
func (s *rowScorer) partners(rows []int) []int {
	gallery, itself := s.gallery, 0
	if gallery == nil {
		gallery, itself = rows, 1
	}
	sizes, partners := countLabels(slice.Pick(s.labels, gallery)), make([]int, len(rows))
	for i, row := range rows {
		for _, label := range s.labels[row] {
			partners[i] = max(partners[i], sizes[label]-itself)
		}
	}
	return partners
}

func (s *rowScorer) Score(ctx context.Context, x Features, candidates ...*embedding.Map) ([]tune.Score, error) {
	scores := make([]tune.Score, len(candidates))
	for k, metric := range candidates {
		seen, err := s.precisions(ctx, x.Documents, metric, s.held)
		if err != nil {
			return nil, err
		}
		if len(seen[s.aim]) == 0 {
			return nil, nothingToScore(len(seen[Overall]) > 0)
		}
		scores[k] = tune.Score{Values: seen[s.aim], Figures: map[string]float64{}}
		for _, aim := range []Aim{Overall, Tail, Macro} {
			scores[k].Figures[string(aim)] = slice.Mean(seen[aim])
		}
		if s.unseen == nil {
			continue
		}
		unseen, err := s.precisions(ctx, x.Documents, metric, s.unseen)
		if err != nil {
			return nil, err
		}
		if len(unseen[Overall]) == 0 {
			return nil, nothingToScore(false)
		}
		scores[k].Values = weighEqually([][]float64{seen[s.aim], unseen[Overall]})
		scores[k].Figures[Unseen] = slice.Mean(unseen[Overall])
	}
	return scores, nil
}

// AmongHeld returns a fold of labelled rows in which the held-out rows search each other.
func (f Fold) AmongHeld() Fold {
	among := *f.scorer.(*rowScorer)
	among.gallery = nil
	f.scorer = &among
	return f
}

func nothingToScore(onlyTail bool) error {
	if onlyTail {
		return fmt.Errorf("%w: no tail class has two rows in a fold, or the classes are of one size; "+
			"aim at %s or %s precision", ErrTooFew, Overall, Macro)
	}
	return fmt.Errorf("%w: no two of the held-out rows share a label; use fewer folds or more rows", ErrTooFew)
}

// precisions has some rows search, and returns for each aim the values whose mean it is.
func (s *rowScorer) precisions(
	ctx context.Context, features data.Rows, metric *embedding.Map, rows []int,
) (map[Aim][]float64, error) {
	report, err := s.search(ctx, features, metric, rows)
	if err != nil {
		return nil, err
	}
	head := map[string]bool{}
	for _, class := range report.Classes {
		head[class.Label] = class.IsHead
	}
	values, byClass := map[Aim][]float64{}, map[string][]float64{}
	var weights []float64
	for i, own := range report.Queries {
		if own.Queries == 0 {
			continue
		}
		labels := s.labels[rows[i]]
		values[Overall] = append(values[Overall], own.Precision)
		if !slices.ContainsFunc(labels, func(label string) bool { return head[label] }) {
			values[Tail] = append(values[Tail], own.Precision)
		}
		for _, label := range labels {
			byClass[label] = append(byClass[label], own.Precision)
		}
		weights = append(weights, 1/math.Sqrt(float64(s.counts[labels[0]])))
	}
	var classes [][]float64
	for _, class := range report.Classes {
		classes = append(classes, byClass[class.Label])
	}
	asm.Scale(1/slice.Mean(weights), weights)
	asm.Mul(weights, weights, values[Overall])
	values[Macro], values[Balanced] = weighEqually(classes), weights
	return values, nil
}

// search ranks the gallery for some held-out rows.
func (s *rowScorer) search(
	ctx context.Context, features data.Rows, metric *embedding.Map, rows []int,
) (*retrieval.Report, error) {
	set := func(rows []int) (_ *retrieval.Set, err error) {
		vectors := data.Subset(features, rows)
		if metric.Encoder != nil {
			vectors, err = metric.Searchable(ctx, vectors)
		}
		return &retrieval.Set{Rows: vectors, Labels: slice.Pick(s.labels, rows), Groups: slice.Pick(s.groups, rows)},
			err
	}
	queries, err := set(rows)
	var gallery *retrieval.Set
	if err == nil && s.gallery != nil {
		gallery, err = set(s.gallery)
	}
	if err != nil {
		return nil, err
	}
	opts := retrieval.Options{K: s.validator.K, ClassCounts: s.counts, Shallow: true}
	return retrieval.Evaluate(ctx, *queries, gallery, opts)
}

// weighEqually joins the parts, scaled so that the mean is the mean of their means.
func weighEqually(parts [][]float64) []float64 {
	joined := slices.Concat(parts...)
	rest := joined
	for _, part := range parts {
		asm.Scale(float64(len(joined))/float64(len(parts)*len(part)), rest[:len(part)])
		rest = rest[len(part):]
	}
	return joined
}
