package classify

// This file fits the weights of the evidence (rule.go) by maximum likelihood, which is also called
// Platt scaling, or stacking.
//
// The logits are linear in the four weights, so this is a logistic regression, whose negative log
// likelihood is convex. With e a label's four kinds of evidence, p its probability, and y = 1 if the row
// has it, the gradient is Σ (p − y)·e. The Hessian is Σ p(1 − p)·eeᵀ for tags, and otherwise the
// covariance of e under p. Newton's method then needs only a few steps.
//
// A Gaussian prior keeps the weights finite if no held-out row is wrong, and near values that suit most
// data if the rows are few.
//
// No evidence may count against its label. Holding a row out moves its class away from it, and makes that
// class smaller, so where labels are hard to predict, the likeliest weights would turn the classifier upside down.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/mat"
)

// A weighting holds the weights of the vote, the head, the size and the constant, in that order.
type weighting [4]float64

// voteUnit brings the vote's weight to about the size of the others.
const voteUnit = 10

func (w weighting) apply(r *Rule) {
	r.Sharpness, r.Head, r.Prior, r.Offset = voteUnit*w[0], w[1], w[2], w[3]
}

// fitWeights sets the weights of a rule to those under which the rows' labels are likeliest.
func fitWeights(rule *Rule, rows []heldRow, head *objective.Head) {
	hasHead := head != nil
	// A head has seen rare classes more often than their share, which the size must make up for.
	prior, precision := weighting{1, 0, 0.5, 0}, weighting{0.05, 1, 0.25, 1}
	if rule.Tags {
		prior = weighting{0, 1, 0, 0}
	} else if hasHead && head.Probe {
		prior, precision = weighting{0.5, 0.5, 0.5, 0}, weighting{0.05, 4, 0.25, 1}
	} else if hasHead {
		prior, precision = weighting{0, 1, 0.5, 0}, weighting{4, 4, 0.25, 1}
	}
	// The floors leave a little weight on the vote and the head, so that they still decide.
	floors := weighting{0.01, 0.01, 0, math.Inf(-1)}
	if rule.Tags { // The size only corrects the head's bias, in either direction.
		floors[0], floors[2] = 0, math.Inf(-1)
	} else if hasHead {
		floors[0] = 0
	} else {
		floors[1] = 0
	}
	const held = 1e9 // a precision that holds a weight at its prior
	for settled := false; !settled; {
		w := likeliest(rule, rows, prior, precision)
		settled = true
		for k, floor := range floors {
			if precision[k] == held {
				w[k] = floor
			} else if w[k] < floor {
				prior[k], precision[k], settled = floor, held, false
			}
		}
		w.apply(rule)
	}
}

// likeliest returns the likeliest weights under a Gaussian prior. It overwrites the rule's own.
func likeliest(rule *Rule, rows []heldRow, prior, precision weighting) weighting {
	w, best, least := prior, prior, math.Inf(1)
	for range 30 {
		w.apply(rule)
		loss, gradient, hessian := differentiate(rule, rows)
		for k, deviation := range w {
			deviation -= prior[k]
			loss, gradient[k] = loss+precision[k]*deviation*deviation/2, gradient[k]+precision[k]*deviation
			hessian.Set(k, k, hessian.At(k, k)+precision[k])
		}
		if math.Abs(least-loss) < 1e-5*float64(len(rows)) {
			break
		}
		factor, step := mat.New[float64](len(w), len(w)), mat.FromSlice(len(w), 1, gradient[:])
		if !(loss < least) || mat.Cholesky(factor, hessian) != nil { // The step was too long.
			for k := range w {
				w[k] = (w[k] + best[k]) / 2
			}
			continue
		}
		best, least = w, loss
		mat.SolveLower(factor, step)
		mat.SolveLowerT(factor, step)
		asm.Axpy(-1, gradient[:], w[:])
	}
	return best
}

// differentiate returns the negative log likelihood of the rows' labels, with its gradient and Hessian.
func differentiate(rule *Rule, rows []heldRow) (loss float64, gradient weighting, hessian *mat.Dense[float64]) {
	var sums [len(gradient)]weighting
	rule.each(rows, func(r *heldRow, logits, probabilities []float32) {
		of := func(label int) weighting {
			return weighting{voteUnit * float64(r.votes[label]), float64(r.head[label]), float64(r.logSizes[label]), 1}
		}
		var mean weighting
		for label, probability := range probabilities {
			p := float64(probability)
			spread := p
			if rule.Tags { // −log(1 − p), which a row's own tags take back below
				logit := float64(logits[label])
				loss, spread = loss+max(logit, 0)-math.Log(max(p, 1-p)), p*(1-p)
			}
			if p < 1e-7 {
				continue
			}
			e := of(label)
			for k := range e {
				mean[k] += p * e[k]
				for l := range e {
					sums[k][l] += spread * e[k] * e[l]
				}
			}
		}
		for k := range mean {
			gradient[k] += mean[k]
			for l := 0; l < len(mean) && !rule.Tags; l++ {
				sums[k][l] -= mean[k] * mean[l]
			}
		}
		if !rule.Tags { // the logarithm of the softmax's denominator
			top := greatest(logits)
			loss += float64(logits[top]) - math.Log(float64(probabilities[top]))
		}
		for _, label := range r.own {
			loss -= float64(logits[label])
			for k, e := range of(label) {
				gradient[k] -= e
			}
		}
	})
	hessian = mat.New[float64](len(sums), len(sums))
	for k := range sums {
		copy(hessian.Row(k), sums[k][:])
	}
	return loss, gradient, hessian
}
