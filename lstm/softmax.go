package lstm

// With logits z = W·h + b, the loss for the class y is log Σ eᶻ − z[y], and its
// gradient for z is softmax(z) less 1 at y. Taking the loss from the logits, not
// from the probability, keeps it finite when the probability underflows.
//
// With ten thousand classes the logits are the largest array of a step. So the
// classes are taken in blocks that stay in cache, with a row of logits for each
// class, and every block is visited twice. The first visit makes its exponentials
// and adds them up. The second uses them in the gradient's two products. Dividing
// them by their sum would take another pass, so the much smaller h and dh are divided
// instead. In this layout W is read where it lies, and never packed.
//
// The exponentials must be shifted so that they neither overflow nor all vanish, and
// the largest logit is not known in time. Subtracting z[y] serves instead: the sum
// is then at least 1, and overflows only if the loss is enormous. In that case the
// largest logit is found after all, and the first visit is repeated.

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	// The classes are cut into chunks: one for each block, but at most softmaxChunks for every chunkedClasses.
	// Their number depends on nothing else, so the sums over them are the same on any number of threads.
	softmaxChunks, chunkedClasses = 16, 1 << 14

	// softmaxBlock is the most classes in a block.
	softmaxBlock = 36 * asm.TileRows
)

// gradientFloor is added to every exponential. It is too small to move
// a weight, but keeps the probabilities of very unlikely classes from putting
// subnormal numbers, which are slow, into the products that follow.
const gradientFloor = 0x1p-60

// Softmax is an output layer: a linear map to one logit for each class, with
// the cross-entropy loss.
type Softmax[T mat.Float] struct {
	w, dW blas.Matrix[T] // classes × inputs
	b, dB []T

	h, hT   blas.Packed[T]
	exps    mat.Dense[T] // classes × rows: the shifted exponentials
	targets []T          // each row's shifted logit for its own class
	shifts  []T          // what is subtracted from each row's logits
	sums    []T          // of each row's exponentials
	factors []T          // what turns each row's exponentials into the gradient for its logits
	scaled  mat.Dense[T] // h, with each row multiplied by its factor
	chunks  []softmaxChunk[T]
}

// A softmaxChunk holds what some of the classes contribute.
type softmaxChunk[T mat.Float] struct {
	sums  []T
	dhT   mat.Dense[T] // inputs × rows
	block blas.Packed[T]
}

// NewSoftmax returns an output layer whose weights and gradient are the given
// slices, each of classes·(inputs+1) elements: a row for each class, then the
// biases. grad may be nil if the layer will not be trained.
func NewSoftmax[T mat.Float](inputs, classes int, weights, grad []T) *Softmax[T] {
	n := classes * inputs
	if inputs < 1 || classes < 1 || len(weights) != n+classes || grad != nil && len(grad) != n+classes {
		panic(fmt.Sprintf("lstm: a softmax of %d inputs and %d classes has %d weights, "+
			"but was given %d and a gradient of %d",
			inputs, classes, n+classes, len(weights), len(grad)))
	}
	s := &Softmax[T]{w: blas.RowMajor(classes, inputs, weights[:n]), b: weights[n:]}
	s.chunks = make([]softmaxChunk[T], min((classes-1)/softmaxBlock+1, softmaxChunks*((classes-1)/chunkedClasses+1)))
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
	rows := len(classes)
	if rows == 0 {
		return 0
	}
	s.hT.Pack(h.Raw().T())
	s.exps.Resize(s.w.Rows, rows)
	s.targets, s.shifts = slice.Resize(s.targets, rows), slice.Resize(s.shifts, rows)
	s.sums = slice.Resize(s.sums, rows)
	for r, y := range classes {
		s.shifts[r] = asm.Dot(s.w.Row(int(y)), h.Row(r)) + s.b[y]
	}
	s.exponentiate(classes)
	if s.correctShifts(h) {
		s.exponentiate(classes)
	}
	for r, sum := range s.sums {
		loss += max(math.Log(float64(sum))-float64(s.targets[r]), 0)
	}
	if dh != nil {
		s.backward(dh, h, classes, scale)
	}
	return loss
}

// backward is the second half of Loss.
func (s *Softmax[T]) backward(dh, h *mat.Dense[T], classes []int32, scale T) {
	s.factors = slice.Resize(s.factors, len(classes))
	s.scaled.Resize(h.Dims())
	for r, y := range classes {
		s.exps.Row(int(y))[r] -= s.sums[r]
		s.factors[r] = scale / s.sums[r]
		asm.Affine(s.scaled.Row(r), s.factors[r], h.Row(r), 0)
	}
	s.h.Pack(s.scaled.Raw())
	parallel.For(len(s.chunks), softmaxBackward[T]{s})
	parallel.For((s.w.Cols-1)/summedInputs+1, sumChunks[T]{s})
	mat.Copy(dh, s.chunks[0].dhT.T())
	for r, factor := range s.factors {
		asm.Scale(factor, dh.Row(r))
	}
}

