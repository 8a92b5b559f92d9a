package npy

// This file writes arrays in version 1 of the npy format.

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/evenness/evenness/data"
)

// Element is a type of number that [Write] can store.
type Element interface {
	float32 | float64 | int64 | uint8
}

// Write writes values as an npy array of the given shape, whose last index
// varies fastest. It panics if their number is not the product of shape.
func Write[T Element](w io.Writer, values []T, shape ...int) error {
	count := 1
	for _, n := range shape {
		count *= n
	}
	if count != len(values) {
		panic(fmt.Sprintf("npy: an array of shape %v from %d elements", shape, len(values)))
	}
	if err := writeHeader[T](w, shape...); err != nil {
		return err
	}
	return writeElements(w, values)
}

// WriteRows writes dense rows as a float32 matrix, a batch at a time. It panics
// if they are sparse.
func WriteRows(ctx context.Context, w io.Writer, rows data.Rows) error {
	n, cols := rows.Dims()
	if err := writeHeader[float32](w, n, cols); err != nil {
		return err
	}
	return data.EachBatch(ctx, rows, func(_ int, b *data.Batch[float32]) error {
		if b.IsSparse {
			panic(fmt.Sprintf("npy: an array from %d×%d sparse rows", n, cols))
		}
		return writeElements(w, b.Dense.Data())
	})
}

func writeHeader[T Element](w io.Writer, shape ...int) error {
	dims := make([]string, len(shape))
	for k, n := range shape {
		dims[k] = fmt.Sprint(n)
	}
	tuple := strings.Join(dims, ", ")
	if len(shape) == 1 {
		tuple += ","
	}
	descr := map[any]string{float32(0): "<f4", float64(0): "<f8", int64(0): "<i8", uint8(0): "|u1"}[T(0)]
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, tuple)
	// The elements start at a multiple of 64 bytes, after 10 bytes, the text and a newline.
	text += strings.Repeat(" ", 63-(10+len(text))%64) + "\n"
	b := append(binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(len(text))), text...)
	_, err := w.Write(b)
	return err
}

func writeElements[T Element](w io.Writer, values []T) error {
	var b []byte
	for chunk := range slices.Chunk(values, 1<<13) {
		b, _ = binary.Append(b[:0], binary.LittleEndian, chunk) // cannot fail for an Element
		if _, err := w.Write(b); err != nil {
			return err
		}
	}
	return nil
}
