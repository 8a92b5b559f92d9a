package layers

// This file holds the encoder of a deep metric. deep_network.go trains it.
//
// A linear map can only scale and rotate the space, so a class that lies in several clusters
// stays in several. A deep metric adds one hidden layer beside it:
//
//	z = x·A + relu(x·C + c)·B
//
// A starts as the linear metric does and B at zero, so training begins from the linear metric,
// and the hidden units learn only the residual. The penalty acts on the columns of A, and on
// those of B.
//
// A and C both multiply x, so they are kept side by side as W = [A C], and one
// product serves both.

import (
	"errors"
	"fmt"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/network"
)

const deepKind = "deep"

// deep is the encoder of a deep metric.
type deep struct {
	first  *linear             // W
	offset []float32           // c, for the raw features
	output *mat.Dense[float32] // B: h×m
}

func (e *deep) Width() int {
	_, m := e.output.Dims()
	return m
}

// splitColumns returns views of the columns of w that belong to A and to C.
func splitColumns[T mat.Float](w *mat.Dense[T], components int) (a, c *mat.Dense[T]) {
	rows, cols := w.Dims()
	return w.Slice(0, rows, 0, components), w.Slice(0, rows, components, cols)
}

type deepScratch struct{ y mat.Dense[float32] }

func (e *deep) Encode(z *mat.Dense[float32], x *data.Batch[float32]) {
	s := parallel.Get[deepScratch]()
	defer parallel.Put(s)
	n, _ := x.Dims()
	s.y.Resize(n, e.first.Width())
	e.first.Encode(&s.y, x)
	direct, hidden := splitColumns(&s.y, e.Width())
	for i := range n {
		row := hidden.Row(i)
		for k, c := range e.offset {
			row[k] = max(row[k]+c, 0)
		}
	}
	mat.Copy(z, direct)
	mat.MulAdd(z, 1, hidden, e.output)
}

// Components returns A, for the standardized features.
func (e *deep) Components() *mat.Dense[float32] {
	a, _ := splitColumns(e.first.Components(), e.Width())
	return a
}

// OutputWeights implements [network.Layered].
func (e *deep) OutputWeights() *mat.Dense[float32] { return e.output.Clone() }

// Store names the tensors as three of PyTorch's nn.Linear layers would. None is
// called "weight", so that no program can take the file for a linear metric.
func (e *deep) Store(f *modelfile.File) {
	a, c := splitColumns(e.first.weights, e.Width())
	nn.StoreColumns(f, "direct.weight", a)
	nn.StoreColumns(f, "hidden.weight", c)
	modelfile.SetFloats(f, "hidden.bias", e.offset)
	nn.StoreColumns(f, "output.weight", e.output)
	e.first.storeScaling(f)
}

func restoreDeep(f *modelfile.File, features int) (network.Encoder, error) {
	offset, err := modelfile.Floats[float32](f, "hidden.bias", -1)
	if err != nil {
		return nil, err
	}
	if len(offset) == 0 {
		return nil, fmt.Errorf("%w: it has no hidden units", modelfile.ErrDamaged)
	}
	b, err := nn.RestoreColumns(f, "output.weight", len(offset), -1)
	if err != nil {
		return nil, err
	}
	h, m := b.Dims()
	a, errA := nn.RestoreColumns(f, "direct.weight", features, m)
	c, errC := nn.RestoreColumns(f, "hidden.weight", features, h)
	if err := errors.Join(errA, errC); err != nil {
		return nil, err
	}
	e := &deep{&linear{weights: sideBySide(a, c)}, offset, b}
	return e, e.first.restoreScaling(f, features)
}

// sideBySide returns the matrix [left right].
func sideBySide(left, right *mat.Dense[float32]) *mat.Dense[float32] {
	rows, first := left.Dims()
	_, second := right.Dims()
	both := mat.New[float32](rows, first+second)
	a, c := splitColumns(both, first)
	mat.Copy(a, left)
	mat.Copy(c, right)
	return both
}

func (e *deep) scaling() (mean, scale []float32) { return e.first.scaling() }

func (e *deep) resume(centre []float32, spare int) stack {
	n := newDeepNetwork(e.first.Components(), e.Width(), centre, spare)
	_, c := splitColumns(e.first.weights, e.Width())
	mat.MulVec(n.offset.Value.Row(0), c.T(), e.first.mean)
	asm.Axpy(1, e.offset, n.offset.Value.Row(0))
	mat.AddScaled(n.output.Weight.Value, 1/n.gain, e.output.T().Clone())
	return deepStack{n}
}

func (e *deep) withFeatures(at int, mean, scale []float32) resumable {
	return &deep{e.first.withFeatures(at, mean, scale).(*linear), e.offset, e.output}
}

func (e *deep) expanded(inputs []int, d int) resumable {
	return &deep{e.first.expanded(inputs, d).(*linear), e.offset, e.output}
}
