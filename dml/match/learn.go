package match

// This file learns from judged pairs.
//
// The model is a logistic regression that adds to the untrained log-odds, so that with weights of 0 it is the
// untrained model. Two things hold it there while the pairs are few: a penalty on the weights' squares, and some
// pairs that nobody judged, whose targets are the untrained probabilities. Cross-validation chooses the penalty's
// strength, and keeps the weights only if they clearly do better. The loss is the log-likelihood, so the
// probabilities are calibrated.

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

const (
	folds, trainingSteps = 4, 250

	// The unjudged pairs are those of this many records, and together weigh as much as so many judged ones.
	anchorRecords, anchorWeight = 400, 30

	maxExamples = 50_000
)

// strengths are those of the penalty, against the sum of the pairs' losses.
var strengths = []float64{100, 12, 3}

// An example is a pair to learn from.
type example struct {
	rowPair
	target, weight float32
	untrained      float32 // log-odds
	words          []int   // the places of its unshared words' weights
}

// A trainingSet is all the examples. The judged ones come first.
type trainingSet struct {
	examples []example
	judged   int
	x        *mat.Dense[float32] // their features, standardized
	mean     []float32
	scale    []float32
	words    []uint32
}

// learn sets the matcher's weights. memorized are the left rows on which the encoder was tuned.
func (j *job) learn(ctx context.Context, memorized map[int]bool) error {
	if len(j.judged) == 0 {
		return nil
	}
	l, err := j.newTrainingSet(ctx, memorized)
	if err != nil {
		return err
	}
	m, untrained := j.matcher, make([]float32, l.judged)
	for i := range untrained {
		untrained[i] = l.examples[i].untrained
	}
	best, strength, before := untrained, 0.0, l.likelihoods(untrained)
	for k, s := range strengths {
		j.Progress("learning", k, len(strengths))
		odds, err := l.crossValidate(ctx, s)
		if err != nil {
			return err
		}
		after := l.likelihoods(odds)
		// A weaker penalty must earn its place too.
		if after.GainOver(before).Exceeds(0, 2) && after.GainOver(l.likelihoods(best)).Exceeds(0, 1) &&
			l.f1(odds, l.cutoff(odds)) >= l.f1(untrained, 0.5) {
			best, strength, m.saved.Cutoff = odds, s, l.cutoff(odds)
		}
	}
	m.saved.Check = &Check{
		Pairs: len(j.judged), Untrained: l.f1(untrained, 0.5), Learned: l.f1(best, m.saved.Cutoff),
		Helped: strength > 0, FineTuned: memorized != nil,
	}
	if strength == 0 {
		return nil
	}
	weights, err := l.fit(ctx, strength, nil)
	if err != nil {
		return err
	}
	m.saved.Weights, m.saved.Words = weights[:len(l.mean)], map[uint32]float32{}
	for k, term := range l.words {
		m.saved.Words[term] = weights[len(l.mean)+k]
	}
	for k := 1; k < len(m.saved.Weights); k++ {
		m.saved.Weights[k] *= l.scale[k]
		m.saved.Weights[0] -= m.saved.Weights[k] * l.mean[k]
	}
	return nil
}

