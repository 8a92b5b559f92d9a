package transformer

// This file keeps an encoder from embedding the same input twice.

import (
	"context"
	"sync"

	"github.com/evenness/evenness/mat"
)

// A memory holds embeddings by their input.
type memory struct {
	sync.Mutex
	vectors map[prefixed][]float32
}

type prefixed struct{ prefix, input string }

// Remembering returns an encoder like e that keeps every embedding that it makes, for work that goes over
// the same inputs many times. Its memory grows with them, and it does not notice if an image's file changes.
// If e already remembers, it is returned.
func (e *Encoder) Remembering() *Encoder {
	if e.memory != nil {
		return e
	}
	remembering := *e
	remembering.memory = &memory{vectors: map[prefixed][]float32{}}
	if e.original != nil {
		remembering.original = e.original.Remembering()
	}
	return &remembering
}

// embedDistinct embeds only one of each set of equal inputs, and none that e remembers.
func (e *Encoder) embedDistinct(
	ctx context.Context, prefix string, inputs []string, progress func(done, total int),
) (*mat.Dense[float32], error) {
	known := map[prefixed][]float32{}
	if e.memory != nil {
		e.memory.Lock()
		defer e.memory.Unlock()
		known = e.memory.vectors
	}
	var fresh []string
	listed := map[string]bool{}
	for _, input := range inputs {
		if known[prefixed{prefix, input}] == nil && !listed[input] {
			fresh, listed[input] = append(fresh, input), true
		}
	}
	z, err := e.embed(ctx, len(fresh), progress, func(i int) (sequence, error) { return e.read(prefix, fresh[i]) })
	if err != nil || e.memory == nil && len(fresh) == len(inputs) {
		return z, err
	}
	for i, input := range fresh {
		known[prefixed{prefix, input}] = z.Row(i)
	}
	all := mat.New[float32](len(inputs), e.Width())
	for i, input := range inputs {
		copy(all.Row(i), known[prefixed{prefix, input}])
	}
	return all, nil
}
