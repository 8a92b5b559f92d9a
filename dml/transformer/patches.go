package transformer

// An image is cut into a grid of square patches, and each patch is a token. A class token goes first:
//
//	x₀ = class + positions[0],     xᵢ = projection(the pixels of patch i) + positions[i]
//
// DINOv2 learned its positions for a finer grid than it is given, so they are resized as an image would be.
// Fine-tuning leaves all of this as it is, which is known to make it steadier (Chen, Xie and He 2021).

import (
	"math"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
)

const channels = 3

type patches[T asm.Float] struct {
	side, down, across int // a patch's side in pixels, and the grid
	levels             [channels][256]T
	projection         *linear[T]
	fixed              blas.Matrix[T] // what each row has before its patch is added
}

func loadPatches[T asm.Float](c *config, w *loader[T]) *patches[T] {
	e := &patches[T]{side: c.Patch, down: c.image.crop.Y / c.Patch, across: c.image.crop.X / c.Patch}
	e.projection = w.fixedLinear("embeddings.patch_embeddings.projection", c.Width, channels, c.Patch, c.Patch)
	grid := c.ImageSize / c.Patch
	class := w.fixed("embeddings.cls_token", 1, 1, c.Width)
	table := w.fixed("embeddings.position_embeddings", 1, 1+grid*grid, c.Width)
	if w.err != nil {
		return nil
	}
	positions := blas.RowMajor(1+grid*grid, c.Width, table)
	resize(&e.fixed, 1+e.down*e.across, c.Width)
	asm.Axpy(1, class, e.fixed.Row(0))
	asm.Axpy(1, positions.Row(0), e.fixed.Row(0))
	for patch := range e.down * e.across {
		rows, rowWeights := bicubic(patch/e.across, e.down, grid)
		columns, columnWeights := bicubic(patch%e.across, e.across, grid)
		for i, row := range rows {
			for j, column := range columns {
				asm.Axpy(T(rowWeights[i]*columnWeights[j]), positions.Row(1+row*grid+column), e.fixed.Row(1+patch))
			}
		}
	}
	for channel := range channels {
		for level := range 256 {
			e.levels[channel][level] = T(c.image.standardize(channel, level))
		}
	}
	return e
}

// bicubic returns the four cells, of so many, from which PyTorch interpolates cell i of n, and their weights.
func bicubic(i, n, cells int) (at [4]int, weights [4]float64) {
	const a = -0.75 // Keys's cubic, with this slope at a distance of 1
	centre := (float64(i)+0.5)*float64(cells)/float64(n) - 0.5
	for k := range at {
		cell := math.Floor(centre) + float64(k-1)
		at[k] = min(max(int(cell), 0), cells-1)
		if t := math.Abs(cell - centre); t <= 1 {
			weights[k] = ((a+2)*t-(a+3))*t*t + 1
		} else {
			weights[k] = a * (((t-5)*t+8)*t - 4)
		}
	}
	return at, weights
}

func (e *patches[T]) Tokens(sequence) int { return e.fixed.Rows }

func (e *patches[T]) Forward(x blas.Matrix[T], s sequence) {
	pixels := parallel.Get[blas.Matrix[T]]()
	defer parallel.Put(pixels)
	resize(pixels, e.down*e.across, channels*e.side*e.side)
	for patch := range pixels.Rows {
		left, top, row := patch%e.across*e.side, patch/e.across*e.side, pixels.Row(patch)
		for channel := range channels {
			for i := range e.side {
				line := s.pixels.Pix[s.pixels.PixOffset(left, top+i):]
				for j := range e.side {
					row[(channel*e.side+i)*e.side+j] = e.levels[channel][line[4*j+channel]]
				}
			}
		}
	}
	clear(x.Row(0))
	e.projection.forward(x.Slice(1, x.Rows, 0, x.Cols), *pixels)
	add(x, e.fixed)
}

func (e *patches[T]) Backward(blas.Matrix[T], sequence) {}