// sumChunks adds the other chunks' parts of the gradient for h to the first's, summedInputs inputs at a time.
type sumChunks[T mat.Float] struct{ *Softmax[T] }

const summedInputs = 8

func (j sumChunks[T]) Do(task int) {
	rows := len(j.factors)
	from, to := task*summedInputs*rows, min((task+1)*summedInputs, j.w.Cols)*rows
	for i := 1; i < len(j.chunks); i++ {
		asm.Axpy(1, j.chunks[i].dhT.Data()[from:to], j.chunks[0].dhT.Data()[from:to])
	}
}

// exponentiate fills exps, sums and targets.
func (s *Softmax[T]) exponentiate(classes []int32) {
	parallel.For(len(s.chunks), softmaxForward[T]{s, classes})
	clear(s.sums)
	for i := range s.chunks {
		asm.Axpy(1, s.chunks[i].sums, s.sums)
	}
}

// correctShifts gives each row whose sum is out of range its largest logit as a
// shift. It reports whether there were any.
func (s *Softmax[T]) correctShifts(h *mat.Dense[T]) (corrected bool) {
	for r, sum := range s.sums {
		if !(sum > 0.5 && sum < 1e12) {
			// Gemm rounds these as the first visit will, which matters when they are huge.
			logits := s.exps.Data()[:s.w.Rows]
			blas.Gemm(1, s.w, blas.RowMajor(s.w.Cols, 1, h.Row(r)), 0, blas.RowMajor(s.w.Rows, 1, logits))
			asm.Axpy(1, s.b, logits)
			s.shifts[r], corrected = asm.Max(logits), true
		}
	}
	return corrected
}

// classesOf returns the range of a chunk's classes.
func (s *Softmax[T]) classesOf(chunk int) (from, to int) {
	size := ((s.w.Rows-1)/len(s.chunks)/asm.TileRows + 1) * asm.TileRows
	return min(chunk*size, s.w.Rows), min((chunk+1)*size, s.w.Rows)
}

// blockSize returns the size that cuts a chunk's classes into even blocks.
func blockSize(classes int) int {
	blocks := (classes-1)/softmaxBlock + 1
	return ((classes-1)/blocks/asm.TileRows + 1) * asm.TileRows
}

// softmaxForward is the first visit to a chunk's blocks.
type softmaxForward[T mat.Float] struct {
	*Softmax[T]
	classes []int32
}

func (j softmaxForward[T]) Do(chunk int) {
	c, exps := &j.chunks[chunk], j.exps.Raw()
	c.sums = slice.Resize(c.sums, exps.Cols)
	clear(c.sums)
	from, to := j.classesOf(chunk)
	for first, size := from, blockSize(to-from); first < to; first += size {
		end := min(first+size, to)
		blas.GemmPacked(1, j.w.Slice(first, end, 0, j.w.Cols), &j.hT, 0, exps.Slice(first, end, 0, exps.Cols))
		for r, y := range j.classes {
			if class := int(y); first <= class && class < end {
				j.targets[r] = exps.Row(class)[r] + j.b[class] - j.shifts[r]
			}
		}
		for class := first; class < end; class++ {
			asm.SoftmaxTerms(exps.Row(class), j.shifts, c.sums, j.b[class], gradientFloor)
		}
	}
}

// softmaxBackward is the second visit.
type softmaxBackward[T mat.Float] struct{ *Softmax[T] }

func (j softmaxBackward[T]) Do(chunk int) {
	c, exps := &j.chunks[chunk], j.exps.Raw()
	c.dhT.Resize(j.w.Cols, exps.Cols)
	clear(c.dhT.Data())
	from, to := j.classesOf(chunk)
	for first, size := from, blockSize(to-from); first < to; first += size {
		end := min(first+size, to)
		block := exps.Slice(first, end, 0, exps.Cols)
		blas.GemmPacked(1, block, &j.h, 1, j.dW.Slice(first, end, 0, j.w.Cols))
		c.block.Pack(block)
		blas.GemmPacked(1, j.w.Slice(first, end, 0, j.w.Cols).T(), &c.block, 1, c.dhT.Raw())
		for class := first; class < end; class++ {
			j.dB[class] += asm.Dot(exps.Row(class), j.factors)
		}
	}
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
