// Package classify labels embeddings. Each class is summed up by a few prototypes (prototypes.go),
// which vote by their nearness (vote.go), under a rule that held-out rows have set (calibrate.go).
package classify

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A Classifier gives labels to the learned part of embeddings. It never changes, and is safe for
// concurrent use.
type Classifier struct {
	Labels []string            // sorted
	Means  *mat.Dense[float32] // a row for each label

	voters prototypes // the means, unless the classifier is calibrated
	rule   Rule
}

// Classes says which rows have each label.
type Classes interface {
	Names() []string // sorted
	Groups() [][]int
}

// Training is a measured map with the labelled rows that it was trained on.
type Training struct {
	Map      *embedding.Map
	Features data.Rows
	Classes  Classes
	Seed     uint64
}

// meanRows is how many rows of a class, at most, go into its mean embedding.
// The mean then has an error of about a twentieth of the class's spread.
const meanRows = 512

// New returns the classifier of some training rows, under a rule from [Calibrate]. If rule is nil,
// the nearest class mean wins.
func New(ctx context.Context, t Training, rule *Rule) (*Classifier, error) {
	metric, groups := t.Map.WithBlend(0), t.Classes.Groups()
	var rows, classOf []int
	for class, group := range groups {
		for _, k := range slice.Sample(len(group), meanRows, t.Seed) {
			rows, classOf = append(rows, group[k]), append(classOf, class)
		}
	}
	c := &Classifier{Labels: t.Classes.Names(), Means: mat.New[float32](len(groups), metric.Components())}
	var z mat.Dense[float32]
	err := rowview.InChunks(ctx, len(rows), false, metric.Features, func(first, end int) error {
		z.Resize(end-first, metric.Components())
		err := metric.EmbedInto(ctx, &z, t.Features, rows[first:end])
		for i, class := range classOf[first:end] {
			asm.Axpy(1/float32(min(len(groups[class]), meanRows)), z.Row(i), c.Means.Row(class))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if rule == nil {
		c.voteByMeans(metric.Variance())
		return c, nil
	}
	c.rule = rule.scaled(metric.Variance())
	c.voters, err = findPrototypes(ctx, metric, t.Features, groups, t.Seed)
	return c, err
}

// voteByMeans makes the class means the prototypes, given the embeddings' variance.
func (c *Classifier) voteByMeans(variance float64) {
	n := len(c.Labels)
	c.voters, c.rule = newPrototypes(c.Means, slices.Repeat([]float32{1}, n), slice.UpTo(n + 1)[1:]), meanRule(variance)
}

// Calibrated reports whether held-out rows set the rule.
func (c *Classifier) Calibrated() bool { return c.rule.Quantiles != nil }

// Guess is one label that a row may have.
type Guess struct {
	Label string

	// Confidence is the probability that the label is right. It is calibrated on
	// held-out rows if the fit checked itself.
	Confidence float64

	// Distance is the distance from the row's embedding to the class's mean.
	Distance float32
}

// Prediction is a model's classification of a row.
type Prediction struct {
	Guess          // the likeliest label, which a rejected row has too
	Others []Guess // the runners-up, likeliest first

	// Rejected says that the answer is "none of these". Unknown says that this is
	// because a text has no feature that the model knows; it is then always rejected.
	Rejected, Unknown bool

	// Familiarity is the share of held-out rows that were less like the training rows
	// than this one, or NaN if the fit did not check itself.
	Familiarity float64
}

type voteScratch struct{ closeness, scores, confidences []float32 }

// Predict ranks the top labels for an embedding. own holds the encoder's own probabilities, if
// it has any. It rejects nothing.
func (c *Classifier) Predict(z, own []float32, top int) Prediction {
	s := parallel.Get[voteScratch]()
	defer parallel.Put(s)
	s.closeness = slice.Resize(s.closeness, len(c.voters.counts))
	s.scores, s.confidences = slice.Resize(s.scores, len(c.Labels)), slice.Resize(s.confidences, len(c.Labels))
	familiarity := c.rule.familiarity(c.voters.closeness(s.closeness, z))
	if own != nil {
		copy(s.scores, own)
		copy(s.confidences, own)
	} else {
		c.voters.score(s.scores, s.closeness, &c.rule)
		c.rule.setConfidences(s.confidences, s.scores)
	}
	guesses := make([]Guess, min(max(top, 1), len(c.Labels)))
	for k := range guesses {
		class := max(0, slices.Index(s.scores, asm.Max(s.scores)))
		s.scores[class] = float32(math.Inf(-1))
		distance := math.Sqrt(float64(asm.SquaredDistance(z, c.Means.Row(class))))
		guesses[k] = Guess{c.Labels[class], float64(s.confidences[class]), float32(distance)}
	}
	return Prediction{Guess: guesses[0], Others: guesses[1:], Familiarity: familiarity}
}
