// Package latent holds what the latent space models share: their parameters, their
// task for the trainer, and the ranking of features.
package latent

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/train"
)

// A Step is one batch, for a model to differentiate its loss on.
type Step[T mat.Float] struct {
	Rows  []int
	X     *data.Batch[T] // those rows
	Noisy *data.Batch[T] // the same after input dropout
	Seed  uint64         // different at every step

	Penalty uer.Penalty[T]
	Lambda  float64
}

// OnOutputs applies the penalty, if it is one on activations, and returns its value.
func (s Step[T]) OnOutputs(z, grad *mat.Dense[T]) (float64, error) {
	return s.Penalty.OnOutputs(z, grad, s.Lambda)
}

// A Learner is a model in training.
type Learner struct {
	Weights, Grad *Parameters[float32]

	// Components is the number of columns in which the penalty sees W's elements.
	Components int

	// LearnsFromUnlabelled puts rows that have no label in batches too.
	LearnsFromUnlabelled bool

	// Gradient sets Grad to the gradient of a batch's mean loss, and returns that loss.
	Gradient func(Step[float32]) (float64, error)
}

// Descend trains l. If the rows have labels, batches are balanced by them.
func Descend(ctx context.Context, t dml.Training, l Learner) error {
	s, similarity := t.Settings, t.Similarity
	if n, _ := t.Rows.Dims(); similarity == nil || s.Balance == 0 || len(similarity.Groups()) == 0 {
		similarity = data.NewClasses(make([]string, n))
	} else if l.LearnsFromUnlabelled {
		similarity = withUnlabelled{similarity}
	}
	view := func(p *Parameters[float32]) *mat.Dense[float32] {
		return mat.FromSlice(len(p.W.Data())/l.Components, l.Components, p.W.Data())
	}
	sampler, rng := data.NewSampler(similarity, s.Batch, s.Balance, s.Seed), rand.New(rand.NewPCG(s.Seed, 0x1d))
	kept := (1 - s.Dropout) * (1 - t.Penalty.Dropout(s.Lambda))
	var x, noisy data.Batch[float32]
	step, drawn := Step[float32]{X: &x, Noisy: &x, Penalty: t.Penalty, Lambda: s.Lambda}, 0
	return t.Run(ctx, train.Task[float32]{
		Weights: l.Weights.All, Grad: l.Grad.All,
		Components: []uer.Components[float32]{{Weights: view(l.Weights), Grad: view(l.Grad)}},
		Gradient: func(wanted train.Step[float32]) (float64, int, error) {
			for ; drawn <= wanted.Batch; drawn++ { // a resumed run passes over the batches that it has had
				step.Rows, step.Seed = sampler.Next(), rng.Uint64()
				if err := t.Rows.Read(&x, step.Rows); err != nil {
					return 0, 0, err
				}
				if kept < 1 {
					step.Noisy = &noisy
					dropInputs(&noisy, &x, kept, rng)
				}
			}
			loss, err := l.Gradient(step)
			return loss, len(step.Rows), err
		},
	})
}

// withUnlabelled makes one more group of the rows that are in none.
type withUnlabelled struct{ data.Similarity }

func (s withUnlabelled) Groups() [][]int {
	groups, labelled := s.Similarity.Groups(), make([]bool, s.Len())
	for _, row := range slices.Concat(groups...) {
		labelled[row] = true
	}
	var rest []int
	for row := range labelled {
		if !labelled[row] {
			rest = append(rest, row)
		}
	}
	return append(slices.Clip(groups), rest)
}

// dropInputs sets dst to x after dropout: each value is kept with the given probability,
// and scaled up to preserve its mean.
func dropInputs(dst, x *data.Batch[float32], kept float64, rng *rand.Rand) {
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
						dml.ErrData, j+1, first+i+1, values[k])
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
