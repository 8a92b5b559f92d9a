package journal

// This file encodes and decodes the file format that the package's comment describes.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/evenness/evenness/internal/fault"
)

const (
	fileMagic, fileHeaderSize = "evenness", 24
	recordMagic, headerSize   = "rec", 28
)

var le = binary.LittleEndian

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

// header is what comes before a record's payload.
type header struct {
	kind        byte
	last        bool   // whether the record ends its batch
	length, sum uint32 // the payload's length and checksum
	batch       int64  // the offset at which its batch began
}

// encode returns the bytes of a header that lies at the given place.
func (h header) encode(generation uint64, offset int64) []byte {
	b := append(append(make([]byte, 0, headerSize+16), recordMagic...), h.kind, 0, 0, 0, 0)
	if h.last {
		b[4] = 1
	}
	b = le.AppendUint32(le.AppendUint64(le.AppendUint32(b, h.length), uint64(h.batch)), h.sum)
	return le.AppendUint32(b, checksum(le.AppendUint64(le.AppendUint64(b, generation), uint64(offset))))
}

// decodeHeader reports whether b begins with a header that was written at the given place.
func decodeHeader(b []byte, generation uint64, offset int64) (h header, ok bool) {
	if len(b) < headerSize {
		return h, false
	}
	h = header{
		kind: b[3], last: b[4] == 1, length: le.Uint32(b[8:]),
		batch: int64(le.Uint64(b[12:])), sum: le.Uint32(b[20:]),
	}
	return h, bytes.Equal(b[:headerSize], h.encode(generation, offset))
}

// A writer writes one batch. It keeps its first error until sync.
type writer struct {
	file          file
	buffer        *bufio.Writer
	generation    uint64
	batch, offset int64
}

func newWriter(f file, generation uint64, offset int64) *writer {
	return &writer{f, bufio.NewWriter(io.NewOffsetWriter(f, offset)), generation, offset, offset}
}

func (w *writer) write(b []byte) {
	_, _ = w.buffer.Write(b)
	w.offset += int64(len(b))
}

func (w *writer) fileHeader() {
	b := le.AppendUint64(le.AppendUint32([]byte(fileMagic), Version), w.generation)
	w.write(le.AppendUint32(b, checksum(b)))
	w.batch = w.offset
}

func (w *writer) record(r Record, last bool) {
	w.write(header{r.Kind, last, uint32(len(r.Payload)), checksum(r.Payload), w.batch}.encode(w.generation, w.offset))
	w.write(r.Payload)
}

func (w *writer) sync() error {
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	return w.file.Sync()
}

// Read gives each whole batch of the folder's journal to apply, which may keep the
// payloads. It takes no lock and changes nothing, and a writer may be at work meanwhile.
func Read(dir string, apply func(batch []Record) error) error {
	_, _, err := readFile(filepath.Join(dir, DataName), apply)
	return err
}

func readFile(path string, apply func(batch []Record) error) (generation uint64, whole int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, 0, err
	}
	generation, whole, err = read(f, info.Size(), apply)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return generation, whole, err
}

// read returns the file's generation, and the offset at which its whole batches end.
func read(f io.ReaderAt, size int64, apply func(batch []Record) error) (generation uint64, whole int64, err error) {
	r := bufio.NewReaderSize(io.NewSectionReader(f, 0, size), int(min(size, 1<<16)))
	if generation, err = readFileHeader(r); err != nil {
		return 0, 0, err
	}
	var batch []Record
	offset := int64(fileHeaderSize)
	for whole = offset; ; {
		h, payload, err := readRecord(r, generation, offset, size)
		if err != nil {
			return 0, 0, err
		}
		if payload == nil || h.batch != whole {
			break
		}
		if h.kind != 0 {
			batch = append(batch, Record{h.kind, payload})
		}
		offset += headerSize + int64(h.length)
		if h.last {
			if err := apply(batch); err != nil {
				return 0, 0, err
			}
			batch, whole = nil, offset
		}
	}
	later, err := hasLaterBatch(f, generation, whole, offset, size)
	if err == nil && (later || whole == fileHeaderSize) {
		err = fault.Errorf(ErrDamaged, "the collection is damaged at byte %d; restore it from a copy", offset)
	}
	return generation, whole, err
}

func readFileHeader(r io.Reader) (generation uint64, err error) {
	b := make([]byte, fileHeaderSize)
	if _, err := io.ReadFull(r, b); err != nil && !isEnd(err) {
		return 0, err
	}
	if !bytes.HasPrefix(b, []byte(fileMagic)) || checksum(b[:20]) != le.Uint32(b[20:]) {
		return 0, fault.Errorf(ErrDamaged, "the collection is damaged, or is not a collection: its header is wrong")
	}
	if version := le.Uint32(b[8:]); version != Version {
		return 0, fmt.Errorf("%w: it is a collection of format %d, and this one reads up to %d; upgrade",
			ErrVersion, version, Version)
	}
	return le.Uint64(b[12:]), nil
}

func isEnd(err error) bool { return err == io.EOF || err == io.ErrUnexpectedEOF }

// readRecord returns a nil payload if no whole record comes next.
func readRecord(r io.Reader, generation uint64, offset, size int64) (h header, payload []byte, err error) {
	b := make([]byte, headerSize)
	n, err := io.ReadFull(r, b)
	h, ok := decodeHeader(b[:n], generation, offset)
	if ok && int64(h.length) <= min(size-offset-headerSize, math.MaxInt) {
		payload = make([]byte, h.length)
		_, err = io.ReadFull(r, payload)
	}
	if err != nil && !isEnd(err) {
		return h, nil, err
	}
	if err != nil || checksum(payload) != h.sum {
		return h, nil, nil
	}
	return h, payload, nil
}

// hasLaterBatch reports whether any header between from and size belongs to a batch that began after the given one.
func hasLaterBatch(f io.ReaderAt, generation uint64, batch, from, size int64) (bool, error) {
	const step = 1 << 20
	window := make([]byte, min(size-from, step+headerSize))
	for ; from < size; from += step {
		n, err := f.ReadAt(window[:min(size-from, int64(len(window)))], from)
		if err != nil && !isEnd(err) {
			return false, err
		}
		for at := 0; ; at++ {
			skip := bytes.Index(window[at:n], []byte(recordMagic))
			if skip < 0 {
				break
			}
			at += skip
			if h, ok := decodeHeader(window[at:n], generation, from+int64(at)); ok && h.batch > batch {
				return true, nil
			}
		}
	}
	return false, nil
}
