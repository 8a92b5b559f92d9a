package train

// Near a minimum, stochastic gradient descent does not settle: it moves about at
// a distance that grows with the rate. The mean of its positions is much closer
// (Polyak and Juditsky, 1992). After step t, the average a of the weights w is
//
//	a ← a + (w − a) / min(t, Options.AverageSteps).
//
// This is PyTorch's swa_utils.AveragedModel with that line as its avg_fn. The
// steps themselves never see the average.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// averageChunk is the number of weights that a thread takes at a time. They stay
// in cache between the two passes over them.
const averageChunk = 1 << 13

// updateAverage takes the latest step's weights into the average, if there is one.
func (t *trainer[T]) updateAverage() {
	if t.average != nil {
		kept := 1 - 1/T(min(t.at.Steps, t.opts.AverageSteps))
		share := 1 - kept // so that the two sum to exactly 1, however kept was rounded
		parallel.For((len(t.average)+averageChunk-1)/averageChunk, averageJob[T]{t.average, t.task.Weights, share})
	}
}

type averageJob[T mat.Float] struct {
	average, weights []T
	share            T
}

func (j averageJob[T]) Do(i int) {
	from, to := i*averageChunk, min(len(j.weights), (i+1)*averageChunk)
	asm.Scale(1-j.share, j.average[from:to])
	asm.Axpy(j.share, j.weights[from:to], j.average[from:to])
}

// swapAverage exchanges the weights and their average, if there is one. The model
// holds views of the weights, so the values themselves must move.
func (t *trainer[T]) swapAverage() {
	for i, mean := range t.average {
		t.average[i], t.task.Weights[i] = t.task.Weights[i], mean
	}
}
