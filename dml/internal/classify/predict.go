package classify

// This file classifies one row.

import (
	"cmp"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// Guess is one label that a row may have.
type Guess struct {
	Label string

	// Confidence is the probability that the row has the label. It is calibrated on
	// held-out rows if the fit checked itself.
	Confidence float64

	// Distance is the distance from the row's embedding to the class's mean.
	Distance float32
}

// Prediction is a model's classification of a row.
type Prediction struct {
	// Guess is the best label, which a rejected row has too, and Others are the runners-up, best
	// first. The best is the likeliest, unless the model has learned to favour rare classes.
	Guess
	Others []Guess

	// Tags are all the labels that the row is given, likeliest first, if the model was learned from
	// rows that had several. It is then not nil, though it may be empty.
	Tags []Guess

	// Rejected says that the answer is "none of these". Unknown says that this is
	// because a text has no feature that the model knows; it is then always rejected.
	Rejected, Unknown bool

	// Familiarity is the share of held-out rows that were less like the training rows
	// than this one, or NaN if the fit did not check itself.
	Familiarity float64
}

// A Row is what a classifier is told of one row.
type Row struct {
	Code []float32
	Features
	Own      []float32 // the probabilities of the network itself, if it has any
	Coverage float32   // of its text, or [NoCoverage]
}

// Features are one row's. They are dense if Columns is nil.
type Features struct {
	Columns []int32
	Values  []float32
}

// FeaturesOf returns row i of a batch.
func FeaturesOf(b *data.Batch[float32], i int) Features {
	if !b.IsSparse {
		return Features{Values: b.Dense.Row(i)}
	}
	columns, values := b.Sparse.Row(i)
	return Features{columns, values}
}

// Last fills dst with the last of the d features.
func (f Features) Last(dst []float32, d int) {
	first := d - len(dst)
	if f.Columns == nil && len(f.Values) == d {
		copy(dst, f.Values[first:])
		return
	}
	clear(dst)
	for k := len(f.Columns) - 1; k >= 0 && int(f.Columns[k]) >= first; k-- {
		dst[int(f.Columns[k])-first] = f.Values[k]
	}
}

// An observation is what a classifier sees in one row.
type observation struct {
	z         []float32 // the embedding
	closeness []float32 // to each prototype
	distance  float32   // to the nearest
	evidence

	encoded, weights, logits, probabilities []float32 // scratch space
}

// observe sets all of o but its votes.
func (c *Classifier) observe(o *observation, r Row) {
	o.z = append(o.z[:0], r.Code...)
	if c.normalize {
		asm.Normalize(o.z, o.z)
	}
	o.closeness = slice.Resize(o.closeness, len(c.voters.counts))
	o.weights = slice.Resize(o.weights, len(c.voters.counts))
	o.distance = c.voters.closeness(o.closeness, o.z)
	for _, perLabel := range []*[]float32{&o.votes, &o.head, &o.logits, &o.probabilities} {
		*perLabel = slice.Resize(*perLabel, len(c.Labels))
		clear(*perLabel)
	}
	o.logSizes = c.logSizes
	if c.head != nil {
		input := r.Code
		if c.head.Probe {
			width, _ := c.head.Weights.Dims()
			o.encoded = slice.Resize(o.encoded, width)
			r.Last(o.encoded, c.features)
			input = o.encoded
		}
		mat.MulVec(o.head, c.head.Weights.T(), input)
		asm.Axpy(1, c.head.Bias, o.head)
	}
}

// Predict ranks the top labels for a row. It rejects nothing.
func (c *Classifier) Predict(r Row, top int) Prediction {
	o := parallel.Get[observation]()
	defer parallel.Put(o)
	c.observe(o, r)
	if r.Own != nil && !c.rule.Tags { // They share a total of 1, which tags do not.
		copy(o.logits, r.Own)
		copy(o.probabilities, r.Own)
	} else {
		if c.rule.Sharpness != 0 {
			c.voters.vote(o.votes, o.weights, o.closeness, c.rule.Bandwidth, c.rule.Balance)
		}
		c.rule.logits(o.logits, o.evidence)
		if c.offsets != nil {
			asm.Axpy(1, c.offsets, o.logits)
		}
		c.rule.probabilities(o.probabilities, o.logits)
		c.rule.favourRare(o.logits, c.logSizes)
	}
	guess := func(label int) Guess {
		distance := math.Sqrt(float64(asm.SquaredDistance(o.z, c.Means.Row(label))))
		return Guess{c.Labels[label], float64(o.probabilities[label]), float32(distance)}
	}
	p := Prediction{Familiarity: c.rule.Familiarity.of(o.distance, r.Coverage)}
	if c.rule.Tags {
		p.Tags = []Guess{}
		for label, logit := range o.logits {
			if float64(logit) > c.rule.Threshold {
				p.Tags = append(p.Tags, guess(label))
			}
		}
		slices.SortStableFunc(p.Tags, func(a, b Guess) int { return cmp.Compare(b.Confidence, a.Confidence) })
	}
	guesses := make([]Guess, min(max(top, 1), len(c.Labels)))
	for k := range guesses {
		label := greatest(o.logits)
		guesses[k], o.logits[label] = guess(label), float32(math.Inf(-1))
	}
	p.Guess, p.Others = guesses[0], guesses[1:]
	return p
}

// greatest returns the index of the first of the greatest values.
func greatest(values []float32) int { return max(0, slices.Index(values, asm.Max(values))) }
