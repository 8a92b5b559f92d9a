package bidaf

// The character layer gives every word a vector, even one that training never
// saw. Each byte of the word has a small embedding. A filter slides along the
// word, five bytes at a time, and the word keeps the filter's greatest
// response, or 0 if none is positive.
//
// Copying every run of five embeddings into a row of one matrix, the patches,
// turns the convolution of a whole batch into a single product. In the backward
// pass, only the patch with a filter's greatest response receives its gradient.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	charSize    = 8  // the length of a byte's embedding
	filterWidth = 5  // in bytes
	maxSpelling = 16 // the rest of a longer word is ignored
)

type charCNN[T mat.Float] struct {
	table   nn.Param[T] // 256 × charSize; row 0 pads a word that is narrower than a filter
	filters nn.Linear[T]

	bytes                []byte       // the bytes of each patch in turn
	patches, dPatches    mat.Dense[T] // patches × filterWidth·charSize
	responses, dResponse mat.Dense[T] // patches × F
	argmax               []int        // W × F: the patch with the greatest response, or -1
}

func newCharCNN[T mat.Float](p *params[T], filters int) *charCNN[T] {
	return &charCNN[T]{
		table:   p.Add("chars.embedding", 256, charSize, 0.3),
		filters: nn.NewLinear(&p.Params, "chars.filters", filterWidth*charSize, filters),
	}
}

func countPatches(spelling string) int { return max(1, min(len(spelling), maxSpelling)-filterWidth+1) }

// forward sets y (W × F).
func (c *charCNN[T]) forward(y *mat.Dense[T], words []word) {
	c.bytes = c.bytes[:0]
	for _, w := range words {
		for start := range countPatches(w.spelling) {
			var patch [filterWidth]byte
			copy(patch[:], w.spelling[start:])
			c.bytes = append(c.bytes, patch[:]...)
		}
	}
	c.patches.Resize(len(c.bytes)/filterWidth, filterWidth*charSize)
	patches := c.patches.Data()
	for i, b := range c.bytes {
		copy(patches[i*charSize:], c.table.Value.Row(int(b)))
	}
	c.filters.Forward(&c.responses, &c.patches)

	_, filters := y.Dims()
	c.argmax = slice.Resize(c.argmax, len(words)*filters)
	patch := 0
	for i, w := range words {
		best, argmax := y.Row(i), c.argmax[i*filters:][:filters]
		for f := range best {
			best[f], argmax[f] = 0, -1
		}
		for range countPatches(w.spelling) {
			for f, response := range c.responses.Row(patch) {
				if response > best[f] {
					best[f], argmax[f] = response, patch
				}
			}
			patch++
		}
	}
}

// backward takes the gradient for y.
func (c *charCNN[T]) backward(dy *mat.Dense[T]) {
	nn.ZeroLike(&c.dResponse, &c.responses)
	words, filters := dy.Dims()
	for i := range words {
		for f, d := range dy.Row(i) {
			if patch := c.argmax[i*filters+f]; patch >= 0 {
				c.dResponse.Row(patch)[f] = d
			}
		}
	}
	nn.ZeroLike(&c.dPatches, &c.patches)
	c.filters.Backward(&c.dPatches, &c.dResponse, &c.patches)
	dPatches := c.dPatches.Data()
	for i, b := range c.bytes {
		asm.Axpy(1, dPatches[i*charSize:][:charSize], c.table.Grad.Row(int(b)))
	}
}
