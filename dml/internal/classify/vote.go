package classify

// This file holds the kernel-weighted vote of a class's prototypes.
//
// Each prototype p, which stands for wₚ of the n rows of its class, votes with a
// weight that falls with its distance from the row's embedding z:
//
//	vote(class) = τ · log( n^−β · Σ wₚ exp(−‖z − p‖²/2τ) )
//
// A small bandwidth τ makes this the rule of the nearest prototype, and a large one
// that of the nearest mean. The balance β is 1, so that a class's size gives it no advantage here.
// Only a model of format 2 may have less.

import (
	"math"

	"github.com/evenness/evenness/asm"
)

// closeness sets dst to −‖z − p‖²/2 for each prototype p, and returns the distance to the nearest.
func (p *prototypes) closeness(dst, z []float32) (distance float32) {
	asm.Combine(dst, z, p.coordinates, p.byCoordinate.Data(), len(dst))
	asm.Axpy(-1, p.halfSquares, dst)
	asm.Affine(dst, 1, dst, -asm.Dot(z, z)/2)
	return float32(math.Sqrt(max(0, -2*float64(asm.Max(dst)))))
}

// vote sets each class's vote, given the prototypes' closeness. weights is scratch space of that length.
func (p *prototypes) vote(votes, weights, closeness []float32, bandwidth, balance float64) {
	// Each class's nearest prototype is subtracted before the exponential, so that its sum cannot underflow.
	tau := float32(bandwidth)
	for class := range votes {
		from, to := p.span(class)
		votes[class] = asm.Max(closeness[from:to])
		asm.Affine(weights[from:to], 1/tau, closeness[from:to], -votes[class]/tau)
	}
	asm.Exp(weights, weights)
	for class := range votes {
		from, to := p.span(class)
		sum, size := asm.Dot(weights[from:to], p.counts[from:to]), asm.Sum(p.counts[from:to])
		votes[class] += tau * float32(math.Log(float64(sum/size)))
		if balance != 1 {
			votes[class] += tau * float32((1-balance)*math.Log(float64(size)))
		}
	}
	asm.Affine(votes, 1, votes, -asm.Max(votes))
}
