package transformer

// This file hands a model's tensors to its blocks, each of which asks for its own by name and shape.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/internal/slice"
)

// A parameter is some weights, and their gradient if they are being trained.
type parameter[T asm.Float] struct{ value, grad []T }

// A loader keeps its first error. After that it returns empty values, and allocates nothing.
type loader[T asm.Float] struct {
	tensors map[string]safetensors.Tensor
	used    map[string]safetensors.Tensor
	err     error

	size int // how many weights have been asked for that can be trained

	// For training, the parameters are dealt out of these buffers.
	weights, grad []T
	words         []int32 // the rows of the words' table to train
	pieces        []piece
	linears       []*linear[T]
}

// A piece is a run of a tensor's elements, with its place in the buffers.
type piece struct {
	name           string
	first, at, len int
}

func newLoader[T asm.Float](tensors map[string]safetensors.Tensor) *loader[T] {
	return &loader[T]{tensors: tensors, used: map[string]safetensors.Tensor{}}
}

// usualNames returns the tensors without the prefix that they have beside a classifier, and with today's
// names for a norm's weights.
func usualNames(tensors map[string]safetensors.Tensor, modelType string) map[string]safetensors.Tensor {
	renamed := map[string]safetensors.Tensor{}
	old := strings.NewReplacer("LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")
	for name, t := range tensors {
		renamed[old.Replace(strings.TrimPrefix(name, modelType+"."))] = t
	}
	return renamed
}

func (w *loader[T]) tensor(name string, shape ...int) safetensors.Tensor {
	t, ok := w.tensors[name]
	switch {
	case w.err != nil:
	case !ok:
		w.err = fmt.Errorf("%w: the tensor %q is missing", data.ErrFormat, name)
	case !slices.Equal(t.Shape, shape):
		w.err = fmt.Errorf("%w: the tensor %q has the shape %v, where %s calls for %v",
			data.ErrFormat, name, t.Shape, configFile, shape)
	case !t.IsFloat():
		w.err = unsupported("the tensor %q holds %s, and weights must be F32, F16 or BF16", name, t.DType)
	default:
		w.used[name] = t
	}
	return t
}

func count(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}

// fixed returns the elements of a tensor that is never trained.
func (w *loader[T]) fixed(name string, shape ...int) []T {
	t := w.tensor(name, shape...)
	if w.err != nil {
		return nil
	}
	values := make([]T, count(shape))
	safetensors.Floats(values, t, 0)
	return values
}

// trained returns tensors of one shape, one after the other.
func (w *loader[T]) trained(shape []int, names ...string) (p parameter[T]) {
	start := w.size
	for _, name := range names {
		if w.weights == nil {
			p.value = append(p.value, w.fixed(name, shape...)...)
			w.size += count(shape)
		} else {
			w.deal(name, 0, count(shape))
		}
	}
	if w.weights != nil {
		p = parameter[T]{w.weights[start:w.size], w.grad[start:w.size]}
	}
	return p
}

// deal copies a run of a tensor's elements to the next place in the buffer.
func (w *loader[T]) deal(name string, first, n int) parameter[T] {
	p := parameter[T]{w.weights[w.size:][:n], w.grad[w.size:][:n]}
	safetensors.Floats(p.value, w.tensors[name], first)
	w.pieces = append(w.pieces, piece{name, first, w.size, n})
	w.size += n
	return p
}

// trainedRows returns those rows of the words' table that are to be trained.
func (w *loader[T]) trainedRows(name string, width int) map[int32]parameter[T] {
	rows := map[int32]parameter[T]{}
	for _, id := range w.words {
		rows[id] = w.deal(name, int(id)*width, width)
	}
	return rows
}

// linear returns the named layers as one, with their outputs side by side.
func (w *loader[T]) linear(outputs, inputs int, names ...string) *linear[T] {
	var weights, biases []string
	for _, name := range names {
		weights, biases = append(weights, name+".weight"), append(biases, name+".bias")
	}
	l := &linear[T]{inputs: inputs, outputs: len(names) * outputs, bias: w.trained([]int{outputs}, biases...)}
	if w.weights != nil {
		l.weight = w.trained([]int{outputs, inputs}, weights...)
		w.linears = append(w.linears, l)
		return l
	}
	w.size += l.outputs * l.inputs
	w.pack(l, []int{outputs, inputs}, weights...)
	return l
}

// fixedLinear returns a layer that is never trained, whose weight has the given shape.
func (w *loader[T]) fixedLinear(name string, shape ...int) *linear[T] {
	l := &linear[T]{inputs: count(shape[1:]), outputs: shape[0]}
	l.bias.value = w.fixed(name+".bias", shape[0])
	w.pack(l, shape, name+".weight")
	return l
}

// pack fills a layer's bands straight from its tensors, so that no other copy of them is made.
func (w *loader[T]) pack(l *linear[T], shape []int, names ...string) {
	var tensors []safetensors.Tensor
	for _, name := range names {
		tensors = append(tensors, w.tensor(name, shape...))
	}
	if w.err != nil {
		return
	}
	l.pack(func(buffer *[]T, from, to int) []T {
		*buffer = slice.Resize(*buffer, (to-from)*l.inputs)
		for row := from; row < to; row++ {
			safetensors.Floats((*buffer)[(row-from)*l.inputs:][:l.inputs], tensors[row/shape[0]], row%shape[0]*l.inputs)
		}
		return *buffer
	})
}
