package learn

// This file trains a network on the piecewise-linear encoding of its features.

import (
	"context"
	"fmt"

	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/fault"
)

// maxRamps bounds the numbers in the ramps of all the rows.
const maxRamps = 1 << 28

// binnedRows is some rows as the standardized ramps of their bins.
type binnedRows struct {
	bins layers.Bins
	x    *scaled.Rows
}

// descendOnBins is [run.descend] for a network that reads ramps.
func (r *run) descendOnBins(ctx context.Context, l lesson) (embedding.Side, error) {
	create := func() (binnedRows, error) { return r.bin(ctx, l) }
	binned, err := r.cache.binned.get(r.Bins, create)
	if err != nil {
		return embedding.Side{}, err
	}
	l.x, l.table = binned.x, false
	if r.features.init == nil {
		r.Components = min(r.Components, binned.bins.Width()+r.Hidden)
	}
	side, err := r.descend(ctx, l)
	if err == nil {
		side.Encoder = layers.OnBins(side.Encoder, binned.bins)
	}
	return side, err
}

// bin finds the bins of a lesson's rows, or takes those of the model to start from.
func (r *run) bin(ctx context.Context, l lesson) (b binnedRows, err error) {
	init := r.features.init
	if init != nil {
		b.bins = layers.BinsOf(init.Map.ForQueries().Encoder)
	} else if b.bins, err = layers.FindBins(l.x.Raw, l.similarity.Groups(), r.Bins, r.Seed); err != nil {
		return b, err
	}
	if n, _ := l.x.Raw.Dims(); b.bins.Width() == 0 || int64(n)*int64(b.bins.Width()) > maxRamps {
		return b, fmt.Errorf("%w: %d rows in %d bins are too many, or none; the limit is %d numbers",
			fault.ErrOptions, n, b.bins.Width(), maxRamps)
	}
	ramps, err := b.bins.Ramps(ctx, l.x.Raw)
	if err != nil {
		return b, err
	}
	if b.x, err = scaled.Standardize(ctx, ramps); err == nil && init != nil {
		b.x = b.x.Rescaled(layers.Scaling(init.Map.ForQueries().Encoder))
	}
	return b, err
}
