// Package safetensors reads and writes the safetensors format, which PyTorch,
// NumPy and JAX can all load:
//
//	8 bytes   N, a little-endian unsigned integer
//	N bytes   a JSON object, which may be padded with spaces
//	the rest  the tensors' elements, with no gap and no overlap
//
// The object maps each tensor's name to its "dtype", its "shape" and its
// "data_offsets" within the rest, and "__metadata__" to an object of strings.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/check"
)

const (
	maxHeader   = 100_000_000 // bytes; the reference implementation's limit
	minFile     = 10          // bytes: N, and {}
	metadataKey = "__metadata__"
)

// File is the contents of a safetensors file.
type File struct {
	Metadata map[string]string
	Tensors  map[string]Tensor
}

// entry is a tensor's description in the header.
type entry struct {
	name    string
	DType   DType   `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// Encode returns f in the safetensors format. Equal files give equal bytes.
func Encode(f *File) ([]byte, error) {
	parts, err := Parts(f)
	return slices.Concat(parts...), err
}

// Parts is [Encode] without the copy. The file is the parts in order: the header, and then each tensor's own Data.
func Parts(f *File) ([][]byte, error) {
	// Wider elements go first, which aligns every tensor without a gap.
	names := slices.SortedFunc(maps.Keys(f.Tensors), func(a, b string) int {
		return cmp.Or(sizes[f.Tensors[b].DType]-sizes[f.Tensors[a].DType], cmp.Compare(a, b))
	})
	header := map[string]any{}
	if len(f.Metadata) > 0 {
		header[metadataKey] = f.Metadata
	}
	var end int64
	for _, name := range names {
		t := f.Tensors[name]
		if name == metadataKey || !utf8.ValidString(name) {
			return nil, fmt.Errorf("a tensor cannot be named %q", name)
		}
		if err := t.check(); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		start := end
		end += int64(len(t.Data))
		header[name] = entry{DType: t.DType, Shape: append([]int{}, t.Shape...), Offsets: []int64{start, end}}
	}
	text, err := json.Marshal(header) // sorts the keys
	if err != nil {
		return nil, err
	}
	for len(text)%8 != 0 {
		text = append(text, ' ')
	}
	if len(text) > maxHeader {
		return nil, fmt.Errorf("the header takes %d bytes, and the format allows %d", len(text), maxHeader)
	}
	parts := [][]byte{append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)}
	for _, name := range names {
		parts = append(parts, f.Tensors[name].Data)
	}
	return parts, nil
}

// Decode parses a whole file. The tensors share b's memory, so nothing that
// the header claims is ever allocated. Errors wrap data.ErrFormat.
func Decode(b []byte) (*File, error) {
	n, err := headerLength(b, int64(len(b)))
	if err != nil {
		return nil, malformed(err)
	}
	metadata, entries, err := layout(b[8:8+n], int64(len(b))-8-n)
	if err != nil {
		return nil, malformed(err)
	}
	return newFile(metadata, entries, b[8+n:]), nil
}

// Read is [Decode] for a file of the given size that is not yet in memory. It reads the header first, so
// a file that is cut short, or of another format, costs no more than that.
func Read(r io.Reader, size int64) (*File, error) {
	start := make([]byte, min(size, minFile))
	if _, err := io.ReadFull(r, start); err != nil {
		return nil, err
	}
	n, err := headerLength(start, size)
	if err != nil {
		return nil, malformed(err)
	}
	header := make([]byte, n)
	if _, err := io.ReadFull(io.MultiReader(bytes.NewReader(start[8:]), r), header); err != nil {
		return nil, err
	}
	metadata, entries, err := layout(header, size-8-n)
	if err != nil {
		return nil, malformed(err)
	} else if size > math.MaxInt {
		return nil, fmt.Errorf("%w: %d bytes are more than this platform can address", data.ErrLimit, size)
	}
	body := make([]byte, size-8-n)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	return newFile(metadata, entries, body), nil
}

func malformed(err error) error { return check.Malformed("not a valid safetensors file: %v", err) }

// headerLength returns N, given the start of a file and its size.
func headerLength(start []byte, size int64) (int64, error) {
	if len(start) < minFile || start[8] != '{' {
		return 0, errors.New("it does not begin with a header")
	}
	n := binary.LittleEndian.Uint64(start)
	if n > maxHeader || n > uint64(size-8) {
		return 0, fmt.Errorf("its header claims %d bytes, in a file of %d", n, size)
	}
	return int64(n), nil
}

// layout decodes a header, and checks that its tensors exactly fill a body of the given size.
func layout(header []byte, size int64) (metadata map[string]string, entries []entry, err error) {
	if metadata, entries, err = decodeHeader(header); err != nil {
		return nil, nil, fmt.Errorf("its header is malformed: %w", err)
	}
	slices.SortFunc(entries, func(a, b entry) int { return slices.Compare(a.Offsets, b.Offsets) })
	var end int64
	for _, e := range entries {
		if len(e.Offsets) != 2 || e.Offsets[0] != end || e.Offsets[1] < end {
			return nil, nil, fmt.Errorf("tensor %q does not start where the one before it ends", e.name)
		}
		end = e.Offsets[1]
		if end > size {
			return nil, nil, fmt.Errorf("it is cut short in tensor %q", e.name)
		}
		if err := checkSize(e.DType, e.Shape, end-e.Offsets[0]); err != nil {
			return nil, nil, fmt.Errorf("tensor %q: %w", e.name, err)
		}
	}
	if extra := size - end; extra > 0 {
		return nil, nil, fmt.Errorf("%d bytes follow the last tensor", extra)
	}
	return metadata, entries, nil
}

func newFile(metadata map[string]string, entries []entry, body []byte) *File {
	f := &File{Metadata: metadata, Tensors: make(map[string]Tensor, len(entries))}
	for _, e := range entries {
		f.Tensors[e.name] = Tensor{e.DType, e.Shape, body[e.Offsets[0]:e.Offsets[1]:e.Offsets[1]]}
	}
	return f
}

// decodeHeader reads key by key, because the format forbids a repeated name
// and decoding into a map would hide one.
func decodeHeader(text []byte) (metadata map[string]string, entries []entry, err error) {
	if !utf8.Valid(text) || !json.Valid(text) {
		return nil, nil, errors.New("it is not JSON in UTF-8")
	}
	d := json.NewDecoder(bytes.NewReader(text))
	if _, err := d.Token(); err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return nil, nil, err
		}
		name, _ := key.(string)
		if seen[name] {
			return nil, nil, fmt.Errorf("%q appears twice", name)
		}
		seen[name] = true
		if name == metadataKey {
			err = d.Decode(&metadata)
		} else {
			entries = append(entries, entry{name: name})
			err = d.Decode(&entries[len(entries)-1])
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%q: %w", name, err)
		}
	}
	return metadata, entries, nil
}
