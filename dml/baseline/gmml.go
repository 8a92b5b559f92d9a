package baseline

// Geometric mean metric learning asks for a metric M under which similar pairs
// are close, and under whose inverse dissimilar pairs are:
//
//	minimize tr(MS) + tr(M⁻¹D)
//
// for their scatters S and D. The gradient S − M⁻¹DM⁻¹ vanishes where MSM = D, a
// Riccati equation whose one positive definite solution is the midpoint of the
// geodesic from S⁻¹ to D. Any point t along it is
//
//	M = S^−½ (S^½ D S^½)^t S^−½.
//
// A Cholesky factor S = LLᵀ serves as well as the square root, and is cheaper:
// M = L⁻ᵀ (LᵀDL)^t L⁻¹. A ridge on both scatters keeps them definite, and draws M
// towards the identity.

import (
	"cmp"
	"context"
	"fmt"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
)

// GMML is geometric mean metric learning (Zadeh, Hosseini and Sra, 2016). Its
// lambda says how many times more the similar pairs count than the dissimilar
// ones, so the place on the geodesic is t = 1/(1 + λ).
type GMML struct {
	// Ridge is added to the diagonals of both scatters, as a share of the dissimilar pairs' mean
	// variance. The default is 0.01.
	Ridge float64
}

// Name returns "gmml".
func (GMML) Name() string { return "gmml" }

// DefaultLambda returns 1, which is the midpoint.
func (GMML) DefaultLambda() float64 { return 1 }

// Learn implements [dml.Learner].
func (g GMML) Learn(ctx context.Context, p dml.Problem) (*mat.Dense[float32], error) {
	if g.Ridge != 0 && !(g.Ridge >= minRidge) {
		return nil, fmt.Errorf("%w: the ridge is %v, but must be at least %v", dml.ErrOptions, g.Ridge, minRidge)
	}
	drawn, err := drawPairs(p, scatterPairs)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s, d := drawn.scatters()
	k, _ := d.Dims()
	ridge := cmp.Or(g.Ridge, 0.01) * mat.Trace(d) / float64(k)
	metric, err := geodesic(withRidge(s, ridge), withRidge(d, ridge), 1/(1+p.Lambda))
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return reduceRank(metric, s, d, p.Components)
}

// minRidge keeps LᵀDL, whose condition number is that of S times that of D, definite in float64.
const minRidge = 1e-5

func withRidge(a *mat.Dense[float64], ridge float64) *mat.Dense[float64] {
	k, _ := a.Dims()
	sum := a.Clone()
	mat.AddScaled(sum, ridge, mat.Identity[float64](k))
	return sum
}

// geodesic returns the point t of the way from s⁻¹ to d.
func geodesic(s, d *mat.Dense[float64], t float64) (*mat.Dense[float64], error) {
	k, _ := s.Dims()
	l, inverse := mat.New[float64](k, k), mat.Identity[float64](k)
	if err := mat.Cholesky(l, s); err != nil {
		return nil, err
	}
	power, err := eig.Pow(congruent(d, l), t)
	if err != nil {
		return nil, err
	}
	mat.SolveLower(l, inverse)
	return congruent(power, inverse), nil
}
