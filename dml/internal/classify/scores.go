package classify

// This file scores a classifier's predictions: accuracy, F1, calibration and coverage.

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/evenness/evenness/internal/slice"
)

// Scores says how well some predictions match the rows' labels. A prediction
// is right if its label is among its row's. Rows without a label do not count, and a
// rate is NaN if no row does.
type Scores struct {
	Rows     int     `json:"rows"`
	Accuracy float64 `json:"accuracy"`

	// HeadAccuracy and TailAccuracy are for the rows of the large classes, which together have half
	// of the training rows, and for the rest.
	HeadAccuracy float64 `json:"head_accuracy"`
	TailAccuracy float64 `json:"tail_accuracy"`

	// MacroF1 is the mean F1 score of the labels that a row has or is given.
	MacroF1 float64 `json:"macro_f1"`

	// These are NaN unless the predictions are sets of tags. MicroF1 is the F1 score of all the tags
	// together, and HeadF1 and TailF1 are those of the commonest, which together make up half of all
	// in training, and of the rest. MacroF1 is then of the sets too. Rows without a tag count in these.
	MicroF1 float64 `json:"micro_f1"`
	HeadF1  float64 `json:"head_f1"`
	TailF1  float64 `json:"tail_f1"`

	// CalibrationError is the mean gap between confidence and accuracy, over fifteen
	// equal ranges of confidence (the expected calibration error).
	CalibrationError float64 `json:"calibration_error"`

	// Coverage gives the accuracy if only the most confident rows are answered: all
	// of them, 95%, 90%, and so on down.
	Coverage []Coverage `json:"coverage"`

	Confusions []Confusion `json:"confusions"` // the ten commonest mistakes
}

// Coverage is the accuracy on the rows that have at least some confidence.
type Coverage struct {
	Share      float64 `json:"share"`
	Confidence float64 `json:"confidence"`
	Accuracy   float64 `json:"accuracy"`
}

// Confusion counts the rows of one label that were given another.
type Confusion struct {
	Actual    string `json:"actual"`
	Predicted string `json:"predicted"`
	Rows      int    `json:"rows"`
}

// Score scores predictions against each row's labels. It ignores rejection. counts has the
// number of training rows with each label.
func Score(predictions []Prediction, labels [][]string, counts map[string]int) Scores {
	smallestHead := slice.SmallestHead(maps.Values(counts))
	var head, tail []float64
	type outcome struct{ confidence, right float64 }
	var outcomes []outcome
	var gaps [15]float64
	hits, mentions, mistakes := map[string]float64{}, map[string]float64{}, map[Confusion]int{}
	for i, p := range predictions {
		if len(labels[i]) == 0 {
			continue
		}
		o, actual := outcome{confidence: p.Confidence}, labels[i][0]
		if slices.Contains(labels[i], p.Label) {
			o.right, actual = 1, p.Label
		} else {
			mistakes[Confusion{Actual: actual, Predicted: p.Label}]++
		}
		outcomes = append(outcomes, o)
		if slices.ContainsFunc(labels[i], func(label string) bool { return counts[label] >= smallestHead }) {
			head = append(head, o.right)
		} else {
			tail = append(tail, o.right)
		}
		hits[actual] += o.right
		mentions[actual]++
		mentions[p.Label]++
		gaps[min(int(p.Confidence*float64(len(gaps))), len(gaps)-1)] += o.confidence - o.right
	}

	n := len(outcomes)
	s := Scores{Rows: n, Accuracy: math.NaN(), HeadAccuracy: slice.Mean(head), TailAccuracy: slice.Mean(tail)}
	for _, label := range slices.Sorted(maps.Keys(mentions)) {
		s.MacroF1 += 2 * hits[label] / mentions[label]
	}
	s.MacroF1 /= float64(len(mentions))
	s.scoreTags(predictions, labels, func(tag string) bool { return counts[tag] >= smallestHead })
	for _, gap := range gaps {
		s.CalibrationError += math.Abs(gap)
	}
	s.CalibrationError /= float64(n)

	slices.SortStableFunc(outcomes, func(a, b outcome) int { return cmp.Compare(b.confidence, a.confidence) })
	right := 0.0
	for i, o := range outcomes {
		right += o.right
		s.Accuracy = right / float64(i+1)
		if 20*int64(i+1)/int64(n) > 20*int64(i)/int64(n) { // it completes a twentieth
			s.Coverage = append(s.Coverage, Coverage{float64(i+1) / float64(n), o.confidence, s.Accuracy})
		}
	}
	slices.Reverse(s.Coverage)

	for c, rows := range mistakes {
		c.Rows = rows
		s.Confusions = append(s.Confusions, c)
	}
	slices.SortFunc(s.Confusions, func(a, b Confusion) int {
		return cmp.Or(b.Rows-a.Rows, strings.Compare(a.Actual, b.Actual), strings.Compare(a.Predicted, b.Predicted))
	})
	s.Confusions = s.Confusions[:min(10, len(s.Confusions))]
	return s
}

// scoreTags sets the scores of the predictions' sets of tags, if they have any.
func (s *Scores) scoreTags(predictions []Prediction, labels [][]string, isHead func(tag string) bool) {
	s.MicroF1, s.HeadF1, s.TailF1 = math.NaN(), math.NaN(), math.NaN()
	if len(predictions) == 0 || predictions[0].Tags == nil {
		return
	}
	byTag := map[string]agreement{}
	for i, p := range predictions {
		for _, tag := range slices.Compact(slices.Sorted(slices.Values(labels[i]))) {
			byTag[tag] = byTag[tag].plus(agreement{mentions: 1})
		}
		for _, given := range p.Tags {
			one := agreement{mentions: 1}
			if slices.Contains(labels[i], given.Label) {
				one.hits = 1
			}
			byTag[given.Label] = byTag[given.Label].plus(one)
		}
	}
	var head, tail agreement
	var scores []float64
	for _, tag := range slices.Sorted(maps.Keys(byTag)) {
		scores = append(scores, byTag[tag].f1())
		if isHead(tag) {
			head = head.plus(byTag[tag])
		} else {
			tail = tail.plus(byTag[tag])
		}
	}
	s.MicroF1, s.HeadF1, s.TailF1, s.MacroF1 = head.plus(tail).f1(), head.f1(), tail.f1(), slice.Mean(scores)
}

// An agreement counts how often a tag was had or given, and how often both.
type agreement struct{ mentions, hits float64 }

func (a agreement) plus(b agreement) agreement {
	return agreement{a.mentions + b.mentions, a.hits + b.hits}
}

func (a agreement) f1() float64 { return 2 * a.hits / a.mentions }
