package partition

// This file holds the fast random rotation that is applied before quantizing.
//
// Two bits a number suffice only if every coordinate carries a similar share of the
// length, and real vectors are often sparse, or far longer along a few axes. A
// random rotation makes the coordinates of any vector look like Gaussian noise,
// and changes no distance.
//
// A dense rotation would cost d² operations. This one has the shape of a fast
// Fourier transform: a round gives each coordinate a random sign, replaces the
// pairs that lie d/2 apart by their sums and differences over √2, and interleaves
// the results. A round is orthogonal, and doubles the number of inputs on which
// an output depends, so a few more than log₂ d rounds mix everything.

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/evenness/evenness/asm"
)

// A rotation is a function of its width alone. Saved codes depend on it, so it
// must never change.
type rotation struct {
	factors [][]float32 // ±1/√2, for each round and coordinate
}

// newRotation returns the rotation of vectors of an even width.
func newRotation(width int) rotation {
	source := rand.NewPCG(1, uint64(width))
	factors := make([][]float32, bits.Len(uint(width))+2)
	for round := range factors {
		factors[round] = make([]float32, width)
		for j := range width {
			factors[round][j] = math.Sqrt2 / 2 * float32(1-2*int(source.Uint64()>>63))
		}
	}
	return rotation{factors}
}

// apply rotates x. scratch has the same length.
func (r rotation) apply(x, scratch []float32) {
	half := len(x) / 2
	low, high := scratch[:half], scratch[half:][:half]
	for _, factors := range r.factors {
		asm.Mul(scratch, x, factors)
		for j, a := range low {
			pair := x[2*j:][:2]
			pair[0], pair[1] = a+high[j], a-high[j]
		}
	}
}
