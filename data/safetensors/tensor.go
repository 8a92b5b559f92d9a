package safetensors

// This file converts between a tensor's bytes and slices of Go numbers.

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/data/internal/array"
)

// DType is the type of a tensor's elements, as the header spells it.
type DType string

// The element types that have a Go counterpart in [Element]. Tensors of the
// format's other whole-byte types can be read and written, but only as bytes.
const (
	F64 DType = "F64"
	F32 DType = "F32"
	I64 DType = "I64"
	I32 DType = "I32"
	U8  DType = "U8"
)

// sizes holds the bytes an element takes.
var sizes = map[DType]int{
	F64: 8, I64: 8, "U64": 8, "C64": 8,
	F32: 4, I32: 4, "U32": 4,
	"F16": 2, "BF16": 2, "I16": 2, "U16": 2,
	U8: 1, "I8": 1, "BOOL": 1, "F8_E4M3": 1, "F8_E5M2": 1, "F8_E8M0": 1,
	"F8_E4M3FNUZ": 1, "F8_E5M2FNUZ": 1,
}

// Element is a Go type that a tensor's elements can have.
type Element interface {
	float64 | float32 | int64 | int32 | uint8
}

// Tensor is an array of any number of dimensions.
type Tensor struct {
	DType DType
	Shape []int  // empty for a scalar
	Data  []byte // little-endian, with the last index varying fastest
}

// NewTensor returns a tensor that holds a copy of values. It panics if their
// number is not the product of shape.
func NewTensor[T Element](values []T, shape ...int) Tensor {
	t := Tensor{DType: dtypeOf[T](), Shape: slices.Clone(shape)}
	t.Data, _ = binary.Append(nil, binary.LittleEndian, values) // cannot fail for an Element
	if t.check() != nil {
		panic(fmt.Sprintf("safetensors: a tensor of shape %v from %d elements", shape, len(values)))
	}
	return t
}

// Values returns a copy of t's elements. Their type must be exactly T.
func Values[T Element](t Tensor) ([]T, error) {
	if want := dtypeOf[T](); t.DType != want {
		return nil, fmt.Errorf("its elements are %s, not %s", t.DType, want)
	}
	values := make([]T, len(t.Data)/sizes[t.DType])
	if len(values) == 0 {
		return values, nil
	}
	_, err := binary.Decode(t.Data, binary.LittleEndian, values)
	return values, err
}

// IsFloat reports whether [Floats] can read t: whether its elements are F32, F16 or BF16.
func (t Tensor) IsFloat() bool { return t.DType == F32 || t.DType == "F16" || t.DType == "BF16" }

// Floats fills dst with t's elements, from the one numbered first. It panics unless t [Tensor.IsFloat].
func Floats[T float32 | float64](dst []T, t Tensor, first int) {
	size := sizes[t.DType]
	b := t.Data[first*size:][:len(dst)*size]
	switch t.DType {
	case F32:
		for i := range dst {
			dst[i] = T(math.Float32frombits(binary.LittleEndian.Uint32(b[4*i : 4*i+4])))
		}
	case "BF16":
		for i := range dst {
			dst[i] = T(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b[2*i:])) << 16))
		}
	case "F16":
		for i := range dst {
			dst[i] = T(array.Half(binary.LittleEndian.Uint16(b[2*i:])))
		}
	default:
		panic(fmt.Sprintf("safetensors: floats from a tensor of %s", t.DType))
	}
}

func dtypeOf[T Element]() DType {
	switch any(T(0)).(type) {
	case float64:
		return F64
	case float32:
		return F32
	case int64:
		return I64
	case int32:
		return I32
	}
	return U8
}

// check returns an error unless the type, the shape and the length of the data agree.
func (t Tensor) check() error { return checkSize(t.DType, t.Shape, int64(len(t.Data))) }

func checkSize(dtype DType, shape []int, length int64) error {
	size, ok := sizes[dtype]
	if !ok {
		return fmt.Errorf("unknown element type %q", dtype)
	}
	for _, n := range shape {
		if n < 0 || n > 0 && size > math.MaxInt/n {
			return fmt.Errorf("impossible shape %v", shape)
		}
		size *= n
	}
	if int64(size) != length {
		return fmt.Errorf("shape %v of %s takes %d bytes, not %d", shape, dtype, size, length)
	}
	return nil
}
