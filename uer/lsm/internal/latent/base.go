// Package latent holds what the latent space models share: their parameters, their
// batches, and the ranking of features.
package latent

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/train"
)

// Base is the part of a network and of an objective that all the models have in common.
type Base[T mat.Float] struct {
	network.Batches
	Weights, Grad *Parameters[T]

	// Components is the number of columns in which the penalty sees W's elements.
	Components int

	Source  func(b *data.Batch[T], rows []int) error
	dropout float64

	// X holds the latest batch, and Noisy the same after input dropout.
	X, Noisy *data.Batch[T]

	x, noisy data.Batch[T]
}

// NewBase returns the base of a model whose W is d×width, and is all zero.
func NewBase[T mat.Float](d, width, components int) Base[T] {
	return Base[T]{Weights: NewParameters[T](d, width), Grad: NewParameters[T](d, width), Components: components}
}

// Feed makes b draw its batches from t. If the rows have labels, batches are balanced by them.
// unlabelled says whether rows that have none are drawn too.
func Feed(b *Base[float32], t network.Training, unlabelled bool) {
	similarity := t.Similarity
	if n, _ := t.Rows.Dims(); similarity == nil || t.Balance == 0 || len(similarity.Groups()) == 0 {
		similarity = data.NewClasses(make([]string, n))
	} else if unlabelled {
		similarity = network.WithUnlabelled(similarity)
	}
	b.Sampler, b.Source, b.dropout = data.NewSampler(similarity, t.Batch, t.Balance, t.Seed), t.Rows.Read, t.Dropout
}

// Parameters implements [network.Network].
func (b *Base[T]) Parameters() train.Task[T] {
	view := func(p *Parameters[T]) *mat.Dense[T] {
		return mat.FromSlice(len(p.W.Data())/b.Components, b.Components, p.W.Data())
	}
	return train.Task[T]{
		Weights: b.Weights.All, Grad: b.Grad.All,
		Components: []uer.Components[T]{{Weights: view(b.Weights), Grad: view(b.Grad)}},
	}
}

// WeightScale implements [network.Trainable]. The rate is Adam's step size itself.
func (*Base[T]) WeightScale() float64 { return 1 }

// Read sets X and Noisy to the given rows.
func (b *Base[T]) Read(rows []int, step train.Step[T]) error {
	b.X, b.Noisy = &b.x, &b.x
	if err := b.Source(b.X, rows); err != nil {
		return err
	}
	if rate := step.Dropout(b.dropout); rate > 0 {
		b.Noisy = &b.noisy
		dropInputs(b.Noisy, b.X, 1-rate, rand.New(rand.NewPCG(step.Seed, 0x1d)))
	}
	return nil
}

// dropInputs sets dst to x after dropout: each value is kept with the given probability,
// and scaled up to preserve its mean.
func dropInputs[T mat.Float](dst, x *data.Batch[T], kept float64, rng *rand.Rand) {
	n, d := x.Dims()
	dst.IsSparse = x.IsSparse
	dst.Sparse.Reset(d)
	if !x.IsSparse {
		dst.Dense.Resize(n, d)
		mat.Copy(&dst.Dense, &x.Dense)
	}
	for i := range n {
		if x.IsSparse {
			dst.Sparse.AppendRow(x.Sparse.Row(i))
			_, values := dst.Sparse.Row(i)
			nn.Thin(values, kept, rng)
		} else {
			nn.Thin(dst.Dense.Row(i), kept, rng)
		}
	}
}

// Survey returns each feature's mean and the greatest value of any, for a model
// that reads features as amounts. A negative value is an error.
func Survey(ctx context.Context, rows data.Rows) (means []float32, greatest float32, err error) {
	n, d := rows.Dims()
	means = make([]float32, d)
	err = data.EachBatch(ctx, rows, func(first int, b *data.Batch[float32]) error {
		x := b.Nonzeros()
		size, _ := x.Dims()
		for i := range size {
			columns, values := x.Row(i)
			for k, j := range columns {
				if values[k] < 0 {
					return fmt.Errorf("%w: feature %d of row %d is %v, but this model takes only amounts, "+
						"such as counts or text alone; "+
						"leave out word vectors, and any numbers beside text or categories, which are centred",
						fault.ErrData, j+1, first+i+1, values[k])
				}
				means[j] += values[k]
			}
			greatest = max(greatest, asm.Max(values))
		}
		return nil
	})
	asm.Scale(1/float32(n), means)
	return means, greatest, err
}
