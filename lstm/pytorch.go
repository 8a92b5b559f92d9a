package lstm

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data/modelfile"
	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/mat"
)

// ErrNotLSTM is wrapped by every error of [FromPyTorch] and [StoredConfig].
var ErrNotLSTM = errors.New("not the weights of an nn.LSTM")

// ToPyTorch returns a copy of the weights as the state_dict of an nn.LSTM, with
// prefix before each name. Each bias_hh is zero.
func (l *Layer[T]) ToPyTorch(prefix string) *safetensors.File {
	f := &safetensors.File{Tensors: map[string]safetensors.Tensor{}}
	for _, p := range l.Parameters() {
		rows, cols := p.Weights.Dims()
		if second, ok := secondBias(p.Name); ok {
			f.Tensors[prefix+p.Name] = safetensors.NewTensor(p.Weights.Data(), cols)
			f.Tensors[prefix+second] = safetensors.NewTensor(make([]T, cols), cols)
		} else {
			f.Tensors[prefix+p.Name] = safetensors.NewTensor(p.Weights.Data(), rows, cols)
		}
	}
	return f
}

// secondBias returns the name of the bias_hh that goes with a bias_ih.
func secondBias(name string) (second string, isBias bool) {
	rest, isBias := strings.CutPrefix(name, "bias_ih")
	return "bias_hh" + rest, isBias
}

// Store puts the weights in a model file, as [Layer.ToPyTorch] names them.
func (l *Layer[T]) Store(f *modelfile.File, prefix string) {
	for name, t := range l.ToPyTorch(prefix).Tensors {
		f.SetTensor(name, t)
	}
}

// Restore replaces the weights by those that [Layer.Store] saved.
func (l *Layer[T]) Restore(f *modelfile.File, prefix string) error {
	for _, p := range l.Parameters() {
		rows, cols := p.Weights.Dims()
		names, shape := []string{p.Name}, []int{rows, cols}
		if second, ok := secondBias(p.Name); ok {
			names, shape = append(names, second), shape[1:]
		}
		clear(p.Weights.Data())
		for _, name := range names {
			values, err := modelfile.Floats[T](f, prefix+name, shape...)
			if err != nil {
				return err
			}
			asm.Axpy(1, values, p.Weights.Data())
		}
	}
	return nil
}

// StoredConfig returns the shape of the layer that [Layer.Store] saved. Every
// matrix of that shape is in the file, so a layer of it is safe to allocate.
// The error wraps [ErrNotLSTM].
func StoredConfig(f *modelfile.File, prefix string) (Config, error) {
	shape := func(name ...any) []int {
		t, _ := f.Tensor(prefix + fmt.Sprint(name...))
		return t.Shape
	}
	first := shape("weight_ih_l0")
	switch {
	case len(first) != 2 || first[0] < 4 || first[1] < 1:
		return Config{}, fmt.Errorf("%w: there is no matrix %q; check the prefix", ErrNotLSTM, prefix+"weight_ih_l0")
	case shape("weight_hr_l0") != nil:
		return Config{}, fmt.Errorf("%w: proj_size is not supported", ErrNotLSTM)
	}
	c := Config{Inputs: first[1], Hidden: first[0] / 4, Bidirectional: shape("weight_ih_l0_reverse") != nil}
	for inputs := c.Inputs; shape("weight_ih_l", c.Layers) != nil; inputs = c.Outputs() {
		for _, suffix := range suffixes[:c.directions()] {
			w, u := shape("weight_ih_l", c.Layers, suffix), shape("weight_hh_l", c.Layers, suffix)
			if !slices.Equal(w, []int{4 * c.Hidden, inputs}) || !slices.Equal(u, []int{4 * c.Hidden, c.Hidden}) {
				return Config{}, fmt.Errorf("%w: the matrices of l%d%s have shapes %v and %v, "+
					"which do not suit %d inputs and %d units",
					ErrNotLSTM, c.Layers, suffix, w, u, inputs, c.Hidden)
			}
		}
		c.Layers++
	}
	return c, nil
}

// FromPyTorch returns a layer for inference, given the state_dict of an nn.LSTM
// in float32 or float64, with prefix before each name. The tensors determine
// its shape. To train it further, copy its [Layer.Parameters] to a layer that
// has a gradient.
func FromPyTorch[T mat.Float](f *safetensors.File, prefix string) (*Layer[T], error) {
	tensors := modelfile.New("lstm")
	for name, t := range f.Tensors {
		tensors.SetTensor(name, t)
	}
	c, err := StoredConfig(tensors, prefix)
	if err != nil {
		return nil, err
	}
	if dtype := f.Tensors[prefix+"weight_ih_l0"].DType; dtype != safetensors.F32 && dtype != safetensors.F64 {
		return nil, fmt.Errorf("%w: they are %s; convert the module with float() before saving it", ErrNotLSTM, dtype)
	}
	l := NewLayer(c, make([]T, c.Size()), nil)
	known, biased := l.ToPyTorch(prefix).Tensors, false
	for _, name := range tensors.Names() {
		_, isKnown := known[name]
		if !isKnown && (strings.HasPrefix(name, prefix+"weight_") || strings.HasPrefix(name, prefix+"bias_")) {
			return nil, fmt.Errorf("%w: %q belongs to a level or direction that lacks its weight_ih", ErrNotLSTM, name)
		}
		biased = biased || strings.HasPrefix(name, prefix+"bias_")
	}
	if !biased { // nn.LSTM(bias=False)
		for name, zero := range known {
			if strings.HasPrefix(name, prefix+"bias") {
				tensors.SetTensor(name, zero)
			}
		}
	}
	if err := l.Restore(tensors, prefix); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotLSTM, err)
	}
	return l, nil
}
