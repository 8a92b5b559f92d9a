package replay

// This file finds dense features that an encoder embeds near some targets, by ensemble Kalman inversion.
//
// A population of rows X starts as new rows, moved to the old rows' mean, so it has the correlations of real
// ones. Each round embeds it as Z, finds the ridge regression of X on Z, both centred,
//
//	K = (ZᵀZ + nσ²I)⁻¹ ZᵀX
//
// and moves each row by (target + σ·noise − z)·K. For a linear map, one round samples the posterior of a
// Gaussian. For any other, the population of one class shrinks to where the encoder is nearly linear. No
// gradient is needed, so this serves bins and hidden layers alike.

import (
	"context"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	rounds = 8
	noise  = 0.1 // σ², as a share of the embeddings' variance along one component
	jitter = 0.3 // the noise in a population's start, as a share of each feature's spread
)

// findNumbers returns the dense features of one class's rows, given their prototypes and their terms.
// More rows may follow them.
func (g *generator) findNumbers(ctx context.Context, targets []int, terms [][]entry) (*mat.Dense[float32], error) {
	if len(g.numbers) == 0 {
		return mat.New[float32](len(targets), 0), nil
	}
	if len(g.terms) == 0 && len(g.numbers) <= fewFeatures {
		x := g.population(len(targets))
		return x, g.descend(ctx, x, targets)
	}
	m := g.Map.Components()
	n := max(len(targets), 2*m, 64) // A regression needs more rows than it has inputs.
	x := g.population(n)
	sigma := math.Sqrt(noise * g.Map.Variance() / float64(m))
	rows, misses := mat.NewCSR[float32](g.Map.Features), mat.New[float32](n, m)
	for range rounds {
		rows.Reset(g.Map.Features)
		for i := range n {
			g.appendRow(rows, terms[i%len(terms)], x.Row(i))
		}
		z, err := g.Map.Embed(ctx, data.Sparse(rows), slice.UpTo(n))
		if err != nil {
			return nil, err
		}
		for i := range n {
			for c, target := range g.prototypes.Row(targets[i%len(targets)]) {
				misses.Set(i, c, target+float32(sigma*g.rng.NormFloat64())-z.At(i, c))
			}
		}
		gain, ok := regress(x, z, float64(n)*sigma*sigma)
		if !ok { // The embeddings are all the same, so any rows will do.
			break
		}
		mat.MulAdd(x, 1, misses, gain)
	}
	return x, nil
}

// population returns n rows of dense features, about the old mean. Noise stands in for the ways in which
// the new rows do not vary: they may be few, or lack a category.
func (g *generator) population(n int) *mat.Dense[float32] {
	if g.deviations == nil {
		g.measureSample()
	}
	x := mat.New[float32](n, len(g.numbers))
	count, _ := g.deviations.Dims()
	for i := range n {
		copy(x.Row(i), g.deviations.Row(g.rng.IntN(count)))
		for k, j := range g.numbers {
			x.Row(i)[k] += g.mean[j] + g.spreads[k]*float32(jitter*g.rng.NormFloat64())
		}
	}
	return x
}

// measureSample sets the new rows' deviations from their own mean, and their spreads about the old one.
func (g *generator) measureSample() {
	n, d := g.sample.Dims()
	x, row := mat.New[float32](n, len(g.numbers)), make([]float32, d)
	squares := make([]float64, len(g.numbers))
	for i := range n {
		scatter(row, &g.sample, i)
		for k, j := range g.numbers {
			x.Set(i, k, row[j])
			squares[k] += float64(row[j]-g.mean[j]) * float64(row[j]-g.mean[j])
		}
	}
	g.deviations = centred(x)
	for _, sum := range squares {
		g.spreads = append(g.spreads, float32(math.Sqrt(sum/float64(n))))
	}
}

// centred returns a copy of a whose columns have mean zero.
func centred(a *mat.Dense[float32]) *mat.Dense[float32] {
	n, d := a.Dims()
	a, mean := a.Clone(), make([]float32, d)
	mat.ColumnSums(mean, a)
	asm.Scale(1/float32(n), mean)
	mat.AddToRows(a, -1, mean)
	return a
}

// regress returns the coefficients of the ridge regression of x on z, or false if there are none.
func regress(x, z *mat.Dense[float32], ridge float64) (*mat.Dense[float32], bool) {
	_, d := x.Dims()
	_, m := z.Dims()
	z = centred(z)
	gram, factor, gain := mat.New[float32](m, m), mat.New[float32](m, m), mat.New[float32](m, d)
	mat.Mul(gram, z.T(), z)
	mat.AddScaled(gram, float32(ridge+1e-5*mat.Trace(gram)), mat.Identity[float32](m))
	if mat.Cholesky(factor, gram) != nil {
		return nil, false
	}
	mat.Mul(gain, z.T(), centred(x))
	mat.SolveLower(factor, gain)
	mat.SolveLowerT(factor, gain)
	return gain, true
}
