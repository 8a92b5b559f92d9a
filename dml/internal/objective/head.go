package objective

// This file holds the loss that trains a classifier's head along with the embeddings.
//
// A neighbour loss asks only that a row's nearest rows be of its class. That says little about how
// probable a class is where classes overlap, and nothing about which of its tags a row shares with a
// neighbour. A head is a linear layer from the embedding z to a logit for each label:
//
//	l = z·H + b
//
// If rows have one label each, the loss is the cross-entropy of softmax(l). If they have tags, it is the
// sum of the cross-entropies of each tag's sigmoid. Either way the gradient for l is the probabilities
// less the targets, which are 1 for a row's labels and otherwise 0.
//
// The other loss is a support vector machine's squared hinge, max(0, 1 − y·l)²/4 for each label, where y is
// +1 for a row's labels and otherwise −1. It ignores a row once that is clearly right, and so suits tags that
// the text leaves in no doubt.

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

// The names of the losses that have a head.
const (
	Softmax    = "softmax"     // the head's loss alone
	NCASoftmax = "nca-softmax" // that, and NCA on the same embeddings
	NCAHinge   = "nca-hinge"   // the same with the squared hinge
)

func init() {
	for _, loss := range []Loss{
		{Name: Softmax}, {Name: NCASoftmax, UnitLength: true, Neighbours: true},
		{Name: NCAHinge, UnitLength: true, Neighbours: true},
	} {
		loss.Head = true
		loss.New = func(c Classes) network.Objective[float32] { return newHeadLoss[float32](c, loss.Name) }
		register(loss)
	}
}

// A Head gives each label a logit, from an embedding that is not scaled to unit length.
type Head struct {
	Weights *mat.Dense[float32] // components × labels
	Bias    []float32

	// Probe says that it reads a pretrained encoder's vector instead, which ends a row's features.
	Probe bool
}

// A HeadTrainer is an objective that trains a [Head]. The network must leave it [HeadSize] weights.
type HeadTrainer interface {
	// Start gives the head its weights and their gradient. They are to be of the given typical size.
	Start(weights, grad []float32, size float64)

	// Head returns what it has learned.
	Head() *Head
}

// HeadSize returns the number of weights in a head.
func HeadSize(components, labels int) int { return (components + 1) * labels }

// headLoss differentiates the head's loss on batches.
type headLoss[T mat.Float] struct {
	network.Batches
	neighbours  *batchLoss[T] // or nil
	ncaWeight   T
	labels      [][]int // of each row
	tags, hinge bool
	prior       []T // the logits of the labels' shares of a batch

	// Adam moves all weights by about one step. So H and b are stored divided by a gain, which makes
	// that step suit them. b is the last row.
	stored, grad *mat.Dense[T]
	gain         T

	logits, dNeighbours mat.Dense[T]
	scratch             []T
}

func newHeadLoss[T mat.Float](c Classes, name string) *headLoss[T] {
	groups := c.Similarity.Groups()
	l := &headLoss[T]{Batches: c.Batches(), labels: make([][]int, c.Similarity.Len()), tags: c.Tags}
	l.ncaWeight, l.gain = 1, 0.3
	if name == NCAHinge {
		l.hinge, l.gain = true, 3
	} else if c.Tags { // The sum over many tags would drown the neighbours' loss.
		l.ncaWeight = min(4, max(1, T(len(groups))/5))
	}
	if name != Softmax {
		l.neighbours = &batchLoss[T]{loss: NCA, temperature: c.Temperature, similarity: c.Similarity}
	}
	for label, group := range groups {
		for _, row := range group {
			l.labels[row] = append(l.labels[row], label)
		}
		size := float64(len(group))
		if c.Tags || l.hinge {
			l.prior = append(l.prior, T(math.Log(size/(float64(len(l.labels))-size+1))))
		} else {
			l.prior = append(l.prior, T((1-c.Balance)*math.Log(size)))
		}
	}
	if c.Tags { // A row without tags teaches the head too.
		l.Sampler = data.NewSampler(network.WithUnlabelled(c.Similarity), c.Batch, c.Balance, c.Seed)
	}
	return l
}

