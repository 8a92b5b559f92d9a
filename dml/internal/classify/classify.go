// Package classify labels embeddings, and says how probable each label is.
//
// There are up to three kinds of evidence for a label: the vote of its class's prototypes
// (prototypes.go, vote.go), the logit of a head that was trained with the embeddings or on a
// pretrained encoder's vectors, and the label's
// size. A rule, which is fitted on held-out rows, weighs them into a probability, and then decides
// (rule.go, calibrate.go).
package classify

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A Classifier gives labels to codes, which are the learned part of embeddings before any scaling to
// unit length. It never changes, and is safe for concurrent use.
type Classifier struct {
	Labels []string            // sorted
	Means  *mat.Dense[float32] // a row for each label

	features  int
	normalize bool
	voters    prototypes      // the means, unless the classifier is calibrated
	head      *objective.Head // or nil
	logSizes  []float32       // the logarithm of each label's rows; for tags, of its odds
	offsets   []float32       // added to each label's logit; or nil
	rule      Rule
}

// Classes says which rows have each label.
type Classes interface {
	Len() int
	Names() []string // sorted
	Groups() [][]int
}

// Training is a measured map with the labelled rows that it was trained on.
type Training struct {
	Map      *embedding.Map
	Head     *objective.Head // or nil
	Tags     bool            // A row may have any number of labels. There must then be a head.
	Features data.Rows
	Classes  Classes
	Seed     uint64

	// Synthetic, if not nil, says how many of each label's rows are not real, but stand for earlier ones.
	Synthetic map[string]int
}

// meanRows is how many rows of a class, at most, go into its mean embedding.
// The mean then has an error of about a twentieth of the class's spread.
const meanRows = 512

// syntheticOffset is added to the logit of a label whose rows are all synthetic. Real rows lie further from
// those than they do from each other, which no held-out row can show. This value about evens the losses of
// old and new classes, on held-out training rows of banking77 and letter.
const syntheticOffset = 2

// New returns the classifier of some training rows, under a rule from [Calibrate]. If rule is nil,
// the head decides, or else the nearest class mean.
func New(ctx context.Context, t Training, rule *Rule) (c *Classifier, err error) {
	c = t.classifier()
	if c.Means, err = t.Means(ctx); err != nil {
		return nil, err
	}
	if rule == nil {
		c.voteByMeans(t.Map.Variance())
		if t.Head != nil {
			c.rule.Sharpness, c.rule.Head, c.rule.Tags = 0, 1, t.Tags
		}
		return c, nil
	}
	c.rule = rule.scaled(t.Map.Variance())
	c.voters, err = findPrototypes(ctx, t.Map.WithBlend(0), t.Features, t.Classes.Groups(), t.Seed)
	return c, err
}

// classifier returns a classifier that has no means, prototypes or rule yet.
func (t Training) classifier() *Classifier {
	c := &Classifier{Labels: t.Classes.Names(), features: t.Map.Features, normalize: t.Map.Normalize, head: t.Head}
	for k, group := range t.Classes.Groups() {
		size := float64(len(group))
		if t.Synthetic != nil && !t.Tags {
			c.offsets = append(c.offsets, float32(syntheticOffset*float64(t.Synthetic[c.Labels[k]])/size))
		}
		if t.Tags {
			size /= float64(t.Classes.Len()) - size + 1
		}
		c.logSizes = append(c.logSizes, float32(math.Log(size)))
	}
	return c
}

// Means returns the mean embedding of each class.
func (t Training) Means(ctx context.Context) (*mat.Dense[float32], error) {
	metric, groups := t.Map.WithBlend(0), t.Classes.Groups()
	var rows, classOf []int
	for class, group := range groups {
		for _, k := range slice.Sample(len(group), meanRows, t.Seed) {
			rows, classOf = append(rows, group[k]), append(classOf, class)
		}
	}
	means := mat.New[float32](len(groups), metric.Components())
	var z mat.Dense[float32]
	return means, rowview.InChunks(ctx, len(rows), false, metric.Features, func(first, end int) error {
		z.Resize(end-first, metric.Components())
		err := metric.EmbedInto(ctx, &z, t.Features, rows[first:end])
		for i, class := range classOf[first:end] {
			asm.Axpy(1/float32(min(len(groups[class]), meanRows)), z.Row(i), means.Row(class))
		}
		return err
	})
}

// voteByMeans makes the class means the prototypes, given the embeddings' variance.
func (c *Classifier) voteByMeans(variance float64) {
	n := len(c.Labels)
	c.voters, c.rule = newPrototypes(c.Means, slices.Repeat([]float32{1}, n), slice.UpTo(n + 1)[1:]), meanRule(variance)
}

// Calibrated reports whether held-out rows set the rule.
func (c *Classifier) Calibrated() bool { return c.rule.Quantiles != nil }

// Head returns the head that was trained with the embeddings, or nil.
func (c *Classifier) Head() *objective.Head {
	if c.head == nil || c.head.Probe {
		return nil
	}
	return c.head
}

// GivesTags reports whether c gives a row any number of labels.
func (c *Classifier) GivesTags() bool { return c.rule.Tags }
