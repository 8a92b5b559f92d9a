package journal

// This file encodes and decodes the file format that the package's comment describes.

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
)

const (
	fileMagic, fileHeaderSize = "evenness", 24
	sealSize                  = 12
	recordMagic, headerSize   = "rec", 28
)

var le = binary.LittleEndian

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

func encodeSeal(length int64) []byte {
	b := le.AppendUint64(nil, uint64(length))
	return le.AppendUint32(b, checksum(b))
}

// decodeSeal returns 0 if the checksum fails, as it may while the seal is being rewritten.
// The records do not depend on it, so that is no reason to refuse them.
func decodeSeal(b []byte) (length int64) {
	length = int64(le.Uint64(b))
	if !bytes.Equal(b, encodeSeal(length)) {
		return 0
	}
	return length
}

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

// A writer writes batches. It keeps its first error until sync.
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
	w.write(encodeSeal(0))
	w.batch = w.offset
}

func (w *writer) record(r Record, last bool) {
	w.write(header{r.Kind, last, uint32(len(r.Payload)), checksum(r.Payload), w.batch}.encode(w.generation, w.offset))
	w.write(r.Payload)
	if last {
		w.batch = w.offset
	}
}

func (w *writer) wholeBatch(batch []Record) {
	for i, r := range batch {
		w.record(r, i == len(batch)-1)
	}
}

func (w *writer) sync() error {
	if err := w.buffer.Flush(); err != nil {
		return err
	}
	return w.file.Sync()
}
