package layers

// This file holds the encoder of a linear metric, and the network that trains it.

import (
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

const linearKind = "metric"

// linear is the encoder z = x·A. It is trained on standardized features, and keeps
// their mean and scale so that it can be trained further.
type linear struct {
	weights     *mat.Dense[float32] // d×m, so that a sparse row picks whole rows of it
	mean, scale []float32
}

// unstandardize turns weights for x's standardized features, which it overwrites, into
// weights and a bias for the raw ones.
func unstandardize(a *mat.Dense[float32], x *scaled.Rows) (*linear, []float32) {
	_, m := a.Dims()
	sums, bias := make([]float64, m), make([]float32, m)
	for j, scale := range x.Scale {
		asm.Scale(scale, a.Row(j))
		for c, w := range a.Row(j) {
			sums[c] -= float64(x.Mean[j]) * float64(w)
		}
	}
	for c, sum := range sums {
		bias[c] = float32(sum)
	}
	return &linear{weights: a, mean: x.Mean, scale: x.Scale}, bias
}

func (l *linear) Width() int {
	_, m := l.weights.Dims()
	return m
}

func (l *linear) Encode(z *mat.Dense[float32], x *data.Batch[float32]) { x.Mul(z, l.weights) }

// EncodeRow is Encode for one row, which is dense if columns is nil.
func (l *linear) EncodeRow(z []float32, columns []int32, values []float32) {
	if columns == nil {
		mat.MulVec(z, l.weights.T(), values)
	} else {
		asm.Combine(z, values, columns, l.weights.Data(), len(z))
	}
}

// Components returns the weights for the standardized features.
func (l *linear) Components() *mat.Dense[float32] {
	a := l.weights.Clone()
	for j, scale := range l.scale {
		if scale != 0 {
			asm.Scale(1/scale, a.Row(j))
		}
	}
	return a
}

func (l *linear) Store(f *modelfile.File) {
	nn.StoreColumns(f, "weight", l.weights)
	l.storeScaling(f)
}

func (l *linear) storeScaling(f *modelfile.File) {
	modelfile.SetFloats(f, "training.mean", l.mean)
	modelfile.SetFloats(f, "training.scale", l.scale)
}

func restoreLinear(f *modelfile.File, features int) (network.Encoder, error) {
	weights, err := nn.RestoreColumns(f, "weight", features, -1)
	if err != nil {
		return nil, err
	}
	l := &linear{weights: weights}
	return l, l.restoreScaling(f, features)
}

func (l *linear) restoreScaling(f *modelfile.File, features int) (err error) {
	if l.mean, err = modelfile.Floats[float32](f, "training.mean", features); err != nil {
		return err
	}
	l.scale, err = modelfile.Floats[float32](f, "training.scale", features)
	return err
}

func (l *linear) scaling() (mean, scale []float32) { return l.mean, l.scale }

func (l *linear) resume(centre []float32, spare int) stack {
	return newLinearNetwork(l.Components(), centre, spare)
}

func (l *linear) withFeatures(at int, mean, scale []float32) resumable {
	m := l.Width()
	weights := slices.Concat(l.weights.Data()[:at*m], make([]float32, len(mean)*m), l.weights.Data()[at*m:])
	return &linear{
		weights: mat.FromSlice(len(l.mean)+len(mean), m, weights),
		mean:    slices.Concat(l.mean[:at], mean, l.mean[at:]),
		scale:   slices.Concat(l.scale[:at], scale, l.scale[at:]),
	}
}

// expanded gives the other features the scale 0, so that no further training reads them either.
func (l *linear) expanded(inputs []int, d int) resumable {
	wide := &linear{mat.New[float32](d, l.Width()), make([]float32, d), make([]float32, d)}
	for k, j := range inputs {
		copy(wide.weights.Row(j), l.weights.Row(k))
		wide.mean[j], wide.scale[j] = l.mean[k], l.scale[k]
	}
	return wide
}

// linearNetwork is a linear map in training.
type linearNetwork struct {
	input[float32]
	params *nn.Params[float32]
}

func newLinearNetwork(a *mat.Dense[float32], centre []float32, spare int) linearNetwork {
	layer, params := newInput(a, centre, spare)
	return linearNetwork{layer, params}
}

func (n linearNetwork) task() train.Task[float32] {
	_, m := n.Weights().Dims()
	task := train.Task[float32]{Weights: n.params.Weights, Grad: n.params.Grad}
	n.Join(&task, m)
	return task
}

func (n linearNetwork) weightScale() float64 { return rootMeanSquare(n.Weights()) }

func (n linearNetwork) encoder(x *scaled.Rows) (network.Encoder, []float32) {
	offset := n.Offset()
	encoder, bias := unstandardize(n.Weights(), x)
	asm.Axpy(1, offset, bias)
	return encoder, bias
}

// Linear returns the encoder and the bias that have the weights a for x's standardized features.
// It overwrites a.
func Linear(a *mat.Dense[float32], x *scaled.Rows) (network.Encoder, []float32) {
	return unstandardize(a, x)
}
