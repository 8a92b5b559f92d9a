package layers

// This file holds the piecewise-linear encoding of numeric features (Gorishniy, Rubachev and Babenko,
// "On Embeddings for Numerical Features in Tabular Deep Learning", 2022).
//
// A linear map sees only that more of a feature is better, or worse, and a few outliers set its scale.
// So each feature's range is cut into bins, at the splits of a small decision tree on that feature alone
// and at the middles of its leaves. Each bin becomes a ramp, which rises from 0 at its lower edge to 1 at its upper:
//
//	ramp(x) = clamp((x − low)/(high − low), 0, 1)
//
// A weighted sum of a feature's ramps is any function of it that is linear between the edges. A feature
// that has only two values, such as a category's, has one ramp.

import (
	"cmp"
	"context"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

// binRows is the most rows from which bins are found, and leastBinRows the fewest that a bin holds.
const binRows, leastBinRows = 1 << 15, 8

// Bins holds the edges of each feature's bins, ascending. A constant feature has one edge, and so no bin.
type Bins [][]float32

// FindBins returns up to so many bins for each feature, which tell the groups of rows apart.
func FindBins(rows data.Rows, groups [][]int, most int, seed uint64) (Bins, error) {
	n, d := rows.Dims()
	classes := make([]int32, n) // A row of several labels counts for its last, and 0 stands for none.
	for class, group := range groups {
		for _, row := range group {
			classes[row] = int32(class + 1)
		}
	}
	sample := slice.Sample(n, binRows, seed)
	var b data.Batch[float32]
	if err := rows.Read(&b, sample); err != nil {
		return nil, err
	}
	var byFeature mat.CSR[float32]
	b.Nonzeros().Transpose(&byFeature)
	bins := make(Bins, d)
	parallel.For(d, parallel.Func(func(j int) {
		places, values := byFeature.Row(j)
		if len(values) == 0 {
			bins[j] = []float32{0}
			return
		}
		if len(values) < len(sample) && slices.Min(values) == slices.Max(values) { // It is 0 or one other value.
			bins[j] = []float32{min(0, values[0]), max(0, values[0])}
			return
		}
		points := make([]labelledValue, len(sample))
		for i, row := range sample {
			points[i].class = classes[row]
		}
		for k, i := range places {
			points[i].value = values[k]
		}
		slices.SortStableFunc(points, func(a, b labelledValue) int { return cmp.Compare(a.value, b.value) })
		bins[j] = treeEdges(points, len(groups)+1, most)
	}))
	return bins, nil
}

type labelledValue struct {
	value float32
	class int32
}

// A leaf is a range of sorted points, with its best split.
type leaf struct {
	from, to, at int
	gain         float64
}

// treeEdges grows a tree of up to so many leaves on sorted points, best split first, and returns its edges.
func treeEdges(points []labelledValue, classes, most int) []float32 {
	edges := []float32{points[0].value, points[len(points)-1].value}
	leaves := []leaf{bestSplit(points, 0, len(points), classes)}
	for len(leaves) < most {
		best := slices.MaxFunc(leaves, func(a, b leaf) int { return cmp.Compare(a.gain, b.gain) })
		if best.gain <= 0 {
			break
		}
		edges = append(edges, points[best.at-1].value/2+points[best.at].value/2)
		leaves[slices.Index(leaves, best)] = bestSplit(points, best.from, best.at, classes)
		leaves = append(leaves, bestSplit(points, best.at, best.to, classes))
	}
	// A split lies where the classes change, so a function that is linear between splits cannot rise
	// and fall with them. Any spare edges go to the middles of the largest leaves.
	if len(leaves) > 1 {
		slices.SortStableFunc(leaves, func(a, b leaf) int { return (b.to - b.from) - (a.to - a.from) })
		for _, l := range leaves[:min(len(leaves), most-len(leaves))] {
			edges = append(edges, points[(l.from+l.to)/2].value)
		}
	}
	slices.Sort(edges)
	return slices.Compact(edges)
}

// leastSplitGain is the least gain of a split, in units of the impurity of one point. Chance gives the best
// of many splits about half of it.
const leastSplitGain = 6

// bestSplit returns the leaf of a range, with the split that lowers Gini's impurity most. Of n points
// with n_c in each class, that is n − Σ n_c²/n, and moving one point changes one square.
func bestSplit(points []labelledValue, from, to, classes int) leaf {
	left, right := make([]float64, classes), make([]float64, classes)
	for _, p := range points[from:to] {
		right[p.class]++
	}
	leftSquares, rightSquares := 0.0, asm.Dot(right, right)
	best, whole := leaf{from: from, to: to}, rightSquares/float64(to-from)
	least := leastSplitGain*(1-whole/float64(to-from)) + 1e-9
	for at := from + 1; at <= to-leastBinRows; at++ {
		class := points[at-1].class
		leftSquares, rightSquares = leftSquares+2*left[class]+1, rightSquares-2*right[class]+1
		left[class], right[class] = left[class]+1, right[class]-1
		gain := leftSquares/float64(at-from) + rightSquares/float64(to-at) - whole
		if at-from >= leastBinRows && points[at-1].value < points[at].value && gain > max(best.gain, least) {
			best.at, best.gain = at, gain
		}
	}
	return best
}

// Width returns the number of ramps.
func (bins Bins) Width() (width int) {
	for _, edges := range bins {
		width += len(edges) - 1
	}
	return width
}

// encode resizes ramps, and sets it to the ramps of x's rows.
func (bins Bins) encode(ramps *mat.Dense[float32], x *data.Batch[float32]) {
	n, d := x.Dims()
	ramps.Resize(n, bins.Width())
	row := make([]float32, d)
	for i := range n {
		if x.IsSparse {
			clear(row)
			columns, values := x.Sparse.Row(i)
			for k, j := range columns {
				row[j] = values[k]
			}
		} else {
			copy(row, x.Dense.Row(i))
		}
		out := ramps.Row(i)
		for j, edges := range bins {
			for k, high := range edges[1:] {
				// A value that is not finite stays so, for the embedding to be refused.
				out[k] = min(max((row[j]-edges[k])/(high-edges[k]), 0), 1) + 0*row[j]
			}
			out = out[len(edges)-1:]
		}
	}
}

// Ramps returns the ramps of all the rows.
func (bins Bins) Ramps(ctx context.Context, rows data.Rows) (data.Rows, error) {
	n, _ := rows.Dims()
	all := mat.New[float32](n, bins.Width())
	var ramps mat.Dense[float32]
	return data.Dense(all), data.EachBatch(ctx, rows, func(first int, b *data.Batch[float32]) error {
		bins.encode(&ramps, b)
		copy(all.Data()[first*bins.Width():], ramps.Data())
		return nil
	})
}
