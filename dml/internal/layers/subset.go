package layers

// This file holds the encoder that reads only some of the features. A search model has far more
// terms than its encoder reads, and neither its memory nor its file has weights for the others.

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

type subset struct {
	resumable         // for rows that have only the inputs
	inputs    []int   // the features that are read, ascending
	places    []int32 // each feature's place among the inputs, from 1; 0 if it is not read
}

// OnInputs returns a [Resumable] encoder as one for rows of d features, of which it reads the
// given ones. They must ascend.
func OnInputs(e network.Encoder, inputs []int, d int) network.Encoder {
	s := &subset{e.(resumable), inputs, make([]int32, d)}
	for k, j := range inputs {
		s.places[j] = int32(k) + 1
	}
	return s
}

// Inner returns the encoder that e applies to the features or ramps that it reads, which is usually e itself.
func Inner(e network.Encoder) network.Encoder {
	switch e := e.(type) {
	case *subset:
		return e.resumable
	case *binned:
		return e.resumable
	}
	return e
}

// Describing returns e as an encoder that is also [network.Layered], if it has a hidden layer.
func Describing(e network.Encoder) network.Encoder {
	if layered, ok := Inner(e).(network.Layered); ok && Inner(e) != e {
		return struct {
			network.Encoder
			network.Layered
		}{e, layered}
	}
	return e
}

type subsetScratch struct {
	data.Batch[float32]
	columns []int32
	values  []float32
}

func (s *subset) Encode(z *mat.Dense[float32], x *data.Batch[float32]) {
	narrow := parallel.Get[subsetScratch]()
	defer parallel.Put(narrow)
	narrow.IsSparse = true
	narrow.Sparse.Reset(len(s.inputs))
	rows := x.Nonzeros()
	n, _ := rows.Dims()
	for i := range n {
		columns, values := rows.Row(i)
		narrow.columns, narrow.values = narrow.columns[:0], narrow.values[:0]
		for k, j := range columns {
			if place := s.places[j]; place > 0 {
				narrow.columns, narrow.values = append(narrow.columns, place-1), append(narrow.values, values[k])
			}
		}
		narrow.Sparse.AppendRow(narrow.columns, narrow.values)
	}
	s.resumable.Encode(z, &narrow.Batch)
}

// Components gives the features that are not read a weight of 0.
func (s *subset) Components() *mat.Dense[float32] { return whole(s).Components() }

// inputsTensor lists the features that a saved encoder reads, if it does not read all.
const inputsTensor = "inputs"

func (s *subset) Store(f *modelfile.File) {
	inputs := make([]float64, len(s.inputs))
	for k, j := range s.inputs {
		inputs[k] = float64(j)
	}
	modelfile.SetFloats(f, inputsTensor, inputs)
	s.resumable.Store(f)
}

// restoreInputs returns the features that the encoder reads, or nil if it reads all d.
func restoreInputs(f *modelfile.File, d int) (inputs []int, err error) {
	if _, ok := f.Tensor(inputsTensor); !ok {
		return nil, nil
	}
	values, err := modelfile.Floats[float64](f, inputsTensor, -1)
	for k, j := range values {
		if j != math.Trunc(j) || j < 0 || j >= float64(d) || k > 0 && j <= values[k-1] {
			return nil, fmt.Errorf("%w: its encoder's inputs are not features in order", modelfile.ErrDamaged)
		}
		inputs = append(inputs, int(j))
	}
	return inputs, err
}
