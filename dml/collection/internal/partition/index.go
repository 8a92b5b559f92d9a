// Package partition finds near rows among very many, by reading only a few of them.
//
// It is an inverted file (IVF) index. The rows are divided into cells (kmeans.go), and each
// cell lists its rows with a code of two bits a number (codes.go). A search reads the codes of
// the cells nearest to the query, and computes exact distances only for the promising rows
// (search.go). The vectors themselves stay with the caller.
package partition

import (
	"errors"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/mat"
)

// An Index lists rows 0 to Len()-1. What it holds never changes, so it is safe
// for concurrent use.
type Index struct {
	*quantizer
	lists   []list // one for each cell
	rows    int
	squares float64 // the sum of the rows' squared distances from their centroids
	runs    runs

	// Calibrate sets these.
	share   float32   // the share of the rows that a typical search reads
	spreads []float32 // each cell's mean squared distance from its centroid
}

// A list is a cell's rows, with their codes in the blocks of [asm.ScoreCodes].
type list struct {
	rows   []int32
	blocks []uint32 // the full blocks
	last   []uint32 // a partly filled block, or nil
}

func newIndex(q *quantizer) *Index {
	return &Index{quantizer: q, lists: make([]list, q.cells()), spreads: make([]float32, q.cells()), share: 1}
}

// Len returns the number of rows.
func (x *Index) Len() int { return x.rows }

// Cells returns the number of cells.
func (x *Index) Cells() int { return len(x.lists) }

// Spread returns the rows' mean squared distance from their centroids. It rises
// when rows are added that the cells do not suit.
func (x *Index) Spread() float64 { return x.squares / float64(max(1, x.rows)) }

var errMalformed = errors.New("its index is malformed")

// Extend returns an index that also has the next rows, as [Index.Encode] gave
// them. It shares x's memory, so an index may be extended only once.
func (x *Index) Extend(entries []uint32) (*Index, error) {
	words, block := x.words(), x.words()*asm.CodeRows
	if len(entries)%(1+words) != 0 {
		return nil, errMalformed
	}
	added := make([]int, len(x.lists))
	for i := 0; i < len(entries); i += 1 + words {
		if entries[i] >= uint32(len(added)) {
			return nil, errMalformed
		}
		added[entries[i]]++
	}
	next := *x
	next.lists = slices.Clone(x.lists)
	for cell, count := range added {
		if count == 0 {
			continue
		}
		// Searches may be reading the last block, so it is filled in a copy.
		l := &next.lists[cell]
		size := len(l.rows) + count
		last := l.last
		l.last = nil
		if size%asm.CodeRows != 0 {
			l.last = make([]uint32, block)
		}
		old := len(l.blocks)
		l.blocks = append(l.blocks, make([]uint32, size/asm.CodeRows*block-old)...)
		if len(l.blocks) > old {
			copy(l.blocks[old:], last)
		} else {
			copy(l.last, last)
		}
		l.rows = slices.Grow(l.rows, count)
	}
	for entry := range slices.Chunk(entries, 1+words) {
		l := &next.lists[entry[0]]
		target := l.last
		if start := len(l.rows) / asm.CodeRows * block; start < len(l.blocks) {
			target = l.blocks[start:]
		}
		for w, word := range entry[1:] {
			target[w*asm.CodeRows+len(l.rows)%asm.CodeRows] = word
		}
		next.squares += float64(squareOf(entry[1:]))
		l.rows = append(l.rows, int32(next.rows))
		next.rows++
		next.countInRun(squareOf(entry[1:]))
	}
	return &next, nil
}

// Parameters returns all that an index holds apart from its rows: the share
// that a search reads, the centre, the cells' spreads, and their centroids.
func (x *Index) Parameters() []float32 {
	return slices.Concat([]float32{x.share}, x.centre, x.spreads, x.centroids.Data())
}

// FromParameters returns an index with no rows, from what [Index.Parameters] gave.
func FromParameters(width int, parameters []float32) (*Index, error) {
	if width > MaxWidth || len(parameters) <= 1+width {
		return nil, errMalformed
	}
	share, q, rest := parameters[0], newQuantizer(parameters[1:1+width]), parameters[1+width:]
	isBad := func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }
	if len(rest)%(1+q.padded) != 0 || !(share > 0 && share <= 1) || slices.ContainsFunc(parameters, isBad) {
		return nil, errMalformed
	}
	cells := len(rest) / (1 + q.padded)
	q.setCentroids(mat.FromSlice(cells, q.padded, rest[cells:]))
	x := newIndex(q)
	x.share, x.spreads = share, rest[:cells]
	return x, nil
}
