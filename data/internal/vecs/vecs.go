// Package vecs reads the fvecs, ivecs and bvecs formats of nearest-neighbour
// benchmarks. Each row is its length, as a 32-bit integer, and then that many
// float32, int32 or unsigned bytes, all little-endian. Only the file's
// extension tells the three apart.
package vecs

import (
	"bufio"
	"encoding/binary"
	"io"
	"path/filepath"
	"strings"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/array"
	"github.com/evenness/evenness/data/internal/check"
)

var types = map[string]array.Type{
	".fvecs": {Kind: 'f', Size: 4},
	".ivecs": {Kind: 'i', Size: 4},
	".bvecs": {Kind: 'u', Size: 1},
}

// typeOf returns the type that a file's name gives, as in a.fvecs, a.fvecs.gz or a.fvecs.bz2.
func typeOf(name string) (t array.Type, ok bool) {
	t, ok = types[filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".bz2"))]
	return t, ok
}

// Detect reports whether a file with the given name, which begins with start,
// is in one of these formats. No text begins with a plausible length.
func Detect(name string, start []byte) bool {
	if _, ok := typeOf(name); ok || len(start) < 8 {
		return ok
	}
	n := binary.LittleEndian.Uint32(start)
	return 0 < n && n < 0xfeff // UTF-32 text begins with that byte-order mark
}

// Read reads a file of size bytes as a table without labels. source names it in
// errors, and is taken for fvecs unless it has one of the other extensions.
func Read(r io.Reader, size int64, source string, opts data.ReadOptions) (*data.Table, error) {
	t, err := read(bufio.NewReader(r), size, source, opts)
	return check.In(source, t, err)
}

func read(r *bufio.Reader, size int64, source string, opts data.ReadOptions) (*data.Table, error) {
	t, ok := typeOf(source)
	if !ok {
		t = types[".fvecs"]
	}
	first, err := r.Peek(4)
	if err != nil {
		return nil, check.CutShort(err)
	}
	width := int64(binary.LittleEndian.Uint32(first))
	rowBytes := width * int64(t.Size)
	if size%(4+rowBytes) != 0 {
		return nil, check.Malformed("its %d bytes are not whole rows of %d numbers; "+
			"it is cut short, or is not fvecs, ivecs or bvecs as named, but another format such as fbin", size, width)
	}
	shape := []int64{size / (4 + rowBytes), width}
	a, err := array.New(&elements{r: r, width: width, rowBytes: rowBytes}, size, t, shape)
	if err != nil {
		return nil, err
	}
	return a.Table(opts)
}

// elements reads only the elements of a file. It checks and skips the length before each row.
type elements struct {
	r               io.Reader
	width, rowBytes int64
	row             int
	left            int64 // the bytes of the current row that are yet to be read
	length          [4]byte
}

func (e *elements) Read(b []byte) (int, error) {
	if e.left == 0 {
		if _, err := io.ReadFull(e.r, e.length[:]); err != nil {
			return 0, err
		}
		e.row, e.left = e.row+1, e.rowBytes
		if n := binary.LittleEndian.Uint32(e.length[:]); int64(n) != e.width {
			return 0, check.Malformed("row %d has %d numbers, and the first has %d", e.row, n, e.width)
		}
	}
	n, err := e.r.Read(b[:min(int64(len(b)), e.left)])
	e.left -= int64(n)
	return n, err
}
