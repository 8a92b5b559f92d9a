// Package idx reads the IDX format, in which MNIST and Fashion-MNIST come:
//
//	2 bytes        zero
//	1 byte         the type of the elements
//	1 byte         the number of dimensions
//	4 bytes each   their sizes
//	the rest       the elements, with the last index varying fastest
//
// All numbers are big-endian.
package idx

import (
	"encoding/binary"
	"io"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
)

var types = map[byte]array.Type{
	0x08: {Kind: 'u', Size: 1},
	0x09: {Kind: 'i', Size: 1},
	0x0b: {Kind: 'i', Size: 2, BigEndian: true},
	0x0c: {Kind: 'i', Size: 4, BigEndian: true},
	0x0d: {Kind: 'f', Size: 4, BigEndian: true},
	0x0e: {Kind: 'f', Size: 8, BigEndian: true},
}

// Detect reports whether a file that begins with start is in this format.
func Detect(start []byte) bool {
	return len(start) >= 4 && start[0] == 0 && start[1] == 0 && types[start[2]].Size > 0 && start[3] > 0
}

// Read reads a file of size bytes as a table without labels. Each first index
// is a row, and further dimensions are flattened. source names it in errors.
func Read(r io.Reader, size int64, source string, opts data.ReadOptions) (t *data.Table, err error) {
	a, err := open(r, size)
	if err == nil {
		t, err = a.Table(opts)
	}
	return check.In(source, t, err)
}

// ReadLabels reads a file of size bytes that holds a number for each row.
func ReadLabels(r io.Reader, size int64, source string) ([]string, error) {
	a, err := open(r, size)
	return array.Labels(source, a, err)
}

func open(r io.Reader, size int64) (*array.Array, error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil || !Detect(magic[:]) {
		return nil, check.Malformed("it is not an IDX file")
	}
	shape := make([]int64, magic[3])
	for k := range shape {
		var n uint32
		if err := binary.Read(r, binary.BigEndian, &n); err != nil {
			return nil, check.CutShort(err)
		}
		shape[k] = int64(n)
	}
	return array.New(r, size-int64(4+4*len(shape)), types[magic[2]], shape)
}
