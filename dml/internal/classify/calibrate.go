package classify

// This file fits the rule (rule.go) on held-out rows: first the bandwidth and the weights of the
// evidence, for the probabilities, and then how far to favour rare classes.

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

// HeldOut is some labelled rows that a map never saw, with what it was trained on.
type HeldOut struct {
	Training
	Rows   data.Rows
	Labels [][]string // each row's labels, which the training rows have too

	// Coverages has the share of each row's text that the vocabulary knows. It is nil without text.
	Coverages []float32
}

// A Calibration is a rule for embeddings of variance 1, with how it did on the held-out rows.
type Calibration struct {
	Rule     Rule
	Accuracy float64

	// Scores holds 1 less each row's Brier score, which is the sum of its probabilities' squared errors.
	Scores []float64
}

// bandwidths are those that are tried, as shares of the embeddings' variance. The first is kept
// unless another is clearly better.
var bandwidths = [...]float64{0.05, 0.05 / 3, 0.05 / 9, 0.05 / 27, 0.15}

// A heldRow is a held-out row as the classifier of its fold sees it.
type heldRow struct {
	evidence
	votesAt  [len(bandwidths)][]float32 // for embeddings of variance 1
	distance float32                    // likewise
	own      []int                      // its labels, among its fold's
	labels   []string                   // those of its fold
}

// Calibrate returns the rule that suits some held-out rows. The final model is to learn from
// growth times as many rows as a fold's did.
func Calibrate(ctx context.Context, folds []HeldOut, growth float64) (Calibration, error) {
	var rows []heldRow
	var coverages []float32
	for _, fold := range folds {
		more, err := fold.observe(ctx)
		if err != nil {
			return Calibration{}, err
		}
		rows, coverages = append(rows, more...), append(coverages, fold.Coverages...)
	}
	best := fitBandwidth(rows, Rule{Balance: 1, Tags: folds[0].Tags}, folds[0].Head)
	rule := &best.Rule
	if rule.Tags {
		best.Accuracy = chooseThreshold(rule, rows)
	} else {
		matchAccuracy(rule, rows, growth)
		best.Accuracy = chooseFavour(rule, rows)
	}
	var distances []float32
	for i := range rows {
		distances = append(distances, rows[i].distance)
	}
	rule.Familiarity = newFamiliarity(distances, coverages)
	return best, nil
}

// observe returns the fold's rows as its classifier sees them.
func (h HeldOut) observe(ctx context.Context) (_ []heldRow, err error) {
	c, variance := h.classifier(), cmp.Or(h.Map.Variance(), 1)
	if c.voters, err = findPrototypes(ctx, h.Map.WithBlend(0), h.Features, h.Classes.Groups(), h.Seed); err != nil {
		return nil, err
	}
	codes, err := h.Map.Codes().Embed(ctx, h.Rows, slice.UpTo(len(h.Labels)))
	if err != nil {
		return nil, err
	}
	var features *data.Batch[float32]
	if h.Head != nil && h.Head.Probe {
		if features, err = rowview.ReadAll(h.Rows); err != nil {
			return nil, err
		}
	}
	rows := make([]heldRow, len(h.Labels))
	parallel.For(len(rows), parallel.Func(func(i int) {
		o := parallel.Get[observation]()
		defer parallel.Put(o)
		row := Row{Code: codes.Row(i)}
		if features != nil {
			row.Features = FeaturesOf(features, i)
		}
		c.observe(o, row)
		r := heldRow{labels: c.Labels, distance: o.distance / float32(math.Sqrt(variance))}
		r.head, r.logSizes = slices.Clone(o.head), c.logSizes
		for k, bandwidth := range bandwidths {
			r.votesAt[k] = make([]float32, len(c.Labels))
			if !h.Tags {
				c.voters.vote(r.votesAt[k], o.weights, o.closeness, bandwidth*variance, 1)
				asm.Scale(float32(1/variance), r.votesAt[k])
			}
		}
		for _, label := range h.Labels[i] {
			k, _ := slices.BinarySearch(c.Labels, label)
			r.own = append(r.own, k)
		}
		rows[i] = r
	}))
	return rows, nil
}

// fitBandwidth fits the weights of the evidence at each bandwidth, and returns the best. It leaves the
// rows with the votes at that bandwidth. Tags have no vote, since a row is near to other tags' rows too.
func fitBandwidth(rows []heldRow, rule Rule, head *objective.Head) Calibration {
	fits := make([]Calibration, len(bandwidths))
	if rule.Tags {
		fits = fits[:1]
	}
	parallel.For(len(fits), parallel.Func(func(k int) {
		own, fit := slices.Clone(rows), &fits[k]
		for i := range own {
			own[i].votes = own[i].votesAt[k]
		}
		fit.Rule = rule
		fit.Rule.Bandwidth = bandwidths[k]
		fitWeights(&fit.Rule, own, head)
		fit.Rule.each(own, func(r *heldRow, _, p []float32) {
			score := 1 - asm.Dot(p, p) - float32(len(r.own))
			for _, label := range r.own {
				score += 2 * p[label]
			}
			fit.Scores = append(fit.Scores, float64(score))
		})
	}))
	best := 0
	for k, fit := range fits {
		gain := tune.Score{Values: fit.Scores}.GainOver(tune.Score{Values: fits[0].Scores})
		if gain.Exceeds(0.001, 1.25) && slice.Mean(fit.Scores) > slice.Mean(fits[best].Scores) {
			best = k
		}
	}
	for i := range rows {
		rows[i].votes = rows[i].votesAt[best]
	}
	return fits[best]
}

