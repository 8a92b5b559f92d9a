package uer

import (
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/eig"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/internal/gram"
)

// Diagnosis says how evenly m components share their work. When all of them
// are zero, so is every figure.
type Diagnosis struct {
	UER           float64   // the value of Uniform, from 0 (even) to log m
	EffectiveRank float64   // m·exp(−UER): how many even components they are worth
	MeanAbsCosine float64   // the mean |cosine| over pairs; 0 for a single component
	Spectrum      []float64 // each eigenvalue's share of their sum, descending
}

// Diagnose describes the columns of the d×m matrix a as [Uniform] sees them,
// which is centred when m < d. It works in float64.
func Diagnose[T mat.Float](a *mat.Dense[T]) (Diagnosis, error) {
	precise := mat.New[float64](a.Dims())
	mat.Convert(precise, a)
	g, err := gram.Of(precise, gram.View{Centred: Components[T]{Weights: a}.Centred(), ScaleFree: true})
	if err != nil {
		return Diagnosis{}, err
	}
	defer g.Release()
	return DiagnoseCovariance(&g.G)
}

// DiagnoseCovariance is [Diagnose] for components given by their m×m Gram or covariance
// matrix. Use it on the covariance of a model's outputs, since even weights
// need not make even outputs.
func DiagnoseCovariance(covariance *mat.Dense[float64]) (Diagnosis, error) {
	m, cols := covariance.Dims()
	if m != cols {
		panic(fmt.Sprintf("uer: the spectrum of a %d×%d matrix", m, cols))
	}
	cosines := 0.0
	for i := range m {
		for j := range i + 1 {
			if err := gram.Finite(covariance.At(i, j)); err != nil {
				return Diagnosis{}, err
			}
			if lengths := math.Sqrt(covariance.At(i, i)) * math.Sqrt(covariance.At(j, j)); j < i && lengths > 0 {
				cosines += min(math.Abs(covariance.At(i, j))/lengths, 1)
			}
		}
	}
	shares, _, err := eig.Sym(covariance)
	if err != nil {
		return Diagnosis{}, err
	}
	slices.Reverse(shares)
	for k := range shares {
		shares[k] = max(shares[k], 0)
	}
	total := asm.Sum(shares)
	if total == 0 {
		return Diagnosis{Spectrum: shares}, nil
	}
	for k := range shares {
		shares[k] /= total
	}
	r := fromUniform(shares, make([]float64, m), defaultEpsilon)
	return Diagnosis{
		UER:           r,
		EffectiveRank: float64(m) * math.Exp(-r),
		MeanAbsCosine: cosines / float64(max(m*(m-1)/2, 1)),
		Spectrum:      shares,
	}, nil
}

// Evenness returns the UER paper's measure of how unequally important the
// components are, given the covariance of their outputs: the Kullback-Leibler
// divergence of softmax(variances) from uniform. Lower is more even. Unlike the
// paper, it first divides the variances by their mean, so that their scale does
// not matter.
func Evenness(covariance *mat.Dense[float64]) float64 {
	m, _ := covariance.Dims()
	total := mat.Trace(covariance)
	if total == 0 {
		return 0
	}
	x, p := make([]float64, m), make([]float64, m)
	for c := range x {
		x[c] = covariance.At(c, c) * float64(m) / total
	}
	logSum := asm.Softmax(p, x)
	return max(asm.Dot(p, x)-logSum+math.Log(float64(m)), 0) // log p = x − logSum
}
