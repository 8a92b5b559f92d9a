package network

// This file defines what a trained network can do.

import (
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/mat"
)

// An Encoder maps rows to codes. It never changes, and is safe for concurrent use.
// Optional abilities are further interfaces, such as [Suggester].
type Encoder interface {
	// Width returns the length of a code.
	Width() int

	// Encode sets each row of z to the code of that row of x.
	Encode(z *mat.Dense[float32], x *data.Batch[float32])

	// Components returns the vectors that the penalty kept diverse, as columns.
	// Each feature has the same number of consecutive rows, usually one.
	Components() *mat.Dense[float32]

	// Store adds the encoder to a model file.
	Store(f *modelfile.File)
}

// A Suggester is an [Encoder] that can tell what a row lacks, as an autoencoder can.
type Suggester interface {
	// Suggest returns the k likeliest features that a sparse row lacks, likeliest first.
	Suggest(columns []int32, values []float32, k int) []int
}

// A Mixture is an [Encoder] that explains a row of counts as a mixture of its
// components, each of which is a distribution over the features. A topic model is one.
type Mixture interface {
	// Shares sets dst to each component's share of a sparse row.
	Shares(dst []float32, columns []int32, counts []float32)
}

// A Classifier is an [Encoder] that has its own probabilities for the classes, as
// an ensemble does.
type Classifier interface {
	// Probabilities sets each row of p to the probabilities for that row of x, in
	// the order of the sorted labels.
	Probabilities(p *mat.Dense[float32], x *data.Batch[float32])
}

// Layered is an [Encoder] with a hidden layer, such as that of a deep metric.
type Layered interface {
	// OutputWeights returns a copy of the weights from the hidden units, with a
	// column for each component.
	OutputWeights() *mat.Dense[float32]
}
