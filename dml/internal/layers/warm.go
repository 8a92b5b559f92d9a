package layers

// This file holds what a warm start needs of the encoder that it starts from.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/uer/network"
)

// A resumable is an encoder that can be trained further.
type resumable interface {
	network.Encoder

	// scaling returns the mean and scale by which the training features were standardized.
	scaling() (mean, scale []float32)

	// resume returns layers that start from the encoder's weights. centre is as for newInput.
	resume(centre []float32, spare int) stack

	// withFeatures returns the encoder with new features, of zero weight, inserted at index at.
	withFeatures(at int, mean, scale []float32) resumable

	// expanded returns the encoder for rows of d features, of which it reads the given ones.
	expanded(inputs []int, d int) resumable
}

// Resumable reports whether an encoder is one of this package's, which can be trained further.
func Resumable(e network.Encoder) bool {
	_, ok := Inner(e).(resumable)
	return ok
}

// whole returns a [Resumable] encoder with a weight for every feature, or for every ramp.
func whole(e network.Encoder) resumable {
	if s, ok := e.(*subset); ok {
		return s.resumable.expanded(s.inputs, len(s.places))
	}
	return Inner(e).(resumable)
}

// Scaling returns the mean and scale by which a [Resumable] encoder's training features were standardized.
func Scaling(e network.Encoder) (mean, scale []float32) { return whole(e).scaling() }

// WithFeatures returns a [Resumable] encoder with new features, of zero weight, inserted at index at.
func WithFeatures(e network.Encoder, at int, mean, scale []float32) network.Encoder {
	return whole(e).withFeatures(at, mean, scale)
}

// HiddenUnits returns the number of hidden units in an encoder of this package, and 0 for any other.
func HiddenUnits(e network.Encoder) int {
	if e, ok := Inner(e).(*deep); ok {
		return len(e.offset)
	}
	return 0
}

// IsLinear reports whether an encoder is a linear map.
func IsLinear(e network.Encoder) bool {
	_, ok := Inner(e).(*linear)
	return ok && BinsOf(e) == nil
}

// FeatureMeans returns the mean of each of a [Resumable] encoder's training features. Bins keep none, so
// their edges stand in for the rows.
func FeatureMeans(e network.Encoder) (mean []float32) {
	bins := BinsOf(e)
	if bins == nil {
		mean, _ = Scaling(e)
	}
	for _, edges := range bins {
		mean = append(mean, asm.Sum(edges)/float32(len(edges)))
	}
	return mean
}
