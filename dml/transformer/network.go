package transformer

// This file puts the blocks together. An input is a sequence of tokens, and each token is a row of x:
//
//	x ← the tokens' embeddings                  words.go, patches.go
//	for each layer:
//	    x ← x + attention(x), with a norm       residual.go, attention.go, norm.go
//	    x ← x + feedForward(x), with a norm     residual.go, feedforward.go, linear.go
//	z ← the mean of the rows, or the first      pooling.go
//
// A text model also has a norm before the layers, and an image model one after them.
//
// The sequences of a batch lie one after the other in x, with no padding. Only attention and pooling need
// to know where each begins. No work goes on padding, and no sequence can affect another.
//
// In every backward method, dx is the loss's gradient with respect to x. Weights' gradients are added to.

import (
	"context"
	"fmt"
	"image"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// A sequence is one input: a text's token ids, or an image of the size that the network takes.
type sequence struct {
	ids    []int32
	pixels *image.RGBA
}

// An embedder gives each token of a sequence its first vector.
type embedder[T asm.Float] interface {
	Tokens(s sequence) int
	Forward(x blas.Matrix[T], s sequence)
	Backward(dx blas.Matrix[T], s sequence)
}

type network[T asm.Float] struct {
	width       int
	embedder    embedder[T]
	first, last *norm[T] // one is nil
	blocks      []residual[T]
	pooling     pooling
}

func newNetwork[T asm.Float](c *config, w *loader[T]) (*network[T], error) {
	n, names := &network[T]{width: c.Width, pooling: c.pooling}, c.family
	var offsets *offsetBias[T]
	if c.family.images {
		n.embedder, n.last = loadPatches(c, w), loadNorm(c, w, "layernorm")
	} else {
		n.embedder, n.first = loadWords(c, w), loadNorm(c, w, "embeddings.LayerNorm")
	}
	if c.Type == "mpnet" {
		offsets = loadOffsetBias(c, w)
	}
	for layer := 0; layer < c.Layers && w.err == nil; layer++ {
		at := fmt.Sprintf("encoder.layer.%d.", layer)
		n.blocks = append(n.blocks,
			loadResidual(c, w, at, names.attention, loadAttention(c, w, at, offsets)),
			loadResidual(c, w, at, names.feedForward, loadFeedForward(c, w, at)))
	}
	return n, w.err
}

// batches cuts sequences into batches of at most so many tokens, or of one sequence. Batch b is
// sequences[cuts[b]:cuts[b+1]].
func (n *network[T]) batches(sequences []sequence, most int) (cuts []int) {
	rows := most
	for i, s := range sequences {
		if i == 0 || rows+n.embedder.Tokens(s) > most {
			cuts, rows = append(cuts, i), 0
		}
		rows += n.embedder.Tokens(s)
	}
	return append(cuts, len(sequences))
}

// A pass holds the activations of one batch.
type pass[T asm.Float] struct {
	starts []int          // sequence s has the rows from starts[s] up to starts[s+1]
	x      blas.Matrix[T] // the tokens' vectors, or on the way back their gradient

	// If remember is set, each block has its own activations, which the backward pass needs.
	// Otherwise they take turns with one set.
	remember bool
	blocks   []activations[T]
	outer    normState[T]                         // of the first or the last norm
	noise    func(x blas.Matrix[T], sequence int) // dropout on a sequence's first vectors; or nil

	y, dInput, dInner, dMixed blas.Matrix[T] // scratch space
}

// activations are what one block computed on the way to its output.
type activations[T asm.Float] struct {
	input        blas.Matrix[T]
	inner, mixed blas.Matrix[T] // after the block's first product, and before its second
	norm         normState[T]
}

// of returns the rows of m that belong to sequence s.
func (p *pass[T]) of(m blas.Matrix[T], s int) blas.Matrix[T] {
	return m.Slice(p.starts[s], p.starts[s+1], 0, m.Cols)
}

func (p *pass[T]) sequences() int { return len(p.starts) - 1 }

func (p *pass[T]) activations(block int) *activations[T] {
	if !p.remember {
		block = 0
	}
	for len(p.blocks) <= block {
		p.blocks = append(p.blocks, activations[T]{})
	}
	return &p.blocks[block]
}

// forward sets each row of z to a sequence's pooled vector.
func (n *network[T]) forward(ctx context.Context, p *pass[T], z *mat.Dense[T], batch []sequence) error {
	p.starts = append(p.starts[:0], 0)
	for s := range batch {
		p.starts = append(p.starts, p.starts[s]+n.embedder.Tokens(batch[s]))
	}
	resize(&p.x, p.starts[len(batch)], n.width)
	for s := range batch {
		n.embedder.Forward(p.of(p.x, s), batch[s])
	}
	if n.first != nil {
		n.first.forward(p.x, p.x, &p.outer)
	}
	p.addNoise()
	for b := range n.blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if b == len(n.blocks)-1 && n.pooling == classTokenPooling && !p.remember {
			p.keepFirstRows() // What follows works on each row alone, and no other is wanted.
		}
		n.blocks[b].forward(p, p.activations(b))
	}
	if n.last != nil {
		n.last.forward(p.x, p.x, &p.outer)
	}
	for s := range batch {
		pool(n.pooling, z.Row(s), p.of(p.x, s))
	}
	return nil
}

// backward takes the same steps in reverse, after a forward pass that remembered.
func (n *network[T]) backward(p *pass[T], dz *mat.Dense[T], batch []sequence) {
	for s := range batch {
		poolBackward(n.pooling, p.of(p.x, s), dz.Row(s))
	}
	if n.last != nil {
		n.last.backward(p.x, &p.outer)
	}
	for b := len(n.blocks) - 1; b >= 0; b-- {
		n.blocks[b].backward(p, p.activations(b))
	}
	p.addNoise()
	if n.first != nil {
		n.first.backward(p.x, &p.outer)
	}
	for s := range batch {
		n.embedder.Backward(p.of(p.x, s), batch[s])
	}
}

// keepFirstRows cuts every sequence down to its first row.
func (p *pass[T]) keepFirstRows() {
	kept := 0
	for s := range p.sequences() {
		first := p.starts[s]
		p.starts[s] = kept
		if first < p.starts[s+1] {
			copy(p.x.Row(kept), p.x.Row(first))
			kept++
		}
	}
	p.starts[p.sequences()], p.x.Rows = kept, kept
}

func (p *pass[T]) addNoise() {
	for s := 0; p.noise != nil && s < p.sequences(); s++ {
		p.noise(p.of(p.x, s), s)
	}
}

// resize gives m a shape, and reuses its memory. Rows are a cache line longer than they need be. If they
// were a multiple of 4 KiB apart, as wide ones would be, they would compete for the same lines of the cache.
func resize[T asm.Float](m *blas.Matrix[T], rows, cols int) {
	stride := cols + asm.TileCols[T]()
	m.Rows, m.Cols, m.RowStride, m.ColStride, m.Data = rows, cols, stride, 1, slice.Resize(m.Data, rows*stride)
}

// add adds x to y.
func add[T asm.Float](y, x blas.Matrix[T]) {
	for i := range x.Rows {
		asm.Axpy(1, x.Row(i), y.Row(i))
	}
}

// assign makes dst a copy of x.
func assign[T asm.Float](dst *blas.Matrix[T], x blas.Matrix[T]) {
	resize(dst, x.Rows, x.Cols)
	for i := range x.Rows {
		copy(dst.Row(i), x.Row(i))
	}
}