// chooseExamples returns the judged pairs, and some candidates that nobody judged.
func (j *job) chooseExamples() (judged, unjudged []example) {
	pairs := slices.SortedFunc(maps.Keys(j.judged), inRowOrder)
	matches := map[int]bool{} // the queries that have a judged match
	for _, p := range slice.Pick(pairs, slice.Sample(len(pairs), maxExamples, 0)) {
		judged = append(judged, example{rowPair: p, target: indicator(j.judged[p]), weight: 1})
		if j.judged[p] {
			matches[int(j.queryOf(p.a))] = true
		}
	}
	candidatesOf := func(queries []int) (found []example) {
		for _, query := range queries {
			for _, c := range j.found[query].candidates[:min(5, len(j.found[query].candidates))] {
				p := j.ordered(j.rowOf(query), j.copies(c.record)[0])
				if _, ok := j.judged[p]; !ok {
					found = append(found, example{rowPair: p})
				}
			}
		}
		return found
	}
	unjudged = candidatesOf(slice.Sample(len(j.found), anchorRecords, 0))
	weight := min(anchorWeight/float32(len(unjudged)), 1)

	// A list of matches alone would be best met by accepting everything. So the other candidates of its records
	// stand for mismatches, if they are unlikely anyway, and the records that have no match count for more.
	if !slices.ContainsFunc(judged, func(e example) bool { return e.target == 0 }) {
		c := parallel.Get[comparer]()
		defer c.release()
		for _, e := range candidatesOf(slices.Sorted(maps.Keys(matches))) {
			if j.matcher.untrainedOdds(j.compareRows(c, e.rowPair)) < -1 {
				judged = append(judged, example{rowPair: e.rowPair, weight: 1})
			}
		}
		weight = max(weight, 1-float32(len(matches))/float32(len(j.found)))
	}
	for i := range unjudged {
		unjudged[i].weight = weight
	}
	return judged, unjudged
}

func (j *job) newTrainingSet(ctx context.Context, memorized map[int]bool) (*trainingSet, error) {
	judged, unjudged := j.chooseExamples()
	l := &trainingSet{examples: slices.Concat(judged, unjudged), judged: len(judged)}
	l.x = mat.New[float32](len(l.examples), featureCount(len(j.matcher.saved.Columns)))
	terms := make([][]uint32, len(l.examples))
	err := inStages(ctx, len(l.examples), "learning", func(string, int, int) {}, func(c *comparer, i int) {
		e := &l.examples[i]
		result := j.compareRows(c, e.rowPair)
		if left, right := j.rowsOf(e.rowPair); memorized[left] || j.isOneTable && memorized[right] {
			// The encoder flatters these rows, so they must not show how far to trust it.
			result.similarity, result.meaning = lexical(result), 0
			defer clear(l.x.Row(i)[firstMeaning:endMeaning])
		}
		copy(l.x.Row(i), c.describe(result))
		e.untrained = j.matcher.untrainedOdds(result)
		if i >= l.judged {
			e.target = float32(sigmoid(e.untrained))
		}
		c.unsharedWords(func(w word) {
			if !w.hasDigits || w.length <= 4 {
				terms[i] = append(terms[i], w.term)
			}
		})
	})
	l.placeWords(terms, j.invertedIndex)
	l.standardize()
	return l, err
}

// placeWords gives a weight to each common word that a few of the judged pairs do not share.
func (l *trainingSet) placeWords(terms [][]uint32, x *invertedIndex) {
	counts := map[uint32]int{}
	for _, term := range slices.Concat(terms[:l.judged]...) {
		counts[term]++
		if counts[term] == 3 && x.isCommon(term) {
			l.words = append(l.words, term)
		}
	}
	slices.Sort(l.words)
	_, features := l.x.Dims()
	for i := range l.examples {
		for _, term := range terms[i] {
			if place, ok := slices.BinarySearch(l.words, term); ok {
				l.examples[i].words = append(l.examples[i].words, features+place)
			}
		}
	}
}

func (l *trainingSet) standardize() {
	n, features := l.x.Dims()
	l.mean, l.scale = make([]float32, features), make([]float32, features)
	mat.ColumnSums(l.mean, l.x)
	asm.Scale(1/float32(n), l.mean)
	l.mean[0] = 0
	mat.AddToRows(l.x, -1, l.mean)
	for k := range features {
		variance := float32(0)
		for i := range n {
			variance += l.x.At(i, k) * l.x.At(i, k) / float32(n)
		}
		l.scale[k] = 1 / max(float32(math.Sqrt(float64(variance))), 0.05)
	}
	l.scale[0] = 1
	for i := range n {
		for k, scale := range l.scale {
			l.x.Row(i)[k] *= scale
		}
	}
}

