package layers

// This file holds the encoder that reads the ramps of its features (bins.go).

import (
	"errors"
	"fmt"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

type binned struct {
	resumable // for the ramps
	bins      Bins
}

// OnBins returns a [Resumable] encoder of some bins' ramps as one of the features themselves.
func OnBins(e network.Encoder, bins Bins) network.Encoder { return &binned{e.(resumable), bins} }

// BinsOf returns the bins that an encoder reads, or nil if it has none.
func BinsOf(e network.Encoder) Bins {
	if b, ok := e.(*binned); ok {
		return b.bins
	}
	return nil
}

type binnedScratch struct{ data.Batch[float32] }

func (b *binned) Encode(z *mat.Dense[float32], x *data.Batch[float32]) {
	ramps := parallel.Get[binnedScratch]()
	defer parallel.Put(ramps)
	b.bins.encode(&ramps.Dense, x)
	b.resumable.Encode(z, &ramps.Batch)
}

// Components gives each feature the sum of its ramps' weights, which is its effect from end to end.
func (b *binned) Components() *mat.Dense[float32] {
	ofRamps, sums, ramp := b.resumable.Components(), mat.New[float32](len(b.bins), b.Width()), 0
	for j, edges := range b.bins {
		for range edges[1:] {
			asm.Axpy(1, ofRamps.Row(ramp), sums.Row(j))
			ramp++
		}
	}
	return sums
}

const (
	edgesTensor  = "bins.edges"  // of all the features, one after the other
	countsTensor = "bins.counts" // how many bins each feature has

	// rampsPrefix begins the names of the weights, so that no program takes them for those of the features.
	rampsPrefix = "ramps."
)

func (b *binned) Store(f *modelfile.File) {
	counts := make([]float64, len(b.bins))
	for j, edges := range b.bins {
		counts[j] = float64(len(edges) - 1)
	}
	modelfile.SetFloats(f, countsTensor, counts)
	modelfile.SetFloats(f, edgesTensor, slices.Concat(b.bins...))
	StoreUnder(f, rampsPrefix, b.resumable.Store)
}

// restoreBins returns the bins of d features, or nil if the file has none.
func restoreBins(f *modelfile.File, d int) (bins Bins, err error) {
	if _, ok := f.Tensor(countsTensor); !ok {
		return nil, nil
	}
	counts, countsErr := modelfile.Floats[float64](f, countsTensor, d)
	edges, err := modelfile.Floats[float32](f, edgesTensor, -1)
	if err := errors.Join(err, countsErr); err != nil {
		return nil, err
	}
	for _, count := range counts {
		if !(count >= 0 && count < float64(len(edges))) {
			break
		}
		own := edges[:int(count)+1]
		if !slices.IsSorted(own) || len(slices.Compact(slices.Clone(own))) < len(own) {
			break
		}
		bins, edges = append(bins, own), edges[len(own):]
	}
	if len(bins) != d || len(edges) > 0 || bins.Width() == 0 {
		return nil, fmt.Errorf("%w: its bins do not fit its features", modelfile.ErrDamaged)
	}
	return bins, nil
}
