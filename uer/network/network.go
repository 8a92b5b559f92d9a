// Package network joins any network to any objective, for the trainer of package train.
//
// A [Network] maps rows to embeddings, and knows no loss. An [Objective] draws rows and scores
// their embeddings, and knows no network. [Task] makes one training step of the two:
//
//	rows ─Forward─▶ z ─Loss─▶ ∂loss/∂z ─Backward─▶ ∂loss/∂weights
//
// Only row numbers pass between them. A network reads its own inputs, which may therefore be
// features, tokens or pixels.
//
// A trained network becomes an [Encoder]. A [Family] supplies both to package dml.
package network

import (
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// A Network is a model in training.
type Network[T mat.Float] interface {
	// Parameters returns a task that has only the weights, their gradient, the components among
	// them, and any table.
	Parameters() train.Task[T]

	// Forward resizes z, and sets it to the embeddings of the given rows. Any dropout must depend
	// only on step.
	Forward(z *mat.Dense[T], rows []int, step train.Step[T]) error

	// Backward sets the weights' gradient, given the one for the latest z, which it may overwrite.
	Backward(dz *mat.Dense[T])
}

// An Objective is what a network learns from.
type Objective[T mat.Float] interface {
	// Draw returns the rows of a batch, which must depend only on the step's number and seed.
	// They are valid until the next call.
	Draw(step int, seed uint64) []int

	// Loss returns the mean loss of the latest batch, whose embeddings are z. It sets dz, which
	// has the shape of z, to the gradient.
	Loss(dz, z *mat.Dense[T]) (float64, error)
}

// Task returns the task that trains a network on an objective, in one epoch of so many steps.
func Task[T mat.Float](net Network[T], objective Objective[T], steps int) train.Task[T] {
	var z, dz mat.Dense[T]
	task := net.Parameters()
	task.Batches = steps
	task.Gradient = func(step train.Step[T]) (float64, int, error) {
		rows := objective.Draw(step.Batch, step.Seed)
		if err := net.Forward(&z, rows, step); err != nil {
			return 0, 0, err
		}
		dz.Resize(z.Dims())
		loss, err := objective.Loss(&dz, &z)
		if err != nil {
			return 0, 0, err
		}
		penalty, err := step.OnOutputs(&z, &dz)
		net.Backward(&dz)
		return loss + penalty, len(rows), err
	}
	return task
}

// Batches is the Draw method of an [Objective] that takes its batches from a sampler.
type Batches struct {
	Sampler *data.Sampler
	Rows    []int // the latest batch

	drawn int
}

// Draw returns the sampler's batch for a step. A resumed run skips those that it has already used.
func (b *Batches) Draw(step int, _ uint64) []int {
	for ; b.drawn <= step; b.drawn++ {
		b.Rows = b.Sampler.Next()
	}
	return b.Rows
}

// WithUnlabelled returns s with one more group, of the rows that are in none, so that a sampler draws them too.
func WithUnlabelled(s data.Similarity) data.Similarity { return withUnlabelled{s} }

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
