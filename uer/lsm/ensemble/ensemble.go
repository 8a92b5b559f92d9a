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
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
)

func init() { dml.Register(Family{}) }

// maxWeights bounds features × classes × members: 4 GiB with the optimizer's state.
const maxWeights = 1 << 28

// Family is the ensemble as a [dml.Family]. Its components are the members. A row
// with several labels belongs to each in equal shares. A code holds the square roots
// of the classes' probabilities, in the order of the labels of [dml.Model.ClassMeans].
type Family struct{}

// Name returns "ensemble".
func (Family) Name() string { return "ensemble" }

// Needs asks for labels and centred rows.
func (Family) Needs() dml.Needs { return dml.Needs{Labels: true, Centred: true, Members: true} }

// Defaults returns the default settings for n rows.
func (Family) Defaults(n int) dml.Settings {
	return dml.Settings{Components: 5, Steps: max(400, n/64), Batch: 256, Rate: 0.1, Balance: 0.5, Lambda: 0.1}
}

// Train implements [dml.Family].
func (Family) Train(ctx context.Context, t dml.Training) (dml.Encoder, error) {
	rows, d := t.Rows.Dims()
	groups, members := t.Similarity.Groups(), t.Settings.Components
	if size := int64(d) * int64(len(groups)) * int64(members); size > maxWeights {
		return nil, fmt.Errorf("%w: %d members for %d features and %d classes have %d weights, and the limit is %d",
			dml.ErrOptions, members, d, len(groups), size, maxWeights)
	}
	width := len(groups) * members
	n := network[float32]{
		p: latent.NewParameters[float32](d, width), grad: latent.NewParameters[float32](d, width),
		members: members, classes: make([][]int, rows),
	}
	for class, group := range groups {
		for _, row := range group {
			n.classes[row] = append(n.classes[row], class)
		}
	}
	n.p.Randomize(0.1, t.Settings.Seed)
	learner := latent.Learner{Weights: n.p, Grad: n.grad, Components: members, Gradient: n.gradient}
	if err := latent.Descend(ctx, t, learner); err != nil {
		return nil, err
	}
	for j, scale := range t.Scale {
		asm.Scale(scale, n.p.W.Row(j))
		asm.Axpy(-t.Mean[j], n.p.W.Row(j), n.p.Hidden)
	}
	return &encoder{n.p, members}, nil
}

// network is an ensemble in training.
type network[T mat.Float] struct {
	p, grad *latent.Parameters[T]
	members int
	classes [][]int // each row's classes

	z, dz  mat.Dense[T] // B×CK: the logits, and their gradient
	member []T          // C: one member's probabilities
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

func (n *network[T]) gradient(step latent.Step[T]) (loss float64, err error) {
	b, width := len(step.Rows), len(n.p.Hidden)
	n.z.Resize(b, width)
	n.dz.Resize(b, width)
	if n.member == nil {
		n.member = make([]T, width/n.members)
	}
	step.Noisy.Mul(&n.z, n.p.W)
	mat.AddToRows(&n.z, 1, n.p.Hidden)
	clear(n.dz.Data())
	weight := 1 / T(b*n.members)
	for i, row := range step.Rows {
		logits, dz, own := n.z.Row(i), n.dz.Row(i), n.classes[row]
		for k := 0; k < n.members && len(own) > 0; k++ {
			crossEntropy := softmax(n.member, logits, k)
			for _, c := range own {
				crossEntropy -= logits[c*n.members+k] / T(len(own))
				n.member[c] -= 1 / T(len(own))
			}
			loss += float64(weight * crossEntropy)
			for c, slope := range n.member {
				dz[c*n.members+k] = weight*slope + 0x1p-60 // which keeps subnormal numbers out of the product
			}
		}
	}
	penalty, err := step.OnOutputs(&n.z, &n.dz)
	step.Noisy.MulT(n.grad.W, &n.dz)
	mat.ColumnSums(n.grad.Hidden, &n.dz)
	return loss + penalty, err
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

// Restore implements [dml.Family].
func (Family) Restore(f *modelfile.File, features int) (dml.Encoder, error) {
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