func (l *trainingSet) logOdds(weights []float32, i int) float32 {
	odds := l.examples[i].untrained + asm.Dot(l.x.Row(i), weights[:len(l.mean)])
	for _, place := range l.examples[i].words {
		odds += weights[place]
	}
	return odds
}

// loss returns the penalized loss of the examples that are not held out, and adds its gradient to grad.
func (l *trainingSet) loss(grad, weights []float32, strength float64, held []bool) (sum float64) {
	for i, e := range l.examples {
		if i < len(held) && held[i] {
			continue
		}
		odds := l.logOdds(weights, i)
		sum -= float64(e.weight) * likelihood(odds, e.target)
		excess := e.weight * (float32(sigmoid(odds)) - e.target)
		asm.Axpy(excess, l.x.Row(i), grad[:len(l.mean)])
		for _, place := range e.words {
			grad[place] += excess
		}
	}
	for k, w := range weights {
		own := strength
		if k == 0 { // The constant only moves the threshold, which a few pairs can do.
			own = 0.25
		}
		sum += own * float64(w*w) / 2
		grad[k] += float32(own) * w
	}
	return sum
}

// likelihood returns the logarithm of a target's likelihood.
func likelihood(odds, target float32) float64 {
	return float64(target*odds-max(odds, 0)) - math.Log1p(math.Exp(-math.Abs(float64(odds))))
}

func (l *trainingSet) fit(ctx context.Context, strength float64, held []bool) ([]float32, error) {
	size := len(l.mean) + len(l.words)
	task := train.Task[float32]{Weights: make([]float32, size), Grad: make([]float32, size), Batches: trainingSteps}
	task.Gradient = func(train.Step[float32]) (float64, int, error) {
		return l.loss(task.Grad, task.Weights, strength, held), 1, nil
	}
	_, err := train.Run(train.WithCheckpoint(ctx, nil), task, train.Options[float32]{
		Optimizer: pgd.Options[float32]{Method: pgd.Adam}, Rate: 0.15, Cosine: true, Epochs: 1,
	})
	return task.Weights, err
}

// crossValidate returns the log-odds of each judged pair, by a model that saw no pair of its first record.
func (l *trainingSet) crossValidate(ctx context.Context, strength float64) ([]float32, error) {
	odds, groups := make([]float32, l.judged), make([]string, l.judged)
	for i, e := range l.examples[:l.judged] {
		odds[i], groups[i] = e.untrained, strconv.Itoa(int(e.a))
	}
	parts, err := data.NewSplitter(make([]string, l.judged), nil, groups, nil).Folds(folds, 0)
	if err != nil { // There are too few to tell.
		return odds, nil
	}
	return odds, parallel.Try(len(parts), func(k int) error {
		held := make([]bool, l.judged)
		for _, i := range parts[k].Held {
			held[i] = true
		}
		weights, err := l.fit(ctx, strength, held)
		for _, i := range parts[k].Held {
			odds[i] = l.logOdds(weights, i)
		}
		return err
	})
}

func (l *trainingSet) likelihoods(odds []float32) (s tune.Score) {
	for i, o := range odds {
		s.Values = append(s.Values, likelihood(o, l.examples[i].target))
	}
	return s
}

// cutoff returns the probability above which to accept a pair raises F1. That is half of the F1 itself (Lipton,
// Elkan and Naryanaswamy, 2014). The judged pairs may be the hardest, so a low F1 is not believed.
func (l *trainingSet) cutoff(odds []float32) float64 { return max(l.f1(odds, 0.5)/2, 0.35) }

func (l *trainingSet) f1(odds []float32, cutoff float64) float64 {
	var right, accepted, wanted float64
	for i, o := range odds {
		target, accepts := float64(l.examples[i].target), float64(indicator(sigmoid(o) > cutoff))
		right, accepted, wanted = right+target*accepts, accepted+accepts, wanted+target
	}
	if accepted+wanted == 0 {
		return 1
	}
	return 2 * right / (accepted + wanted)
}