func (l *headLoss[T]) Start(weights, grad []T, size float64) {
	labels := len(l.prior)
	l.stored, l.grad = mat.FromSlice(len(weights)/labels, labels, weights),
		mat.FromSlice(len(grad)/labels, labels, grad)
	l.gain /= T(size)
}

// split returns the rows of a that belong to H, and the one that belongs to b.
func split[T mat.Float](a *mat.Dense[T]) (h *mat.Dense[T], b []T) {
	rows, labels := a.Dims()
	return a.Slice(0, rows-1, 0, labels), a.Row(rows - 1)
}

func (l *headLoss[T]) Head() *Head {
	all := mat.New[float32](l.stored.Dims())
	mat.Convert(all, l.stored)
	mat.Scale(float32(l.gain), all)
	h, b := split(all)
	for label, logit := range l.prior {
		b[label] += float32(logit)
	}
	return &Head{Weights: h.Clone(), Bias: b}
}

// Loss implements [network.Objective].
func (l *headLoss[T]) Loss(dz, z *mat.Dense[T]) (loss float64, err error) {
	h, b := split(l.stored)
	l.logits.Resize(len(l.Rows), len(b))
	mat.Mul(&l.logits, z, h)
	mat.AddToRows(&l.logits, 1, b)
	mat.Scale(l.gain, &l.logits)
	mat.AddToRows(&l.logits, 1, l.prior)
	rowLoss := l.crossEntropy
	if l.hinge {
		rowLoss = squaredHinge[T]
	}
	for i, row := range l.Rows {
		loss += rowLoss(l.logits.Row(i), l.labels[row]) / float64(len(l.Rows))
	}
	mat.Scale(l.gain/T(len(l.Rows)), &l.logits)
	dH, dB := split(l.grad)
	mat.Mul(dH, z.T(), &l.logits)
	mat.ColumnSums(dB, &l.logits)
	mat.Mul(dz, &l.logits, h.T())
	if l.neighbours == nil {
		return loss, nil
	}
	l.neighbours.Rows = l.Rows
	l.dNeighbours.Resize(z.Dims())
	more, err := l.neighbours.Loss(&l.dNeighbours, z)
	mat.AddScaled(dz, l.ncaWeight, &l.dNeighbours)
	return loss + float64(l.ncaWeight)*more, err
}

// squaredHinge returns the loss of one row, and replaces its logits with the gradient for them.
func squaredHinge[T mat.Float](logits []T, own []int) (loss float64) {
	flipOwn := func() {
		for _, label := range own {
			logits[label] *= -1
		}
	}
	flipOwn()
	for k, logit := range logits {
		logits[k] = max(0, 1+logit) / 2
	}
	flipOwn()
	return float64(asm.Dot(logits, logits))
}

// crossEntropy returns the loss of one row, and replaces its logits with the gradient for them.
func (l *headLoss[T]) crossEntropy(logits []T, own []int) (loss float64) {
	for _, label := range own {
		loss -= float64(logits[label])
	}
	if l.tags { // −log(1 − σ(l)) = −log σ(−l), and σ(l) = 1 − σ(−l)
		l.scratch = slice.Resize(l.scratch, len(logits))
		for k, logit := range logits {
			logits[k] = -min(logit, 60) // which keeps σ(−l) above 0
		}
		asm.Sigmoid(logits, logits)
		asm.Log(l.scratch, logits)
		loss -= float64(asm.Sum(l.scratch))
		asm.Affine(logits, -1, logits, 1)
	} else {
		loss += float64(asm.Softmax(logits, logits))
		asm.Affine(logits, 1, logits, 0x1p-60) // which keeps subnormal numbers out of the products
	}
	for _, label := range own {
		logits[label]--
	}
	return loss
}
