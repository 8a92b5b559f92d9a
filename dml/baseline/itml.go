package baseline

// Information-theoretic metric learning looks for the metric nearest to the
// identity, in LogDet divergence, that puts each similar pair within a bound and
// each dissimilar pair beyond another. No metric meets them all, so each pair's
// bound ξ has slack, at a cost of γ times its own LogDet divergence.
//
// Bregman's method visits the constraints in turn. For a pair with difference v,
// squared distance p = vᵀMv, and δ = +1 if it is similar or −1 if not, the
// projection moves the inverses of the metric and of the bound,
//
//	M⁻¹ += δα·vvᵀ,    1/ξ −= δα/γ,    α = δ·(1/ξ − 1/p)·γ/(1 + γ),
//
// until the two meet. A constraint that holds strictly has α < 0, and
// may take back only what it added before. By Sherman and Morrison, the step is a
// rank-one change of M itself. Its denominator 1 + δαp is p over the new
// distance, which is positive, so M stays definite with no eigenvalue computed.

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/mat"
)

// ITML is information-theoretic metric learning (Davis, Kulis, Jain, Sra and
// Dhillon, 2007). Its bounds are the 5th and 95th percentiles of the squared
// distances. Its lambda is 1/γ: a larger one keeps the metric nearer to the identity.
type ITML struct {
	// Pairs is the number of constraints of each kind, similar and dissimilar. The default is 4,096.
	Pairs int

	// Sweeps is the greatest number of passes over the constraints. The default is 3, or up to 30
	// if there are few features.
	Sweeps int
}

// Name returns "itml".
func (ITML) Name() string { return "itml" }

// DefaultLambda returns the default of 1/γ.
func (ITML) DefaultLambda() float64 { return 3 }

// Learn implements [dml.Learner].
func (o ITML) Learn(ctx context.Context, p dml.Problem) (*mat.Dense[float32], error) {
	if o.Pairs < 0 || o.Sweeps < 0 {
		return nil, fmt.Errorf("%w: %d pairs and %d sweeps; neither can be negative", dml.ErrOptions, o.Pairs, o.Sweeps)
	}
	n := cmp.Or(o.Pairs, 4096)
	drawn, err := drawPairs(p, max(n, scatterPairs))
	if err != nil {
		return nil, err
	}
	_, k := p.X.Dims()
	b := newBregman(k, constrain(drawn, n), 1/max(p.Lambda, 1e-6))
	for range cmp.Or(o.Sweeps, min(max(3, 900/k), 30)) {
		change, err := b.sweep(ctx)
		if err != nil {
			return nil, err
		}
		if change < 1e-3 {
			break
		}
	}
	s, d := drawn.scatters()
	return reduceRank(b.metric, s, d, p.Components)
}

// A constraint asks that sign·(vᵀMv − bound) ≤ 0.
type constraint struct {
	v     []float64
	sign  float64 // δ
	bound float64 // ξ
	dual  float64 // the sum of its α so far, which is never negative
}

// constrain returns up to n constraints of each kind, alternating. Pairs of
// equal rows are left out, since no metric changes their distance.
func constrain(p pairs, n int) (constraints []constraint) {
	similar, dissimilar := squaredLengths(p.similar), squaredLengths(p.dissimilar)
	sorted := slices.DeleteFunc(slices.Concat(similar, dissimilar), func(square float64) bool { return square == 0 })
	slices.Sort(sorted)
	near, far := sorted[len(sorted)/20], sorted[len(sorted)-1-len(sorted)/20]
	for i := range n {
		if i < len(similar) && similar[i] > 0 {
			constraints = append(constraints, constraint{v: p.similar.Row(i), sign: 1, bound: near})
		}
		if i < len(dissimilar) && dissimilar[i] > 0 {
			constraints = append(constraints, constraint{v: p.dissimilar.Row(i), sign: -1, bound: far})
		}
	}
	return constraints
}

// bregman is the state of the cyclic projections.
type bregman struct {
	metric      *mat.Dense[float64]
	constraints []constraint
	gamma       float64
	mv          []float64 // scratch for M·v
}

func newBregman(k int, constraints []constraint, gamma float64) *bregman {
	return &bregman{mat.Identity[float64](k), constraints, gamma, make([]float64, k)}
}

// sweep projects onto each constraint once, and returns the relative change in the duals.
func (b *bregman) sweep(ctx context.Context) (float64, error) {
	moved, total := 0.0, math.SmallestNonzeroFloat64
	for i := range b.constraints {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		moved += math.Abs(b.project(&b.constraints[i]))
		total += b.constraints[i].dual
	}
	return moved / total, nil
}

// project makes one projection, and returns its α.
func (b *bregman) project(c *constraint) float64 {
	mat.MulVec(b.mv, b.metric, c.v)
	p := asm.Dot(c.v, b.mv)
	alpha := max(-c.dual, c.sign*(1/c.bound-1/p)*b.gamma/(1+b.gamma))
	if alpha == 0 {
		return 0
	}
	c.dual += alpha
	c.bound = 1 / (1/c.bound - c.sign*alpha/b.gamma)
	beta := -c.sign * alpha / (1 + c.sign*alpha*p)
	for i, entry := range b.mv {
		asm.Axpy(beta*entry, b.mv, b.metric.Row(i))
	}
	return alpha
}
