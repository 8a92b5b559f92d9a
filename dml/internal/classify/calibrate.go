package classify

// This file tunes the classifier's voting rule (vote.go) on held-out rows.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// HeldOut is some labelled rows that a map never saw, with what it was trained on.
type HeldOut struct {
	Training
	Rows   data.Rows
	Labels [][]string // each row's labels, which the training rows have too
}

// Calibrate returns the rule that suits held-out rows, for embeddings of variance 1, and its
// accuracy on them.
func Calibrate(ctx context.Context, folds []HeldOut) (rule Rule, accuracy float64, err error) {
	sets, variance := make([]calibrationSet, len(folds)), 0.0
	var weights []float64
	for k, fold := range folds {
		set, metric, groups := &sets[k], fold.Map.WithBlend(0), fold.Classes.Groups()
		variance += metric.Variance() / float64(len(folds))
		if set.voters, err = findPrototypes(ctx, metric, fold.Features, groups, fold.Seed); err != nil {
			return rule, 0, err
		}
		if set.z, err = metric.Embed(ctx, fold.Rows, slice.UpTo(len(fold.Labels))); err != nil {
			return rule, 0, err
		}
		names := fold.Classes.Names()
		for _, labels := range fold.Labels {
			own := make([]int, len(labels))
			for i, label := range labels {
				own[i], _ = slices.BinarySearch(names, label)
			}
			set.own = append(set.own, own)
			weights = append(weights, 1/math.Sqrt(float64(len(groups[own[0]]))))
		}
	}
	asm.Scale(1/slice.Mean(weights), weights)
	rule, accuracy = calibrate(sets, variance, weights)
	return rule.scaled(1 / cmp.Or(variance, 1)), accuracy, nil
}

// A calibrationSet is some held-out rows, with the prototypes of a model that never saw them.
type calibrationSet struct {
	voters prototypes
	z      *mat.Dense[float32] // the rows' embeddings
	own    [][]int             // each row's classes
}

// classifyHeldOut returns the classes' scores for each row of the sets. right is 1 for a row
// whose best class is correct, and otherwise 0.
func classifyHeldOut(sets []calibrationSet, rule *Rule) (scores [][]float32, right []float64) {
	for _, set := range sets {
		first := len(scores)
		scores = append(scores, make([][]float32, len(set.own))...)
		right = append(right, make([]float64, len(set.own))...)
		parallel.For(len(set.own), parallel.Func(func(i int) {
			s := parallel.Get[voteScratch]()
			defer parallel.Put(s)
			s.closeness = slice.Resize(s.closeness, len(set.voters.counts))
			own := make([]float32, len(set.voters.ends))
			set.voters.closeness(s.closeness, set.z.Row(i))
			set.voters.score(own, s.closeness, rule)
			scores[first+i] = own
			if slices.Contains(set.own[i], slices.Index(own, asm.Max(own))) {
				right[first+i] = 1
			}
		}))
	}
	return scores, right
}

// calibrate returns the rule that suits held-out rows, and its accuracy on them. It chooses
// the bandwidth and the balance by coordinate search. variance is the embeddings' total
// variance.
func calibrate(sets []calibrationSet, variance float64, weights []float64) (rule Rule, accuracy float64) {
	rule = Rule{Bandwidth: 0.05 * cmp.Or(variance, 1), Balance: 1}
	scores, right := classifyHeldOut(sets, &rule)
	weighted := func(right []float64) tune.Score {
		values := make([]float64, len(right))
		asm.Mul(values, right, weights)
		return tune.Score{Values: values}
	}
	for _, move := range []func(*Rule){
		func(r *Rule) { r.Bandwidth /= 3 },
		func(r *Rule) { r.Bandwidth *= 3 },
		func(r *Rule) { r.Balance -= 0.5 },
		func(r *Rule) { r.Balance, r.Bandwidth = 0, 3*r.Bandwidth },
	} {
		for range 6 {
			next := rule
			move(&next)
			if next.Balance < 0 {
				break
			}
			nextScores, nextRight := classifyHeldOut(sets, &next)
			if !weighted(nextRight).GainOver(weighted(right)).Exceeds(0.002, 1.25) {
				break
			}
			rule, scores, right = next, nextScores, nextRight
		}
	}
	rule.Sharpness = fitSharpness(scores, right, rule.Bandwidth)

	var distances []float32
	for _, set := range sets {
		closeness := make([]float32, len(set.voters.counts))
		for i := range set.own {
			distances = append(distances, set.voters.closeness(closeness, set.z.Row(i)))
		}
	}
	slices.Sort(distances)
	count := min(len(distances), 1000)
	for q := range count {
		rule.Quantiles = append(rule.Quantiles, distances[(q+1)*len(distances)/count-1])
	}
	return rule, slice.Mean(right)
}

// fitSharpness returns the sharpness at which the mean confidence in the best class equals the
// accuracy. Confidence grows with sharpness, so bisection finds it. The accuracy counts one
// extra right row and one extra wrong one (Laplace's rule), so that a few rows without an
// error do not give a confidence of 1.
func fitSharpness(scores [][]float32, right []float64, bandwidth float64) float64 {
	want := (asm.Sum(right) + 1) / float64(len(right)+2)
	var confidences []float32
	low, high := 1e-3/bandwidth, 1e3/bandwidth
	for range 16 {
		rule, sum := Rule{Sharpness: math.Sqrt(low * high)}, 0.0
		for _, own := range scores {
			confidences = slice.Resize(confidences, len(own)) // a fold may lack a class
			rule.setConfidences(confidences, own)
			sum += float64(asm.Max(confidences))
		}
		if sum/float64(len(scores)) < want {
			low = rule.Sharpness
		} else {
			high = rule.Sharpness
		}
	}
	return math.Sqrt(low * high)
}
