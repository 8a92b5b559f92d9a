package safetensors

// This file reads a safetensors file as a table of features and labels.

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
)

// kinds holds the types that a table can be made of, in package array's letters.
var kinds = map[DType]byte{
	F64: 'f', F32: 'f', "F16": 'f', "BF16": 'B', "BOOL": 'b',
	I64: 'i', I32: 'i', "I16": 'i', "I8": 'i',
	"U64": 'u', "U32": 'u', "U16": 'u', U8: 'u',
}

// Detect reports whether a file that begins with start is in this format.
func Detect(start []byte) bool { return len(start) > 8 && string(start[4:9]) == "\x00\x00\x00\x00{" }

// ErrModel is the [data.ErrFormat] for a model that is read as a table.
var ErrModel = check.Malformed("it is a model, not a table")

// ReadTable reads the file b as a table. The features are the tensor that
// opts.Columns names, or X, or else the only one beside the labels. The labels
// are opts.Label, or else y, label or labels. source names the file in errors.
func ReadTable(b []byte, source string, opts data.ReadOptions) (*data.Table, error) {
	f, err := Decode(b)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if f.Metadata["format_version"] != "" && f.Metadata["checksum"] != "" {
		return check.In(source, nil, ErrModel)
	}
	names := slices.Sorted(maps.Keys(f.Tensors))
	open := func(i int) (*array.Array, error) { return f.Tensors[names[i]].open() }
	t, err := array.Archive{Names: names, Open: open}.Table(opts)
	return check.In(source, t, err)
}

func (t Tensor) open() (*array.Array, error) {
	kind, ok := kinds[t.DType]
	if !ok {
		return nil, check.Malformed("elements of type %s cannot be read; save tensor.float()", t.DType)
	}
	shape := make([]int64, len(t.Shape))
	for k, n := range t.Shape {
		shape[k] = int64(n)
	}
	return array.New(bytes.NewReader(t.Data), int64(len(t.Data)), array.Type{Kind: kind, Size: sizes[t.DType]}, shape)
}
