package load

// This file opens a stream for format detection: it decompresses it, and keeps its first
// bytes.

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/internal/unpack"
)

const (
	startBytes = 1 << 12 // enough to tell a format
	headBytes  = 1 << 16 // enough to see the names of the columns
)

// input is an unpacked stream whose first bytes can be looked at, even in a pipe.
type input struct {
	io.Reader
	source string
	start  []byte            // the first startBytes
	head   []byte            // the first headBytes
	file   *io.SectionReader // the same bytes, if they are those of a regular file
}

func newInput(r io.Reader, source string) (*input, error) {
	in := &input{source: source}
	if f, ok := r.(*os.File); ok {
		info, err := f.Stat()
		at, seekErr := f.Seek(0, io.SeekCurrent)
		if err == nil && seekErr == nil && info.Mode().IsRegular() {
			in.file = io.NewSectionReader(f, at, info.Size()-at)
		}
	}
	contents, wasPacked, err := unpack.Reader(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if wasPacked {
		in.file = nil
	}
	buffered := bufio.NewReaderSize(contents, headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && err != io.EOF {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	in.Reader, in.head = buffered, bytes.Clone(head)
	in.start = in.head[:min(len(head), startBytes)]
	return in, nil
}

func (in *input) begins(prefix string) bool { return bytes.HasPrefix(in.start, []byte(prefix)) }

// maxBytes bounds what is read into memory whole: the largest table, in float64.
const maxBytes = 8 * data.MaxValues

// bytes reads the whole stream.
func (in *input) bytes() ([]byte, error) {
	var b bytes.Buffer
	if in.file != nil && in.file.Size() < maxBytes-bytes.MinRead {
		b.Grow(int(in.file.Size()) + bytes.MinRead)
	}
	n, err := b.ReadFrom(io.LimitReader(in, maxBytes))
	if n == maxBytes {
		err = fmt.Errorf("%w: it may have %d MiB", data.ErrLimit, maxBytes>>20)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.source, err)
	}
	return b.Bytes(), nil
}

// readBinary calls read with random access to the input, and so with its size,
// against which a header's claims are checked. A regular file stays on disk.
func readBinary[V any](in *input, read func(*io.SectionReader) (V, error)) (v V, err error) {
	if in.file != nil {
		return read(in.file)
	}
	b, err := in.bytes()
	if err != nil {
		return v, err
	}
	return read(io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b))))
}
