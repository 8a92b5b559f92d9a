package modelfile

// This file gets and sets the settings and tensors of a model file.

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/evenness/evenness/data/safetensors"
	"github.com/evenness/evenness/mat"
)

// Set stores value, as JSON, in the setting named key. If it cannot be
// encoded, [File.Write] and [File.Save] report that. Set panics on one of the
// package's own three keys.
func (f *File) Set(key string, value any) {
	if reserved(key) {
		panic(fmt.Sprintf("modelfile: the key %q is reserved", key))
	}
	text, err := json.Marshal(value)
	if unsupported := new(json.UnsupportedValueError); errors.As(err, &unsupported) {
		err = fmt.Errorf("the model has a value that is %w: %s", ErrNotFinite, unsupported.Str)
	}
	if err != nil && f.err == nil {
		f.err = fmt.Errorf("setting %q: %w", key, err)
	}
	f.settings[key] = string(text)
}

// Has reports whether there is a setting named key.
func (f *File) Has(key string) bool {
	_, ok := f.settings[key]
	return ok
}

// Get decodes the setting named key into what value points to. A setting that
// is missing or of another type is [ErrDamaged].
func (f *File) Get(key string, value any) error {
	if !f.Has(key) {
		return fmt.Errorf("%w: it has no setting %q", ErrDamaged, key)
	}
	if err := json.Unmarshal([]byte(f.settings[key]), value); err != nil {
		return fmt.Errorf("%w: setting %q: %v", ErrDamaged, key, err)
	}
	return nil
}

// Names returns the names of the tensors, sorted.
func (f *File) Names() []string { return slices.Sorted(maps.Keys(f.tensors)) }

// Tensor returns the named tensor, of whatever type and shape, if there is one.
func (f *File) Tensor(name string) (safetensors.Tensor, bool) {
	t, ok := f.tensors[name]
	return t, ok
}

// SetTensor stores a tensor of any type.
func (f *File) SetTensor(name string, t safetensors.Tensor) { f.tensors[name] = t }

// SetFloats stores a copy of values, in their own precision, as a tensor of
// the given shape. With no shape it is a vector.
func SetFloats[T mat.Float](f *File, name string, values []T, shape ...int) {
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	if single, ok := any(values).([]float32); ok {
		f.SetTensor(name, safetensors.NewTensor(single, shape...))
	} else {
		f.SetTensor(name, safetensors.NewTensor(convert[float64](values), shape...))
	}
}

// ShareFloats is [SetFloats] without the copy, for large values that do not change while f is in use.
// A big-endian machine still copies them.
func ShareFloats[T mat.Float](f *File, name string, values []T, shape ...int) {
	isLittleEndian := binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	if !isLittleEndian || len(values) == 0 {
		SetFloats(f, name, values, shape...)
		return
	}
	if len(shape) == 0 {
		shape = []int{len(values)}
	}
	size := int(unsafe.Sizeof(values[0]))
	t := safetensors.Tensor{DType: safetensors.F32, Shape: slices.Clone(shape)}
	if size == 8 {
		t.DType = safetensors.F64
	}
	t.Data = unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), size*len(values))
	f.SetTensor(name, t)
}

// Floats returns a copy of the named F32 or F64 tensor, converted to T. A
// tensor that is missing or does not have the given shape is [ErrDamaged]. A
// dimension given as -1 may have any size.
func Floats[T mat.Float](f *File, name string, shape ...int) ([]T, error) {
	t, ok := f.tensors[name]
	if !ok {
		return nil, fmt.Errorf("%w: it has no tensor %q", ErrDamaged, name)
	}
	if !slices.EqualFunc(t.Shape, shape, func(have, want int) bool { return have == want || want == -1 }) {
		return nil, fmt.Errorf("%w: tensor %q has shape %v, not %v", ErrDamaged, name, t.Shape, shape)
	}
	if double, err := safetensors.Values[float64](t); err == nil {
		return convert[T](double), nil
	}
	single, err := safetensors.Values[float32](t)
	if err != nil {
		return nil, fmt.Errorf("%w: tensor %q: %v", ErrDamaged, name, err)
	}
	return convert[T](single), nil
}

// convert returns values as a []To, copying only if it has to.
func convert[To, From mat.Float](values []From) []To {
	if same, ok := any(values).([]To); ok {
		return same
	}
	converted := make([]To, len(values))
	for i, v := range values {
		converted[i] = To(v)
	}
	return converted
}

// checkFinite looks for infinities and NaNs: the values whose exponent bits,
// which lie in the last two bytes of a little-endian float, are all ones.
func (f *File) checkFinite() error {
	for _, name := range f.Names() {
		t := f.tensors[name]
		size, exponent := 4, uint16(0x7f80)
		if t.DType == safetensors.F64 {
			size, exponent = 8, 0x7ff0
		} else if t.DType != safetensors.F32 {
			continue
		}
		for end := size; end <= len(t.Data); end += size {
			if binary.LittleEndian.Uint16(t.Data[end-2:])&exponent == exponent {
				return fmt.Errorf("the model has a value that is %w: element %d of tensor %q",
					ErrNotFinite, end/size-1, name)
			}
		}
	}
	return nil
}
