package layers

// This file holds the network with which a pretrained encoder is fine-tuned. With v the encoder's pooled
// vector, and u = v/‖v‖ its embedding:
//
//	z = (u − mean)·A
//
// The projection A starts as a multiple of the identity, and is what a penalty on the weights acts on. A step
// along v leaves u as it is, so on the way back dv = (du − u·(u·du))/‖v‖.

import (
	"context"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml/transformer"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/train"
)

// A is stored at the size of the encoder's own weights, so that one rate suits both.
const storedSize = 0.05

// A Tuned is an encoder in training, with its projection.
type Tuned struct {
	*transformer.Trainable
	Dropout float64
	Inputs  []int // the input that each row number stands for; nil if they are the same

	ctx        context.Context
	projection uer.Components[float32]
	mean       []float32
	gain       float32 // makes z of the stored A have a mean square of 1 at the start

	u, du   mat.Dense[float32]
	inverse []float32 // each 1/‖v‖
	err     error     // of the latest backward pass
}

// NewTuned returns the network of an encoder and its inputs, whose embeddings have the given mean. spare is the
// number of weights to leave for the objective. Its steps obey ctx.
func NewTuned(
	ctx context.Context, e *transformer.Encoder, documents, queries []string, mean []float32, spare int,
) (*Tuned, error) {
	d := e.Width()
	t, err := e.Trainable(ctx, documents, queries, d*d+spare)
	if err != nil {
		return nil, err
	}
	n, at := &Tuned{Trainable: t, ctx: ctx, mean: mean}, len(t.Weights)-spare-d*d
	n.projection.Weights = mat.FromSlice(d, d, t.Weights[at:][:d*d])
	n.projection.Grad = mat.FromSlice(d, d, t.Grad[at:][:d*d])
	for j := range d {
		n.projection.Weights.Set(j, j, storedSize)
	}
	n.gain = float32(1 / storedSize / math.Sqrt(max(1-float64(asm.Dot(mean, mean)), 0.01)))
	return n, nil
}

// Parameters returns the encoder's weights, then the projection's, and then the spare ones.
func (n *Tuned) Parameters() train.Task[float32] {
	return train.Task[float32]{Weights: n.Weights, Grad: n.Grad, Components: []uer.Components[float32]{n.projection}}
}

// Embed sets u to the encoder's embeddings of some inputs. It changes no weight.
func (n *Tuned) Embed(u *mat.Dense[float32], inputs []int) error {
	const chunk = 256 // which bounds the memory for images
	for first := 0; first < len(inputs); first += chunk {
		end := min(first+chunk, len(inputs))
		if err := n.embed(&n.u, inputs[first:end], 0, 0); err != nil {
			return err
		}
		mat.Copy(u.Slice(first, end, 0, len(n.mean)), &n.u)
	}
	return nil
}

func (n *Tuned) embed(u *mat.Dense[float32], inputs []int, dropout float64, seed uint64) error {
	u.Resize(len(inputs), len(n.mean))
	if err := n.Trainable.Forward(n.ctx, u, inputs, dropout, seed); err != nil {
		return err
	}
	n.inverse = slice.Resize(n.inverse, len(inputs))
	for i := range inputs {
		n.inverse[i] = asm.Normalize(u.Row(i), u.Row(i))
	}
	return nil
}

// Forward resizes z, and sets it for the given rows.
func (n *Tuned) Forward(z *mat.Dense[float32], rows []int, step train.Step[float32]) error {
	if n.Inputs != nil {
		rows = slice.Pick(n.Inputs, rows)
	}
	if err := n.embed(&n.u, rows, step.Dropout(n.Dropout), step.Seed); err != nil {
		return err
	}
	mat.AddToRows(&n.u, -1, n.mean)
	z.Resize(n.u.Dims())
	mat.Mul(z, &n.u, n.projection.Weights)
	mat.Scale(n.gain, z)
	return nil
}

// Backward takes the gradient for z. If it is cancelled, [Tuned.Err] says so.
func (n *Tuned) Backward(dz *mat.Dense[float32]) {
	mat.Scale(n.gain, dz)
	mat.MulAdd(n.projection.Grad, 1, n.u.T(), dz)
	n.du.Resize(dz.Dims())
	mat.Mul(&n.du, dz, n.projection.Weights.T())
	mat.AddToRows(&n.u, 1, n.mean)
	for i, inverse := range n.inverse {
		u, du := n.u.Row(i), n.du.Row(i)
		asm.Axpy(-asm.Dot(u, du), u, du)
		asm.Scale(inverse, du)
	}
	n.err = n.Trainable.Backward(n.ctx, &n.du)
}

// Err returns the error of the latest backward pass.
func (n *Tuned) Err() error { return n.err }
