package classify

// This file holds the rule that turns evidence into probabilities, and those into a decision.
//
// A label's logit is a weighted sum of the evidence for it:
//
//	logit = Sharpness·vote + Head·(the head's logit) + Prior·log(size) + Offset
//
// The probabilities are the softmax of the logits, or for tags the sigmoid of each. They hold for rows
// like those of training, with the classes in the same shares.
//
// To give a row its likeliest label makes the fewest mistakes, but hardly ever names a rare class. So
// the decision, and only that, goes by
//
//	logit − Favour·log(size)
//
// At a Favour of 1 this is Bayes's rule for classes that are all equally common. A row gets the label for
// which this is greatest. With tags, whose size is their odds, it gets all whose logit is above Threshold.

import (
	"cmp"
	"math"

	"github.com/evenness/evenness/asm"
)

// A Rule holds those constants, and those of the vote (vote.go).
type Rule struct {
	Bandwidth float64 `json:"bandwidth"`
	Balance   float64 `json:"balance"`

	Sharpness float64 `json:"sharpness"`
	Head      float64 `json:"head,omitempty"`
	Prior     float64 `json:"prior,omitempty"`
	Offset    float64 `json:"offset,omitempty"`

	Tags      bool    `json:"tags,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
	Favour    float64 `json:"favour,omitempty"`

	Familiarity
}

// evidence holds what speaks for each label of one row.
type evidence struct{ votes, head, logSizes []float32 }

// meanRule returns the rule of a model that has only its classes' means, given the
// variance of its embeddings. The nearest mean wins, and nothing is calibrated.
func meanRule(variance float64) Rule {
	bandwidth := 0.04 * cmp.Or(variance, 1)
	return Rule{Bandwidth: bandwidth, Balance: 1, Sharpness: 1 / bandwidth}
}

// logits sets the logit of each label.
func (r *Rule) logits(logits []float32, e evidence) {
	asm.Affine(logits, float32(r.Sharpness), e.votes, float32(r.Offset))
	asm.Axpy(float32(r.Head), e.head, logits)
	asm.Axpy(float32(r.Prior), e.logSizes, logits)
}

// probabilities sets the probability of each label.
func (r *Rule) probabilities(probabilities, logits []float32) {
	if r.Tags {
		asm.Sigmoid(probabilities, logits)
	} else {
		asm.Softmax(probabilities, logits)
	}
}

// favourRare turns logits into the numbers by which to decide.
func (r *Rule) favourRare(logits, logSizes []float32) { asm.Axpy(float32(-r.Favour), logSizes, logits) }

// scaled returns the rule for embeddings whose variance is factor times as large.
func (r Rule) scaled(factor float64) Rule {
	factor = cmp.Or(factor, 1)
	r.Bandwidth, r.Sharpness = r.Bandwidth*factor, r.Sharpness/factor
	r.Familiarity = r.Familiarity.scaled(float32(math.Sqrt(factor)))
	return r
}
