package partition

// This file quantizes each row to two bits a coordinate, and estimates distances from the codes.
//
// A row is its cell's centroid c plus a residual r. For a query q, with p = q − c,
//
//	‖q − row‖² = ‖p‖² + ‖r‖² − 2·p·r
//
// and only p·r needs the row's coordinates. After the rotation those look
// Gaussian, so each is rounded to the nearest of −1½, −½, ½ and 1½ times their root
// mean square, which is the best even spacing for four levels. Call the vector of
// levels u. Then
//
//	p·r ≈ s·p·u,  with the scale s = ‖r‖² / r·u
//
// The scale makes this exact for the part of p that lies along r. The rest of p
// multiplies the rounding errors, which the rotation has made independent of it. So
// the estimate has no bias, and its standard deviation is about 0.325·s·‖p‖: that
// is the root mean square of the part of a level that its coordinate does not
// explain. The estimator is that of Gao and Long's RaBitQ.
//
// Nothing here is learned, so the codes are as good for rows that come later, and
// are unlike any seen before, as for those that shaped the cells.

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/dml/internal/nearest"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// MaxWidth is the widest vector that can be indexed. The kernel's 16-bit sums
// would leave a wider query too few bits a number.
const MaxWidth = 4096

const (
	deviation = 0.325    // the standard deviation of an estimate, over s·‖p‖
	tiny      = 0x1p-120 // a squared length below this counts as zero
)

// A quantizer turns rows into codes. It never changes once it is trained.
type quantizer struct {
	centre    []float32
	padded    int // the width, rounded up to whole words of digits
	rotation  rotation
	centroids *mat.Dense[float32]  // centred and rotated
	packed    blas.Packed[float32] // has a column (c, −½‖c‖²) for each centroid

	between []atomic.Pointer[[]float32] // the cache of distancesFrom
}

func newQuantizer(centre []float32) *quantizer {
	padded := (len(centre) + asm.CodeDigits - 1) / asm.CodeDigits * asm.CodeDigits
	return &quantizer{centre: centre, padded: padded, rotation: newRotation(padded)}
}

func (q *quantizer) cells() int {
	cells, _ := q.centroids.Dims()
	return cells
}

// words returns the length of a code.
func (q *quantizer) words() int { return 1 + q.padded/asm.CodeDigits }

// scratch is one goroutine's working memory.
type scratch struct {
	points, scores  mat.Dense[float32]
	spare, residual []float32
	step            []float32     // from the query to a neighbour
	before          []nearest.Key // the best rows before a round
	home            int           // the cell whose centroid is nearest to the query
	homeScore       float32       // its score, less what rounding may have added
	margin          float32       // for a row, in standard deviations
	estimates       []float32
	digits          []int8
	order, pending  []nearest.Key
}

// transform sets point to x, centred, padded and rotated, and then a 1.
func (q *quantizer) transform(s *scratch, point, x []float32) {
	clear(point[copy(point, x):])
	asm.Axpy(-1, q.centre, point[:len(x)])
	s.spare = slice.Resize(s.spare, q.padded)
	q.rotation.apply(point[:q.padded], s.spare)
	point[q.padded] = 1
}

// subtract sets s.residual to a transformed point less a centroid, and returns its squared length.
func (q *quantizer) subtract(s *scratch, point []float32, cell int) float32 {
	s.residual = append(s.residual[:0], point[:q.padded]...)
	asm.Axpy(-1, q.centroids.Row(cell), s.residual)
	return asm.Dot(s.residual, s.residual)
}

// Encode returns what [Index.Extend] needs for rows from to to-1: for each, its
// cell and then its code.
func (x *Index) Encode(ctx context.Context, from, to int, vectors Vectors) ([]uint32, error) {
	size := 1 + x.words()
	entries := make([]uint32, (to-from)*size)
	err := inStrips(ctx, to-from, func(s *scratch, first, end int) {
		s.points.Resize(end-first, x.padded+1)
		for i := range end - first {
			x.transform(s, s.points.Row(i), vectors(from+first+i))
		}
		var owners [stripRows]int32
		x.assign(s, owners[:end-first], s.points.Raw())
		for i, cell := range owners[:end-first] {
			entry := entries[(first+i)*size:][:size]
			entry[0] = uint32(cell)
			square := x.subtract(s, s.points.Row(i), int(cell))
			encode(entry[1:], s.residual, square)
		}
	})
	return entries, err
}

// encode sets code, which is zero, to that of a residual with the given squared length.
func encode(code []uint32, residual []float32, square float32) {
	if square < tiny {
		return
	}
	perStep := float32(math.Sqrt(float64(len(residual)) / float64(square)))
	var along float32 // r·u
	for j, v := range residual {
		digit := min(max(int32(v*perStep+2), 0), 3)
		along += v * (float32(digit) - 1.5)
		place := j % asm.CodeDigits
		code[1+j/asm.CodeDigits] |= uint32(digit) << (8*(place%4) + 2*(place/4))
	}
	// Each weight keeps its upper 16 bits. The scale is rounded to the nearest,
	// and the squared length down, so that it never makes a row seem farther.
	code[0] = math.Float32bits(square)&0xffff0000 | (math.Float32bits(square/along)+0x8000)>>16
}

// squareOf returns the squared length of a code's residual.
func squareOf(code []uint32) float32 { return math.Float32frombits(code[0] & 0xffff0000) }

// roundQuery rounds p, which is s.residual and has the given squared length, to
// the integers s.digits. With the gain and offset that it returns, a row's score
// is ‖p‖² less its squared distance, plus margin standard deviations.
func roundQuery(s *scratch, square, margin float32) (gain, offset float32) {
	p := s.residual
	s.digits = slice.Resize(s.digits, len(p))
	if square < tiny {
		clear(s.digits)
		return 0, 0
	}
	// The greatest number must fit a byte. The sum of the absolute values, which
	// is at most √d·‖p‖ and then ½ for each rounding, must suit the kernel.
	d, length := float32(len(p)), sqrt(square)
	asm.Mul(s.spare, p, p)
	factor := min(127/sqrt(asm.Max(s.spare)), (math.MaxInt16/3-d/2)/(sqrt(d)*length))

	// Adding 1½·2²³ leaves the nearest integer in a float32's low bits.
	asm.Affine(s.spare, factor, p, 0x1.8p23)
	digits, sum := s.digits[:len(s.spare)], 0
	for j, v := range s.spare {
		digits[j] = int8(math.Float32bits(v))
		sum += int(digits[j])
	}
	gain = 2 / factor
	return gain, 2*margin*deviation*length - 1.5*gain*float32(sum)
}

func sqrt(v float32) float32 { return float32(math.Sqrt(float64(v))) }
