package dml

import (
	"context"
	"fmt"
	"math"

	"github.com/evenness/evenness/data"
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

// delegate has a Learner find the weights.
func (t *trainer) delegate(ctx context.Context, learner Learner) error {
	n, d := t.x.rows.Dims()
	classes, err := classMeans(ctx, t.x, t.similarity.Groups())
	if err != nil {
		return err
	}
	basis, err := subspace(ctx, t.x, classes, t.Components, t.Seed)
	if err != nil {
		return err
	}
	x, err := t.x.project(ctx, upTo(n), basis)
	if err != nil {
		return err
	}
	a, err := learner.Learn(ctx, Problem{x, t.similarity, t.Components, t.Lambda, t.Balance, t.Seed})
	if err != nil {
		return fmt.Errorf("%s: %w", learner.Name(), err)
	}
	if size := mat.SumSquares(a); math.IsNaN(size) || math.IsInf(size, 0) {
		return fmt.Errorf("%s at lambda %v: %w", learner.Name(), t.Lambda, ErrDiverged)
	}
	t.a = mat.New[float32](d, t.Components)
	mat.Mul(t.a, basis, a)
	return nil
}
