// Package autoencoder learns codes for bags of words or tags, by asking a narrow
// layer to reproduce its input. It can then suggest the tags that a row lacks.
//
// Each feature, such as a tf-idf weight, is read as the probability that it is
// present. One matrix W both encodes and decodes:
//
//	h = σ(xW + b)      y = σ(hWᵀ + c)      loss = −Σ x log y + (1 − x) log(1 − y)
//
// The hidden units' weight vectors, W's columns, are the components. Frequent
// features explain most of the loss, so without a penalty many units learn
// nearly the same thing. Input dropout makes the model restore what was hidden
// from it, which is the very task of suggesting tags.
package autoencoder

import (
	"context"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

func init() { network.Register(Family{}) }

// Family is the autoencoder as a [network.Family]. Features must not be negative. If
// any exceeds 1, all are divided by the greatest. A code holds the hidden units'
// activations.
type Family struct{}

// Name returns "autoencoder".
func (Family) Name() string { return "autoencoder" }

// Needs asks for nothing.
func (Family) Needs() network.Needs { return network.Needs{} }

// Defaults returns the default settings for n rows.
func (Family) Defaults(n int) network.Settings {
	return network.Settings{
		Components: 50, Steps: max(600, n/32), Batch: 128, Rate: 0.03, Dropout: 0.3, Balance: 0.5, Lambda: 0.1,
	}
}

// Start implements [network.Family].
func (Family) Start(ctx context.Context, t network.Training) (network.Trainable, error) {
	means, greatest, err := latent.Survey(ctx, t.Rows)
	if err != nil {
		return nil, err
	}
	d, m := len(means), t.Components
	n := &learner[float32]{Base: latent.NewBase[float32](d, m, m), scale: 1 / max(1, greatest)}
	latent.Feed(&n.Base, t, true)
	n.Weights.Randomize(0.05, t.Seed)
	for j, mean := range means { // start from each feature's frequency
		p := min(max(float64(mean*n.scale), 1e-6), 1-1e-6)
		n.Weights.Visible[j] = float32(math.Log(p / (1 - p)))
	}
	return trainable{n}, nil
}

// trainable is a learner that can become an encoder.
type trainable struct {
	*learner[float32]
}

// Encoder implements [network.Trainable].
func (t trainable) Encoder() (network.Encoder, []float32) { return &encoder{t.Weights, t.scale}, nil }

// learner is an autoencoder in training, on batches of B rows. Its encoder is the network, and
// its decoder is part of the objective.
type learner[T mat.Float] struct {
	latent.Base[T]
	scale T // brings the features into [0, 1]

	x      *mat.CSR[T]
	h      *mat.Dense[T] // B×m
	y      mat.Dense[T]  // B×d: the logits, and then their gradient
	logs   mat.Dense[T]  // a row of d for each task
	losses [tasks]float64
}

const tasks = 8

// encode sets h to the codes of x.
func encode[T mat.Float](h *mat.Dense[T], x *data.Batch[T], p *latent.Parameters[T], scale T) {
	x.Mul(h, p.W)
	mat.Scale(scale, h)
	mat.AddToRows(h, 1, p.Hidden)
	rows, _ := h.Dims()
	for i := range rows {
		asm.Sigmoid(h.Row(i), h.Row(i))
	}
}

// Forward implements [network.Network].
func (n *learner[T]) Forward(h *mat.Dense[T], rows []int, step train.Step[T]) error {
	if err := n.Read(rows, step); err != nil {
		return err
	}
	h.Resize(len(rows), n.Components)
	encode(h, n.Noisy, n.Weights, n.scale)
	n.h = h
	return nil
}

// Loss implements [network.Objective].
func (n *learner[T]) Loss(dh, h *mat.Dense[T]) (float64, error) {
	b, d := n.X.Dims()
	n.y.Resize(b, d)
	n.logs.Resize(tasks, d)
	n.x = n.X.Nonzeros()
	mat.Mul(&n.y, h, n.Weights.W.T())
	parallel.For(tasks, n)
	mat.Mul(dh, &n.y, n.Weights.W)
	return asm.Sum(n.losses[:]) / float64(b), nil
}

// Backward implements [network.Network].
func (n *learner[T]) Backward(dh *mat.Dense[T]) {
	for i, h := range n.h.Data() {
		dh.Data()[i] *= h * (1 - h)
	}
	mat.ColumnSums(n.Grad.Visible, &n.y)
	mat.ColumnSums(n.Grad.Hidden, dh)

	// W serves twice, so its gradient is the encoder's plus the decoder's.
	mat.Scale(n.scale, dh)
	n.Noisy.MulT(n.Grad.W, dh)
	mat.MulAdd(n.Grad.W, 1, n.y.T(), n.h)
}

// Do turns some rows of logits l into their loss and gradient. The loss is
// −log σ(−l) − x·l, which needs x only where it is not zero, and its gradient is σ(l) − x.
func (n *learner[T]) Do(task int) {
	b, _ := n.y.Dims()
	loss, logs := 0.0, n.logs.Row(task)
	for i := task * b / tasks; i < (task+1)*b/tasks; i++ {
		y := n.y.Row(i)
		columns, values := n.x.Row(i)
		asm.Axpy(1, n.Weights.Visible, y)
		for k, j := range columns {
			loss -= float64(n.scale * values[k] * y[j])
		}
		asm.Scale(-1, y)
		asm.Sigmoid(y, y)
		asm.Log(logs, y)
		loss -= float64(asm.Sum(logs))
		asm.Affine(y, -1/T(b), y, 1/T(b))
		for k, j := range columns {
			y[j] -= n.scale * values[k] / T(b)
		}
	}
	n.losses[task] = loss
}

// encoder is a trained autoencoder.
type encoder struct {
	p     *latent.Parameters[float32]
	scale float32
}

// Width returns the number of hidden units.
func (e *encoder) Width() int { return len(e.p.Hidden) }

// Encode sets each row of z to the code of that row of x.
func (e *encoder) Encode(z *mat.Dense[float32], x *data.Batch[float32]) { encode(z, x, e.p, e.scale) }

// Components returns the hidden units' weights, as columns.
func (e *encoder) Components() *mat.Dense[float32] { return e.p.W }

// Store adds e to a model file.
func (e *encoder) Store(f *modelfile.File) {
	e.p.Store(f)
	f.Set("input_scale", e.scale)
}

// Restore implements [network.Family].
func (Family) Restore(f *modelfile.File, features int) (network.Encoder, error) {
	p, err := latent.RestoreParameters(f, features)
	if err != nil {
		return nil, err
	}
	e := &encoder{p: p}
	return e, f.Get("input_scale", &e.scale)
}
