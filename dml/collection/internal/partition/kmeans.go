package partition

// This file divides the rows into cells by k-means.
//
// Lloyd's algorithm alternates between giving each row to its nearest centroid,
// and moving each centroid to the mean of its rows. The nearest centroid c to a
// row x has the greatest x·c − ½‖c‖², so with a 1 appended to every row and
// −½‖c‖² to every centroid, nearly all the work is one matrix product. The rows
// are centred first, which keeps that formula from cancelling.
//
// The cells need only be compact, not optimal, so a sample of the rows and a few
// iterations are enough. A centroid that wins no row moves to a row of the
// sample, and so is likeliest to land where the rows are densest.

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/blas"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/mat"
)

// The benchmark suite "collection" measures these.
const (
	cellsPerRoot = 2  // n rows get this times √n cells
	rowsPerCell  = 64 // the rows in the sample, for each cell
	iterations   = 10
)

// stripRows is the number of rows that are assigned to cells at once.
const stripRows = 8 * asm.TileRows

// Vectors returns the vector of a row. It is called from several goroutines.
type Vectors func(row int) []float32

// Train returns an index with no rows yet, whose cells suit the given n rows.
// The result depends only on them.
func Train(ctx context.Context, n, width int, vectors Vectors) (*Index, error) {
	cells := min(n, int(cellsPerRoot*math.Sqrt(float64(n))))
	rng := rand.New(rand.NewPCG(1, uint64(n)))
	sample := sampleRows(rng, n, cells*rowsPerCell)
	q := newQuantizer(centreOf(sample, width, vectors))
	points := mat.New[float32](len(sample), q.padded+1)
	err := inStrips(ctx, len(sample), func(s *scratch, from, to int) {
		for i := from; i < to; i++ {
			q.transform(s, points.Row(i), vectors(sample[i]))
		}
	})
	if err != nil {
		return nil, err
	}
	centroids := mat.New[float32](cells, q.padded)
	for c, i := range sampleRows(rng, len(sample), cells) {
		copy(centroids.Row(c), points.Row(i))
	}
	owners, sizes := make([]int32, len(sample)), make([]int, cells)
	for range iterations {
		q.setCentroids(centroids)
		err := inStrips(ctx, len(sample), func(s *scratch, from, to int) {
			q.assign(s, owners[from:to], points.Raw().Slice(from, to, 0, q.padded+1))
		})
		if err != nil {
			return nil, err
		}
		clear(centroids.Data())
		clear(sizes)
		for i, c := range owners {
			asm.Axpy(1, points.Row(i)[:q.padded], centroids.Row(int(c)))
			sizes[c]++
		}
		for c, size := range sizes {
			if size == 0 {
				copy(centroids.Row(c), points.Row(rng.IntN(len(sample))))
			} else {
				asm.Scale(1/float32(size), centroids.Row(c))
			}
		}
	}
	q.setCentroids(centroids)
	return newIndex(q), nil
}

// sampleRows returns size of the n rows, or all of them, in ascending order. It
// takes one from each of size equal runs.
func sampleRows(rng *rand.Rand, n, size int) []int {
	rows := make([]int, min(size, n))
	for i := range rows {
		from, to := int64(i)*int64(n)/int64(len(rows)), int64(i+1)*int64(n)/int64(len(rows))
		rows[i] = int(from + rng.Int64N(to-from))
	}
	return rows
}

// centreOf returns the median of each coordinate, over some of the rows. One outlier could drag a mean anywhere.
func centreOf(rows []int, width int, vectors Vectors) []float32 {
	values, centre := make([]float32, min(len(rows), 511)), make([]float32, width)
	for j := range centre {
		for i := range values {
			values[i] = vectors(rows[i*len(rows)/len(values)])[j]
		}
		slices.Sort(values)
		centre[j] = values[len(values)/2]
	}
	return centre
}

// inStrips shares out n rows among threads, a strip at a time.
func inStrips(ctx context.Context, n int, do func(s *scratch, from, to int)) error {
	parallel.For((n+stripRows-1)/stripRows, parallel.Func(func(strip int) {
		if ctx.Err() == nil {
			s := parallel.Get[scratch]()
			defer parallel.Put(s)
			do(s, strip*stripRows, min(n, (strip+1)*stripRows))
		}
	}))
	return ctx.Err()
}

// setCentroids keeps centroids, and packs them for products.
func (q *quantizer) setCentroids(centroids *mat.Dense[float32]) {
	cells, _ := centroids.Dims()
	extended := mat.New[float32](cells, q.padded+1)
	for c := range cells {
		copy(extended.Row(c), centroids.Row(c))
		extended.Set(c, q.padded, -asm.Dot(centroids.Row(c), centroids.Row(c))/2)
	}
	q.centroids, q.between = centroids, make([]atomic.Pointer[[]float32], cells)
	q.packed.Pack(extended.Raw().T())
}

// score sets s.scores to x·c − ½‖c‖² for each of the transformed points and each centroid.
func (q *quantizer) score(s *scratch, points blas.Matrix[float32]) {
	s.scores.Resize(points.Rows, q.cells())
	blas.GemmPacked(1, points, &q.packed, 0, s.scores.Raw())
}

// assign sets owners to the nearest centroid of each of the transformed points.
func (q *quantizer) assign(s *scratch, owners []int32, points blas.Matrix[float32]) {
	q.score(s, points)
	for i := range owners {
		scores := s.scores.Row(i)
		below := math.Nextafter32(asm.Max(scores), float32(math.Inf(-1)))
		owners[i] = int32(asm.FirstAbove(scores, below) % len(scores))
	}
}
