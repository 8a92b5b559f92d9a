package baseline

// Logistic discriminant metric learning takes the probability that two rows are
// similar to be σ(b − D), for their squared distance D = ‖Aᵀ(xᵢ − xⱼ)‖², and
// finds A and b by maximum likelihood. With y = 1 for a similar pair and 0 for a
// dissimilar one, a pair's negative log-likelihood has the slope
//
//	W = y − σ(b − D) in D, and −W in b.
//
// All the pairs of a batch are taken at once. With Z = XA, the distances come
// from ZZᵀ, and as W is symmetric the gradient in A is 4·Xᵀ(diag(W1) − W)Z.
// Learning the factor A, not M = AAᵀ, keeps the metric semidefinite and of rank m.
//
// The likelihood alone discards every direction that does not separate whole
// classes, and with them what tells near neighbours from far ones. So A has a
// Gaussian prior about its start, which is GMML's metric.

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

// LDML is logistic discriminant metric learning (Guillaumin, Verbeek and Schmid,
// 2009), fitted by Adam. Its lambda weighs ‖A − A₀‖²/‖A₀‖², for the start A₀.
type LDML struct {
	// Steps is the number of batches to train on. The default is 300.
	Steps int
}

const (
	ldmlBatch  = 256
	ldmlRate   = 0.04 // in units of the start's root-mean-square weight
	ldmlSpread = 8    // the start's mean squared distance between dissimilar rows
)

// Name returns "ldml".
func (LDML) Name() string { return "ldml" }

// DefaultLambda returns the default weight of the prior.
func (LDML) DefaultLambda() float64 { return 0.03 }

// Learn implements [dml.Learner].
func (o LDML) Learn(ctx context.Context, p dml.Problem) (*mat.Dense[float32], error) {
	if o.Steps < 0 {
		return nil, fmt.Errorf("%w: the number of steps cannot be %d", dml.ErrOptions, o.Steps)
	}
	first := p
	first.Lambda = GMML{}.DefaultLambda()
	start, err := GMML{}.Learn(ctx, first)
	if err != nil {
		return nil, err
	}
	mat.Scale(float32(math.Sqrt(ldmlSpread)), start)
	a, _, err := o.fit(ctx, p, start)
	return a, err
}

// fit returns A and b.
func (o LDML) fit(ctx context.Context, p dml.Problem, start *mat.Dense[float32]) (*mat.Dense[float32], float32, error) {
	k, m := start.Dims()
	params := nn.NewParams[float32](k*m + 1)
	a, b := params.Add("a", k, m, 0), params.Add("b", 1, 1, 0)
	mat.Copy(a.Value, start)

	// Adam moves every parameter at one rate. So b is stored in a unit that makes it
	// as large as a typical weight.
	size := mat.SumSquares(start)
	typical := math.Sqrt(size / float64(k*m))
	unit := float32(ldmlSpread / 4 / typical)
	b.Value.Set(0, 0, float32(typical))
	prior := float32(2 * p.Lambda / size)

	sampler, rows := data.NewSampler(p.Similarity, ldmlBatch, p.Balance, p.Seed), data.Dense(p.X)
	var batch data.Batch[float32]
	var l likelihood[float32]
	task := train.Task[float32]{
		Weights: params.Weights, Grad: params.Grad, Batches: cmp.Or(o.Steps, 300),
		Gradient: func(train.Step[float32]) (float64, int, error) {
			drawn := sampler.Next()
			if err := rows.Read(&batch, drawn); err != nil {
				return 0, 0, err
			}
			b.Grad.Set(0, 0, unit*l.gradient(a.Grad, &batch.Dense, a.Value, unit*b.Value.At(0, 0), p.Similarity, drawn))
			mat.AddScaled(a.Grad, prior, a.Value)
			mat.AddScaled(a.Grad, -prior, start)
			return 0, len(drawn), nil // nothing reads the loss, so it is not computed
		},
	}
	optimizer := pgd.Options[float32]{Method: pgd.Adam}
	opts := train.Options[float32]{Optimizer: optimizer, Rate: ldmlRate * typical, Cosine: true, Epochs: 1}
	_, err := train.Run(ctx, task, opts)
	return a.Value, unit * b.Value.At(0, 0), err
}

// likelihood holds the scratch space of a batch of n rows.
type likelihood[T mat.Float] struct {
	z, pull   mat.Dense[T] // n×m
	w         mat.Dense[T] // n×n
	squares   mat.Dense[T] // 1×n
	relations []data.Relation
}

// gradient differentiates the mean negative log-likelihood of the known pairs
// among the given rows, whose features are x. It sets gradA, and returns the slope in b.
func (l *likelihood[T]) gradient(gradA, x, a *mat.Dense[T], b T, similarity data.Similarity, rows []int) (gradB T) {
	n := len(rows)
	_, m := a.Dims()
	l.z.Resize(n, m)
	l.pull.Resize(n, m)
	l.w.Resize(n, n)
	l.squares.Resize(1, n)
	if len(l.relations) != n {
		l.relations = make([]data.Relation, n)
	}
	mat.Mul(&l.z, x, a)
	mat.Gram(&l.w, l.z.T())
	squares := l.squares.Row(0)
	for i := range squares {
		squares[i] = l.w.At(i, i)
	}

	known := 0
	for i, row := range rows { // row i of w turns from ZZᵀ into diag(W1) − W
		w := l.w.Row(i)
		asm.Affine(w, 2, w, b-squares[i])
		asm.Axpy(-1, squares, w)
		asm.Sigmoid(w, w)
		similarity.Relate(l.relations, row, rows)
		known += n
		for j, relation := range l.relations {
			switch {
			case relation == data.Similar:
				w[j]--
			case relation == data.Unknown:
				w[j], known = 0, known-1
			case w[j] < 1e-20: // products with it would be subnormal, which is slow
				w[j] = 0
			}
		}
		sum := asm.Sum(w)
		w[i], gradB = -sum, gradB+sum
	}
	share := 1 / T(max(known, 1))
	mat.Mul(&l.pull, &l.w, &l.z)
	mat.Mul(gradA, x.T(), &l.pull)
	mat.Scale(4*share, gradA)
	return share * gradB
}
