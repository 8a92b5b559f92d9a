package dml

// This file holds the ways to give a fit another method: a family of networks, or a learner.

import (
	"context"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/learn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

// These are the interfaces of package network, which has their methods.
type (
	// A Family is a kind of network, such as the latent space models under uer/lsm. Given as
	// [Options.Family], it takes the place of the linear map. The result is still a [Model].
	Family = network.Family

	// An Encoder maps rows to codes. The others are what only some encoders can do.
	Encoder    = network.Encoder
	Suggester  = network.Suggester
	Mixture    = network.Mixture
	Classifier = network.Classifier
	Layered    = network.Layered
)

// Encoder returns the model's encoder. It returns nil for a linear map, which
// [Model.Components] describes in full.
func (m *Model) Encoder() Encoder {
	if layers.IsLinear(m.core.Map.Encoder) {
		return nil
	}
	return layers.Describing(m.core.Map.Encoder)
}

// A Learner is another method of metric learning, such as those of package
// baseline. Given as [Options.Learner], it takes the place of gradient descent,
// and its result becomes a [Model] like any other.
type Learner interface {
	// Name returns the name that the command line uses.
	Name() string

	// DefaultLambda returns the default of [Problem.Lambda].
	DefaultLambda() float64

	// Learn returns a k×m matrix A, for k features and m components, such that
	// the rows of X·A are the embeddings.
	Learn(ctx context.Context, p Problem) (*mat.Dense[float32], error)
}

// Problem is what a [Learner] learns from.
type Problem struct {
	// X holds the rows, centred and scaled to a total variance of at most 1.
	// Wide data is first reduced to 3m features or fewer, along the leading
	// directions of the rows and of the classes' means, so a k×k matrix is small.
	X          *mat.Dense[float32]
	Similarity data.Similarity

	Components int
	Lambda     float64 // how strongly the method is regularized
	Balance    float64 // as in [Options]
	Seed       uint64
}

// adaptLearner returns a learner as a fit takes it, or nil if there is none.
func adaptLearner(l Learner) *learn.Learner {
	if l == nil {
		return nil
	}
	run := func(ctx context.Context, x *mat.Dense[float32], rows data.Similarity, s Settings) (*mat.Dense[float32],
		error) {
		return l.Learn(ctx, Problem{x, rows, s.Components, s.Lambda, s.Balance, s.Seed})
	}
	return &learn.Learner{Name: l.Name(), Lambda: l.DefaultLambda(), Learn: run}
}
