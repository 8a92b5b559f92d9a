package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/evenness/evenness/data/load"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/internal/chart"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

func differenceErrors() chart.Chart {
	return chart.Chart{
		Title: "Finite differences lose to rounding on the left, and to truncation on the right",
		Note:  "Against the regularizer's gradient, for a random 12×5 matrix",
		X:     chart.Axis{Name: "step", Log: true},
		Y:     chart.Axis{Name: "relative error of the gradient", Log: true},
		Series: []chart.Series{
			differences[float64]("central, float64", 1),
			differences[float64]("forward, float64", 0),
			differences[float32]("central, float32", 1),
		},
	}
}

// differences returns the error of (R(a + h) − R(a − back·h)) / ((1 + back)·h) at many steps h.
func differences[T mat.Float](name string, back float64) chart.Series {
	const d, m = 12, 5
	rng, a := rand.New(rand.NewPCG(1, 2)), mat.New[T](d, m)
	for i := range a.Data() {
		a.Data()[i] = T(rng.NormFloat64())
	}
	penalty := func(grad *mat.Dense[T]) float64 {
		return must(uer.Uniform[T]{}.OnWeights(uer.Components[T]{Weights: a, Grad: grad}, 1))
	}
	grad, unused := mat.New[T](d, m), mat.New[T](d, m)
	penalty(grad)

	s := chart.Series{Name: name}
	for power := -14.0; power <= 0; power += 0.25 {
		h, squares := math.Pow(10, power), 0.0
		for i, original := range a.Data() {
			a.Data()[i] = original + T(h)
			above := penalty(unused)
			a.Data()[i] = original - T(back*h)
			below := penalty(unused)
			a.Data()[i] = original
			squares += math.Pow((above-below)/((1+back)*h)-float64(grad.Data()[i]), 2)
		}
		s.X, s.Y = append(s.X, h), append(s.Y, math.Sqrt(squares/mat.SumSquares(grad)))
	}
	return s
}

// flatteningSpectrum repeats the demo's fits with the pair loss, at several strengths.
func flatteningSpectrum() chart.Chart {
	images := must(load.File("cmd/evenness/internal/fashion/train.npz", load.Options{}))
	c := chart.Chart{
		Title: "UER flattens the spectrum of a learned metric",
		Note:  "100 components, learned from the demo's images with the pair loss",
		X:     chart.Axis{Name: "eigenvalue, largest first", Whole: true},
		Y:     chart.Axis{Name: "share of the eigenvalues' sum", Log: true},
	}
	for _, lambda := range []float64{0, 0.01, 0.1, 1, 10} {
		opts := dml.Options{Loss: dml.Pair, Project: true, Lambda: lambda}
		if lambda == 0 {
			opts.Penalty = uer.None[float32]{}
		}
		d := must(uer.Diagnose(must(dml.FitTable(context.Background(), images, opts)).Components()))
		legend := fmt.Sprintf("λ = %v: effective rank %.0f", lambda, d.EffectiveRank)
		c.Series = append(c.Series, counted(legend, 1, d.Spectrum))
	}
	return c
}
