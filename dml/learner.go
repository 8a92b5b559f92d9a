package dml

// This file lets other packages supply a method for learning the linear map.

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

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

// learnerMethod is the method that has a Learner find the weights.
type learnerMethod struct{ Learner }

func (learnerMethod) needs() Needs { return Needs{Labels: true} }

func (l learnerMethod) settings(o *Options, n, d int) (Settings, error) {
	components := cmp.Or(o.Components, min(DefaultComponents, o.MostComponents(n, d)))
	return Settings{
		Method: l.Name(), Components: components, Penalty: "none",
		Lambda: cmp.Or(o.Lambda, l.DefaultLambda()), Balance: max(0, cmp.Or(o.Balance, 0.5)), Seed: o.Seed,
		Blend: max(0, o.Blend),
	}, nil
}

func (l learnerMethod) fit(ctx context.Context, f *fitting) (*Model, error) {
	n, d := f.x.rows.Dims()
	classes, err := classMeans(ctx, f.x, f.similarity.Groups())
	if err != nil {
		return nil, err
	}
	basis, err := subspace(ctx, f.x, classes, f.Components, f.Seed)
	if err != nil {
		return nil, err
	}
	x, err := f.x.project(ctx, slice.UpTo(n), basis)
	if err != nil {
		return nil, err
	}
	a, err := l.Learn(ctx, Problem{x, f.similarity, f.Components, f.Lambda, f.Balance, f.Seed})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.Name(), err)
	}
	weights := mat.New[float32](d, f.Components)
	mat.Mul(weights, basis, a)
	return linearModel(weights, f.x), nil
}
