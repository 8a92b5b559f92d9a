package store

// This file encodes and decodes pages of rows.
//
// A page is some rows, one after the other, and is the same bytes in memory as on
// the disk. So opening a collection copies nothing, and the garbage collector has
// no pointer to follow for any row. A row is
//
//	the embedding's dense part, as float32s
//	the number of nonzeros in its sparse part, and the length of the fields, as uint32s
//	the sparse part's columns, as int32s, and then its values, as float32s
//	the fields, and zeros up to a multiple of four bytes
//
// The fields are the id, the label, the metadata, the text and the input vector,
// each a uvarint length and then its bytes. The metadata is such strings again,
// keys and values in turn, in the order of the keys. The input vector is its length
// and then, for each run of nonzeros, the number of zeros before it and its bytes.
// A sixth field may follow: a byte that is 1 if the id is a number that the collection
// gave out, and then the label's separator. So may a seventh, of three uvarints: where the
// row's passage starts and ends in the text, or two zeros, and the item's folder, or zero.
// Numbers are little-endian.
//
// An item with several passages has a row for each, in order and in one page. The first has
// all its fields, and the others have only their passage, and so no id.

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/textsearch"
	"github.com/evenness/evenness/internal/parallel"
)

var le = binary.LittleEndian

// pageBytes is the size at which a page is full.
const pageBytes = 1 << 20

// An Embedding is a dense vector followed by a sparse one, which may be empty.
type Embedding struct {
	Dense   []float32
	Columns []int32
	Values  []float32
}

// Fields are what a row holds besides its embedding.
type Fields struct {
	ID, Label, Text string
	Meta            map[string]string
	Input           []float32

	IsNumbered     bool   // the collection chose the id
	LabelSeparator string // what lies between the label's tags, or "" for the table's default
	Folder         uint32 // stands for the folder whose file the item is, or is 0

	Passage textsearch.Span
}

// A Row is a row's bytes, divided into its parts.
type Row struct {
	bytes, dense, sparse         []byte
	id, label, meta, text, input []byte
	extra, place                 []byte
}

// parseRow reads the row at the start of b, and reports whether its parts fit together.
func parseRow(b []byte, width int) (r Row, ok bool) {
	if len(b) < 4*width+8 {
		return r, false
	}
	rest := b[4*width+8:]
	sparse, fields := 8*uint64(le.Uint32(b[4*width:])), uint64(le.Uint32(b[4*width+4:]))
	size := sparse + (fields+3)&^3
	if size > uint64(len(rest)) {
		return r, false
	}
	r.bytes, r.dense, r.sparse = b[:4*width+8+int(size)], b[:4*width], rest[:sparse]
	rest = rest[sparse:][:fields]
	r.id, rest = cutString(rest)
	r.label, rest = cutString(rest)
	r.meta, rest = cutString(rest)
	r.text, rest = cutString(rest)
	r.input, rest = cutString(rest)
	if len(rest) > 0 {
		r.extra, rest = cutString(rest)
	}
	if len(rest) > 0 {
		r.place, rest = cutString(rest)
	}
	return r, rest != nil && len(rest) == 0
}

// WholeRows returns the rows of those items that are still whole in a page that was cut short.
func WholeRows(page []byte, width int) []byte {
	for end, whole, length := 0, 0, 0; ; {
		r, ok := parseRow(page[end:], width)
		if !ok {
			return page[:whole]
		}
		end += len(r.bytes)
		if len(r.id) > 0 {
			length = len(r.text)
		}
		if passage := r.Passage(); passage.End == 0 || passage.End == length {
			whole = end
		}
	}
}

// cutString returns the string at the start of b and what follows it, or two nils if there is none.
func cutString(b []byte) (s, rest []byte) {
	length, n := binary.Uvarint(b)
	if n <= 0 || length > uint64(len(b)-n) {
		return nil, nil
	}
	return b[n:][:length], b[n:][length:]
}

func appendString[S string | []byte](b []byte, s S) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// ID returns the row's id.
func (r *Row) ID() string { return string(r.id) }

// Text returns the row's text, which must not be changed.
func (r *Row) Text() []byte { return r.text }

// IsNumbered returns [Fields.IsNumbered].
func (r *Row) IsNumbered() bool { return len(r.extra) > 0 && r.extra[0] == 1 }

// Passage returns the part of its item's text that the row's embedding is of.
func (r *Row) Passage() textsearch.Span {
	place := r.placeNumbers()
	return textsearch.Span{Start: int(min(place[0], math.MaxInt32)), End: int(min(place[1], math.MaxInt32))}
}

// Folder returns [Fields.Folder].
func (r *Row) Folder() uint32 { return uint32(r.placeNumbers()[2]) }

func (r *Row) placeNumbers() (numbers [3]uint64) {
	for i, rest := 0, r.place; i < len(numbers) && len(rest) > 0; i++ {
		value, n := binary.Uvarint(rest)
		numbers[i], rest = value, rest[max(n, 1):]
	}
	return numbers
}

func (r *Row) labelSeparator() string { return string(r.extra[min(1, len(r.extra)):]) }

// pairs yields the keys and values of the metadata.
func (r *Row) pairs(yield func(key, value []byte) bool) {
	for rest := r.meta; len(rest) > 0; {
		var key, value []byte
		key, rest = cutString(rest)
		value, rest = cutString(rest)
		if !yield(key, value) {
			return
		}
	}
}

