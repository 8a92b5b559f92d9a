package ensemble

import (
	"context"
	"maps"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/lsm/internal/latent"
)

// Classify returns the k likeliest labels of each row, with their probabilities.
// It panics unless the model's encoder is a [dml.Classifier], as an ensemble's is.
func Classify(
	ctx context.Context, model *dml.Model, rows data.Rows, k int,
) (ranked [][]retrieval.Candidate, err error) {
	labels, _ := model.ClassMeans()
	var p mat.Dense[float32]
	err = data.EachBatch(ctx, rows, func(_ int, b *data.Batch[float32]) error {
		n, _ := b.Dims()
		p.Resize(n, len(labels))
		model.Encoder().(dml.Classifier).Probabilities(&p, b)
		for i := range n {
			var own []retrieval.Candidate
			for _, c := range latent.Greatest(p.Row(i), k) {
				own = append(own, retrieval.Candidate{Label: labels[c], Share: float64(p.At(i, c))})
			}
			ranked = append(ranked, own)
		}
		return nil
	})
	return ranked, err
}

// Score holds accuracies: the share of labelled rows whose likeliest label is one of their
// own, or NaN if there are none. Head and tail are as in [retrieval.Report].
type Score struct{ All, Head, Tail float64 }

// Evaluate returns an ensemble's accuracy on rows that have the given labels.
func Evaluate(ctx context.Context, model *dml.Model, rows data.Rows, labels [][]string) (Score, error) {
	ranked, err := Classify(ctx, model, rows, 1)
	counts := model.ClassCounts()
	smallestHead := retrieval.SmallestHead(maps.Values(counts))
	var right, all [2]float64 // of the head, and of the tail
	for i, best := range ranked {
		group := 1
		if slices.ContainsFunc(labels[i], func(label string) bool { return counts[label] >= smallestHead }) {
			group = 0
		}
		all[group] += float64(min(1, len(labels[i])))
		if len(best) > 0 && slices.Contains(labels[i], best[0].Label) {
			right[group]++
		}
	}
	return Score{(right[0] + right[1]) / (all[0] + all[1]), right[0] / all[0], right[1] / all[1]}, err
}
