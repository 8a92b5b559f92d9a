package retrieval

// Nominating rows from bytes
//
// One query reads the whole gallery and does little with it, so memory sets its
// speed. Many queries are limited by multiplications. Both go faster if the vectors
// are rounded to a byte a number, and the search can stay exact, because scores
// only nominate (see dense.go). All it takes is a lower bound on each distance.
//
// Each centred vector x is replaced by x̂, the nearest multiple of a unit of its own,
// and its error e = ‖x − x̂‖ is measured. With D = ‖q̂ − ĝ‖, the triangle inequality
// says that the true distance is at least D − (e_q + e_g). For any t between 0 and
// 1, 2De ≤ tD² + e²/t, and (e_q + e_g)² ≤ 3e_q² + 1.5e_g². So
//
//	‖q − g‖² ≥ (1 − t)·(‖q̂‖² − 2·q̂·ĝ + ‖ĝ‖²) − (3e_q² + 1.5e_g²)/t.
//
// That is a term for the query, a term for the row, and a product of whole numbers,
// which has no rounding error.
//
// The bound is loose where neighbours lie closer together than the rounding can
// tell. Too many rows are then measured, and the search goes on in float32.

import (
	"math"
	"strings"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
)

const (
	// slack is t. The best value is the ratio of the errors to a neighbour's distance.
	slack = 1.0 / 32

	// A row's numbers are within ±rowLevels units, and are stored with rowShift added.
	queryLevels, rowLevels, rowShift = 127, 63, 64

	// maxQuantizedCols keeps the sums of products far within an int32.
	maxQuantizedCols = 1 << 14
)

// These thresholds come from BenchmarkSearch. Tests change them.
var (
	// quantizing says whether the processor multiplies bytes faster than floats.
	quantizing = strings.HasPrefix(asm.Kernels(), "avx2")

	// A scan of bytes is given up once it has measured one in this many of the rows.
	rowsPerMeasurement = 64

	// It is begun only if that allows this many measurements for each neighbour sought.
	measurementsPerNeighbour = 16
)

// suitsBytes reports whether a search for k neighbours should begin with the bytes.
func (g *denseGallery) suitsBytes(k int) bool {
	n, d := g.original.Dims()
	return quantizing && 0 < d && d <= maxQuantizedCols && k <= n/rowsPerMeasurement/measurementsPerNeighbour
}

// words returns the length of a quantized vector, as asm.ScoreBytes reads it.
func (g *denseGallery) words() int { return 2 + (len(g.mean)+3)/4 }

// A quantizer rounds one vector at a time.
type quantizer struct{ centred, rounded []float32 }

// A quantized vector is described by its unit, ‖x̂‖² and e².
type quantized struct {
	unit, squares, squaredError float32
	sum                         int32 // of its numbers, in units
}

// quantize rounds x − mean to within ±levels units. It adds shift to each number, and
// stores four of them in every stride-th word of dst. It reports false for a vector so
// long that its bound could overflow.
func (z *quantizer) quantize(dst []uint32, stride int, x, mean []float32, levels, shift float32) (quantized, bool) {
	padded := (len(x) + 3) &^ 3
	z.centred, z.rounded = slice.Resize(z.centred, padded), slice.Resize(z.rounded, padded)
	clear(z.centred[copy(z.centred, x):])
	asm.Axpy(-1, mean, z.centred[:len(x)])
	asm.Affine(z.rounded, -1, z.centred, 0)
	largest := max(asm.Max(z.centred), asm.Max(z.rounded))
	if largest > 0x1p50 {
		return quantized{}, false
	}

	// From 2²³ to 2²⁴ a float32 holds only whole numbers. So adding the middle of that
	// range rounds a number, and leaves it in the lowest bits.
	const middle = 3 << 22
	unit := max(largest, 0x1p-50) / levels
	asm.Affine(z.rounded, 1/unit, z.centred, middle+shift)
	lowByte := func(v float32) uint32 { return math.Float32bits(v) & 0xff }
	for at, rest := 0, z.rounded; len(rest) >= 4; at, rest = at+stride, rest[4:] {
		dst[at] = lowByte(rest[0]) | lowByte(rest[1])<<8 | lowByte(rest[2])<<16 | lowByte(rest[3])<<24
	}
	asm.Affine(z.rounded, 1, z.rounded, -middle-shift)
	sum := int32(asm.Sum(z.rounded))
	asm.Scale(unit, z.rounded)
	return quantized{unit, asm.Dot(z.rounded, z.rounded), asm.SquaredDistance(z.centred, z.rounded), sum}, true
}

// quantizeRows returns the gallery in blocks for asm.ScoreBytes, filled up with rows of zeros.
func (g *denseGallery) quantizeRows() []uint32 {
	n, _ := g.original.Dims()
	blocks, blockWords := (n+asm.ByteRows-1)/asm.ByteRows, asm.ByteRows*g.words()
	all := make([]uint32, blocks*blockWords)
	parallel.For(blocks, parallel.Func(func(b int) {
		z := parallel.Get[quantizer]()
		defer parallel.Put(z)
		for i := range min(asm.ByteRows, n-b*asm.ByteRows) {
			words, x := all[b*blockWords+i:], g.original.Row(b*asm.ByteRows+i)
			row, ok := z.quantize(words[2*asm.ByteRows:], asm.ByteRows, x, g.mean, rowLevels, rowShift)
			bias := ((1-slack)*g.shrink*row.squares - 1.5/slack*row.squaredError) / 2
			if !ok {
				bias = float32(math.Inf(-1)) // so that the row is always measured
			}
			words[0], words[asm.ByteRows] = math.Float32bits(row.unit), math.Float32bits(bias)
		}
	}))
	return all
}

type bytesScratch struct {
	quantizer
	queries []uint32
	bases   []float32 // each query's own term of the bound
	scores  []float32
}

// scanBytes offers rows to each query's shortlist, from block b0 on. It returns the
// block at which it gave up, or b1.
func (g *denseGallery) scanBytes(lists []shortlist, b0, b1 int) int {
	s := parallel.Get[bytesScratch]()
	defer parallel.Put(s)
	words := g.words()
	s.queries, s.bases = slice.Resize(s.queries, len(lists)*words), slice.Resize(s.bases, len(lists))
	for i := range lists {
		dst := s.queries[i*words:]
		query, ok := s.quantize(dst[2:], 1, lists[i].query, g.mean, queryLevels, 0)
		if !ok {
			return b0
		}
		dst[0], dst[1] = math.Float32bits((1-slack)*query.unit), uint32(-rowShift*query.sum)
		s.bases[i] = (1-slack)*g.shrink*query.squares - 3/slack*query.squaredError - underflow
	}

	n, _ := g.original.Dims()
	all, allowed := g.bytes(), int64(len(lists))*int64(n/rowsPerMeasurement)
	for b := b0; b < b1; b++ {
		first := b * g.blockRows
		block := all[first*words : min(len(all), (first+g.blockRows)*words)]
		padded, rows := len(block)/words, min(g.blockRows, n-first)
		var measured int64
		for i0 := 0; i0 < len(lists); i0 += asm.TileRows {
			i1 := min(i0+asm.TileRows, len(lists))
			s.scores = slice.Resize(s.scores, (i1-i0)*padded)
			asm.ScoreBytes(s.scores, block, s.queries[i0*words:i1*words], words)
			for i := i0; i < i1; i++ {
				offer(&lists[i], first, s.bases[i], s.scores[(i-i0)*padded:][:rows])
				measured += int64(lists[i].measured)
			}
		}
		if measured > allowed {
			return b + 1
		}
	}
	return b1
}
