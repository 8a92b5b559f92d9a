package lstm

// With logits z = W·h + b, the loss for the class y is log Σ eᶻ − z[y], and its
// gradient for z is softmax(z) less 1 at y. Taking the loss from the logits, not
// from the probability, keeps it finite when the probability underflows.
//
// With ten thousand classes the logits are the largest array of a step. So
// between the product that makes them and the products that use their gradient,
// each row is fetched once, and everything is done to it while it is in cache.

import (
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// softmaxChunks is the number of parts into which a batch's rows are cut. It is
// fixed, so that the sums over them do not depend on the number of threads.
const softmaxChunks = 8

// gradientFloor is added to the gradient of every logit. It is too small to move
// a weight, but keeps the probabilities of hopeless classes from putting
// subnormal numbers, which are slow, into the products that follow.
const gradientFloor = 0x1p-60

// Softmax is an output layer: a linear map to one logit for each class, with
// the cross-entropy loss.
type Softmax[T mat.Float] struct {
	w, dW blas.Matrix[T] // classes × inputs
	b, dB []T

	logits mat.Dense[T] // rows × classes, and then their gradient
	bias   mat.Dense[T] // each chunk's share of the bias's gradient
	loss   [softmaxChunks]float64
}

// NewSoftmax returns an output layer whose weights and gradient are the given
// slices, each of classes·(inputs+1) elements: a row for each class, then the
// biases. grad may be nil if the layer will not be trained.
func NewSoftmax[T mat.Float](inputs, classes int, weights, grad []T) *Softmax[T] {
	n := classes * inputs
	if inputs < 1 || classes < 1 || len(weights) != n+classes || grad != nil && len(grad) != n+classes {
		panic(fmt.Sprintf("lstm: a softmax of %d inputs and %d classes has %d weights, but was given %d and a gradient of %d",
			inputs, classes, n+classes, len(weights), len(grad)))
	}
	s := &Softmax[T]{w: blas.RowMajor(classes, inputs, weights[:n]), b: weights[n:]}
	if grad != nil {
		s.dW, s.dB = blas.RowMajor(classes, inputs, grad[:n]), grad[n:]
	}
	return s
}

// Logits sets dst to the logits for one input. It is safe for concurrent use.
func (s *Softmax[T]) Logits(dst, h []T) {
	copy(dst, s.b)
	blas.Gemv(1, s.w, h, 1, dst)
}

// Loss returns the sum, over the rows of h, of −log P(the row's class). Unless
// dh is nil it also differentiates scale times that sum, adding to the layer's
// gradient and setting dh to the gradient for h. It works in the layer's own
// memory, so calls may not be concurrent.
func (s *Softmax[T]) Loss(h *mat.Dense[T], classes []int32, scale T, dh *mat.Dense[T]) (loss float64) {
	mustBe("the softmax's input", h, len(classes), s.w.Cols)
	s.logits.Resize(len(classes), s.w.Rows)
	s.bias.Resize(softmaxChunks, s.w.Rows)
	blas.Gemm(1, h.Raw(), s.w.T(), 0, s.logits.Raw())
	parallel.For(softmaxChunks, softmaxJob[T]{s, classes, scale, dh != nil})
	for _, part := range s.loss {
		loss += part
	}
	if dh != nil {
		blas.Gemm(1, s.logits.Raw(), s.w, 0, dh.Raw())
		blas.Gemm(1, s.logits.Raw().T(), h.Raw(), 1, s.dW)
		for chunk := range softmaxChunks {
			asm.Axpy(1, s.bias.Row(chunk), s.dB)
		}
	}
	return loss
}

type softmaxJob[T mat.Float] struct {
	*Softmax[T]
	classes       []int32
	scale         T
	differentiate bool
}

func (j softmaxJob[T]) Do(chunk int) {
	loss, dBias := 0.0, j.bias.Row(chunk)
	clear(dBias)
	for r := chunk * len(j.classes) / softmaxChunks; r < (chunk+1)*len(j.classes)/softmaxChunks; r++ {
		z, y := j.logits.Row(r), j.classes[r]
		asm.Axpy(1, j.b, z)
		loss -= float64(z[y])
		loss += float64(asm.Softmax(z, z))
		if j.differentiate {
			asm.Affine(z, j.scale, z, gradientFloor)
			z[y] -= j.scale
			asm.Axpy(1, z, dBias)
		}
	}
	j.loss[chunk] = loss
}

// Store puts the weights in a model file as an nn.Linear's: prefix+"weight" and prefix+"bias".
func (s *Softmax[T]) Store(f *modelfile.File, prefix string) {
	modelfile.SetFloats(f, prefix+"weight", s.w.Data, s.w.Rows, s.w.Cols)
	modelfile.SetFloats(f, prefix+"bias", s.b)
}

// Restore replaces the weights by those that [Softmax.Store] saved.
func (s *Softmax[T]) Restore(f *modelfile.File, prefix string) error {
	w, err := modelfile.Floats[T](f, prefix+"weight", s.w.Rows, s.w.Cols)
	if err != nil {
		return err
	}
	b, err := modelfile.Floats[T](f, prefix+"bias", len(s.b))
	if err != nil {
		return err
	}
	copy(s.w.Data, w)
	copy(s.b, b)
	return nil
}