// each calls use with each row's logits and probabilities under the rule. use may overwrite them.
func (r *Rule) each(rows []heldRow, use func(row *heldRow, logits, probabilities []float32)) {
	var logits, probabilities []float32
	for i := range rows {
		n := len(rows[i].labels) // A fold may lack a label.
		logits, probabilities = slice.Resize(logits, n), slice.Resize(probabilities, n)
		r.logits(logits, rows[i].evidence)
		r.probabilities(probabilities, logits)
		use(&rows[i], logits, probabilities)
	}
}

// learningExponent is how fast errors become rarer with more rows: as their number to this power. Errors
// that more rows would mend are found to fall at about this rate.
const learningExponent = -0.5

// matchAccuracy scales the logits so that the mean probability of the likeliest label is the accuracy
// that the final model can expect. Likelihood alone would let a few mislabelled rows lower every
// probability. The probability grows with the scale, so bisection finds it.
//
// The accuracy counts one extra right row and one extra wrong one (Laplace's rule), so that a few rows
// without an error do not give a probability of 1.
func matchAccuracy(rule *Rule, rows []heldRow, growth float64) {
	wrong := 1.0
	rule.each(rows, func(r *heldRow, logits, _ []float32) {
		if !slices.Contains(r.own, greatest(logits)) {
			wrong++
		}
	})
	want := 1 - wrong/float64(len(rows)+2)*math.Pow(growth, learningExponent)
	fitted, low, high := *rule, 1.0/8, 8.0
	for range 12 {
		scale, sum := math.Sqrt(low*high), 0.0
		rule.Sharpness, rule.Head, rule.Prior = scale*fitted.Sharpness, scale*fitted.Head, scale*fitted.Prior
		rule.each(rows, func(_ *heldRow, _, p []float32) { sum += float64(asm.Max(p)) })
		if sum/float64(len(rows)) < want {
			low = scale
		} else {
			high = scale
		}
	}
}

// chooseFavour sets how far the rule favours rare labels, and returns the accuracy that it then has. It
// goes by accuracy and macro-F1 together. Few of the held-out rows
// are of rare classes, so where it makes little difference, those get the benefit of the doubt.
func chooseFavour(rule *Rule, rows []heldRow) (accuracy float64) {
	favours := []float64{0, 0.125, 0.25, 0.375, 0.5, 0.75, 1}
	merits, accuracies := make([]float64, len(favours)), make([]float64, len(favours))
	parallel.For(len(favours), parallel.Func(func(k int) {
		trial := *rule
		trial.Favour = favours[k]
		predictions, labels := trial.decide(rows)
		s := Score(predictions, labels, nil)
		merits[k], accuracies[k] = (s.Accuracy+s.MacroF1)/2, s.Accuracy
	}))
	goodEnough := slices.Max(merits) - 0.1/math.Sqrt(float64(len(rows)))
	for k, merit := range merits {
		if merit >= goodEnough {
			rule.Favour, accuracy = favours[k], accuracies[k]
		}
	}
	return accuracy
}

// chooseThreshold sets the logit above which a row has a tag, and returns the accuracy. To add a tag raises
// F1 if its probability is over half of that F1 (Lipton, Elkan and Naryanaswamy, 2014), so a few rounds find both.
func chooseThreshold(rule *Rule, rows []heldRow) (accuracy float64) {
	for range 3 {
		predictions, labels := rule.decide(rows)
		s := Score(predictions, labels, nil)
		probability := max(s.MicroF1, 0.2) / 2
		rule.Threshold, accuracy = math.Log(probability/(1-probability)), s.Accuracy
	}
	return accuracy
}

// decide returns the rule's decisions on some rows, and the rows' own labels.
func (r *Rule) decide(rows []heldRow) (predictions []Prediction, labels [][]string) {
	r.each(rows, func(row *heldRow, logits, _ []float32) {
		r.favourRare(logits, row.logSizes)
		p := Prediction{Guess: Guess{Label: row.labels[greatest(logits)]}}
		if r.Tags {
			p.Tags = []Guess{}
			for k, logit := range logits {
				if float64(logit) > r.Threshold {
					p.Tags = append(p.Tags, Guess{Label: row.labels[k]})
				}
			}
		}
		predictions, labels = append(predictions, p), append(labels, slice.Pick(row.labels, row.own))
	})
	return predictions, labels
}
