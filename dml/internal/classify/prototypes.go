package classify

// This file summarizes each class by a few prototypes, for the classifier (vote.go).
//
// One mean represents a class badly if the class has several clusters or is elongated, and a
// vote of all the training rows would make the model as large as they are. So k-means finds a
// few prototypes for each class, and each votes for the rows that it stands for. A class with
// no more rows than prototypes is kept whole.

import (
	"context"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// prototypeValues bounds the numbers in a model's prototypes: half a megabyte,
// which a prediction reads in some ten microseconds. Every class has at least one.
const prototypeValues = 1 << 17

// prototypes holds the prototypes of some classes, class after class.
type prototypes struct {
	points *mat.Dense[float32]
	counts []float32 // how many rows each stands for
	ends   []int     // where each class's prototypes end

	halfSquares []float32 // half of each one's squared length

	// byCoordinate is the transpose of points, and coordinates lists its rows. One linear
	// combination of those rows is faster than a short dot product for each point.
	byCoordinate *mat.Dense[float32]
	coordinates  []int32
}

func newPrototypes(points *mat.Dense[float32], counts []float32, ends []int) prototypes {
	_, width := points.Dims()
	p := prototypes{points, counts, ends, make([]float32, len(counts)), points.T().Clone(), make([]int32, width)}
	for j := range width {
		p.coordinates[j] = int32(j)
	}
	for i := range counts {
		p.halfSquares[i] = asm.Dot(points.Row(i), points.Row(i)) / 2
	}
	return p
}

// span returns the bounds of one class's prototypes.
func (p *prototypes) span(class int) (from, to int) {
	if class > 0 {
		from = p.ends[class-1]
	}
	return from, p.ends[class]
}

// joinPrototypes puts the prototypes of single classes together.
func joinPrototypes(classes []prototypes, width int) prototypes {
	var points, counts []float32
	var ends []int
	for _, class := range classes {
		points, counts = append(points, class.points.Data()...), append(counts, class.counts...)
		ends = append(ends, len(counts))
	}
	return newPrototypes(mat.FromSlice(len(counts), width, points), counts, ends)
}

// findPrototypes returns the prototypes of some groups of rows, under a map without a blend.
func findPrototypes(
	ctx context.Context, metric *embedding.Map, features data.Rows, groups [][]int, seed uint64,
) (prototypes, error) {
	m, total := metric.Components(), 0.0
	for _, group := range groups {
		total += math.Sqrt(float64(len(group)))
	}
	classes := make([]prototypes, len(groups))
	err := parallel.Try(len(groups), func(class int) error {
		group := groups[class]
		// A class's share of the prototypes is proportional to the square root of its size.
		share := int(prototypeValues / float64(m) * math.Sqrt(float64(len(group))) / total)
		k := max(1, min(len(group), maxClassPrototypes, share))
		rows := slice.Pick(group, slice.Sample(len(group), max(meanRows, 4*k), seed))
		z, err := metric.Embed(ctx, features, rows)
		if err != nil {
			return err
		}
		classes[class] = cluster(z, k, metric.Normalize, seed)
		asm.Scale(float32(len(group))/float32(len(rows)), classes[class].counts)
		return nil
	})
	if err != nil {
		return prototypes{}, err
	}
	return joinPrototypes(classes, m), nil
}

// maxClassPrototypes bounds the work of k-means, which grows as its square.
const maxClassPrototypes = 512

// cluster returns up to k centres of z's rows, after a few rounds of Lloyd's
// algorithm. If unit is set, they have unit length, as the rows do.
func cluster(z *mat.Dense[float32], k int, unit bool, seed uint64) prototypes {
	n, m := z.Dims()
	points := mat.New[float32](k, m)
	for c, i := range slice.Sample(n, k, seed) {
		copy(points.Row(c), z.Row(i))
	}
	p := newPrototypes(points, make([]float32, k), nil)
	var products mat.Dense[float32]
	for range 3 {
		products.Resize(n, len(p.counts))
		mat.Mul(&products, z, p.points.T())
		mat.AddToRows(&products, -1, p.halfSquares)
		sums, counts := mat.New[float32](len(p.counts), m), make([]float32, len(p.counts))
		for i := range n {
			nearest := max(0, slices.Index(products.Row(i), asm.Max(products.Row(i))))
			asm.Axpy(1, z.Row(i), sums.Row(nearest))
			counts[nearest]++
		}
		kept := 0
		for c, count := range counts {
			if count == 0 {
				continue
			}
			asm.Affine(sums.Row(kept), 1/count, sums.Row(c), 0)
			if unit {
				asm.Normalize(sums.Row(kept), sums.Row(kept))
			}
			counts[kept] = count
			kept++
		}
		p = newPrototypes(mat.FromSlice(kept, m, sums.Data()[:kept*m]), counts[:kept], nil)
	}
	return p
}

// Prototypes returns all the prototypes, class after class, and for each class how many rows each of its
// own stands for. Neither may be changed.
func (c *Classifier) Prototypes() (points *mat.Dense[float32], counts [][]float32) {
	for class := range c.Labels {
		from, to := c.voters.span(class)
		counts = append(counts, c.voters.counts[from:to])
	}
	return c.voters.points, counts
}
