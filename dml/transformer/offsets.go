package transformer

// MPNet tells attention how far apart two tokens are. Each head adds a learned bias to its scores:
//
//	Sᵢⱼ += bias[bucket(j − i)]
//
// There are 16 buckets for each direction. Distances under 8 have one each. After that a bucket starts
// whenever the distance has grown by a factor of √2, and the last takes all the rest. The same biases serve
// every layer, and are not trained here.

import (
	"math/bits"

	"github.com/evenness/evenness/asm"
)

const offsetBuckets = 32

// offsetBias holds each head's bias for every offset, from −longest to longest.
type offsetBias[T asm.Float] struct {
	longest int
	byHead  [][]T
}

func loadOffsetBias[T asm.Float](c *config, w *loader[T]) *offsetBias[T] {
	table := w.fixed("encoder.relative_attention_bias.weight", offsetBuckets, c.Heads)
	b := &offsetBias[T]{longest: c.Positions}
	for head := 0; head < c.Heads && w.err == nil; head++ {
		biases := make([]T, 2*b.longest+1)
		for i := range biases {
			biases[i] = table[bucket(i-b.longest)*c.Heads+head]
		}
		b.byHead = append(b.byHead, biases)
	}
	return b
}

func bucket(offset int) int {
	if offset > 0 {
		return offsetBuckets/2 + bucket(-offset)
	}
	distance := uint(-offset)
	if distance < 8 {
		return int(distance)
	}
	return min(7+bits.Len(distance*distance/64), 15)
}

// add adds to row i of a head's S.
func (b *offsetBias[T]) add(scores []T, head, i int) {
	asm.Axpy(1, b.byHead[head][b.longest-i:][:len(scores)], scores)
}
