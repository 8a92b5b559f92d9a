package layers

// This file holds the count sketch (Charikar, Chen and Farach-Colton, 2002), which is also called feature
// hashing. It adds feature j, with a random sign, to output j mod k. The products of different features
// then cancel in the mean, so distances are kept to within about √(2/k), with no weights to learn or store.

import (
	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

type sketch struct {
	signs []float32 // of each feature
	width int
}

// Sketch returns the count sketch of d features. If its width is d, it is the identity.
func Sketch(d, width int) network.Encoder {
	s := &sketch{make([]float32, d), width}
	for j := range s.signs {
		s.signs[j] = 1
		if j >= width && nn.Mix(0, j)&1 == 1 { // Saved models depend on these.
			s.signs[j] = -1
		}
	}
	return s
}

func (s *sketch) Width() int { return s.width }

func (s *sketch) Encode(z *mat.Dense[float32], x *data.Batch[float32]) {
	n, _ := x.Dims()
	for i := range n {
		if x.IsSparse {
			columns, values := x.Sparse.Row(i)
			s.EncodeRow(z.Row(i), columns, values)
		} else {
			s.EncodeRow(z.Row(i), nil, x.Dense.Row(i))
		}
	}
}

// EncodeRow is Encode for one row, which is dense if columns is nil.
func (s *sketch) EncodeRow(z []float32, columns []int32, values []float32) {
	clear(z)
	for k, j := range columns {
		z[uint32(j)%uint32(s.width)] += s.signs[j] * values[k]
	}
	for first := 0; columns == nil && first < len(values); first += s.width {
		end := min(first+s.width, len(values))
		asm.MulAdd(z[:end-first], s.signs[first:end], values[first:end])
	}
}

func (s *sketch) Components() *mat.Dense[float32] {
	a := mat.New[float32](len(s.signs), s.width)
	for j, sign := range s.signs {
		a.Set(j, j%s.width, sign)
	}
	return a
}

// Store adds nothing, since the length of the bias gives the width.
func (*sketch) Store(*modelfile.File) {}
