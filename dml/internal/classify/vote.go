package classify

// This file holds the rule by which a row is classified: a kernel-weighted vote of prototypes.
//
// Each prototype p, which stands for wₚ of the n rows of its class, votes with a
// weight that falls with its distance from the row's embedding z:
//
//	score(class) = τ · log( n^−β · Σ wₚ exp(−‖z − p‖²/2τ) )
//
// A small bandwidth τ makes this the rule of the nearest prototype, and a large one
// that of the nearest mean. With the balance β at 1, a class's size gives it no
// advantage. The confidences are a softmax of the scores, whose sharpness is fitted
// so that a confidence of 90% is right about nine times in ten (temperature scaling).
//
// A row's distance to its nearest prototype measures how unlike the training data it is. The
// quantiles of that distance among held-out rows turn a share to reject into a threshold.

import (
	"cmp"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
)

// A Rule holds the constants of the vote.
type Rule struct {
	Bandwidth float64 `json:"bandwidth"`
	Balance   float64 `json:"balance"`
	Sharpness float64 `json:"sharpness"`

	// Quantiles of the held-out rows' distances to their nearest prototypes, evenly
	// spaced from the least to the greatest. They are nil if no rows were held out.
	Quantiles []float32 `json:"distance_quantiles"`
}

// meanRule returns the rule of a model that has only its classes' means, given the
// variance of its embeddings. The nearest mean wins, and nothing is calibrated.
func meanRule(variance float64) Rule {
	bandwidth := 0.04 * cmp.Or(variance, 1)
	return Rule{Bandwidth: bandwidth, Balance: 1, Sharpness: 1 / bandwidth}
}

// closeness sets dst to −‖z − p‖²/2 for each prototype p, and returns the distance to the nearest.
func (p *prototypes) closeness(dst, z []float32) (distance float32) {
	asm.Combine(dst, z, p.coordinates, p.byCoordinate.Data(), len(dst))
	asm.Axpy(-1, p.halfSquares, dst)
	asm.Affine(dst, 1, dst, -asm.Dot(z, z)/2)
	return float32(math.Sqrt(max(0, -2*float64(asm.Max(dst)))))
}

// score sets each class's score, given the prototypes' closeness, which it overwrites.
func (p *prototypes) score(scores, closeness []float32, rule *Rule) {
	// Each class's nearest prototype is subtracted before the exponential, so that its sum cannot underflow.
	tau := float32(rule.Bandwidth)
	for class := range scores {
		from, to := p.span(class)
		own := closeness[from:to]
		scores[class] = asm.Max(own)
		asm.Affine(own, 1/tau, own, -scores[class]/tau)
	}
	asm.Exp(closeness, closeness)
	for class := range scores {
		from, to := p.span(class)
		votes, size := asm.Dot(closeness[from:to], p.counts[from:to]), asm.Sum(p.counts[from:to])
		scores[class] += tau * float32(math.Log(float64(votes/size)))
		if rule.Balance != 1 {
			scores[class] += tau * float32((1-rule.Balance)*math.Log(float64(size)))
		}
	}
}

// setConfidences turns scores into confidences.
func (r *Rule) setConfidences(confidences, scores []float32) {
	asm.Affine(confidences, float32(r.Sharpness), scores, 0)
	asm.Softmax(confidences, confidences)
}

// familiarity returns the share of the held-out rows that lay farther from every prototype.
func (r *Rule) familiarity(distance float32) float64 {
	if r.Quantiles == nil {
		return math.NaN()
	}
	nearer, _ := slices.BinarySearch(r.Quantiles, distance)
	return 1 - float64(nearer)/float64(len(r.Quantiles))
}

// scaled returns the rule for embeddings whose variance is factor times as large.
func (r Rule) scaled(factor float64) Rule {
	factor = cmp.Or(factor, 1)
	r.Bandwidth, r.Sharpness, r.Quantiles = r.Bandwidth*factor, r.Sharpness/factor, slices.Clone(r.Quantiles)
	asm.Scale(float32(math.Sqrt(factor)), r.Quantiles)
	return r
}
