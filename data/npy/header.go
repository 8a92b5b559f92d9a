// Package npy reads NumPy's .npy arrays and .npz archives, SciPy's sparse
// matrices included, and writes arrays.
//
// An npy file is a magic string, a version, the length of a header, the header,
// and then the elements. The header is a Python dictionary, such as
//
//	{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }
//
// An npz file is a zip archive of npy files.
package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
)

const magic = "\x93NUMPY"

// Detect reports whether a file that begins with start is an npy array.
func Detect(start []byte) bool { return bytes.HasPrefix(start, []byte(magic)) }

const (
	maxHeader     = 1 << 16 // bytes; NumPy's own limit is 10,000
	maxDimensions = 64      // NumPy's limit
)

var (
	descrPattern = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:\[|['"]([<>|=]?)([A-Za-z])(\d*)[^'"]*['"])`)
	orderPattern = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapePattern = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
)

// open reads up to the first element of a file of the given size.
func open(r io.Reader, size int64) (*array.Array, error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	a, err := array.New(r, size-h.size, h.Type, h.shape)
	if err != nil {
		return nil, err
	}
	a.Fortran = h.fortran
	return a, nil
}

type header struct {
	array.Type
	shape   []int64
	fortran bool
	size    int64 // the bytes before the first element
}

func readHeader(r io.Reader) (h header, err error) {
	var start [12]byte
	n, _ := io.ReadFull(r, start[:8]) // a short file fails the next test
	if !Detect(start[:n]) {
		return h, check.Malformed("it is not an npy array; write it with numpy.save")
	}
	used := 10
	if start[6] > 1 { // a four-byte length
		used = 12
	}
	if _, err := io.ReadFull(r, start[8:used]); err != nil {
		return h, check.CutShort(err)
	}
	if start[6] < 1 || start[6] > 3 {
		return h, check.Malformed("npy version %d is unknown; versions 1 to 3 can be read", start[6])
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxHeader {
		return h, fmt.Errorf("%w: its header claims %d bytes, and may have %d", data.ErrLimit, length, maxHeader)
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return h, check.CutShort(err)
	}
	h, err = parseHeader(string(text))
	h.size = int64(used) + int64(length)
	return h, err
}

func parseHeader(text string) (h header, err error) {
	descr := descrPattern.FindStringSubmatch(text)
	order := orderPattern.FindStringSubmatch(text)
	tuple := shapePattern.FindStringSubmatch(text)
	if descr == nil || order == nil || tuple == nil {
		return h, check.Malformed("its header %.80q does not give a type, an order and a shape",
			strings.TrimSpace(text))
	}
	t, err := parseType(descr[1], descr[2], descr[3])
	if err != nil {
		return h, err
	}
	var shape []int64
	// Python 2 wrote long integers with an L.
	for field := range strings.FieldsSeq(strings.NewReplacer(",", " ", "L", " ").Replace(tuple[1])) {
		n, err := strconv.ParseInt(field, 10, 64)
		shape = append(shape, n)
		if err != nil || len(shape) > maxDimensions {
			return h, fmt.Errorf("%w: its shape is (%.80s)", data.ErrLimit, tuple[1])
		}
	}
	return header{Type: t, shape: shape, fortran: order[1] == "True"}, nil
}

// sizes holds the sizes in bytes that each kind of number may have.
var sizes = map[byte][]int{'f': {2, 4, 8}, 'i': {1, 2, 4, 8}, 'u': {1, 2, 4, 8}, 'b': {1}}

// parseType reads the three parts of a type such as <f4.
func parseType(order, kind, size string) (t array.Type, err error) {
	if kind == "" {
		return t, check.Malformed("it is a structured array; " +
			"convert it with numpy.lib.recfunctions.structured_to_unstructured")
	}
	t.Kind, t.BigEndian = kind[0], order == ">"
	t.Size, _ = strconv.Atoi(size)
	switch {
	case t.Kind == 'O':
		err = check.Malformed("it holds pickled Python objects, as a pandas column of strings does; " +
			"save array.astype(str), or astype('float32') for numbers")
	case t.IsText() && t.Size > 0 && t.Size <= data.MaxLine/4:
		if t.Kind == 'U' {
			t.Size *= 4 // UTF-32
		}
	case t.Kind == 'V' && t.Size == 2:
		err = check.Malformed("its elements are two untyped bytes, as NumPy saves bfloat16; " +
			"save array.astype('float32')")
	case (t.Kind == 'V' || t.Kind == 'f') && t.Size == 1:
		err = check.Malformed("its elements are single untyped bytes, as NumPy saves float8; " +
			"save array.astype('float32')")
	case !slices.Contains(sizes[t.Kind], t.Size):
		err = check.Malformed("elements of type %s%.20s cannot be read; save array.astype('float32')", kind, size)
	}
	return t, err
}