// Embedding returns the row's embedding, which must not be changed.
func (r *Row) Embedding() Embedding {
	half := len(r.sparse) / 2
	return Embedding{Words[float32](r.dense), Words[int32](r.sparse[:half]), Words[float32](r.sparse[half:])}
}

// Fields returns a copy of the row's fields, without the input vector, the text and the passage.
func (r *Row) Fields() Fields {
	f := Fields{
		ID: string(r.id), Label: string(r.label), Folder: r.Folder(),
		IsNumbered: r.IsNumbered(), LabelSeparator: r.labelSeparator(),
	}
	if len(r.meta) > 0 {
		f.Meta = map[string]string{}
	}
	for key, value := range r.pairs {
		f.Meta[string(key)] = string(value)
	}
	return f
}

// Input returns a copy of the row's input vector, or nil if it has none.
func (r *Row) Input() []float32 {
	length, n := binary.Uvarint(r.input)
	if n <= 0 || length > data.MaxSparseColumns {
		return nil
	}
	x := make([]float32, length)
	for rest, unset := r.input[n:], x; len(rest) > 0; {
		zeros, n := binary.Uvarint(rest)
		if n <= 0 || zeros > uint64(len(unset)) {
			return nil
		}
		var run []byte
		run, rest = cutString(rest[n:])
		for unset = unset[zeros:]; len(run) >= 4 && len(unset) > 0; run, unset = run[4:], unset[1:] {
			unset[0] = math.Float32frombits(le.Uint32(run))
		}
	}
	return x
}

func appendInput(b []byte, x []float32) []byte {
	if len(x) == 0 {
		return b
	}
	b = binary.AppendUvarint(b, uint64(len(x)))
	for {
		zeros := slices.IndexFunc(x, func(v float32) bool { return v != 0 })
		if zeros < 0 {
			return b
		}
		x = x[zeros:]
		run := slices.Index(x, 0)
		if run < 0 {
			run = len(x)
		}
		b = appendString(binary.AppendUvarint(b, uint64(zeros)), Bytes(x[:run]))
		x = x[run:]
	}
}

// A Builder makes pages of rows.
type Builder struct {
	pages      [][]byte
	open, part []byte
}

// NewBuilder returns a builder with no rows, whose working memory may be an earlier one's.
func NewBuilder() *Builder { return parallel.Get[Builder]() }

// Add appends a row.
func (b *Builder) Add(e Embedding, f Fields) {
	if f.ID != "" {
		b.startItem()
	}
	row := append(b.open, Bytes(e.Dense)...)
	row = le.AppendUint32(le.AppendUint32(row, uint32(len(e.Columns))), 0)
	lengthAt := len(row) - 4
	row = append(append(row, Bytes(e.Columns)...), Bytes(e.Values)...)
	start := len(row)
	b.part = b.part[:0]
	if len(f.Meta) > 0 {
		for _, key := range slices.Sorted(maps.Keys(f.Meta)) {
			b.part = appendString(appendString(b.part, key), f.Meta[key])
		}
	}
	row = appendString(appendString(appendString(appendString(row, f.ID), f.Label), b.part), f.Text)
	b.part = appendInput(b.part[:0], f.Input)
	row = appendString(row, b.part)
	hasPlace := f.Folder != 0 || f.Passage.End != 0
	if f.IsNumbered {
		row = appendString(row, "\x01"+f.LabelSeparator)
	} else if f.LabelSeparator != "" || hasPlace {
		row = appendString(row, "\x00"+f.LabelSeparator)
	}
	if hasPlace {
		b.part = b.part[:0]
		for _, number := range []uint64{uint64(f.Passage.Start), uint64(f.Passage.End), uint64(f.Folder)} {
			b.part = binary.AppendUvarint(b.part, number)
		}
		row = appendString(row, b.part)
	}
	le.PutUint32(row[lengthAt:], uint32(len(row)-start))
	b.open = append(row, make([]byte, -len(row)&3)...)
}

// startItem closes the open page if it is full.
func (b *Builder) startItem() {
	if len(b.open) >= pageBytes {
		b.closePage()
	}
}

func (b *Builder) closePage() {
	if len(b.open) > 0 {
		b.pages, b.open = append(b.pages, slices.Clone(b.open)), b.open[:0]
	}
}

// Pages returns the pages. b must not be used again.
func (b *Builder) Pages() [][]byte {
	b.closePage()
	pages := b.pages
	b.pages = nil
	parallel.Put(b)
	return pages
}

// JoinIDs returns the form in which [Table.Delete] takes ids.
func JoinIDs(ids []string) (b []byte) {
	for _, id := range ids {
		b = appendString(b, id)
	}
	return b
}

type word interface{ float32 | int32 | uint32 }

var isLittleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Words returns b as little-endian numbers. On most machines they share its memory.
func Words[W word](b []byte) []W {
	if !isLittleEndian {
		b = swapped(b)
	}
	if len(b) < 4 {
		return nil
	}
	return unsafe.Slice((*W)(unsafe.Pointer(&b[0])), len(b)/4)
}

// Bytes undoes [Words].
func Bytes[W word](words []W) []byte {
	b := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))
	if !isLittleEndian {
		return swapped(b)
	}
	return b
}

func swapped(b []byte) []byte {
	out := make([]byte, len(b)&^3)
	for i := 0; i < len(out); i += 4 {
		binary.BigEndian.PutUint32(out[i:], le.Uint32(b[i:]))
	}
	return out
}
