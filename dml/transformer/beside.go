package transformer

// This file joins a fine-tuned encoder to its original.
//
// Tuning on few rows teaches an encoder their classes, and makes it forget some of what told other things apart.
// So the two err on different texts, and a classifier that hears both does better than one that hears either.

import (
	"cmp"
	"math"

	"github.com/evenness/evenness/mat"
)

// originalPrefix begins the names of the original's tensors in a model file.
const originalPrefix = "original."

// Beside returns an encoder whose embedding is e's followed by that of the original from which e was tuned, and
// takes twice as long. [Encoder.Save] writes e alone.
func (e *Encoder) Beside(original *Encoder) *Encoder {
	joined := *e.Alone()
	joined.original = original.Alone()
	return &joined
}

// Alone returns e without any original that it is [Encoder.Beside].
func (e *Encoder) Alone() *Encoder {
	if e.original == nil {
		return e
	}
	alone := *e
	alone.original = nil
	return &alone
}

// Original returns the encoder that e is [Encoder.Beside], or else e.
func (e *Encoder) Original() *Encoder { return cmp.Or(e.original, e) }

// withOriginal returns what embed gives for e, joined to what it gives for any original.
func (e *Encoder) withOriginal(embed func(e *Encoder) (*mat.Dense[float32], error)) (*mat.Dense[float32], error) {
	own, err := embed(e.Alone())
	if err != nil || e.original == nil {
		return own, err
	}
	theirs, err := embed(e.original)
	if err != nil {
		return nil, err
	}
	n, width := own.Dims()
	z := mat.New[float32](n, 2*width)
	mat.AddScaled(z.Slice(0, n, 0, width), 1/math.Sqrt2, own)
	mat.AddScaled(z.Slice(0, n, width, 2*width), 1/math.Sqrt2, theirs)
	return z, nil
}
