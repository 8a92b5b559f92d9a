package journal

// This file reads a journal, and tells a torn write from damage.

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"path/filepath"

	"github.com/evenness/evenness/internal/atomicfile"
	"github.com/evenness/evenness/internal/fault"
)

// layout describes a file.
type layout struct {
	version    uint32
	generation uint64
	sealed     int64 // the length that its seal gives, or 0
	size       int64 // the offset at which its whole batches end
}

// Read gives each whole batch of the folder's journal to apply, which may keep the
// payloads. It takes no lock and changes nothing, and a writer may be at work meanwhile.
func Read(dir string, apply func(batch []Record) error) error {
	_, err := readFile(filepath.Join(dir, DataName), apply)
	return err
}

func readFile(path string, apply func(batch []Record) error) (l layout, err error) {
	err = withReader(path, func(r *reader) error {
		err := r.readBatches(apply)
		l = r.layout
		return err
	})
	return l, err
}

// withReader gives use a reader of the file, and adds the file's name to its error.
func withReader(path string, use func(r *reader) error) error {
	f, err := atomicfile.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := newReader(f)
	if err == nil {
		err = use(r)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// readable is what a reader needs of an [os.File].
type readable interface {
	io.ReaderAt
	io.Seeker
}

// A reader reads the records of a file in turn.
type reader struct {
	layout
	file        readable
	buffer      *bufio.Reader
	offset, end int64 // of the next record, and of the file
}

// newReader reads a file's header.
func newReader(f readable) (*reader, error) {
	b := make([]byte, fileHeaderSize+sealSize)
	_, err := f.ReadAt(b, 0)
	if err != nil && !isEnd(err) {
		return nil, err
	}
	if !bytes.HasPrefix(b, []byte(fileMagic)) || checksum(b[:20]) != le.Uint32(b[20:]) {
		return nil, fault.Errorf(ErrDamaged, "the collection is damaged, or is not a collection: its header is wrong")
	}
	r := &reader{file: f, layout: layout{version: le.Uint32(b[8:]), generation: le.Uint64(b[12:])}}
	switch r.version {
	case 1:
		r.size = fileHeaderSize
	case Version:
		r.sealed, r.size = decodeSeal(b[fileHeaderSize:]), fileHeaderSize+sealSize
	default:
		return nil, fmt.Errorf("%w: it is a collection of format %d, and this one reads up to %d; upgrade",
			ErrVersion, r.version, Version)
	}
	// The length is taken after the seal, since a writer may append and seal in between.
	if r.end, err = f.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}
	r.seek(r.size)
	return r, nil
}

func isEnd(err error) bool { return err == io.EOF || err == io.ErrUnexpectedEOF }

func (r *reader) seek(offset int64) {
	rest := max(0, r.end-offset)
	r.offset, r.buffer = offset, bufio.NewReaderSize(io.NewSectionReader(r.file, offset, rest), int(min(rest, 1<<16)))
}

// readBatches gives each whole batch to apply, and sets r.size.
func (r *reader) readBatches(apply func(batch []Record) error) error {
	var batch []Record
	first := r.size
	for {
		h, payload, err := r.next()
		if err != nil {
			return err
		}
		if payload == nil || h.batch != r.size {
			break
		}
		if h.kind != 0 {
			batch = append(batch, Record{h.kind, payload})
		}
		if h.last {
			if err := apply(batch); err != nil {
				return err
			}
			batch, r.size = nil, r.offset
		}
	}
	later, err := r.findHeader(r.offset, func(h header) bool { return h.batch > r.size })
	switch {
	case err != nil:
		return err
	case r.end < r.sealed:
		return fault.Errorf(ErrDamaged, "the collection is damaged: it was cut short, to %d bytes from at least %d",
			r.end, r.sealed)
	case later < r.end || r.size == first || r.size < r.sealed:
		return fault.Errorf(ErrDamaged, "the collection is damaged at byte %d", r.offset)
	}
	return nil
}

// next reads a record. If no whole one comes next, the payload is nil and r.offset stays as it was.
// The header is then zero, unless it is whole itself.
func (r *reader) next() (h header, payload []byte, err error) {
	b := make([]byte, headerSize)
	n, err := io.ReadFull(r.buffer, b)
	h, ok := decodeHeader(b[:n], r.generation, r.offset)
	if !ok {
		h = header{}
	} else if int64(h.length) <= min(r.end-r.offset-headerSize, math.MaxInt) {
		payload = make([]byte, h.length)
		_, err = io.ReadFull(r.buffer, payload)
	}
	if err != nil && !isEnd(err) {
		return h, nil, err
	}
	if err != nil || payload == nil || checksum(payload) != h.sum {
		return h, nil, nil
	}
	r.offset += headerSize + int64(h.length)
	return h, payload, nil
}

// findHeader returns the offset of the first wanted header from the given offset on, or else the file's length.
func (r *reader) findHeader(from int64, isWanted func(header) bool) (int64, error) {
	const step = 1 << 20
	window := make([]byte, min(max(0, r.end-from), step+headerSize))
	for ; from < r.end; from += step {
		n, err := r.file.ReadAt(window[:min(r.end-from, int64(len(window)))], from)
		if err != nil && !isEnd(err) {
			return 0, err
		}
		for at := 0; ; at++ {
			skip := bytes.Index(window[at:n], []byte(recordMagic))
			if skip < 0 {
				break
			}
			at += skip
			if h, ok := decodeHeader(window[at:n], r.generation, from+int64(at)); ok && isWanted(h) {
				return from + int64(at), nil
			}
		}
	}
	return r.end, nil
}
