// Package ensemble trains several linear classifiers side by side, and averages
// their probabilities.
//
// Each member has a softmax and a cross-entropy of its own. One loss on the
// averaged logits would be a single linear model, whatever the number of members.
// But then each member solves the same convex problem, and all reach the same
// answer. The penalty keeps them apart: a member's weights, for all features and
// classes, are one component.
//
// With C classes and K members, column c·K + k of the d×CK weights belongs to
// member k. The same memory, read as dC×K, has a member in each column.
package ensemble

import (
	"context"
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

func init() { network.Register(Family{}) }

// maxWeights bounds features × classes × members: 4 GiB with the optimizer's state.
const maxWeights = 1 << 28

// Family is the ensemble as a [network.Family]. Its components are the members. A row
// with several labels belongs to each in equal shares. A code holds the square roots
// of the classes' probabilities, in the order of the sorted labels.
type Family struct{}

// Name returns "ensemble".
func (Family) Name() string { return "ensemble" }

// Needs asks for labels and centred rows.
func (Family) Needs() network.Needs { return network.Needs{Labels: true, Centred: true, Members: true} }

// Defaults returns the default settings for n rows.
func (Family) Defaults(n int) network.Settings {
	return network.Settings{Components: 5, Steps: max(400, n/64), Batch: 256, Rate: 0.1, Balance: 0.5, Lambda: 0.1}
}

// Start implements [network.Family].
func (Family) Start(_ context.Context, t network.Training) (network.Trainable, error) {
	rows, d := t.Rows.Dims()
	groups, members := t.Similarity.Groups(), t.Components
	if size := int64(d) * int64(len(groups)) * int64(members); size > maxWeights {
		return nil, fmt.Errorf("%w: %d members for %d features and %d classes have %d weights, and the limit is %d",
			fault.ErrOptions, members, d, len(groups), size, maxWeights)
	}
	width := len(groups) * members
	n := &learner[float32]{Base: latent.NewBase[float32](d, width, members), classes: make([][]int, rows)}
	latent.Feed(&n.Base, t, false)
	for class, group := range groups {
		for _, row := range group {
			n.classes[row] = append(n.classes[row], class)
		}
	}
	n.Weights.Randomize(0.1, t.Seed)
	return trainable{n, t.Mean, t.Scale}, nil
}

// trainable is a learner that can become an encoder.
type trainable struct {
	*learner[float32]
	mean, scale []float32 // by which the rows were standardized
}

// Encoder implements [network.Trainable].
func (t trainable) Encoder() (network.Encoder, []float32) {
	for j, scale := range t.scale {
		asm.Scale(scale, t.Weights.W.Row(j))
		asm.Axpy(-t.mean[j], t.Weights.W.Row(j), t.Weights.Hidden)
	}
	return &encoder{t.Weights, t.Components}, nil
}

// learner is an ensemble in training. Its embeddings are the B×CK logits.
type learner[T mat.Float] struct {
	latent.Base[T]
	classes [][]int // each row's classes
	member  []T     // C: one member's probabilities
}

// softmax sets p to member k's probabilities, given all members' logits, and
// returns the logarithm of its denominator.
func softmax[T mat.Float](p, logits []T, k int) T {
	members := len(logits) / len(p)
	for c := range p {
		p[c] = logits[c*members+k]
	}
	return asm.Softmax(p, p)
}

// Forward implements [network.Network].
func (n *learner[T]) Forward(z *mat.Dense[T], rows []int, step train.Step[T]) error {
	if err := n.Read(rows, step); err != nil {
		return err
	}
	z.Resize(len(rows), len(n.Weights.Hidden))
	n.Noisy.Mul(z, n.Weights.W)
	mat.AddToRows(z, 1, n.Weights.Hidden)
	return nil
}

// Backward implements [network.Network].
func (n *learner[T]) Backward(dz *mat.Dense[T]) {
	n.Noisy.MulT(n.Grad.W, dz)
	mat.ColumnSums(n.Grad.Hidden, dz)
}

// Loss implements [network.Objective].
func (n *learner[T]) Loss(grad, z *mat.Dense[T]) (loss float64, _ error) {
	n.member = slice.Resize(n.member, len(n.Weights.Hidden)/n.Components)
	clear(grad.Data())
	weight := 1 / T(len(n.Rows)*n.Components)
	for i, row := range n.Rows {
		logits, dz, own := z.Row(i), grad.Row(i), n.classes[row]
		for k := 0; k < n.Components && len(own) > 0; k++ {
			crossEntropy := softmax(n.member, logits, k)
			for _, c := range own {
				crossEntropy -= logits[c*n.Components+k] / T(len(own))
				n.member[c] -= 1 / T(len(own))
			}
			loss += float64(weight * crossEntropy)
			for c, slope := range n.member {
				dz[c*n.Components+k] = weight*slope + 0x1p-60 // which keeps subnormal numbers out of the product
			}
		}
	}
	return loss, nil
}

// encoder is a trained ensemble.
type encoder struct {
	p       *latent.Parameters[float32]
	members int
}

// Width returns the number of classes.
func (e *encoder) Width() int { return len(e.p.Hidden) / e.members }

// Probabilities sets each row of p to the mean of the members' probabilities for that row of x.
func (e *encoder) Probabilities(p *mat.Dense[float32], x *data.Batch[float32]) {
	n, _ := x.Dims()
	logits, member := mat.New[float32](n, len(e.p.Hidden)), make([]float32, e.Width())
	x.Mul(logits, e.p.W)
	mat.AddToRows(logits, 1, e.p.Hidden)
	mat.Fill(p, 0)
	for i := range n {
		for k := range e.members {
			softmax(member, logits.Row(i), k)
			asm.Axpy(1/float32(e.members), member, p.Row(i))
		}
	}
}

// Encode sets each row of z to the code of that row of x.
func (e *encoder) Encode(z *mat.Dense[float32], x *data.Batch[float32]) {
	e.Probabilities(z, x)
	n, _ := x.Dims()
	for i := range n {
		for c, p := range z.Row(i) {
			z.Set(i, c, float32(math.Sqrt(float64(p))))
		}
	}
}

// Components returns the members, as columns.
func (e *encoder) Components() *mat.Dense[float32] {
	return mat.FromSlice(len(e.p.W.Data())/e.members, e.members, e.p.W.Data())
}

// Store adds e to a model file.
func (e *encoder) Store(f *modelfile.File) {
	e.p.Store(f)
	f.Set("members", e.members)
}

// Restore implements [network.Family].
func (Family) Restore(f *modelfile.File, features int) (network.Encoder, error) {
	p, err := latent.RestoreParameters(f, features)
	if err != nil {
		return nil, err
	}
	e := &encoder{p: p}
	var labels []string
	if f.Get("members", &e.members) != nil || e.members < 1 || len(p.Hidden)%e.members != 0 ||
		f.Has("labels") && (f.Get("labels", &labels) != nil || len(labels) != e.Width()) {
		return nil, fmt.Errorf("%w: its members and labels do not fit its weights", modelfile.ErrDamaged)
	}
	return e, nil
}
