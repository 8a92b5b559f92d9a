package autoencoder

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/network"
)

// Suggest returns the k features that a sparse row lacks and that its
// reconstruction makes likeliest, likeliest first. It panics unless the model's
// encoder is a [network.Suggester], as an autoencoder's is.
func Suggest(model lsm.Model, columns []int32, values []float32, k int) []int {
	return model.Encoder().(network.Suggester).Suggest(columns, values, k)
}

// Suggest implements [network.Suggester].
func (e *encoder) Suggest(columns []int32, values []float32, k int) []int {
	d, m := e.p.W.Dims()
	x := data.Batch[float32]{IsSparse: true, Sparse: *mat.NewCSR[float32](d)}
	x.Sparse.AppendRow(columns, values)
	h, logits := mat.New[float32](1, m), make([]float32, d)
	e.Encode(h, &x)
	mat.MulVec(logits, e.p.W, h.Data())
	asm.Axpy(1, e.p.Visible, logits)
	return bestMissing(logits, columns, k)
}

// bestMissing overwrites the scores of the features that are present.
func bestMissing[T mat.Float](scores []T, present []int32, k int) []int {
	for _, j := range present {
		scores[j] = T(math.Inf(-1))
	}
	return latent.Greatest(scores, k)
}

// Recall is the share of hidden tags that were among k suggestions, or NaN if none was hidden.
type Recall struct{ All, Frequent, Rare float64 }

// Score sets the model's suggestions beside those of popularity alone.
type Score struct {
	Model, Popular Recall
	Hidden, Rare   int // how many tags were hidden, and how many of those are rare
}

// Evaluate hides each tag of each row that has others, one at a time and at most
// four a row, and looks for it among k suggestions from the rest. Those are
// rescaled to the row's length, as tf-idf would have. A tag is rare unless it is
// among the commonest in training, which together make up half of all occurrences.
// It panics if [Suggest] would.
func Evaluate(ctx context.Context, model lsm.Model, rows data.Rows, k int) (Score, error) {
	frequencies := model.Pipeline().Frequencies()
	rare, rng := latent.Rare(frequencies), rand.New(rand.NewPCG(0, 0x7a))
	var hidden, learned, popular [2]float64 // of frequent tags, and of rare ones
	err := data.EachBatch(ctx, rows, func(_ int, b *data.Batch[float32]) error {
		x := b.Nonzeros()
		n, _ := x.Dims()
		for i := range n {
			columns, values := x.Row(i)
			if len(columns) < 2 {
				continue
			}
			for _, at := range rng.Perm(len(columns))[:min(4, len(columns))] {
				tag, group := int(columns[at]), 0
				if rare[tag] {
					group = 1
				}
				shown := slices.Delete(slices.Clone(columns), at, at+1)
				weights := slices.Delete(slices.Clone(values), at, at+1)
				asm.Scale(float32(math.Sqrt(float64(asm.Dot(values, values)/asm.Dot(weights, weights)))), weights)
				hidden[group]++
				if slices.Contains(Suggest(model, shown, weights, k), tag) {
					learned[group]++
				}
				if slices.Contains(bestMissing(slices.Clone(frequencies), shown, k), tag) {
					popular[group]++
				}
			}
		}
		return nil
	})
	recall := func(found [2]float64) Recall {
		return Recall{(found[0] + found[1]) / (hidden[0] + hidden[1]), found[0] / hidden[0], found[1] / hidden[1]}
	}
	return Score{recall(learned), recall(popular), int(hidden[0] + hidden[1]), int(hidden[1])}, err
}
