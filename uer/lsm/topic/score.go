package topic

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/uer/lsm"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
	"github.com/evenness/evenness/uer/network"
)

// Score says how well topics describe documents that they were not learned from.
type Score struct {
	// Perplexity is by document completion: every other word of a document gives
	// its shares of the topics, and the rest are scored. Lower is better, and
	// guessing evenly gives the size of the vocabulary.
	Perplexity float64

	// Coherence is the mean, over the pairs among each topic's top ten words, of
	// their normalized pointwise mutual information in the documents: 1 if two
	// words always come together, 0 if they are independent, and −1 if never.
	Coherence float64
}

// Evaluate scores a model's topics on the given counts. It panics unless the
// model's encoder is a [network.Mixture], as a topic model's is.
func Evaluate(ctx context.Context, model lsm.Model, rows data.Rows) (Score, error) {
	e, beta := model.Encoder().(network.Mixture), model.Components()
	_, m := beta.Dims()
	n, _ := rows.Dims()
	topics, theta := beta.T().Clone(), make([]float32, m)
	tops, found := make([][]int, m), map[int][]int{} // the documents that have each top word
	for k := range tops {
		tops[k] = latent.Greatest(topics.Row(k), latent.TopFeatures)
		for _, w := range tops[k] {
			found[w] = nil
		}
	}
	var logLoss, scored float64
	err := data.EachBatch(ctx, rows, func(first int, b *data.Batch[float32]) error {
		x := b.Nonzeros()
		size, _ := x.Dims()
		for i := range size {
			words, counts := x.Row(i)
			shown, before := make([]float32, len(words)), 0.0
			for k, count := range counts {
				after := before + float64(count)
				shown[k], before = min(count, float32(math.Ceil(after/2)-math.Ceil(before/2))), after
			}
			e.Shares(theta, words, shown)
			for k, w := range words {
				held := max(0, float64(counts[k]-shown[k]))
				logLoss -= held * math.Log(float64(asm.Dot(theta, beta.Row(int(w)))))
				scored += held
				if documents, isTop := found[int(w)]; isTop {
					found[int(w)] = append(documents, first+i)
				}
			}
		}
		return nil
	})
	var information []float64
	for _, top := range tops {
		for i, w := range top {
			for _, v := range top[:i] {
				information = append(information, npmi(found[w], found[v], n))
			}
		}
	}
	return Score{math.Exp(logLoss / scored), asm.Sum(information) / float64(len(information))}, err
}

// npmi returns the normalized pointwise mutual information of two words, given
// the ascending lists of the documents, out of n, that have each.
func npmi(a, b []int, n int) float64 {
	both := 0
	for _, document := range a {
		if _, ok := slices.BinarySearch(b, document); ok {
			both++
		}
	}
	switch both {
	case 0:
		return -1
	case n:
		return 1
	}
	logShare := func(count int) float64 { return math.Log(float64(count) / float64(n)) }
	return (logShare(len(a))+logShare(len(b)))/logShare(both) - 1
}
