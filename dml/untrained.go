package dml

// This file holds the model that a fit falls back on when learning does harm.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/mat"
)

// untrained is the method that learns nothing.
// It keeps the raw features, or as many of their principal components as there is
// room for. Its distances are the raw ones, scaled to a mean square of about 1.
type untrained struct{}

// untrainedName is its [Settings.Method].
const untrainedName = "untrained"

func (untrained) fit(ctx context.Context, f *fitting) (*Model, error) {
	n, d := f.x.rows.Dims()
	f.Settings = Settings{
		Method: untrainedName, Components: f.Components, Penalty: "none", Seed: f.Seed, Blend: f.Blend,
	}
	factor := float32(1 / math.Sqrt(2*f.x.variance))
	raw := newSource(f.x.rows, f.x.sparse, f.x.mean, slices.Repeat([]float32{factor}, d))
	if f.Components == d {
		return linearModel(mat.Identity[float32](d), raw), nil
	}
	_, directions, err := raw.leading(ctx, sample(n, max(4096, 20*f.Components), f.Seed), nil, f.Components, f.Seed)
	if err != nil {
		return nil, err
	}
	return linearModel(directions, raw), nil
}
